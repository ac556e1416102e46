package report

import (
	"cmp"
	"math"
	"slices"

	"kubesnap/analyze/internal/chart"
	"kubesnap/analyze/internal/measure"
	"kubesnap/analyze/internal/trend"
)

const (
	// poolsOpen is how many pools' charts show without being asked for.
	poolsOpen = 4
	// poolParts is the detail that all the pools' charts share, and leastDetail
	// what each gets at least: about a point for each month of a year.
	poolParts, leastDetail = 7000, 12
)

// pool is the history of a node pool.
type pool struct {
	name   string
	series []*trend.Series
	nodes  measure.Amount
	// soonest is the series that runs out first, or nil.
	soonest *trend.Series
}

func (p pool) daysLeft() float64 {
	if p.soonest == nil {
		return math.Inf(1)
	}
	return p.soonest.Forecast().Days
}

// poolsOf returns the pools that run out soonest first, then the largest. A
// cluster's only pool would repeat the cluster, and is left out.
func poolsOf(history *trend.Report) []pool {
	var pools []pool
	places := map[string]int{}
	for _, resource := range charted {
		for _, series := range history.Series(measure.ByPool, resource) {
			if series.Group == measure.Pending || series.Group == measure.UnknownNode {
				continue
			}
			if _, known := places[series.Group]; !known {
				points := series.Samples()
				places[series.Group], pools = len(pools), append(pools, pool{name: series.Group, nodes: points[len(points)-1].Nodes})
			}
			p := &pools[places[series.Group]]
			if p.series = append(p.series, series); series.Forecast().Due() && series.Forecast().Days < p.daysLeft() {
				p.soonest = series
			}
		}
	}
	if len(pools) == 1 {
		return nil
	}
	slices.SortFunc(pools, func(a, b pool) int {
		return cmp.Or(cmp.Compare(a.daysLeft(), b.daysLeft()), cmp.Compare(b.nodes, a.nodes), cmp.Compare(a.name, b.name))
	})
	return pools
}

// poolCharts is one pool's row of charts.
type poolCharts struct {
	Name, Nodes string
	Gauges      []gauge
}

func (f *Figures) poolCharts(axis *chart.Axis) []poolCharts {
	if axis == nil {
		return nil
	}
	charts := 0
	for _, p := range f.pools {
		charts += len(p.series)
	}
	var rows []poolCharts
	for i, p := range f.pools {
		detail := min(fullDetail, max(leastDetail, poolParts/charts))
		if i < poolsOpen {
			detail = fullDetail
		}
		row := poolCharts{Name: p.name}
		if p.nodes.Known() {
			row.Nodes = count(p.nodes, "node")
		}
		for _, series := range p.series {
			row.Gauges = append(row.Gauges, newGauge(series, "pool "+p.name, capacityChart(series, axis, detail)))
		}
		rows = append(rows, row)
	}
	return rows
}
