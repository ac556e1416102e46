package pending

import (
	"maps"
	"testing"

	"kubesnap/analyze"
	"kubesnap/analyze/internal/engine/enginetest"
	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/testenv/sketch"
)

func TestCompute(t *testing.T) {
	session := enginetest.Session(t, sketch.Strained())
	report, err := Compute(t.Context(), session, Options{})
	if err != nil || len(report.Groups) != 1 {
		t.Fatal(report, err)
	}
	group := report.Groups[0]
	want := map[string]int{"insufficient:cpu": 1, "unschedulable": 1, "node_affinity": 1}
	if group.Pods[0].Name != "web-h1-c" || group.Fits != cluster.No || !maps.Equal(group.Reasons, want) || group.Nearest.Short.Of("cpu") != 2000 {
		t.Errorf("got %+v", group)
	}
	if report, err = Compute(t.Context(), session.With(analyze.Selection{Namespaces: []string{"b"}}), Options{}); err != nil || len(report.Groups) > 0 {
		t.Errorf("in another namespace: %+v, %v", report, err)
	}
}
