package report

import (
	"context"
	"fmt"

	"kubesnap/analyze/internal/clusterstate"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/scenario"
)

// simulated is all that needs the snapshot's objects, as it is cached.
type simulated struct {
	Survival                     *ZoneSurvival
	Savings, SavingsKeepingZones *Savings
}

func (r *Report) simulate(ctx context.Context, e *engine.Engine) error {
	if r.ByPool.Omissions != nil || len(r.Nodes) == 0 {
		return nil
	}
	result := cached(e, "simulations", []*archive.Manifest{r.Current}, func(e *engine.Engine) (simulated, error) { return r.runSimulations(ctx, e) })
	r.Survival, r.Savings, r.SavingsKeepingZones = result.Survival, result.Savings, result.SavingsKeepingZones
	return ctx.Err()
}

// cached leaves a notice if the computing fails, since the rest of a report stands without it.
func cached[T any](e *engine.Engine, name string, sources []*archive.Manifest, compute func(*engine.Engine) (T, error)) T {
	result, err := engine.Cached(e, "report "+name, sources, compute)
	if err != nil {
		e.Notice(snapshot.Notice{Code: snapshot.Unreadable, Err: fmt.Errorf("cluster %s could not be simulated: %w", sources[0].Cluster, err)})
	}
	return result
}

// runSimulations loads the snapshot once for all of them.
func (r *Report) runSimulations(ctx context.Context, e *engine.Engine) (result simulated, err error) {
	input, err := clusterstate.LoadInput(ctx, e, r.Current)
	if err != nil {
		return result, err
	}
	result.Savings, err = findSavings(ctx, input, "", r.Prices)
	if err != nil || len(r.Zones()) < 2 {
		return result, err
	}
	result.Survival, err = loseEachZone(ctx, input)
	if err == nil && result.Survival.Fits == cluster.Yes && result.Savings.Saves() {
		result.SavingsKeepingZones, err = findSavings(ctx, input, scenario.ByZone, r.Prices)
	}
	return result, err
}
