package capacity

import (
	"cmp"
	"slices"

	"kubesnap/analyze/measure"
)

// Fleet adds up reports that have the same options. Its rows are the clusters, the fullest first, and it has no Snapshot.
func Fleet(reports []*Report) *Report {
	fleet := &Report{Request: reports[0].Request, Total: Row{Of: map[measure.Resource]Figures{}}}
	for _, r := range reports {
		row := r.Total
		row.Group = r.Snapshot.Cluster
		fleet.Rows = append(fleet.Rows, row)
		fleet.Total.Nodes += row.Nodes
		for resource, own := range row.Of {
			sum := fleet.Total.Of[resource]
			fleet.Total.Of[resource] = Figures{Alloc: sum.Alloc + own.Alloc, Eff: sum.Eff + own.Eff, Free: sum.Free + own.Free, Pending: sum.Pending + own.Pending}
		}
	}
	fullness := func(row Row) (fullest measure.Amount) {
		for _, resource := range fleet.Headed() {
			fullest = max(fullest, row.Of[resource].Fullness())
		}
		return fullest
	}
	slices.SortStableFunc(fleet.Rows, func(a, b Row) int { return cmp.Compare(fullness(b), fullness(a)) })
	return fleet
}

// Headed returns the resources that a summary speaks of.
func (o Request) Headed() measure.Resources {
	if o.Resource.Name != "" {
		return measure.Resources{o.Resource}
	}
	return measure.Resources{measure.CPU, measure.Memory}
}
