package cost

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"kubesnap/analyze/internal/engine/enginetest"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/price"
	"kubesnap/internal/testenv/sketch"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func prices(t *testing.T, text string) *price.List {
	path := filepath.Join(t.TempDir(), "prices.csv")
	return must(price.Load(must(path, os.WriteFile(path, []byte(text), 0o600))))
}

func node(name, instanceType, capacity, labels string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {node.kubernetes.io/instance-type: %s, %s}}, status: {capacity: {%s}, allocatable: {%[4]s}}}", name, instanceType, labels, capacity)
}

func claim(namespace, name, class string, gib int) string {
	return fmt.Sprintf("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: %s, name: %s}, spec: {storageClassName: %s, volumeName: pv-%[2]s}, status: {phase: Bound, capacity: {storage: %[4]dGi}}}", namespace, name, class, gib)
}

func volume(name, phase string, gib int) string {
	return fmt.Sprintf("{apiVersion: v1, kind: PersistentVolume, metadata: {name: pv-%s}, spec: {storageClassName: fast, capacity: {storage: %dGi}}, status: {phase: %s}}", name, gib, phase)
}

func mounts(claim string) string {
	return "volumes: [{name: v, persistentVolumeClaim: {claimName: " + claim + "}}]"
}

func wantRows(t *testing.T, r *Report, of func(Row) float64, within float64, want map[string]float64) {
	t.Helper()
	got := map[string]float64{}
	for _, row := range r.Rows {
		got[row.Group] = of(row)
	}
	for group, amount := range want {
		if found, has := got[group]; !has || !(math.Abs(found-amount) <= within) {
			t.Errorf("by %s: got %v, want %v for %s", r.By.Name, got, amount, group)
		}
	}
}

// The rates are worked out from OpenCost's rule, to six decimals.
func TestAPriceIsSplitInOpenCostsProportions(t *testing.T) {
	e, nights := enginetest.Nights(t, []string{
		node("m", "m5.large", "cpu: 2, memory: 8Gi", ""), sketch.Pod("m/core", "m", "cpu: 1"), sketch.Pod("m/gib", "m", "memory: 1Gi"),
		node("g", "g4dn.xlarge", "cpu: 4, memory: 16Gi, nvidia.com/gpu: 1", ""), sketch.Pod("g/core", "g", "cpu: 1"), sketch.Pod("g/gpu", "g", "nvidia.com/gpu: 1"),
		node("a", "g4dn.xlarge", "cpu: 4, memory: 16Gi, amd.com/gpu: 1", ""), sketch.Pod("amd/gpu", "a", "amd.com/gpu: 1"),
		node("s", "g4dn.xlarge", "cpu: 4, memory: 16Gi, nvidia.com/gpu: 4", "nvidia.com/gpu.count: '1'"), sketch.Pod("sliced/gpu", "s", "nvidia.com/gpu: 1"),
		node("u", "unlisted", "cpu: 2, memory: 8Gi", "karpenter.sh/capacity-type: spot"), sketch.Pod("spot/core", "u", "cpu: 1"), sketch.Pod("m/pending", "", "cpu: 1"),
	})
	r := must(RunRate(t.Context(), e, nights[0], Request{By: measure.ByWorkload, Prices: prices(t, "instance_type,hourly\nm5.large,0.096\ng4dn.xlarge,0.526")}))
	wantRows(t, r, func(row Row) float64 { return row.Total() / 730 }, 1e-6, map[string]float64{
		"m/core": 0.031247, "m/gib": 0.004188, "g/core": 0.014531, "g/gpu": 0.436711, "amd/gpu": 0.436711, "sliced/gpu": 0.436711 / 4, "spot/core": 0.006655,
	})
	if want := 730 * (2*0.006655 + 8*0.000892); math.Abs(r.Total.Estimated-want) > 1e-9 || fmt.Sprint(r.Unpriced) != "[unlisted]" || len(r.Rows) != 8 {
		t.Errorf("got %d rows, with %v estimated for %v; want 8, with %v", len(r.Rows), r.Total.Estimated, r.Unpriced, want)
	}
}

func TestVolumesGoToTheirClaimsOwners(t *testing.T) {
	e, nights := enginetest.Nights(t, []string{
		node("n1", "m", "cpu: 2", ""), sketch.Pod("a/one", "n1", "", mounts("shared")), sketch.Pod("a/two", "n1", "", mounts("shared")), sketch.Pod("b/other", "n1", "", mounts("shared")),
		claim("a", "shared", "fast", 100), volume("shared", "Bound", 100), claim("b", "spare", "slow", 50), volume("left", "Released", 30),
	})
	list, volumes := prices(t, "instance_type,hourly,storage_class,gib_month\nm,1,,\n,,fast,0.1"), func(row Row) float64 { return row.Volume }
	wantRows(t, must(RunRate(t.Context(), e, nights[0], Request{By: measure.ByWorkload, Prices: list})), volumes, 1e-5,
		map[string]float64{"a/one": 5, "a/two": 5, "b/other": 0, "b/(unmounted)": 2, Unclaimed: 3, Idle: 0})
	wantRows(t, must(RunRate(t.Context(), e, nights[0], Request{By: measure.ByNode, Prices: list})), Row.Total, 1e-5, map[string]float64{"n1": 740, Unmounted: 2, Unclaimed: 3})
}

