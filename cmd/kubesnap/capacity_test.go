package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"kubesnap/internal/testenv"
	"kubesnap/internal/testenv/sketch"
)

func TestCapacityOfTheIncident(t *testing.T) {
	t.Parallel()
	u := newIncidentUser(t)
	got := u.says("capacity --by pool --at 2026-03-03",
		// Free means schedulable, and the slot is one node's: general-b has more CPU.
		"general 2/3 6.12 10.6Gi - 2.935, 7.4Gi 5.585, 25.6Gi",
		"batch-fallback 1/1 1.81 13.8Gi - 1.81, 13.8Gi compute-class=batch",
		"gpu 1/1 15.81 61.8Gi 0/2 15.81, 61.8Gi nvidia.com/gpu")
	if !strings.HasPrefix(got.stdout, "6 pods are pending: 15.25 CPU, 68.8Gi, 1 GPU.\n") {
		t.Errorf("it does not lead with what is pending:\n%s", got.stdout)
	}
	u.wantFigures("capacity --at 2026-03-03", "group nodes cpu_free cpu_free_untainted cpu_free_cordoned gpu_alloc gpu_free cpu_pending slot_node",
		"general,3,6.12,6.12,5.585,0,0,5.25,general-a | batch-fallback,1,1.81,0,0,0,0,6,batch-fallback-c | gpu,1,15.81,0,0,2,0,4,gpu-a")

	// Finished pods count for nothing: there are 28, 28 and 30 pods in all.
	for _, night := range []struct{ day, cluster, memory, general string }{
		{"02", "6,63.46,37.575,0,2,25", "107.2Gi/244Gi", "general 3/3 6.455 47.4Gi"},
		{"03", "5,55.55,26.225,15.25,2,19", "102.2Gi/214Gi", "general 2/3 6.12 10.6Gi"},
		{"04", "7,71.37,33.675,0,1,26", "91.3Gi/274Gi", "general 4/4 14.265 77.2Gi"},
	} {
		command := "capacity --at 2026-03-" + night.day
		u.wantFigures(command+" --by cluster", "nodes cpu_alloc cpu_eff cpu_pending gpu_eff pods_eff", night.cluster)
		u.says(command+" --by cluster", night.memory)
		u.says(command, night.general)
	}

	// -n filters what is shown, never what occupies a node.
	u.wantFigures("capacity --at 2026-03-03 -n shop", "group gpu_free cpu_free pods_pending", "general,0,6.12,3 | batch-fallback,0,1.81,0 | gpu,0,15.81,0")
	u.wantFigures("capacity --at 2026-03-03 -n shop --by namespace", "group cpu_eff cpu_pending cpu_free", "shop,11.725,5.25,")
	// A replica costs its effective request: 6 times 1.75.
	u.wantFigures("capacity --at 2026-03-02 -n shop --by workload --top 1", "group cpu_eff", "shop/checkout,10.5")
	// checkout could run in any zone, so no zone is charged for it.
	u.wantFigures("capacity --at 2026-03-03 --by zone", "group pods_pending", "us-central1-c,2 | us-central1-a,1 | us-central1-b,0")
	u.says("capacity --at 2026-03-03 --by zone", "The rows leave out 3 pending pods")

	wantContains(t, u.says("capacity --by label:team", "TEAM", "payments").stderr, "pod label team")
	wantContains(t, u.says("capacity --by label:cloud.google.com/gke-spot", "true 2/2", "(none) 5/5").stderr, "node label")
	wantContains(t, u.exits(exitUsage, "capacity", "--by", "label:teem").stderr, "did you mean team?")
	wantContains(t, u.exits(exitUsage, "capacity", "--by", "pol").stderr, "did you mean pool?")
	wantContains(t, u.exits(exitUsage, "capacity", "--resource", "memroy").stderr, "did you mean memory?")
	u.wantFigures("capacity --by pod-label:it's", "group", "(none)")

	wantContains(t, u.runShownSQL("capacity --at 2026-03-03 -n shop"), "general,3,2,0,[],23.73,12.025,0,6.12,6.12,5.585")
	wantContains(t, u.runShownSQL("capacity --at 2026-03-02 --by workload --resource ephemeral-storage"), "shop/checkout,3,10.5")
}

