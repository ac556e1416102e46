package trend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"kubesnap/analyze/internal/clusterstate"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/forecast"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/lists"
	"kubesnap/internal/simulate/autoscaler"
	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/growth"
)

// PendingOutlook says whether pods go pending, or why that has no date.
type PendingOutlook string

// The pending outlooks.
const (
	GoesPending PendingOutlook = "goes_pending"
	// Fits means that every new pod finds a node for HorizonDays, and NoGrowth that no workload gains any.
	Fits     PendingOutlook = "fits"
	NoGrowth PendingOutlook = "no_growth"
	// NoKnownLimit is that of a pool that pods outgrow, but that gets more nodes as it fills.
	NoKnownLimit PendingOutlook = "no_known_limit"
	// NoLimit is that of a pool that pods outgrow, but whose autoscaler has no limit.
	NoLimit PendingOutlook = "no_limit"
	// TooFewDays have a snapshot with all the pods and nodes.
	TooFewDays PendingOutlook = "too_few"
	// NotAPool is that of any group but the cluster, or a pool that has nodes.
	NotAPool         PendingOutlook = "not_a_pool"
	SimulationFailed PendingOutlook = "failed"
)

// Pending is what comes of growing each workload and placing its pods. It is the same for all resources of a group.
type Pending struct {
	Outlook PendingOutlook
	// Workload is the first to have a pod without a node, Days after the last snapshot and so at Time, for GoesPending.
	Workload string
	Days     float64
	Time     int64
}

// simulated is the future of every pool, as it is cached.
type simulated struct {
	// Otherwise is the outlook of a pool in which no pod goes pending.
	Otherwise PendingOutlook
	Pools     map[string]growth.Pool
}

// simulateGrowth leaves a notice if it fails, since the rest of a report stands without it.
func (r *Report) simulateGrowth(ctx context.Context, e *engine.Engine) error {
	r.simulated.Otherwise = TooFewDays
	complete := snapshot.Filter(r.Snapshots, func(m *archive.Manifest) bool {
		return snapshot.HasPods(m, nil) && snapshot.Listed(m, snapshot.NodeKind)
	})
	fitted, days := fittedDays(complete)
	if len(days) < forecast.MinDays || !slices.ContainsFunc(r.By, isSimulated) {
		return nil
	}
	var err error
	r.simulated, err = engine.CachedSimulation(e, "growth", fitted, func(e *engine.Engine) (simulated, error) { return simulate(ctx, e, fitted, days) })
	if err != nil {
		r.simulated = simulated{Otherwise: SimulationFailed}
		e.Notice(snapshot.Notice{Code: snapshot.Unreadable, Err: fmt.Errorf("when pods go pending is unknown: %w", err)})
	}
	return ctx.Err()
}

func isSimulated(by measure.Grouping) bool { return by == measure.ByPool || by == measure.ByCluster }

// simulate takes the time of each day's last snapshot. It loads the newest only if it must.
func simulate(ctx context.Context, e *engine.Engine, snapshots []*archive.Manifest, days []int64) (simulated, error) {
	history, newest := engine.Inputs{History: snapshots}, snapshots[len(snapshots)-1]
	rates, ratesErr := fitWorkloads(ctx, e, history, days)
	grown, poolsErr := findGrownPools(ctx, e, history)
	mayAutoscale, autoscalersErr := clusterstate.MayAutoscale(ctx, e, newest)
	result := simulated{Otherwise: NoGrowth}
	if slices.ContainsFunc(rates, func(rate growth.Rate) bool { return rate.PerDay > 0 }) {
		result.Otherwise = Fits
	}
	if err := cmp.Or(ratesErr, poolsErr, autoscalersErr); err != nil || result.Otherwise == NoGrowth && !mayAutoscale && len(grown) == 0 {
		return result, err
	}
	var notices snapshot.Notices
	input, err := clusterstate.LoadInput(ctx, e.NoticingIn(&notices), newest)
	if err != nil {
		return result, err
	}
	if input.Missing[cluster.KindPod] || input.Missing[cluster.KindNode] {
		for _, notice := range notices {
			err = errors.Join(err, notice.Err)
		}
		return result, err
	}
	result.Pools, err = growth.Simulate(ctx, input, growth.Options{Rates: rates, Grown: grown, Days: HorizonDays})
	return result, err
}

