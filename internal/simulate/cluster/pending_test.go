package cluster_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/testenv/minicluster"
)

func TestIdenticalPodsAreGroupedAndJudgedAlone(t *testing.T) {
	c := minicluster.ClusterOf(minicluster.NodeYAML("a1", "5"), minicluster.PodYAML("web-1", "", "2"), minicluster.PodYAML("web-2", "", "2"), minicluster.PodYAML("web-3", "", "2"),
		minicluster.PodYAML("web-4", "", "6"), minicluster.PodYAML("bare1", "", "1"), minicluster.PodYAML("bare2", "", "1"))
	var got []string
	for _, group := range minicluster.Must(c.WhyPending(t.Context(), minicluster.EveryPod)) {
		got = append(got, fmt.Sprintf("%s: %d of %d", group.Workload, group.RoomFor, len(group.Pods)))
	}
	if want := []string{"ns/web: 0 of 1", "ns/web: 2 of 3", "ns/bare1: 2 of 2"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOldAndOddPodsAreRead(t *testing.T) {
	tainted := minicluster.NodeYAML("a1", "4", "taints: [{key: old, effect: NoSchedule}]")
	for name, metadata := range map[string]string{
		"tolerations of 2016": `labels: {}`,
		"an unquoted label":   `labels: {version: 1}`,
	} {
		pod := `{kind: Pod, metadata: {name: p, ` + metadata + `, annotations: {scheduler.alpha.kubernetes.io/tolerations: '[{"key": "old", "operator": "Exists"}]'}},
			spec: {containers: [{name: app, resources: {limits: {cpu: 5}}}]}}`
		got := minicluster.Must(minicluster.ClusterOf(tainted, pod).WhyPending(t.Context(), minicluster.EveryPod))[0]
		if !maps.Equal(got.Reasons, map[string]int{"insufficient:cpu": 1}) {
			t.Errorf("%s: %v", name, got.Reasons)
		}
	}
}

func TestParseMessage(t *testing.T) {
	for message, want := range map[string]map[string]int{
		"0/5 nodes are available: 2 node(s) had taint {a: b}, that the pod didn't tolerate, 1 node(s) had taint {c.d/e: }, that the pod didn't tolerate, 2 node(s) didn't match node selector.": {"taint": 3, "node_affinity": 2},
		"0/3 nodes are available: 1 Too many pods, 3 Insufficient nvidia.com/gpu. preemption: 0/3 nodes are available: 3 No preemption victims found for incoming pod.":                         {"too_many_pods": 1, "insufficient:nvidia.com/gpu": 3},
		"0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims. preemption: 0/3 nodes are available":                                                                        {"claim_unbound": 3},
		"0/3 nodes are available: 1 Insufficient cpu, 2 node(s) were out of widgets.":                                                                                                           nil,
		"no nodes available to schedule pods": nil,
	} {
		if got := cluster.ParseMessage(message); !maps.Equal(got, want) {
			t.Errorf("%s\ngot %v, want %v", message, got, want)
		}
	}
}
