package report

import (
	"cmp"
	"context"
	"slices"

	"kubesnap/analyze/price"
	"kubesnap/analyze/whatif"
	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/scenario"
	"kubesnap/internal/simulate/sizing"
)

// Savings is what a plan for the pods of today comes to.
type Savings struct {
	// Proven is set if a strict what-if passes the plan.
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
	plan, err := sizing.Size(ctx, input, sizing.Request{Changes: &scenario.Scenario{LoseEach: survive}})
	if err != nil {
		return nil, err
	}
	proof := whatif.Result{Outcome: plan.Outcome, Strict: true}
	s := &Savings{Proven: proof.Passes(), BudgetsUnknown: plan.BudgetsUnknown, CutShort: plan.CutShort}
	for _, pool := range plan.Pools {
		var added []cluster.Node
		for _, addition := range pool.Add {
			added = append(added, slices.Repeat([]cluster.Node{addition.Model}, addition.Count)...)
		}
		cost := cmp.Or(prices, &price.List{}).Compare(pool.Remove, added, input.Time)
		own := PoolSavings{pool.Name, pool.Nodes, len(pool.Remove), len(added), cost.Before - cost.After, cost.EstimatedBefore+cost.Estimated > 0}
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
