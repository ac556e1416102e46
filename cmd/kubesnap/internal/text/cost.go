package text

import (
	"cmp"
	"math"
	"slices"

	"kubesnap/analyze/cost"
	"kubesnap/analyze/measure"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/cmd/kubesnap/internal/words"
	"kubesnap/internal/lists"
)

// Cost prints a report for each cluster.
func Cost(out output.Output, reports []*cost.Report) error {
	return forClusters(out, reports, printFleetCost, func(r *cost.Report) string { return r.Cluster }, printCost)
}

func printFleetCost(p *page, reports []*cost.Report) {
	rows := lists.Map(reports, func(r *cost.Report) cost.Row { return cost.Row{Group: r.Cluster, Costs: r.Total} })
	// In cents, so that rounding errors do not reorder clusters that cost the same.
	slices.SortStableFunc(rows, func(a, b cost.Row) int { return cmp.Compare(math.Round(100*b.Total()), math.Round(100*a.Total())) })
	p.sentences(output.Bold, words.FleetCost(reports))
	p.blank()
	ranking(p, costColumns("CLUSTER", cost.Combine(reports).Total, true), rows)
}

func printCost(p *page, r *cost.Report) {
	p.sentences(output.Bold, words.CostHeadline(r))
	p.sentences(output.Plain, words.CostSources(r.Period))
	if len(r.Rows) > 0 {
		p.blank()
		ranking(p, costColumns(groupHeading(r.By), r.Total, r.ShareIdle || !r.By.OfPods), r.Rows)
		p.blank()
	}
	p.sentences(output.Yellow, words.CostCaveats(r, false)...)
}

func costColumns(heading string, total cost.Costs, withIdle bool) []column[cost.Row] {
	money := func(heading string, of func(cost.Row) float64) column[cost.Row] {
		return figure(heading, func(row cost.Row) string {
			if of(row) == 0 {
				return "-"
			}
			return words.Money(of(row))
		})
	}
	columns := []column[cost.Row]{
		plain(heading, func(row cost.Row) string { return cmp.Or(row.Group, `""`) }),
		money("CPU", func(row cost.Row) float64 { return row.CPU }), money("MEMORY", func(row cost.Row) float64 { return row.Memory }),
		money("ACCELERATORS", func(row cost.Row) float64 { return row.GPU }), money("VOLUMES", func(row cost.Row) float64 { return row.Volume }),
		money("TOTAL", cost.Row.Total),
		styled("SHARE", func(row cost.Row) output.Cell {
			return output.Cell{Text: bar(measure.Amount(row.Total() / total.Total())).Text}
		}),
	}
	if withIdle {
		columns = append(columns, money("IDLE PART", func(row cost.Row) float64 { return row.Idle }))
	}
	if total.Estimated < total.Total()*(1-1e-9) {
		columns = append(columns, money("ESTIMATED", func(row cost.Row) float64 { return row.Estimated }))
	}
	return columns
}
