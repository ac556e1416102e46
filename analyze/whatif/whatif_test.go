package whatif

import (
	"errors"
	"testing"

	"kubesnap/analyze/internal/engine/enginetest"
	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/testenv/sketch"
)

func TestCompute(t *testing.T) {
	session := enginetest.Session(t, sketch.Calm())
	for name, test := range map[string]struct {
		add              func(*Changes) error
		fits             cluster.Answer
		placed, unplaced int
	}{
		"a node is lost": {func(c *Changes) error { return c.AddLoss("node=p1") }, cluster.Yes, 1, 0},
		"a pool is lost": {func(c *Changes) error { return c.AddLoss("pool=p") }, cluster.No, 0, 1},
		// Each node of pool p holds two replicas of 4 cores, and one runs already.
		"more replicas":       {func(c *Changes) error { return c.AddScale("deploy/web=5") }, cluster.No, 3, 1},
		"and a node for them": {func(c *Changes) error { return errors.Join(c.AddScale("deploy/web=5"), c.AddNodeLike("p1")) }, cluster.Yes, 4, 0},
	} {
		var options Options
		if err := test.add(&options.Changes); err != nil {
			t.Fatal(err)
		}
		got, err := Compute(t.Context(), session, options)
		if err != nil {
			t.Fatal(err)
		}
		if got.Fits != test.fits || got.Placed != test.placed || got.Unplaced != test.unplaced {
			t.Errorf("%s: got %+v", name, got.Outcome)
		}
	}
}
