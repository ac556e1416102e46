package text

import (
	"cmp"
	"slices"

	"kubesnap/analyze/capacity"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/trend"
	"kubesnap/cmd/kubesnap/internal/layout"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/cmd/kubesnap/internal/words"
)

// forFleet is forClusters, led by what there is to say of all the clusters if there are several.
func forFleet[R any](out output.Output, reports []R, lead func(*page, []R), cluster func(R) string, printOne func(*page, R)) error {
	p := &page{Output: out}
	if len(reports) > 1 && !p.NoHeader {
		lead(p, reports)
		p.blank()
	}
	return cmp.Or(p.err, forClusters(out, reports, cluster, printOne))
}

func ranking[T any](p *page, columns []column[T], rows []T) {
	rows, hidden := layout.Top(rows, p.Top)
	table(p, columns, rows)
	p.more(hidden)
}

func printFleetCapacity(p *page, reports []*capacity.Report) {
	fleet := capacity.Fleet(reports)
	p.sentences(output.Bold, words.FleetCapacity(fleet))
	p.blank()
	columns := []rowColumn{plain("CLUSTER", func(row capacity.Row) string { return row.Group }), nodes()}
	for _, resource := range fleet.Headed() {
		columns = append(columns, reserved(of(resource, "REQ/ALLOC"), resource), fullness(resource), amount(of(resource, "FREE"), resource, free))
	}
	for _, accelerator := range fleet.Accelerators {
		columns = append(columns, freeDevices(accelerator))
	}
	ranking(p, append(columns, ifAny("PENDING", measure.Pods, pendingAmount)), fleet.Rows)
}

func printFleetTrend(p *page, reports []*trend.Report) {
	reports = slices.Clone(reports)
	slices.SortStableFunc(reports, trend.Sooner)
	columns := []column[*trend.Report]{plain("CLUSTER", (*trend.Report).Cluster)}
	for _, resource := range reports[0].Resources {
		if !slices.ContainsFunc(reports, func(r *trend.Report) bool { return worthATable(r, resource, []*trend.Series{r.Total(resource)}) }) {
			continue
		}
		p.sentences(output.Bold, words.FleetDemand(reports, resource))
		columns = append(columns,
			figure(of(resource, "DEMAND"), func(r *trend.Report) string { return words.Amount(resource, r.Total(resource).Last.Demand) }),
			figure("CHANGE", func(r *trend.Report) string {
				return words.Signed(resource, r.Total(resource).Last.Demand-r.Total(resource).First.Demand)
			}))
	}
	p.blank()
	ranking(p, append(columns, plain("RUNS OUT FIRST", func(r *trend.Report) string { return words.Soonest(r.Soonest()) })), reports)
}
