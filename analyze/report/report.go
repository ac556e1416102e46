// Package report gathers what the other answers find about a cluster, or about each of a fleet.
package report

import (
	"context"
	"errors"

	"kubesnap/analyze/capacity"
	"kubesnap/analyze/cost"
	"kubesnap/analyze/diff"
	"kubesnap/analyze/internal/clusterstate"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/pending"
	"kubesnap/analyze/price"
	"kubesnap/analyze/snapshot"
	"kubesnap/analyze/trend"
	"kubesnap/internal/archive"
	"kubesnap/internal/simulate/cluster"
)

// Request says which snapshots a report is of.
type Request struct {
	// Snapshots lead up to Current, which is the last of them. Baseline may be nil.
	Snapshots         []*archive.Manifest
	Current, Baseline *archive.Manifest
	Namespaces        []string
	// Teams is the grouping of pods that costs are divided by. Prices may be nil.
	Teams  measure.Grouping
	Prices *price.List
	// Summary leaves out what a fleet's page does not show: namespaces, workloads, changes and why pods are pending.
	Summary bool

	scope
}

// Report is all that a page shows.
type Report struct {
	Request
	// Accelerators are those of any of the snapshots.
	Accelerators                            measure.Resources
	History                                 *trend.Report
	ByPool, ByNode, ByNamespace, ByWorkload *capacity.Report
	Nodes                                   map[string]NodeFacts
	// LargestOn has each node's few largest workloads, among those of the Namespaces.
	LargestOn map[string][]NodeWorkload
	// Survival is nil without several zones, or without all the nodes and pods.
	Survival *ZoneSurvival
	// Cost and Savings are nil without all the nodes and pods. Savings is also nil for some Namespaces.
	Cost    *cost.Report
	Savings *Savings
	// SafeSavings is set if there are Savings in a cluster that survives losing a zone. It still would after these.
	SafeSavings *Savings
	// Rightsizing is what requests set by usage would save beyond Savings. It has no Pools, and is nil without stored usage.
	Rightsizing *Savings
	// Pools is empty unless there ever were several.
	Pools []Pool
	// Changes is nil without a baseline, and Pending if pods were not collected.
	Changes *diff.Report
	Pending *pending.Result
	// Worst is the snapshot with the most pending pods. It has an Incident if the
	// cluster has since recovered.
	Worst    trend.Point
	Incident *Incident
	// WorkloadKinds has the kind of each workload of ByWorkload. It is "" if workloads of several kinds share the name.
	WorkloadKinds map[string]string
	// DetailsPostponed says that Changes, Pending and Incident are left for a longer Wait, and SimulationsPostponed that Survival and the savings are.
	DetailsPostponed, SimulationsPostponed bool
}

// Incident explains the worst snapshot.
type Incident struct {
	Pending *pending.Result
	// Onset is what changed since the last good snapshot; nil if the history has none.
	Onset *diff.Report
}

// NodeFacts says what a node is, and whether it takes pods.
type NodeFacts = clusterstate.NodeFacts

// step fills in a part of a report.
type step func(context.Context, *engine.Engine) error

func run(ctx context.Context, e *engine.Engine, steps ...step) error {
	for _, read := range steps {
		if err := read(ctx, e); err != nil {
			return err
		}
	}
	return nil
}

func gather(ctx context.Context, e *engine.Engine, request Request) (*Report, error) {
	r := &Report{Request: request, DetailsPostponed: request.withoutDetails && !request.Summary}
	steps := []step{r.readHistory, r.readCapacity, r.readCost}
	if !r.Summary {
		steps = append(steps, r.readNodeWorkloads, r.readWorkloadKinds, r.readChanges, r.readIncident)
	}
	return r, run(ctx, e, append(steps, r.simulate, r.readRightsizing)...)
}

func (r *Report) readChanges(ctx context.Context, e *engine.Engine) (err error) {
	if r.Baseline != nil && !r.DetailsPostponed {
		r.Changes, err = diff.Compare(ctx, e, diff.NewPlan(r.Baseline, r.Current, r.Namespaces))
	}
	return err
}

