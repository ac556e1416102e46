package activity

import (
	"fmt"
	"slices"
	"testing"

	"kubesnap/internal/testenv/sketch"
)

func TestManyOfOneTypeDoNotHideAnother(t *testing.T) {
	r := Report{Entries: []Entry{{Type: Created}, {Type: Rollout}}}
	for i := range 100 {
		r.Entries = append(r.Entries, Entry{When: When{Time: int64(i)}, Type: OOMKilled, Count: 1 + i%50})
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
	a, nights := sketch.Import(t, []string{set("old", 3, "01"), set("bad", 2, "02"), set("fixed", 4, "03")})
	r, err := Compute(t.Context(), a, Period{Until: sketch.Night(0), Snapshots: nights}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	const hour = 3600
	bad, fixed := sketch.Night(0)-24*hour, sketch.Night(0)-23*hour
	if len(r.Entries) != 3 || r.Entries[0].Revision != 2 || r.Entries[0].Time != bad || r.Entries[2].Revision != 4 {
		t.Fatalf("got %+v", r.Entries)
	}
	if e := r.Entries[1]; e.Type != Rollback || e.When != (When{Time: fixed, After: bad, Bounded: true, Source: FromReplicaSet}) {
		t.Errorf("the rollback is %+v", e)
	}
}
