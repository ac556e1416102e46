package cluster_test

import (
	"bytes"
	"encoding/csv"
	"maps"
	"os"
	"strconv"
	"testing"

	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/testenv"
	"kubesnap/internal/testenv/minicluster"
)

func TestZooMatchesTheScheduler(t *testing.T) {
	var zoo minicluster.Snapshot
	zoo.AddFile(cluster.KindNode, testenv.Fixture("zoo/dump/nodes.json"))
	zoo.AddFile(cluster.KindPod, testenv.Fixture("zoo/dump/pods.json"))
	judged := map[string]cluster.Pending{}
	for _, group := range minicluster.Must(cluster.New(zoo.Input).WhyPending(t.Context(), func(pod *cluster.Pod) bool { return pod.Namespace == "pending" })) {
		for _, pod := range group.Pods {
			judged[pod.Name] = group
		}
	}
	rows := minicluster.Must(csv.NewReader(bytes.NewReader(minicluster.Must(os.ReadFile(testenv.Fixture("zoo/expected/scheduler.csv"))))).ReadAll())[1:]
	if len(rows) != 90 || len(judged) != 90 {
		t.Fatalf("the scheduler judged %d pods and we %d, want 90", len(rows), len(judged))
	}
	keys := []string{"unschedulable", "taint", "node_affinity", "too_many_pods", "insufficient:cpu", "insufficient:memory", "insufficient:nvidia.com/gpu"}
	for _, row := range rows {
		want := map[string]int{}
		for i, key := range keys {
			if count, _ := strconv.Atoi(row[2+i]); count > 0 {
				want[key] = count
			}
		}
		if got := judged[row[0]]; got.Fits != cluster.AnswerOf(row[1] == "true") || !maps.Equal(got.Reasons, want) {
			t.Errorf("%s: fits %v with %v, want %s with %v", row[0], got.Fits, got.Reasons, row[1], want)
		}
	}
}