func TestIdleIsSharedByResource(t *testing.T) {
	e, nights := enginetest.Nights(t, []string{node("n1", "m", "cpu: 8, memory: 8Gi", ""), sketch.Pod("a/x", "n1", "cpu: 3"), sketch.Pod("b/x", "n1", "cpu: 1, memory: 1Gi")})
	want := map[string]float64{"a": 730 * 6 * 0.031611, "b": 730 * (2*0.031611 + 8*0.004237)}
	wantRows(t, must(RunRate(t.Context(), e, nights[0], Request{By: measure.ByNamespace, ShareIdle: true})), Row.Total, 1e-9, want)
	if r := must(RunRate(t.Context(), e, nights[0], Request{By: measure.ByNamespace, ShareIdle: true, Namespaces: []string{"a"}})); math.Abs(r.Total.Total()-want["a"]) > 1e-9 {
		t.Errorf("alone, a pays %v, not %v", r.Total.Total(), want["a"])
	}
}

func TestEachSnapshotCountsUntilTheNext(t *testing.T) {
	nodes := func(count int) (objects []string) {
		for i := range count {
			objects = append(objects, node(fmt.Sprint("n", i), "m", "cpu: 2", ""))
		}
		return append(objects, sketch.Pod("a/x", "n0", "cpu: 1"))
	}
	// The second night has no pods, so the first covers 36 hours, of which the last 14 cost more.
	e, nights := enginetest.Nights(t, nodes(1), nodes(5)[:5], nodes(3))
	options := Request{By: measure.ByNamespace, Prices: prices(t, "instance_type,hourly,from\nm,1,\nm,2,2026-03-03")}
	r := must(Sum(t.Context(), e, "c", nights, sketch.Night(0)-3600, sketch.Night(2)+10*3600, options))
	wantRows(t, r, Row.Total, 1e-9, map[string]float64{"a": (22 + 14*2 + 10*2) / 2, Idle: (22+14*2+10*2)/2 + 2*10*2})
	if r.Period.Uncovered() != 13*3600 || r.Period.Snapshots != 2 {
		t.Errorf("got %+v, want 13 hours uncovered by 2 snapshots", r.Period)
	}
}

func TestRowsAddUpToThePricesAndNoneIsNegative(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var clusters [][]string
	var wants []float64
	for range 12 {
		objects, want := []string{sketch.Pod("a/lost", "gone", "cpu: 1")}, 0.0
		for n := range 1 + random.IntN(5) {
			name, kind, cpu, gib, gpus := fmt.Sprint("n", n), random.IntN(4), random.IntN(3)*4, random.IntN(3)*16, random.IntN(3)/2
			objects = append(objects, node(name, fmt.Sprint("t", kind), fmt.Sprintf("cpu: %d, memory: %dGi, amd.com/gpu: %d", cpu, gib, gpus), ""))
			want += 730 * []float64{0.1, 2.5, 0, float64(cpu)*0.031611 + float64(gib)*0.004237 + float64(gpus)*0.95}[kind]
			for p := range random.IntN(7) {
				requests := fmt.Sprintf("cpu: %dm, memory: %dMi, amd.com/gpu: %d", random.IntN(4000), random.IntN(12000), random.IntN(4)/3)
				objects = append(objects, sketch.Pod(fmt.Sprintf("%c/p%d%d", 'a'+random.IntN(3), n, p), name, requests, mounts(fmt.Sprint("c", random.IntN(3)))))
			}
			objects, want = append(objects, claim("a", fmt.Sprint("c", n), "fast", 10)), want+1
		}
		clusters, wants = append(clusters, objects), append(wants, want)
	}
	e, nights := enginetest.Nights(t, clusters...)
	list := prices(t, "instance_type,hourly,storage_class,gib_month\nt0,0.1\nt1,2.5\nt2,0\n,,fast,0.1")
	for i, m := range nights {
		for _, options := range []Request{{By: measure.ByNamespace}, {By: measure.ByWorkload, ShareIdle: true}, {By: measure.ByInstanceType}} {
			options.Prices = list
			total := 0.0
			for _, row := range must(RunRate(t.Context(), e, m, options)).Rows {
				if total += row.Total(); !(min(row.CPU, row.Memory, row.GPU, row.Volume, row.Idle, row.Estimated) >= 0) {
					t.Errorf("cluster %d has the row %+v", i, row)
				}
			}
			if !(math.Abs(total-wants[i]) < 1e-6) {
				t.Errorf("cluster %d by %s: the rows add up to %v, and the prices to %v", i, options.By.Name, total, wants[i])
			}
		}
	}
}

func TestEachClusterOfAFleetPaysForItsOwnNodes(t *testing.T) {
	a, snapshots := sketch.Fleet(t, sketch.Calm(), append(sketch.Calm(), sketch.Node("q2", "q")))
	reports, err := RunRates(t.Context(), enginetest.Open(t, a), snapshots, Request{By: measure.ByNamespace})
	if err != nil {
		t.Fatal(err)
	}
	for i, r := range reports {
		if want := float64(3+i) * 730 * 10 * (0.031611 + 0.004237); math.Abs(r.Total.Total()-want) > 1e-6 {
			t.Errorf("%s costs %v, want %v", r.Cluster, r.Total.Total(), want)
		}
	}
}
