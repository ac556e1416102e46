package sizing_test

import (
	"fmt"
	"strings"
	"testing"

	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/scenario"
	"kubesnap/internal/simulate/sizing"
	"kubesnap/internal/testenv/minicluster"
)

func TestPlans(t *testing.T) {
	// Every node has 4 cores, and each replica of web takes 2.
	clusterOf := func(nodes, replicasOn string, more ...string) cluster.Input {
		for _, name := range strings.Fields(nodes) {
			more = append(more, strings.Replace(minicluster.NodeYAML(name, "4"), "labels: {", "labels: {pool: p, ", 1))
		}
		for i, node := range strings.Fields(replicasOn) {
			more = append(more, minicluster.PodYAML(fmt.Sprint("web-", i), strings.Trim(node, "-"), "2"))
		}
		return minicluster.ClusterOf(more...).Input
	}
	for name, test := range map[string]struct {
		input                              cluster.Input
		changes                            scenario.Scenario
		needed, lowerBound, cannotBeHelped int
	}{
		"half-empty nodes merge":             {clusterOf("a1 a2 a3 a4", "a1 a2 a3 a4"), scenario.Scenario{}, 2, 2, 0},
		"full nodes stay":                    {clusterOf("a1 a2", "a1 a1 a2 a2"), scenario.Scenario{}, 2, 2, 0},
		"pending pods get nodes":             {clusterOf("a1", "a1 a1 - - -"), scenario.Scenario{}, 3, 3, 0},
		"daemons take room on each node":     {clusterOf("a1", "a1 - -", minicluster.PodYAML("agent-1", "a1", "1")), scenario.Scenario{}, 3, 3, 0},
		"growth gets nodes":                  {clusterOf("a1 a2", "a1 a1 a2 a2"), scenario.Scenario{Growth: &scenario.Growth{Percent: 50}}, 3, 3, 0},
		"a spare for any one node":           {clusterOf("a1 a2", "a1 a1 a2 a2"), scenario.Scenario{LoseEach: scenario.ByNode}, 3, 3, 0},
		"each zone holds every pod":          {clusterOf("a1 b1", "a1 a1 b1 b1"), scenario.Scenario{LoseEach: scenario.ByZone}, 4, 4, 0},
		"bare pods pin their nodes":          {clusterOf("a1 a2", "", minicluster.PodYAML("bare-1", "a1", "1"), minicluster.PodYAML("bare-2", "a2", "1")), scenario.Scenario{}, 2, 1, 0},
		"a huge pod costs no zone its spare": {clusterOf("a1 b1", "a1 a1 b1 b1", minicluster.PodYAML("huge-1", "", "5")), scenario.Scenario{LoseEach: scenario.ByZone}, 4, 4, 1},
		"no node holds a huge pod":           {clusterOf("a1", "a1", minicluster.PodYAML("huge-1", "", "5")), scenario.Scenario{}, 1, 1, 1},
	} {
		plan, err := sizing.Size(t.Context(), test.input, sizing.Request{Changes: &test.changes})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if pool := plan.Pools[0]; pool.Needed != test.needed || pool.LowerBound != test.lowerBound || len(plan.Unplaced) != test.cannotBeHelped {
			t.Errorf("%s: %d needed, at least %d, and %d groups of pods left out", name, pool.Needed, pool.LowerBound, len(plan.Unplaced))
		}
	}
}

func TestEachAutoscalerHasItsOwnBlockers(t *testing.T) {
	const started, hour = 1_000_000, 3600
	for name, test := range map[string]struct {
		label        string
		traits       cluster.Trait
		protectedFor int32
		needed       int
	}{
		"Karpenter ignores local data":       {"karpenter.sh/nodepool", cluster.HasLocalDisk, 0, 1},
		"Karpenter ignores safe-to-evict":    {"karpenter.sh/nodepool", cluster.NotSafeToEvict, 0, 1},
		"local data keeps any other node":    {"other", cluster.HasLocalDisk, 0, 2},
		"do-not-disrupt without an end":      {"karpenter.sh/nodepool", cluster.DoNotDisrupt, 0, 2},
		"do-not-disrupt that still holds":    {"karpenter.sh/nodepool", cluster.DoNotDisrupt, 2 * hour, 2},
		"do-not-disrupt that has just ended": {"karpenter.sh/nodepool", cluster.DoNotDisrupt, hour, 1},
	} {
		in := minicluster.ClusterOf(minicluster.NodeYAML("a1", "4"), minicluster.NodeYAML("a2", "4"), minicluster.PodYAML("web-1", "a1", "1"), minicluster.PodYAML("web-2", "a2", "1")).Input
		in.Time = started + hour
		for i, pod := range in.Pods {
			pod.Traits, pod.Started, pod.ProtectedFor, in.Nodes[i].Labels[test.label] = test.traits, started, test.protectedFor, "p"
		}
		plan, err := sizing.Size(t.Context(), in, sizing.Request{Changes: &scenario.Scenario{}})
		if err != nil || plan.Tally().Needed() != test.needed {
			t.Errorf("%s: got %+v, %v", name, plan, err)
		}
	}
}

