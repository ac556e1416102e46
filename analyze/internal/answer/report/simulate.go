package report

import (
	"context"
	"fmt"
	"slices"

	"kubesnap/analyze/internal/answer/clusterstate"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/simulate/cluster"
	"kubesnap/analyze/internal/simulate/scenario"
	"kubesnap/analyze/internal/snapshot"
	"kubesnap/internal/archive"
)

// simulated is all that needs the snapshot's objects, as it is cached.
type simulated struct {
	Survival                     *ZoneSurvival
	Savings, SavingsKeepingZones *Savings
}

func (r *Report) simulate(ctx context.Context, e *engine.Engine) error {
	if r.ByPool.Gaps != nil || len(r.Nodes) == 0 {
		return nil
	}
	result := cached(e, r, "simulations", func() (simulated, error) { return r.runSimulations(ctx, e) })
	r.Survival, r.Savings, r.SavingsKeepingZones = result.Survival, result.Savings, result.SavingsKeepingZones
	return ctx.Err()
}

// cached keeps a result for the report's snapshot and prices. It leaves a notice if it fails, since the rest of a report stands without it.
func cached[T any](e *engine.Engine, r *Report, name string, compute func() (T, error)) T {
	var prices []string
	for _, listed := range r.Prices.ForSQL().Listed {
		prices = append(prices, fmt.Sprint(listed))
	}
	slices.Sort(prices)
	// The digest stands for the volumes, budgets and other objects that the cache's own key leaves out.
	result, err := engine.Cached(e, fmt.Sprintf("report %s %s %q", name, r.Current.Digest, prices), []*archive.Manifest{r.Current}, compute)
	if err != nil {
		r.Notices.Add(snapshot.Notice{Code: snapshot.Unreadable, Err: fmt.Errorf("cluster %s could not be simulated: %w", r.Current.Cluster, err)})
	}
	return result
}

// runSimulations loads the snapshot once for all of them.
func (r *Report) runSimulations(ctx context.Context, e *engine.Engine) (result simulated, err error) {
	input, _, err := clusterstate.LoadInput(ctx, e, r.Current)
	if err != nil {
		return result, err
	}
	if result.Savings, err = findSavings(ctx, input, "", r.Prices); err != nil || len(r.Zones()) < 2 {
		return result, err
	}
	if result.Survival, err = loseEachZone(ctx, input); err == nil && result.Survival.Fits == cluster.Yes && result.Savings.Saves() {
		result.SavingsKeepingZones, err = findSavings(ctx, input, scenario.ByZone, r.Prices)
	}
	return result, err
}
