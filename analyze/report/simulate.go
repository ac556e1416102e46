package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"kubesnap/analyze/internal/clusterstate"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/price"
	"kubesnap/analyze/rightsize"
	"kubesnap/analyze/snapshot"
	"kubesnap/analyze/whatif"
	"kubesnap/internal/archive"
	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/scenario"
	"kubesnap/internal/simulate/sizing"
)

// simulated is all that needs the snapshot's objects, as it is cached.
type simulated struct {
	Survival             *ZoneSurvival
	Savings, SafeSavings *Savings
}

// simulate shares one load of the snapshot among the losses, the savings and why pods are pending.
func (r *Report) simulate(ctx context.Context, e *engine.Engine) error {
	var loaded *cluster.Input
	if r.ByPool.Omissions == nil && len(r.Nodes) > 0 {
		result := cached(r, e, "simulations", []*archive.Manifest{r.Current}, func(e *engine.Engine) (simulated, error) {
			var notices snapshot.Notices
			input, err := clusterstate.LoadInput(ctx, e.NoticingIn(&notices), r.Current)
			if err != nil {
				return simulated{}, err
			}
			if len(notices) == 0 { // Otherwise the pending pods are loaded anew, for the notices that bear on them.
				loaded = &input
			}
			return r.runSimulations(ctx, input)
		})
		r.Survival = result.Survival
		if len(r.Namespaces) == 0 { // A saving is one of whole nodes, and may be more than some namespaces pay.
			r.Savings, r.SafeSavings = result.Savings, result.SafeSavings
		}
	}
	if r.Summary || ctx.Err() != nil {
		return ctx.Err()
	}
	return r.readPending(ctx, e, loaded)
}

var errPostponed = errors.New("the simulation is postponed")

// cached leaves a notice if the computing fails, since the rest of a report stands without it.
func cached[T any](r *Report, e *engine.Engine, name string, sources []*archive.Manifest, compute func(*engine.Engine) (T, error)) T {
	if r.withoutSimulations {
		compute = func(*engine.Engine) (none T, _ error) { return none, errPostponed }
	}
	result, err := engine.CachedSimulation(e, "report "+name, sources, compute)
	if errors.Is(err, errPostponed) {
		r.SimulationsPostponed = true
	} else if err != nil {
		e.Notice(snapshot.Notice{Code: snapshot.Unreadable, Err: fmt.Errorf("cluster %s could not be simulated: %w", sources[0].Cluster, err)})
	}
	return result
}

func (r *Report) runSimulations(ctx context.Context, input cluster.Input) (result simulated, err error) {
	result.Savings, err = findSavings(ctx, input, "", r.Prices)
	if err != nil || len(r.Zones()) < 2 {
		return result, err
	}
	result.Survival, err = loseEachZone(ctx, input)
	// This plan is the slowest, so it is made only where it can save something.
	if err == nil && result.Survival.Fits == cluster.Yes && result.Savings.Saves() {
		result.SafeSavings, err = findSavings(ctx, input, scenario.ByZone, r.Prices)
	}
	return result, err
}

// Savings is what a plan for the pods of today comes to.
type Savings struct {
	// Proven is set if a strict what-if passes the plan, and it puts no pod on a virtual node.
	Proven bool
	// Pools has those that change, the largest saving first.
	Pools []PoolSavings
	Total PoolSavings
	// BudgetsUnknown and CutShort are as in sizing.Plan.
	BudgetsUnknown, CutShort bool
}

// PoolSavings is what a plan does to a pool.
type PoolSavings struct {
	Pool                  string
	Nodes, Removed, Added int
	// Monthly is negative if the added nodes cost more. IsEstimated is set if one of the nodes that come or go has no price.
	Monthly     float64
	IsEstimated bool
}

// Saves reports whether the plan is proven, and makes the cluster cheaper.
func (s *Savings) Saves() bool { return s != nil && s.Proven && s.Total.Monthly > 0 }

// findSavings plans so that any one group of nodes can be lost, or none if survive is "".
func findSavings(ctx context.Context, input cluster.Input, survive scenario.GroupBy, prices *price.List) (*Savings, error) {
	prices, err := prices.For(input.Nodes, input.Time)
	if err != nil {
		return nil, err
	}
	plan, err := sizing.Size(ctx, input, sizing.Request{Changes: &scenario.Scenario{LoseEach: survive}, Price: prices.OfNodes(input.Time)})
	if err != nil {
		return nil, err
	}
	proof := whatif.Result{Outcome: plan.Outcome}
	s := &Savings{Proven: proof.Passes() && plan.OnVirtualNodes == 0, BudgetsUnknown: plan.BudgetsUnknown, CutShort: plan.CutShort}
	for _, pool := range plan.Pools {
		var added []cluster.Node
		for _, addition := range pool.Add {
			added = append(added, slices.Repeat([]cluster.Node{addition.Model}, addition.Count)...)
		}
		cost := cmp.Or(prices, &price.List{}).Compare(pool.Remove, added, input.Time)
		own := PoolSavings{pool.Name, pool.Nodes, len(pool.Remove), len(added), cost.Before - cost.After, cost.EstimatedBefore+cost.Estimated > 0 || cost.LeftOut}
		s.Total.add(own)
		if own.Removed+own.Added > 0 {
			s.Pools = append(s.Pools, own)
		}
	}
	slices.SortStableFunc(s.Pools, func(a, b PoolSavings) int { return cmp.Compare(b.Monthly, a.Monthly) })
	return s, nil
}

func (p *PoolSavings) add(o PoolSavings) {
	*p = PoolSavings{p.Pool, p.Nodes + o.Nodes, p.Removed + o.Removed, p.Added + o.Added, p.Monthly + o.Monthly, p.IsEstimated || o.IsEstimated}
}

// readRightsizing costs only a listing in an archive that has no usage.
func (r *Report) readRightsizing(ctx context.Context, e *engine.Engine) error {
	if r.Savings == nil {
		return nil
	}
	sources, err := rightsize.Sources(ctx, e.Archive(), r.Current)
	if err != nil || sources == nil {
		return err
	}
	r.Rightsizing = cached(r, e, "rightsizing", sources, func(e *engine.Engine) (*Savings, error) {
		advice, err := rightsize.Advise(ctx, e, r.Current, rightsize.Request{Prices: r.Prices})
		if err != nil || advice.Savings == nil || !advice.Savings.ByAdvice.Nodes.Known() {
			return &Savings{}, err
		}
		saving := advice.Savings.ByAdvice
		return &Savings{Proven: advice.Savings.Proven, Total: PoolSavings{
			Removed: int(max(0, saving.Nodes)), Added: int(max(0, -saving.Nodes)), Monthly: float64(saving.Monthly), IsEstimated: saving.Estimated != 0,
		}}, nil
	})
	return ctx.Err()
}
