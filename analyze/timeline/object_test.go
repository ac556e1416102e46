package timeline

import (
	"slices"
	"testing"

	"kubesnap/analyze/change"
	"kubesnap/analyze/internal/engine/enginetest"
	"kubesnap/internal/testenv/sketch"
)

func TestASnapshotWithoutTheKindIsSkipped(t *testing.T) {
	withoutP2 := slices.Delete(sketch.Calm(), 1, 2)
	session := enginetest.Session(t, sketch.Calm(), sketch.Calm(), sketch.Strained(), sketch.Calm()[3:], withoutP2)
	result, err := Compute(t.Context(), session, Options{Kind: "node", Name: "p2"})
	if err != nil {
		t.Fatal(err)
	}
	report := result.Objects[0]
	// The fourth night has no nodes.
	if report.Present != 3 || report.Unknown != 1 || report.LastSeen != sketch.Night(2) || report.GoneBy != sketch.Night(4) || len(report.Entries) != 3 {
		t.Fatalf("got %+v", report)
	}
	cordon, gone := report.Entries[1], report.Entries[2]
	if cordon.Time != sketch.Night(2) || cordon.Since != sketch.Night(1) || len(cordon.Differences) != 1 || cordon.Differences[0].Now.Aspect != change.Cordon {
		t.Errorf("the cordon is %+v", cordon)
	}
	if gone.Type != Gone || gone.Since != sketch.Night(2) {
		t.Errorf("the last entry is %+v", gone)
	}
}
