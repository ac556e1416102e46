package report

import (
	"cmp"
	"math"
	"slices"

	"kubesnap/analyze/measure"
	"kubesnap/analyze/trend"
)

// Pool is the history of a node pool.
type Pool struct {
	Name   string
	Series []*trend.Series
	Nodes  measure.Amount
	// Soonest is the series with the fewest days left, or nil.
	Soonest *trend.Series
}

// DaysLeft is infinite for a pool that does not run out.
func (p Pool) DaysLeft() float64 {
	if p.Soonest == nil {
		return math.Inf(1)
	}
	return float64(p.Soonest.Forecast().DaysLeft())
}

// poolsOf returns the pools that run out soonest first, then the largest. A
// cluster's only pool would repeat the cluster, and is left out, as are pod slots that do not run out.
func poolsOf(history *trend.Report, charted measure.Resources) []Pool {
	var pools []Pool
	places := map[string]int{}
	for _, resource := range charted.With(measure.Pods) {
		for _, series := range history.Series(measure.ByPool, resource) {
			if series.Group == measure.Pending || series.Group == measure.UnknownNode || resource == measure.Pods && !series.Forecast().Due() {
				continue
			}
			if _, known := places[series.Group]; !known {
				points := series.Samples()
				places[series.Group], pools = len(pools), append(pools, Pool{Name: series.Group, Nodes: points[len(points)-1].Nodes})
			}
			p := &pools[places[series.Group]]
			p.Series = append(p.Series, series)
			p.Soonest = cmp.Or(trend.Due(p.Series)...)
		}
	}
	if len(pools) == 1 {
		return nil
	}
	slices.SortFunc(pools, func(a, b Pool) int {
		return cmp.Or(cmp.Compare(a.DaysLeft(), b.DaysLeft()), cmp.Compare(b.Nodes, a.Nodes), cmp.Compare(a.Name, b.Name))
	})
	return pools
}