// fitWorkloads returns those whose number of pods rises or falls beyond the noise.
func fitWorkloads(ctx context.Context, e *engine.Engine, history engine.Inputs, days []int64) (rates []growth.Rate, err error) {
	type dailyPods struct {
		cluster.Workload
		Days []int64
		Pods []float64
	}
	err = engine.Each(ctx, e, history.Statement("trend_replicas", days[len(days)-1]/day).Condense(engine.ByWorkload), func(read dailyPods) {
		// The time before a workload existed says nothing of its growth; a later day without pods is a zero.
		var samples []forecast.Sample
		for _, time := range days {
			if at, found := slices.BinarySearch(read.Days, time/day); found {
				samples = append(samples, forecast.Sample{Time: time, Value: read.Pods[at]})
			} else if at > 0 {
				samples = append(samples, forecast.Sample{Time: time})
			}
		}
		if line, _ := forecast.Fit(samples); line.Grows() || line.Shrinks() {
			rates = append(rates, growth.Rate{Workload: read.Workload, Pods: line.Level, PerDay: line.Rate})
		}
	})
	return rates, err
}

// findGrownPools returns the pools that end with more nodes than they began with. It takes
// the median of three days at each end, so that an upgrade's spare node or a lost one does not count.
func findGrownPools(ctx context.Context, e *engine.Engine, history engine.Inputs) (grown []string, err error) {
	type dailyNodes struct {
		Pool  string
		Nodes []int
	}
	median := func(three []int) int { return slices.Sorted(slices.Values(three))[1] }
	err = engine.Each(ctx, e, history.Statement("trend_pool_sizes", nil).Condense(engine.ByNodes), func(read dailyNodes) {
		if days := len(read.Nodes); days >= 3 && median(read.Nodes[days-3:]) > median(read.Nodes[:3]) {
			grown = append(grown, cmp.Or(read.Pool, measure.NoGroup))
		}
	})
	return grown, err
}

// simulatedPools returns the series' own pool, or all of the cluster's.
func (s *Series) simulatedPools() (pools []growth.Pool) {
	all := s.report.simulated.Pools
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if s.By == measure.ByCluster || s.By == measure.ByPool && name == s.Group {
			pools = append(pools, all[name])
		}
	}
	return pools
}

// Pending is that of the Forecast, without the cost of a fit.
func (s *Series) Pending() Pending {
	if !isSimulated(s.By) || s.By == measure.ByPool && !(s.Last.Nodes > 0) {
		return Pending{Outlook: NotAPool}
	}
	first := Pending{Outlook: s.report.simulated.Otherwise}
	for _, pool := range s.simulatedPools() {
		switch {
		case pool.Pending != "" && (first.Outlook != GoesPending || float64(pool.Day) < first.Days):
			first = Pending{GoesPending, pool.Pending, float64(pool.Day), s.Last.Time + int64(pool.Day)*day}
		case pool.Outgrown && pool.Unlimited && first.Outlook == Fits:
			first.Outlook = NoLimit
		case pool.Outgrown && !pool.Unlimited && (first.Outlook == Fits || first.Outlook == NoLimit):
			first.Outlook = NoKnownLimit
		}
	}
	return first
}

// addable returns how much of the resource autoscalers may add to the group, which may be unknown or infinite.
func (s *Series) addable() measure.Amount {
	rooms := lists.Map(s.simulatedPools(), func(pool growth.Pool) autoscaler.Room { return pool.Room })
	return measure.Amount(autoscaler.Addable(s.Resource.KubernetesName(), rooms...))
}
