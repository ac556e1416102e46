// Package report makes one HTML page of what capacity, trend, diff and
// why-pending find. It computes no figure of its own.
package report

import (
	"context"
	"errors"
	"slices"

	"kubesnap/analyze/internal/capacity"
	"kubesnap/analyze/internal/diff"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/fit"
	"kubesnap/analyze/internal/measure"
	"kubesnap/analyze/internal/scheduling"
	"kubesnap/analyze/internal/trend"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
)

// charted are the resources that get charts.
var charted = measure.Resources{measure.CPU, measure.Memory, measure.GPU}

// Figures is all that a page shows.
type Figures struct {
	current    *archive.Manifest
	namespaces []string

	history                                 *trend.Report
	byPool, byNode, byNamespace, byWorkload *capacity.Report
	nodes                                   map[string]nodeFacts
	// pools is empty unless there ever were several.
	pools []pool
	// changes is nil without a baseline, and pending if pods were not collected.
	changes *diff.Report
	pending *scheduling.PendingReport
	// worst is the snapshot with the most pending pods. It has an incident if the
	// cluster has since recovered.
	worst    trend.Point
	incident *incident
}

type nodeFacts struct {
	Name, Pool, InstanceType, Zone string
	IsSpot, IsReady, IsCordoned    bool
}

type incident struct {
	pending *scheduling.PendingReport
	// cause is what changed since the snapshot before; nil if the history starts there.
	cause *diff.Report
}

// Gather reads the engine's current snapshot, its baseline, and the history that leads up to it.
func Gather(ctx context.Context, e *engine.Engine) (*Figures, error) {
	currents, err := e.Manifests(ctx, engine.Current)
	if err != nil {
		return nil, err
	}
	if len(currents) != 1 {
		return nil, measure.Usagef("a report is of one cluster, and %d are selected\nChoose one with --cluster NAME.", len(currents))
	}
	f := &Figures{current: currents[0], namespaces: e.Selection().Namespaces}
	for _, step := range []func(context.Context, *engine.Engine) error{f.readChanges, f.readPending, f.readHistory, f.readCapacity, f.readIncident} {
		if err := step(ctx, e); err != nil {
			return nil, err
		}
	}
	f.pools = poolsOf(f.history)
	return f, nil
}

func (f *Figures) readHistory(ctx context.Context, e *engine.Engine) error {
	selection := e.Selection()
	selection.Cluster, selection.AllClusters, selection.Until = f.current.Cluster, false, human.UTC(f.current.Time)
	var snapshots []*archive.Manifest
	// The session has checked each TIME already, so only their order can be wrong.
	upToNow, outOfOrder := e.With(selection)
	err := archive.ErrNoSnapshot
	if outOfOrder == nil {
		snapshots, err = upToNow.Manifests(ctx, engine.History)
	}
	if errors.Is(err, archive.ErrNoSnapshot) {
		return measure.Usagef("--since %s is after the report's snapshot, that of %s\nGive an earlier time, or leave --since out for the whole history.",
			selection.Since, selection.Until)
	}
	if err != nil {
		return err
	}
	f.history, err = trend.Compute(ctx, e, snapshots, trend.Options{
		By:        []measure.Grouping{measure.ByPool, measure.ByClassAndSpot, measure.ByNamespace},
		Resources: append(slices.Clone(charted), measure.Pods), Step: trend.Day, Namespaces: f.namespaces,
	})
	return err
}

func (f *Figures) readCapacity(ctx context.Context, e *engine.Engine) (err error) {
	for by, report := range map[measure.Grouping]**capacity.Report{
		measure.ByPool: &f.byPool, measure.ByNode: &f.byNode, measure.ByNamespace: &f.byNamespace, measure.ByWorkload: &f.byWorkload,
	} {
		if *report, err = capacity.Compute(ctx, e, f.current, capacity.Options{By: by, Namespaces: f.namespaces}); err != nil {
			return err
		}
	}
	nodes, err := measure.Select[nodeFacts](ctx, e, measure.Scope{Current: []*archive.Manifest{f.current}}.Statement("report_nodes", nil))
	f.nodes = make(map[string]nodeFacts, len(nodes))
	for _, node := range nodes {
		f.nodes[node.Name] = node
	}
	return err
}

func (f *Figures) readChanges(ctx context.Context, e *engine.Engine) error {
	baselines, err := e.Manifests(ctx, engine.Baseline)
	switch {
	case errors.Is(err, archive.ErrNoSnapshot) && e.Selection().Baseline == "":
		return nil
	case err != nil:
		return err
	case baselines[0].Time > f.current.Time:
		return measure.Usagef("the baseline (%s) is after the report's snapshot (%s)\nGive --baseline an earlier time.",
			human.UTC(baselines[0].Time), human.UTC(f.current.Time))
	case baselines[0].Time == f.current.Time:
		e.Warn("the baseline is the report's own snapshot, so nothing is compared")
		return nil
	}
	f.changes, err = diff.Compute(ctx, e, diff.NewPlan(baselines[0], f.current, f.namespaces))
	return err
}

func (f *Figures) readPending(ctx context.Context, e *engine.Engine) (err error) {
	f.pending, err = scheduling.WhyPending(ctx, e, fit.Ref{})
	if _, uncollected := errors.AsType[*engine.NotCollectedError](err); uncollected {
		return nil
	}
	return err
}

// readIncident explains the worst snapshot if the current one would hide it. A
// large cluster always has some pods pending, so fewer than half as many is a recovery.
func (f *Figures) readIncident(ctx context.Context, e *engine.Engine) (err error) {
	at := 0
	for _, series := range f.history.Series(measure.AllPods, measure.Pods) {
		for i, point := range series.Samples() {
			if point.Pending > 0 && point.Pending >= f.worst.Pending {
				at, f.worst = i, point
			}
		}
	}
	if f.worst.Time == 0 || f.worst.Pending <= 2*f.byPool.Total.Of[measure.Pods].Pending {
		return nil
	}
	f.incident = &incident{}
	snapshots := f.history.Snapshots
	if f.incident.pending, err = scheduling.WhyPending(ctx, e.At(snapshots[at].Ref()).Quiet(), fit.Ref{}); err != nil || at == 0 {
		return err
	}
	f.incident.cause, err = diff.Compute(ctx, e, diff.NewPlan(snapshots[at-1], snapshots[at], f.namespaces))
	return err
}

// resources returns those worth a chart: GPUs only where there ever were any.
func (f *Figures) resources() measure.Resources {
	if slices.ContainsFunc(f.history.Total(measure.GPU).Samples(), func(p trend.Point) bool { return p.Alloc > 0 || p.Demand > 0 }) {
		return charted
	}
	return charted[:2]
}
