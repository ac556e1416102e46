package report

import (
	"testing"

	"kubesnap/analyze/internal/answer/measure"
	"kubesnap/analyze/internal/engine/enginetest"
	"kubesnap/internal/testenv/sketch"
)

func TestAnIncidentThatIsOverIsStillTold(t *testing.T) {
	e, nights := enginetest.Nights(t, sketch.Calm(), sketch.Strained(), sketch.Calm())
	got, err := Compute(t.Context(), e, Options{Snapshots: nights, Current: nights[2], Baseline: nights[1]})
	if err != nil {
		t.Fatal(err)
	}
	if !got.NothingPending() || got.Worst.Time != sketch.Night(1) || got.Incident == nil {
		t.Fatalf("the worst night is %+v, and its incident %+v", got.Worst, got.Incident)
	}
	if onset := got.Incident.Onset; onset.From.Time != sketch.Night(0) || len(got.Incident.Pending.Groups) != 1 {
		t.Errorf("the incident is %+v", got.Incident)
	}
	if row, resource, share := got.Tightest(); row.Group != "q" || resource != measure.CPU || share != 0.5 {
		t.Errorf("the tightest is %s of %s, at %v", resource.Name, row.Group, share)
	}
}