func TestCapacityByNodeAgreesWithTheScheduler(t *testing.T) {
	t.Parallel()
	type row struct {
		Group  string  `json:"group"`
		Pods   float64 `json:"pods_eff"`
		CPU    float64 `json:"cpu_eff"`
		CPULim float64 `json:"cpu_lim"`
		Mem    float64 `json:"mem_eff"`
		MemLim float64 `json:"mem_lim"`
	}
	rows := map[string]row{}
	for _, r := range decodeAnswer[[]row](t, newUser(t).ok("capacity", "--by", "node", "-o", "json", "--from", testenv.Fixture("zoo/dump"))) {
		rows[r.Group] = r
	}
	expected := strings.Fields(readFile(t, testenv.Fixture("zoo/expected/node-allocated.csv")))[1:]
	if len(rows) != len(expected) {
		t.Errorf("%d nodes, want %d", len(rows), len(expected))
	}
	for _, line := range expected {
		cells := strings.Split(line, ",")
		r := rows[cells[0]]
		for i, got := range []float64{r.Pods, r.CPU, r.CPULim, r.Mem, r.MemLim} {
			if want, _ := strconv.ParseFloat(cells[i+1], 64); math.Abs(got-want) > want*1e-11 {
				t.Errorf("got %+v, want %s", r, line)
			}
		}
	}
}

func TestCapacityCountsOnlyRoomThatCanBeUsed(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.ok("import", u.sketch("2026-03-02T0200Z",
		sketch.Node("over", "p"), sketch.Pod("a/big", "over", "cpu: 14, memory: 1Gi"),
		strings.Replace(sketch.Node("half", "p"), "pods:", `example.com/fpga: "4", pods:`, 1), sketch.Pod("a/half", "half", "cpu: 5, memory: 5Gi, example.com/fpga: 1"),
		strings.Replace(sketch.Node("down", "p"), `"True"`, `"Unknown"`, 1),
		sketch.Node("barred", "p", "taints: [{key: x, effect: NoSchedule}]"),
		sketch.Node("discouraged", "q", "taints: [{key: x, effect: PreferNoSchedule}]"), sketch.Pod("a/tenth", "discouraged", "cpu: 100m"), sketch.Pod("a/fifth", "discouraged", "cpu: 200m"),
		strings.Replace(sketch.Node("crowded", "r"), `"110"`, `"1"`, 1), sketch.Pod("a/only", "crowded", "cpu: 1"),
		sketch.Pod("a/orphan", "vanished", "cpu: 2"),
		sketch.Pod("a/anywhere", "", "cpu: 1"), sketch.Pod("a/picky", "", "cpu: 3", "nodeSelector: {cloud.google.com/gke-nodepool: q}"),
		sketch.Pod("a/fpga", "", "cpu: 4, example.com/fpga: 9"),
		`{apiVersion: metrics.k8s.io/v1beta1, kind: NodeMetrics, metadata: {name: half}, usage: {cpu: 1500m, memory: 1Gi}}`,
		`{apiVersion: metrics.k8s.io/v1beta1, kind: NodeMetrics, metadata: {name: crowded}, usage: {cpu: 250m, memory: 1Gi}}`,
		`{apiVersion: metrics.k8s.io/v1beta1, kind: PodMetrics, metadata: {name: half, namespace: a}, containers: [{name: app, usage: {cpu: 1, memory: 1Gi}}]}`,
	))
	u.wantFigures("capacity", "group cpu_eff cpu_free cpu_free_untainted cpu_free_not_ready slot_node cpu_pending cpu_used unmeasured",
		"p,19,15,5,10,over,4,1.5,2 | r,1,9,9,0,,0,0.25,0 | q,0.3,9.7,9.7,0,discouraged,3,, | (unknown node),2,0,0,0,,0,,")
	u.wantFigures("capacity --by cluster", "nodes cpu_eff cpu_free cpu_pending", "6,22.3,33.7,8")
	u.wantFigures("capacity --by namespace", "cpu_used unmeasured", "1,5")
	u.says("capacity", "≥1.5", "x on 1")
	u.wantFigures("capacity --resource example.com/fpga --top 1", "resource resource_alloc resource_eff resource_free resource_pending slot_node", "example.com/fpga,4,1,3,9,half")
	u.says("capacity --resource pods --by node", "crowded 1/1 1/1")
}

