// Package trend follows demand and capacity across snapshots, and says when
// room runs out, or pods go pending, at the present rate.
package trend

import (
	"cmp"
	"context"
	"slices"

	"kubesnap/analyze"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/forecast"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
)

// Request says what to follow.
type Request struct {
	By        []measure.Grouping
	Resources measure.Resources
	Step      Step
	// WatchSlots says that measure.Pods is among the resources only in case it runs out.
	WatchSlots bool
	// Namespaces narrows groups of pods. It never narrows what occupies a node.
	Namespaces []string
}

// Report is the history of one cluster.
type Report struct {
	Request
	// Snapshots are oldest first.
	Snapshots []*archive.Manifest
	// Periods holds the start of every step from the first snapshot to the last.
	Periods []int64
	// TotalBy is the grouping that has one group: of nodes, unless only pods were grouped.
	TotalBy measure.Grouping
	// Drivers explain the change of each resource's Total.
	Drivers map[measure.Resource]Drivers

	groups map[measure.Grouping]map[string]*group
	// period, hasPods and hasNodes hold facts about each snapshot.
	period            []int
	hasPods, hasNodes []bool
	simulated         simulated
}

// row is one of trend_nodes.sql or trend_pods.sql.
type row struct {
	Cluster, Group string
	SnapshotTS     int64
	IsPending      bool
	Nodes          measure.Amount
	Of             []sums `scan:"by prefix"`
}

// statement returns the SQL behind one grouping.
func (o Request) statement(snapshots []*archive.Manifest, by measure.Grouping) engine.Statement {
	name := "trend_nodes"
	if by.OfPods {
		name = "trend_pods"
	}
	params := measure.Params{By: by, Resources: o.Resources, Namespaces: o.Namespaces}
	return engine.Inputs{History: snapshots}.Statement(name, params).Condense(params.Condensed())
}

// Follow takes one cluster's snapshots, oldest first. There must be at least one.
func Follow(ctx context.Context, e *engine.Engine, snapshots []*archive.Manifest, request Request) (*Report, error) {
	r := &Report{Request: request, Snapshots: snapshots, TotalBy: measure.AllPods, groups: map[measure.Grouping]map[string]*group{}}
	var err error
	if r.Periods, r.period, err = request.Step.divide(snapshots); err != nil {
		return nil, err
	}
	missing := snapshot.Notice{Code: snapshot.FiguresMissing}
	for _, m := range snapshots {
		r.hasPods, r.hasNodes = append(r.hasPods, snapshot.Listed(m, snapshot.PodKind)), append(r.hasNodes, snapshot.Listed(m, snapshot.NodeKind))
		if omissions := request.By[0].Omissions(m, request.Namespaces); omissions != nil {
			missing.Include(m, omissions)
		}
	}
	if len(missing.Snapshots) > 0 {
		e.Notice(missing)
	}
	for _, by := range request.By {
		if err := r.read(ctx, e, by); err != nil {
			return nil, err
		}
	}
	return r, cmp.Or(r.findDrivers(ctx, e), r.simulateGrowth(ctx, e))
}

// read adds a grouping. The first of nodes, and the first of pods, also give their side's total.
func (r *Report) read(ctx context.Context, e *engine.Engine, by measure.Grouping) error {
	total := measure.AllPods
	if !by.OfPods {
		total, r.TotalBy = measure.ByCluster, measure.ByCluster
	}
	addsToTotal, at := r.groups[total] == nil, 0
	return engine.Each(ctx, e, r.statement(r.Snapshots, by).InParts(), func(read row) {
		for r.Snapshots[at].Time < read.SnapshotTS {
			at++
		}
		if read.IsPending {
			for i, sum := range read.Of {
				read.Of[i] = sums{Pending: sum.Eff}
			}
			if !by.OfPods {
				read.Group = measure.Pending
			}
		}
		if addsToTotal {
			r.add(total, r.Cluster(), at, read)
		}
		if by != total {
			r.add(by, read.Group, at, read)
		}
	})
}

func (r *Report) add(by measure.Grouping, name string, snapshot int, read row) {
	if r.groups[by] == nil {
		r.groups[by] = map[string]*group{}
	}
	if r.groups[by][name] == nil {
		r.groups[by][name] = &group{ofPods: by.OfPods, resources: r.Resources}
	}
	r.groups[by][name].add(snapshot, read.Nodes, read.Of)
}

// Cluster names the cluster.
func (r *Report) Cluster() string { return r.Snapshots[0].Cluster }

