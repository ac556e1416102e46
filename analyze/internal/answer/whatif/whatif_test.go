package whatif

import (
	"testing"

	"kubesnap/analyze/internal/engine/enginetest"
	"kubesnap/analyze/internal/simulate/cluster"
	"kubesnap/internal/testenv/sketch"
)

func TestCompute(t *testing.T) {
	e, nights := enginetest.Nights(t, sketch.Calm())
	for _, test := range []struct {
		options          Options
		fits             cluster.Answer
		placed, unplaced int
	}{
		{Options{Lose: []string{"node=p1"}}, cluster.Yes, 1, 0},
		{Options{Lose: []string{"pool=p"}}, cluster.No, 0, 1},
		// Each node of pool p holds two replicas of 4 cores, and one runs already.
		{Options{Scale: []string{"deploy/web=5"}}, cluster.No, 3, 1},
		{Options{Scale: []string{"deploy/web=5"}, AddNodeLike: []string{"p1"}}, cluster.Yes, 4, 0},
	} {
		changes, err := test.options.Parse()
		if err != nil {
			t.Fatal(err)
		}
		got, err := Compute(t.Context(), e, nights[0], changes, nil)
		if err != nil {
			t.Fatal(err)
		}
		if got.Fits != test.fits || got.Placed != test.placed || got.Unplaced != test.unplaced {
			t.Errorf("%+v: got %+v", test, got.Outcome)
		}
	}
}