func TestAPlanMovesManyPodsOnlyWithAProof(t *testing.T) {
	// The pods fill a quarter of each node, and those of two sizes leave the order to chance.
	const nodes = 2000
	var objects []string
	for i := range nodes {
		node := fmt.Sprint("a", i)
		objects = append(objects, minicluster.NodeYAML(node, "12"), minicluster.PodYAML(fmt.Sprint("web-", i), node, "1"), minicluster.PodYAML(fmt.Sprint("api-", i), node, "2"))
	}
	plan, err := sizing.Size(t.Context(), minicluster.ClusterOf(objects...).Input, sizing.Request{Changes: &scenario.Scenario{}})
	if err != nil {
		t.Fatal(err)
	}
	// On paper 500 nodes are enough, but the 3,000 pods that would move are too many for 200 trials.
	if o, needed := plan.Outcome, plan.Tally().Needed(); o.Fits != cluster.Yes || o.Trials != 1 || !plan.CutShort || needed > nodes/3 {
		t.Errorf("%d nodes fit (%v) after %d trials, and cut short is %v", needed, o.Fits, o.Trials, plan.CutShort)
	}
}

func TestRoomOnAVirtualNodeIsNotFree(t *testing.T) {
	const taint, toleration = "taints: [{key: virtual, effect: NoSchedule}]", "tolerations: [{key: virtual, operator: Exists}]"
	virtual := func(label string, spec ...string) string {
		return strings.Replace(minicluster.NodeYAML("v1", "10000", spec...), "labels: {", "labels: {pool: v, "+label+", ", 1)
	}
	const kubelet, fargate = "type: virtual-kubelet", "eks.amazonaws.com/compute-type: fargate"
	web := func(spec ...string) []string {
		return []string{minicluster.PodYAML("web-1", "a1", "1", spec...), minicluster.PodYAML("web-2", "a2", "1", spec...)}
	}
	for name, test := range map[string]struct {
		objects            []string
		changes            scenario.Scenario
		removed, onVirtual int
	}{
		"pods that it would take keep their nodes": {objects: append(web(), virtual(kubelet))},
		"so do pods that tolerate its taint":       {objects: append(web(toleration), virtual(kubelet, taint))},
		"other pods merge as ever":                 {objects: append(web(), virtual(kubelet, taint)), removed: 1},
		"a cordoned one takes none":                {objects: append(web(), virtual(kubelet, "unschedulable: true")), removed: 1},
		"Fargate's node is full, and stays": {
			objects: append(web(), strings.Replace(virtual(fargate), `"110"`, `"1"`, 1), minicluster.PodYAML("api-1", "v1", "1")), removed: 1,
		},
		"pods that a change sends there are counted": {
			objects: append(web(), virtual(kubelet)), onVirtual: 2,
			changes: scenario.Scenario{Lose: []scenario.NodeGroup{{By: scenario.ByNode, Name: "a1"}, {By: scenario.ByNode, Name: "a2"}}},
		},
	} {
		in := minicluster.ClusterOf(append(test.objects, minicluster.NodeYAML("a1", "4"), minicluster.NodeYAML("a2", "4"))...).Input
		plan, err := sizing.Size(t.Context(), in, sizing.Request{Changes: &test.changes})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if len(plan.Remove) != test.removed || len(plan.Add) > 0 || plan.OnVirtualNodes != test.onVirtual {
			t.Errorf("%s: it removes %v, adds %v and puts %d pods on the virtual node", name, plan.Remove, plan.Add, plan.OnVirtualNodes)
		}
	}
}