func (r *Report) readHistory(ctx context.Context, e *engine.Engine) error {
	if r.Summary {
		return r.follow(ctx, e, measure.ByPool)
	}
	return r.follow(ctx, e, measure.ByPool, measure.ByClassAndSpot, measure.ByNamespace)
}

func (r *Report) follow(ctx context.Context, e *engine.Engine, by ...measure.Grouping) (err error) {
	if r.Accelerators, err = measure.Accelerators(ctx, e, r.Snapshots...); err != nil {
		return err
	}
	r.History, err = trend.Follow(ctx, e, r.Snapshots, trend.Request{
		By: by, Resources: measure.Standard.With(r.Accelerators...), Step: trend.Day, Namespaces: r.Namespaces,
	})
	if err == nil {
		r.Pools = poolsOf(r.History, r.Resources())
	}
	return err
}

// measure returns the capacity of the current snapshot.
func (r *Report) measure(ctx context.Context, e *engine.Engine, by measure.Grouping) (*capacity.Report, error) {
	return capacity.Measure(ctx, e, r.Current, capacity.Request{Options: capacity.Options{By: by}, Accelerators: r.Accelerators, Namespaces: r.Namespaces})
}

func (r *Report) readCapacity(ctx context.Context, e *engine.Engine) (err error) {
	if r.ByPool, err = r.measure(ctx, e, measure.ByPool); err != nil {
		return err
	}
	regrouped := []**capacity.Report{&r.ByNode}
	if !r.Summary {
		regrouped = append(regrouped, &r.ByNamespace, &r.ByWorkload)
	}
	for i, into := range regrouped {
		if *into, err = r.ByPool.Regroup(ctx, e, []measure.Grouping{measure.ByNode, measure.ByNamespace, measure.ByWorkload}[i]); err != nil {
			return err
		}
	}
	r.Nodes, err = clusterstate.ReadNodeFacts(ctx, e, r.Current)
	return err
}

// CostOmissions say why the cost is unknown, if it is.
func (r *Report) CostOmissions() snapshot.Omissions {
	if omissions := measure.ByCluster.Omissions(r.Current, nil); omissions != nil {
		return omissions
	}
	return r.Teams.Omissions(r.Current, nil)
}

func (r *Report) readCost(ctx context.Context, e *engine.Engine) (err error) {
	if r.CostOmissions() != nil {
		return nil
	}
	r.Cost, err = cost.RunRate(ctx, e, r.Current, cost.Request{By: r.Teams, Prices: r.Prices, Namespaces: r.Namespaces})
	return err
}

// readPending takes the snapshot's objects if they are loaded already, and otherwise nil.
func (r *Report) readPending(ctx context.Context, e *engine.Engine, loaded *cluster.Input) (err error) {
	// Where no pod is pending, there is no slow part to postpone.
	if !r.hasSomePods() || r.DetailsPostponed && r.PendingPods() > 0 {
		return nil
	}
	r.Pending, err = pending.Explain(ctx, e, r.Current, pending.Options{Loaded: loaded}, r.Namespaces)
	if errors.Is(err, snapshot.ErrCannotSimulate) {
		return nil
	}
	return err
}

// readIncident explains the worst snapshot if the current one would hide it. A
// large cluster always has some pods pending, so fewer than half as many is a recovery.
func (r *Report) readIncident(ctx context.Context, e *engine.Engine) (err error) {
	var points []trend.Point
	if all := r.History.Series(measure.AllPods, measure.Pods); len(all) > 0 {
		points = all[0].Samples()
	}
	at := 0
	for i, point := range points {
		if point.Pending > 0 && point.Pending >= r.Worst.Pending {
			at, r.Worst = i, point
		}
	}
	if r.DetailsPostponed || r.Worst.Time == 0 || 2*r.ByPool.Total.Of[measure.Pods].Pending >= r.Worst.Pending || snapshot.CheckSimulable(r.Snapshots[at]) != nil {
		return nil
	}
	r.Incident = &Incident{}
	if r.Incident.Pending, err = pending.Explain(ctx, e, r.Snapshots[at], pending.Options{}, r.Namespaces); err != nil {
		return err
	}
	for before := at - 1; before >= 0; before-- {
		if 2*points[before].Pending < r.Worst.Pending {
			r.Incident.Onset, err = diff.Compare(ctx, e, diff.NewPlan(r.Snapshots[before], r.Snapshots[at], r.Namespaces))
			break
		}
	}
	return err
}

