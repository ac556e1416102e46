package timeline

import (
	"fmt"
	"slices"
	"testing"

	"kubesnap/analyze"
	"kubesnap/analyze/change"
	"kubesnap/analyze/internal/engine/enginetest"
	"kubesnap/internal/testenv/sketch"
)

func TestManyOfOneTypeDoNotHideAnother(t *testing.T) {
	r := ClusterReport{Entries: []change.Change{{Type: change.Created}, {Type: change.Rollout}}}
	for i := range 100 {
		r.Entries = append(r.Entries, change.Change{When: change.When{Time: int64(i)}, Type: change.OOMKilled, Count: 1 + i%50})
	}
	var got []string
	for _, e := range r.MostImportant(5) {
		got = append(got, fmt.Sprint(e.Type, " ", e.Time))
	}
	if want := []string{"rollout 0", "oom-killed 48", "oom-killed 49", "oom-killed 98", "oom-killed 99"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// Strict redaction drops the annotation with a ReplicaSet's earlier revisions.
func TestRollbackWithoutRevisionHistory(t *testing.T) {
	set := func(name string, revision int, created string) string {
		return fmt.Sprintf(`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {namespace: a, name: web-%s, creationTimestamp: '2026-03-01T%s:00:00Z',
  annotations: {deployment.kubernetes.io/revision: "%d"}, ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, controller: true}]}}`, name, created, revision)
	}
	r := clusterTimeline(t, enginetest.Session(t, []string{set("old", 3, "01"), set("bad", 2, "02"), set("fixed", 4, "03")}))
	const hour = 3600
	bad, fixed := sketch.Night(0)-24*hour, sketch.Night(0)-23*hour
	if len(r.Entries) != 3 || r.Entries[0].Revision != 2 || r.Entries[0].Time != bad || r.Entries[2].Revision != 4 {
		t.Fatalf("got %+v", r.Entries)
	}
	if e := r.Entries[1]; e.Type != change.Rollback || e.When != (change.When{Time: fixed, After: bad, Bounded: true, Source: change.FromReplicaSet, IsFirstSight: true}) {
		t.Errorf("the rollback is %+v", e)
	}
}

func clusterTimeline(t *testing.T, session *analyze.Session) *ClusterReport {
	t.Helper()
	result, err := Compute(t.Context(), session, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return result.Clusters[0]
}
