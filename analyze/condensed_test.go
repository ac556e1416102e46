package analyze_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"kubesnap/analyze/cost"
	"kubesnap/analyze/internal/engine/enginetest"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/trend"
	"kubesnap/internal/archive"
	"kubesnap/schema"
	"kubesnap/sql"
)

// randomCluster has few sorts of nodes, so that some are alike, with every reason for which they may not be counted as one.
func randomCluster(random *rand.Rand) (objects []string) {
	oneOf := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	seldom := func(text string) string { return oneOf(text, "", "", "", "", "", "", "") }
	const nodes = 24
	for i := range nodes {
		gpus := seldom(oneOf(", nvidia.com/gpu: 2", ", amd.com/gpu: 2"))
		objects = append(objects, fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: n%d, labels: {karpenter.sh/nodepool: %s, topology.kubernetes.io/region: %s%s}},
  spec: {%s}, status: {capacity: {cpu: 4, memory: 8Gi%s}, allocatable: {cpu: 3, memory: 7Gi, pods: 4%[6]s}, conditions: [{type: Ready, status: "True"}]}}`,
			i, oneOf("a", "a, topology.kubernetes.io/zone: z, karpenter.sh/capacity-type: spot"), oneOf("r", "r", "r", "s"),
			seldom(oneOf(", type: virtual-kubelet", ", eks.amazonaws.com/compute-type: fargate")),
			seldom(oneOf("unschedulable: true", "taints: [{key: node.cloudprovider.kubernetes.io/shutdown, effect: NoSchedule}]")), gpus))
	}
	for i := range 70 {
		objects = append(objects, fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: p%d, namespace: %s, annotations: {%s}, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: %s}]},
  spec: {nodeName: "%s", volumes: [%s], containers: [{name: c, resources: {requests: {cpu: %dm, memory: %dMi%s}}}]}, status: {phase: %s}}`,
			i, oneOf("a", "b"), oneOf("", "CapacityProvisioned: 2vCPU 4GB"), oneOf("w", "x"), strings.TrimSuffix(fmt.Sprint("n", random.IntN(nodes+3)), fmt.Sprint("n", nodes)),
			seldom("{name: v, persistentVolumeClaim: {claimName: "+oneOf("one", "two")+"}}"), random.IntN(1700), random.IntN(3000),
			seldom(oneOf(", nvidia.com/gpu: 1", ", amd.com/gpu: 1")), oneOf("Running", "Running", "Running", "Running", "Succeeded")))
	}
	for _, name := range []string{"one", "two", "unused"} {
		objects = append(objects, "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: a, name: "+name+"}, status: {capacity: {storage: 100Gi}}}")
	}
	return objects
}

// without returns the snapshots as if some of their tables had not been written.
func without(snapshots []*archive.Manifest, isLeftOut func(night int, table string) bool) (stripped []*archive.Manifest) {
	for night, m := range snapshots {
		m = new(*m)
		m.Files = slices.DeleteFunc(slices.Clone(m.Files), func(file archive.File) bool { return isLeftOut(night, file.Table) })
		stripped = append(stripped, m)
	}
	return stripped
}

func TestCondensedTablesGiveTheSameSums(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var dumps [][]string
	for range 6 {
		dumps = append(dumps, randomCluster(random))
	}
	e, nights := enginetest.Nights(t, dumps...)
	groupings := []measure.Grouping{measure.ByPool, measure.ByZone, measure.BySpot, measure.ByNamespace, measure.ByWorkload}
	sums := func(history []*archive.Manifest) map[string]float64 {
		found := map[string]float64{}
		accelerators, err := measure.Accelerators(t.Context(), e, history...)
		resources := measure.Standard.With(accelerators...)
		followed, followErr := trend.Follow(t.Context(), e, history, trend.Request{By: groupings, Resources: resources, Step: trend.Day})
		if err != nil || followErr != nil || len(accelerators) != 2 {
			t.Fatal(accelerators, err, followErr)
		}
		for _, by := range groupings {
			for _, resource := range resources {
				for _, series := range followed.Series(by, resource) {
					for _, p := range series.Samples() {
						for i, amount := range []measure.Amount{p.Demand, p.Pending, p.Alloc, p.Free, p.Nodes} {
							found[fmt.Sprintln(by.Name, resource.Name, series.Group, p.Time, i)] = float64(amount)
						}
					}
				}
			}
			if by == measure.ByWorkload { // Its costs need every pod.
				continue
			}
			reports, err := cost.RunRates(t.Context(), e, history, cost.Request{By: by})
			if err != nil {
				t.Fatal(err)
			}
			for _, r := range reports {
				for _, row := range r.Rows {
					for i, amount := range []float64{row.CPU, row.Memory, row.GPU, row.Volume, row.Idle} {
						found[fmt.Sprintln(by.Name, "cost", row.Group, r.Snapshot.Time, i)] = amount
					}
				}
			}
		}
		return found
	}
	isCondensed := func(table string) bool { return schema.TableNamed(table).IsCondensed() }
	want := sums(without(nights, func(_ int, table string) bool { return isCondensed(table) }))
	// Two nights in three can be answered only from their condensed tables.
	got := sums(without(nights, func(night int, table string) bool {
		return night%3 == 0 && isCondensed(table) || night%3 != 0 && slices.Contains([]string{"objects", "node_resources", "pod_resources", "pod_volumes"}, table)
	}))
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-9, 1e-9), cmpopts.EquateNaNs()); diff != "" {
		t.Errorf("%.3000s", diff)
	}
	if file, _ := nights[1].File("condensed_nodes"); file.Rows >= 24 {
		t.Error("no two nodes were alike")
	}
}

func TestCondensedNodesKeepTheLabelsThatCostsRead(t *testing.T) {
	var read []string
	for _, match := range regexp.MustCompile(`n\.labels\['(.*?)'\]`).FindAllStringSubmatch(sql.Query("costs"), -1) {
		read = append(read, match[1])
	}
	if read = slices.Compact(slices.Sorted(slices.Values(read))); !slices.Equal(read, schema.BillingLabels) {
		t.Errorf("costs.sql reads %q", read)
	}
}