// NothingPending reports whether no pod is known to be pending now.
func (r *Report) NothingPending() bool {
	return r.Pending != nil && len(r.Pending.Groups) == 0 && snapshot.HasPods(r.Current, r.Namespaces)
}

// ForecastSeries returns the cluster's series and, if it has several pools, theirs.
func (r *Report) ForecastSeries() (all []*trend.Series) {
	for _, pool := range r.Pools {
		all = append(all, pool.Series...)
	}
	for _, resource := range r.Resources().With(measure.Pods) {
		all = append(all, r.History.Total(resource))
	}
	return all
}

// Tightest returns the pool with the smallest share of some resource, or of its pod slots, left for new pods. The row is nil if no node offers any.
func (r *Report) Tightest() (row *capacity.Row, resource measure.Resource, share measure.Amount) {
	share = 2
	for i, pool := range r.ByPool.Rows {
		if scarcest, left := r.Scarcest(pool); left < share {
			row, resource, share = &r.ByPool.Rows[i], scarcest, left
		}
	}
	return row, resource, share
}

// Scarcest returns the resource of which some nodes have the smallest share left for new pods. The share is unknown if they offer none.
func (r *Report) Scarcest(nodes capacity.Row) (resource measure.Resource, share measure.Amount) {
	share = measure.Unknown
	for _, candidate := range (measure.Resources{measure.Pods}).With(r.Resources()...) {
		of := nodes.Of[candidate]
		if left := (of.Usable() / of.Alloc).If(of.Alloc > 0); left.Known() && !(share <= left) {
			resource, share = candidate, left
		}
	}
	return resource, share
}

// Resources returns those worth a chart.
func (r *Report) Resources() measure.Resources {
	return measure.Resources{measure.CPU, measure.Memory}.With(r.Accelerators...)
}

// workloadsPerNode keeps the map of 5,000 nodes small enough to mail.
const workloadsPerNode = 3

// NodeWorkload is what one workload has on one node: a row of node_workloads.sql.
type NodeWorkload struct {
	Node, Workload           string
	Pods, CPU, Memory, Share measure.Amount
}

func (r *Report) readNodeWorkloads(ctx context.Context, e *engine.Engine) error {
	if len(r.Nodes) == 0 || !r.hasSomePods() {
		return nil
	}
	params := struct {
		Top        int
		Namespaces []string
	}{workloadsPerNode, r.Namespaces}
	r.LargestOn = map[string][]NodeWorkload{}
	return engine.Each(ctx, e, engine.At(r.Current).Statement("node_workloads", params), func(w NodeWorkload) {
		r.LargestOn[w.Node] = append(r.LargestOn[w.Node], w)
	})
}

func (r *Report) hasSomePods() bool {
	return snapshot.Cover(r.Current, snapshot.PodKind, r.Namespaces).Some()
}

func (r *Report) readWorkloadKinds(ctx context.Context, e *engine.Engine) error {
	if !r.hasSomePods() {
		return nil
	}
	r.WorkloadKinds = map[string]string{}
	return engine.Each(ctx, e, engine.At(r.Current).Statement("workload_kinds", r.Request), func(w struct{ Workload, Kind string }) {
		r.WorkloadKinds[w.Workload] = w.Kind
	})
}

// UnschedulableNodes returns the nodes that take no new pods. One that is both counts as not ready.
func (r *Report) UnschedulableNodes() (notReady, cordoned []capacity.Row) {
	for _, row := range r.ByNode.Rows {
		switch node, found := r.Nodes[row.Group]; {
		case found && !node.IsReady:
			notReady = append(notReady, row)
		case node.IsCordoned:
			cordoned = append(cordoned, row)
		}
	}
	return notReady, cordoned
}
