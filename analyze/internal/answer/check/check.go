// Package check holds a cluster to limits on its capacity.
package check

import (
	"context"
	"math"
	"slices"

	"kubesnap/analyze/internal/answer/capacity"
	"kubesnap/analyze/internal/answer/measure"
	"kubesnap/analyze/internal/answer/trend"
	"kubesnap/analyze/internal/answer/whatif"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/simulate/cluster"
	"kubesnap/analyze/internal/simulate/scenario"
	"kubesnap/analyze/internal/snapshot"
	"kubesnap/internal/archive"
)

// Name is that of a check, and of its key in the config.
type Name string

// The checks.
const (
	MaxRequested Name = "max_requested"
	MaxPending   Name = "max_pending"
	MinDaysLeft  Name = "min_days_left"
	Survive      Name = "survive"
	MaxAge       Name = "max_age"
)

// Result is one check of one thing.
type Result struct {
	Check Name
	// Group is one of nodes, or for Survive what is lost. It is empty for the whole cluster.
	Group    string
	Resource measure.Resource
	Passes   cluster.Answer
	// Value and Limit are a share, pods, days or seconds.
	Value, Limit measure.Amount
	// Series is behind a MinDaysLeft, and Simulation behind a Survive, if there is one.
	Series     *trend.Series
	Simulation *whatif.Report
	// Err says why a loss could not be tried.
	Err error
}

// Report is the checks of one cluster.
type Report struct {
	Capacity *capacity.Report
	// DaysLeft has the series of the groups that there are now, if a history was given.
	DaysLeft []*trend.Series
	Results  []Result
	Notices  snapshot.Notices
}

// Cluster names the cluster.
func (r *Report) Cluster() string { return r.Capacity.Snapshot.Cluster }

// Count returns the number of results with that answer.
func (r *Report) Count(answer cluster.Answer) (count int) {
	for _, result := range r.Results {
		if result.Passes == answer {
			count++
		}
	}
	return count
}

// Passes is false if any result is unknown, too.
func (r *Report) Passes() bool { return r.Count(cluster.Yes) == len(r.Results) }

// Compute checks a snapshot. The history ends with it, and may be nil without MinDaysLeft.
func Compute(ctx context.Context, e *engine.Engine, m *archive.Manifest, history []*archive.Manifest, by measure.Grouping, limits Limits, now int64) (*Report, error) {
	accelerators, err := measure.Accelerators(ctx, e, m)
	if err != nil {
		return nil, err
	}
	r := &Report{}
	if r.Capacity, err = capacity.Compute(ctx, e, m, capacity.Options{By: by, Accelerators: accelerators, RankBySlots: true}); err != nil {
		return nil, err
	}
	if r.Notices = r.Capacity.Notices; history != nil {
		if err := r.forecast(ctx, e, history); err != nil {
			return nil, err
		}
	}
	r.checkRequested(limits.MaxRequested)
	r.atMost(Result{Check: MaxPending, Value: r.Capacity.Total.Of[measure.Pods].Pending, Limit: limits.MaxPending})
	r.checkDaysLeft(limits.MinDaysLeft)
	for _, loss := range limits.Survive {
		if err := r.checkSurvival(ctx, e, loss); err != nil {
			return nil, err
		}
	}
	r.atMost(Result{Check: MaxAge, Value: measure.Amount(now - m.Time), Limit: limits.MaxAge})
	return r, nil
}

// Resources returns those that are checked.
func (r *Report) Resources() measure.Resources {
	return measure.Resources{measure.CPU, measure.Memory, measure.Pods}.With(r.Capacity.Accelerators...)
}

var unknown = measure.Amount(math.NaN())

// add judges a result, unless its limit was not set.
func (r *Report) add(result Result, holds bool) {
	if result.Passes = cluster.No; !result.Value.Known() {
		result.Passes = cluster.Unknown
	} else if holds {
		result.Passes = cluster.Yes
	}
	if result.Limit.Known() {
		r.Results = append(r.Results, result)
	}
}

// atMost lets a value that equals its limit pass, whatever floating point makes of the two.
func (r *Report) atMost(result Result) { r.add(result, result.Value <= result.Limit+1e-12) }

// cannotTell adds one unknown result, and reports true, if there are no groups with known figures to check.
func (r *Report) cannotTell(check Name, limit measure.Amount) bool {
	cannot := r.Capacity.Gaps != nil || r.Capacity.Total.Nodes == 0
	if cannot {
		r.add(Result{Check: check, Value: unknown, Limit: limit}, false)
	}
	return cannot
}

func (r *Report) checkRequested(limit measure.Amount) {
	if r.cannotTell(MaxRequested, limit) {
		return
	}
	for _, row := range r.Capacity.Rows {
		for _, resource := range r.Resources() {
			if f := row.Of[resource]; f.Alloc > 0 {
				r.atMost(Result{Check: MaxRequested, Group: row.Group, Resource: resource, Value: f.Fullness(), Limit: limit})
			}
		}
	}
}

func (r *Report) forecast(ctx context.Context, e *engine.Engine, history []*archive.Manifest) error {
	step, err := trend.ParseStep("")
	if err != nil {
		return err
	}
	past, err := trend.Compute(ctx, e, history, trend.Options{By: []measure.Grouping{r.Capacity.By}, Resources: r.Resources(), Step: step})
	if err != nil {
		return err
	}
	r.Notices.Add(past.Notices...)
	for _, resource := range r.Resources() {
		r.DaysLeft = append(r.DaysLeft, slices.DeleteFunc(past.Series(r.Capacity.By, resource), func(s *trend.Series) bool {
			return s.Last.Time != r.Capacity.Snapshot.Time || !(s.Last.Alloc > 0)
		})...)
	}
	return nil
}

func (r *Report) checkDaysLeft(limit measure.Amount) {
	if r.cannotTell(MinDaysLeft, limit) {
		return
	}
	for _, s := range r.DaysLeft {
		days := s.Forecast().DaysLeft()
		r.add(Result{Check: MinDaysLeft, Group: s.Group, Resource: s.Resource, Value: days, Limit: limit, Series: s}, days >= limit)
	}
}

func (r *Report) checkSurvival(ctx context.Context, e *engine.Engine, loss scenario.GroupBy) error {
	result, m := Result{Check: Survive, Group: string(loss), Passes: cluster.Unknown, Value: unknown}, r.Capacity.Snapshot
	defer func() { r.Results = append(r.Results, result) }()
	if r.Capacity.Gaps != nil {
		return nil
	}
	in, changes, notices, err := whatif.Load(ctx, e, m, &scenario.Scenario{LoseEach: loss}, nil)
	if r.Notices.Add(notices...); err != nil {
		return err
	}
	if loss == scenario.BySpot {
		if changes = (&scenario.Scenario{Lose: []scenario.NodeGroup{{By: loss}}}); !slices.ContainsFunc(in.Nodes, func(node cluster.Node) bool { return node.Spot }) {
			result.Passes, result.Value = cluster.Yes, 0
			return nil
		}
	}
	var outcome *scenario.Outcome
	if outcome, result.Err = scenario.Simulate(ctx, in, changes); result.Err != nil {
		return ctx.Err()
	}
	result.Simulation, result.Passes, result.Value = &whatif.Report{Outcome: outcome, Snapshot: m}, outcome.Fits, measure.Amount(outcome.Unplaced).If(outcome.Fits != cluster.Unknown)
	return nil
}
