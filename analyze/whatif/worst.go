package whatif

import (
	"context"
	"errors"
	"slices"

	"kubesnap/analyze/internal/engine"
	"kubesnap/internal/archive"
	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/scenario"
)

// Trial is what a scenario came to on one snapshot.
type Trial struct {
	Time     int64
	Fits     cluster.Answer
	Unplaced int
	// Err says why it could not be tried there, as when a workload did not exist yet.
	Err error
}

// worstOf tries a scenario on each snapshot, and reports on the one where it does worst; of equals, the newest.
// The scenario must make sense for the last of them.
func worstOf(ctx context.Context, e *engine.Engine, snapshots []*archive.Manifest, s *scenario.Scenario, namespaces []string) (worst *Result, err error) {
	var trials []Trial
	for _, m := range slices.Backward(snapshots) {
		r, err := Simulate(ctx, e, m, s, namespaces)
		switch {
		case err != nil && (worst == nil || ctx.Err() != nil || archive.IsDamage(err) || errors.Is(err, archive.ErrGone)):
			return nil, err
		case err != nil:
			trials = append(trials, Trial{Time: m.Time, Err: err})
			continue
		case worst == nil || slices.Compare(r.badness(), worst.badness()) > 0:
			worst = r
		}
		trials = append(trials, Trial{Time: m.Time, Fits: r.Fits, Unplaced: r.badness()[2]})
	}
	slices.Reverse(trials)
	worst.Tried = trials
	return worst, nil
}

// badness is greater for a worse result. Its third number is the pods left pending.
func (r *Result) badness() []int {
	failed, unplaced, atWorst, room := 0, r.Unplaced, r.UnplacedWorst, 0
	if !r.Passes() {
		failed = 1
	}
	if len(r.Losses) > 0 {
		unplaced, atWorst = unplaced+r.Losses[0].Unplaced, atWorst+r.Losses[0].UnplacedWorst
	}
	if r.Headroom != nil {
		room = r.Headroom.Count
	}
	return []int{[...]int{cluster.Unknown: 1, cluster.No: 2, cluster.Yes: 0}[r.Fits], failed, unplaced, atWorst, -room}
}
