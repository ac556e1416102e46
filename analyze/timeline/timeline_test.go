package timeline

import (
	"slices"
	"testing"

	"kubesnap/analyze/activity"
	"kubesnap/analyze/internal/engine/enginetest"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/testenv/sketch"
)

func TestCompute(t *testing.T) {
	withoutP2 := slices.Delete(sketch.Calm(), 1, 2)
	e, nights := enginetest.Nights(t, sketch.Calm(), sketch.Calm(), sketch.Strained(), sketch.Calm()[3:], withoutP2)
	report, err := Follow(t.Context(), e, activity.Period{Until: sketch.Night(4), Snapshots: nights}, Subject{Kind: snapshot.NodeKind, Name: "p2"})
	if err != nil {
		t.Fatal(err)
	}
	// The fourth night has no nodes, and so cannot tell.
	if report.Present != 3 || report.Unknown != 1 || report.LastSeen != sketch.Night(2) || report.GoneBy != sketch.Night(4) || len(report.Entries) != 3 {
		t.Fatalf("got %+v", report)
	}
	cordon, gone := report.Entries[1], report.Entries[2]
	if cordon.Time != sketch.Night(2) || cordon.Since != sketch.Night(1) || !slices.Equal(cordon.Facts, []Fact{{Kind: NodeCordoned, Count: 1}}) {
		t.Errorf("the cordon is %+v", cordon)
	}
	if gone.Type != Gone || gone.Since != sketch.Night(2) {
		t.Errorf("the last entry is %+v", gone)
	}
}
