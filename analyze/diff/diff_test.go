package diff

import (
	"fmt"
	"slices"
	"testing"

	"kubesnap/analyze/internal/engine/enginetest"
	"kubesnap/analyze/measure"
	"kubesnap/internal/testenv/sketch"
)

func TestCompute(t *testing.T) {
	e, nights := enginetest.Nights(t, sketch.Calm(), append(sketch.Strained(), sketch.Node("q2", "q")), sketch.Calm()[:3])
	report, err := Compare(t.Context(), e, NewPlan(nights[0], nights[1], nil))
	if err != nil {
		t.Fatal(err)
	}
	if before, after := report.Before[measure.CPU], report.After[measure.CPU]; before != (Sums{30, 21, 9, 0}) || after != (Sums{40, 17, 17, 4}) || report.NewlyPending != 1 {
		t.Errorf("CPU went from %+v to %+v, with %v pods newly pending", before, after, report.NewlyPending)
	}
	var got []string
	for _, c := range slices.Concat(report.Nodes, report.Workloads) {
		got = append(got, fmt.Sprint(c.Type, " ", c.Name, " ", c.CPU))
	}
	if want := []string{"added q2 10", "changed p2 0", "changed web 8"}; !slices.Equal(slices.Sorted(slices.Values(got)), want) {
		t.Errorf("got %q, want %q", got, want)
	}

	// The last night has no pods, which does not mean that they were removed.
	if report, err = Compare(t.Context(), e, NewPlan(nights[0], nights[2], nil)); err != nil {
		t.Fatal(err)
	}
	if len(report.Workloads) > 0 || len(report.Caveats) == 0 || report.After[measure.CPU].Free.Known() {
		t.Errorf("without pods: %+v", report)
	}
}