func TestCapacityIsUnknownWherePodsOrNodesAreMissing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	node, pod := sketch.Node("n1", "p"), sketch.Pod("a/x", "n1", "cpu: 1")
	u.ok("import", "--each", u.sketch("2026-03-01T0200Z", node, pod), u.sketch("2026-03-02T0200Z", node), u.sketch("2026-03-05T0200Z", pod))
	u.ok("import", "-n", "a", u.sketch("2026-03-03T0200Z", node, pod))
	u.importSalvaged("2026-03-04T0200Z", node, pod)
	for _, day := range []string{"02", "03", "04"} {
		command := "capacity --at 2026-03-" + day
		u.wantFigures(command, "group cpu_alloc cpu_eff cpu_free cpu_free_cordoned cpu_pending cpu_slot", "p,10,,,,,")
		wantContains(t, u.says(command, "Free room is unknown", "p 1/1 ? ?").stderr, "--at 2026-03-01T02:00:00Z")
	}
	wantContains(t, u.runShownSQL("capacity --at 2026-03-02"), "p,1,1,0,[],10,,,,")
	u.wantFigures("capacity --at 2026-03-03 --by namespace", "group cpu_eff", "a,1")
	u.wantFigures("capacity --at 2026-03-03 --by pod-label:x", "cpu_eff cpu_pending", ",")
	u.wantFigures("capacity --at 2026-03-04 --by namespace", "group cpu_eff", "a,")
	u.wantFigures("capacity --at 2026-03-05", "group cpu_eff", "a,1")
	u.wantFigures("capacity --at 2026-03-05 --by cluster", "nodes cpu_alloc cpu_eff cpu_free", ",,1,")

	u.ok("import", "--cluster", "other", u.sketch("2026-03-09T0200Z", node, sketch.Pod("a/x", "n1", "cpu: 7")))
	u.wantFigures("capacity --all-clusters --by cluster", "cluster cpu_eff cpu_free", "default,1, | other,7,3")
	u.ok("import", "--cluster", "other", u.sketch("2026-03-10T0200Z", node, sketch.Pod("b/x", "n1", "cpu: 7")))
	wantContains(t, u.says("capacity --cluster other -n a --by workload", "No running or pending pod in a requests").stderr, "--at 2026-03-09T02:00:00Z")
}

func TestAnswersFitAScreen(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for day := range 2 {
		var objects []string
		for i := range 200 {
			node := fmt.Sprintf("gke-production-pool-%d-%d", day, i)
			objects = append(objects, sketch.Node(node, fmt.Sprint("pool", i%40)), sketch.Pod(fmt.Sprintf("team%d/web-h%d-a", i, day), node, fmt.Sprintf("cpu: %d, memory: 1Gi", day+1)))
		}
		u.ok("import", u.sketch(fmt.Sprintf("2026-03-0%dT0200Z", day+1), objects...))
	}
	for _, command := range []string{"capacity --by node", "capacity --by namespace", "trend", "trend --by namespace", "diff"} {
		lines := strings.Split(u.says(command, "more (--top 0 shows all)").stdout, "\n")
		for _, line := range lines {
			if len(lines) > screenLines || len([]rune(line)) > screenColumns {
				t.Fatalf("%s does not fit:\n%s", command, strings.Join(lines, "\n"))
			}
		}
	}
	if rows := strings.Count(u.ok("capacity", "--by", "node", "-o", "jsonl").stdout, "\n"); rows != 200 {
		t.Errorf("a program got %d of 200 rows", rows)
	}
}