// Total is the series of the whole cluster, with pending pods. It has capacity
// only if some grouping is of nodes.
func (r *Report) Total(resource measure.Resource) *Series {
	return r.series(r.TotalBy, r.Cluster(), resource)
}

// Series returns the groups that ever had some of the resource: those that run
// out soonest first, then those that moved most. In a grouping of nodes, pods
// without a node are the group measure.Pending.
func (r *Report) Series(by measure.Grouping, resource measure.Resource) []*Series {
	var all []*Series
	at := slices.Index(r.Resources, resource)
	for name, group := range r.groups[by] {
		if by == r.TotalBy || group.everHas(at) {
			all = append(all, r.series(by, name, resource))
		}
	}
	slices.SortFunc(all, moreUrgent)
	return all
}

// ForecastBasis counts the snapshots that have all the pods, and reports whether
// they are of enough days for a forecast.
func (r *Report) ForecastBasis() (usable int, enough bool) {
	days := map[int64]bool{}
	for i, m := range r.Snapshots {
		if r.hasPods[i] && (r.TotalBy.OfPods || snapshot.CoversNamespaces(m, nil)) {
			days[m.Time/day] = true
			usable++
		}
	}
	return usable, len(days) >= forecast.MinDays
}

// Shows reports whether a resource belongs in the answer. Pod slots that are only watched do once they run out.
func (r *Report) Shows(resource measure.Resource) bool {
	return resource != measure.Pods || !r.WatchSlots || slices.ContainsFunc(r.Series(r.By[0], resource), func(s *Series) bool { return s.Forecast().Due() })
}

// Options says what to compute.
type Options struct {
	// By is pools if it is zero, or workloads if the session is narrowed to namespaces.
	By measure.Grouping
	// Resources is CPU, memory, every accelerator and pod slots if it is empty.
	Resources measure.Resources
	// Step is Day if it is empty.
	Step Step
}

// Result is the history of each selected cluster.
type Result struct {
	Clusters []*Report
	Notices  snapshot.Notices
}

// Compute follows demand and capacity over the session's history, and forecasts them.
func Compute(ctx context.Context, session *analyze.Session, options Options) (*Result, error) {
	return analyze.Ask(session, func(q *analyze.Question) (*Result, error) {
		snapshots, request, err := options.resolve(ctx, q)
		if err != nil {
			return nil, err
		}
		var reports []*Report
		for _, history := range snapshot.ByCluster(snapshots) {
			report, err := Follow(ctx, q.Engine, history, request)
			if err != nil {
				return nil, err
			}
			reports = append(reports, report)
		}
		return &Result{reports, q.Notices}, nil
	})
}

// SQL returns the query behind the series that Compute gives.
func SQL(ctx context.Context, session *analyze.Session, options Options) (*analyze.SQL, error) {
	return analyze.Ask(session, func(q *analyze.Question) (*analyze.SQL, error) {
		snapshots, request, err := options.resolve(ctx, q)
		if err != nil {
			return nil, err
		}
		return q.SQL(request.statement(snapshots, request.By[0]))
	})
}

func (o Options) resolve(ctx context.Context, q *analyze.Question) ([]*archive.Manifest, Request, error) {
	r := Request{Step: cmp.Or(o.Step, Day), Resources: measure.Resources{}.With(o.Resources...), Namespaces: q.Namespaces}
	snapshots, err := q.Snapshots(ctx, snapshot.History)
	if err != nil {
		return nil, r, err
	}
	if len(q.Namespaces) > 0 {
		o.By = cmp.Or(o.By, measure.ByWorkload)
	}
	by, err := o.By.Choose(ctx, q.Engine, snapshots)
	if err != nil {
		return nil, r, err
	}
	by.NoticeNamespaces(q.Engine, q.Namespaces)
	r.By = []measure.Grouping{by}
	for _, resource := range r.Resources {
		if err := resource.Check(ctx, q.Engine, snapshots); err != nil {
			return nil, r, err
		}
	}
	if len(r.Resources) > 0 {
		return snapshots, r, nil
	}
	accelerators, err := measure.Accelerators(ctx, q.Engine, snapshots...)
	r.Resources = measure.Resources{measure.CPU, measure.Memory, measure.GPU}.With(accelerators...)
	if !by.OfPods {
		r.Resources, r.WatchSlots = r.Resources.With(measure.Pods), true
	}
	return snapshots, r, err
}
