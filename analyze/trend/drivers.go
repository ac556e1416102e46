package trend

import (
	"cmp"
	"context"
	"slices"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
)

// Drivers are the workloads whose demand rose most, from the first snapshot to
// the last and to the peak.
type Drivers struct {
	ToLast []Driver `json:"to_last"`
	ToPeak []Driver `json:"to_peak"`
}

// Driver is one workload's rise.
type Driver struct {
	Workload string         `json:"workload"`
	Change   measure.Amount `json:"change"`
}

const mostDrivers = 5

// findDrivers reads only the few snapshots that it compares.
func (r *Report) findDrivers(ctx context.Context, e *engine.Engine) error {
	r.Drivers = map[measure.Resource]Drivers{}
	totals, times := map[measure.Resource]*Series{}, map[int64]bool{}
	for _, resource := range r.Resources {
		if total := r.Total(resource); total.First.Time < total.Last.Time {
			totals[resource] = total
			times[total.First.Time], times[total.Peak.Time], times[total.Last.Time] = true, true, true
		}
	}
	if len(times) == 0 {
		return nil
	}
	request := Request{Resources: r.Resources}
	if r.TotalBy.OfPods {
		request.Namespaces = r.Namespaces
	}
	type key struct {
		time     int64
		resource measure.Resource
	}
	demand := map[key]map[string]measure.Amount{}
	for time := range times {
		for resource := range totals {
			demand[key{time, resource}] = map[string]measure.Amount{}
		}
	}
	compared := snapshot.Filter(r.Snapshots, func(m *archive.Manifest) bool { return times[m.Time] })
	err := engine.Each(ctx, e, request.statement(compared, measure.ByWorkload), func(read row) {
		for i, resource := range r.Resources {
			if amount := read.Of[i].Eff; amount > 0 && totals[resource] != nil {
				demand[key{read.SnapshotTS, resource}][read.Group] += amount
			}
		}
	})
	for resource, total := range totals {
		first := demand[key{total.First.Time, resource}]
		r.Drivers[resource] = Drivers{
			ToLast: risen(resource, first, demand[key{total.Last.Time, resource}]),
			ToPeak: risen(resource, first, demand[key{total.Peak.Time, resource}]),
		}
	}
	return err
}

func risen(resource measure.Resource, before, after map[string]measure.Amount) []Driver {
	var drivers []Driver
	for workload := range after {
		if change := resource.Exact(after[workload] - before[workload]); change > 0 {
			drivers = append(drivers, Driver{workload, change})
		}
	}
	slices.SortFunc(drivers, func(a, b Driver) int {
		return cmp.Or(cmp.Compare(b.Change, a.Change), cmp.Compare(a.Workload, b.Workload))
	})
	return drivers[:min(len(drivers), mostDrivers)]
}
