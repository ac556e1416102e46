// Package report makes one HTML page of what capacity, trend, diff and
// why-pending find. It computes no figure of its own.
package report

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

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
	// onset is what changed since the last good snapshot; nil if the history has none.
	onset *diff.Report
}

// Gather reads the current snapshot of e, its baseline, and the history that leads
// up to it. Second is an engine on the same archive with a database of its own. The
// history is one long scan and the rest is many short statements, so the two run at once.
func Gather(ctx context.Context, e, second *engine.Engine) (*Figures, error) {
	currents, err := e.Manifests(ctx, engine.Current)
	if err != nil {
		return nil, err
	}
	if len(currents) != 1 {
		return nil, human.Usagef("a report is of one cluster, and %d are selected\nChoose one with --cluster NAME.", len(currents))
	}
	f := &Figures{current: currents[0], namespaces: e.Selection().Namespaces}
	baseline, err := f.chooseBaseline(ctx, e)
	if err != nil {
		return nil, err
	}
	snapshots, err := f.chooseHistory(ctx, e)
	if err != nil {
		return nil, err
	}
	both, running := errgroup.WithContext(ctx)
	both.Go(func() error { return f.readHistory(running, second, snapshots) })
	both.Go(func() error { return f.readCurrent(running, e, baseline) })
	if err := both.Wait(); err != nil {
		return nil, err
	}
	return f, f.readIncident(ctx, e)
}

// chooseBaseline returns nil if there is nothing to compare with.
func (f *Figures) chooseBaseline(ctx context.Context, e *engine.Engine) (*archive.Manifest, error) {
	baselines, err := e.Manifests(ctx, engine.Baseline)
	switch {
	case errors.Is(err, archive.ErrNoSnapshot) && e.Selection().Baseline == "":
		return nil, nil
	case err != nil:
		return nil, err
	case baselines[0].Time > f.current.Time:
		return nil, human.Usagef("the baseline (%s) is after the report's snapshot (%s)\nGive --baseline an earlier time.",
			human.UTC(baselines[0].Time), human.UTC(f.current.Time))
	case baselines[0].Time == f.current.Time:
		e.Warn("the baseline is the report's own snapshot, so nothing is compared")
		return nil, nil
	}
	return baselines[0], nil
}

func (f *Figures) chooseHistory(ctx context.Context, e *engine.Engine) ([]*archive.Manifest, error) {
	selection := e.Selection()
	selection.Cluster, selection.AllClusters, selection.Until = f.current.Cluster, false, human.UTC(f.current.Time)
	// The session has checked each TIME already, so only their order can be wrong.
	if upToNow, err := e.With(selection); err == nil {
		if snapshots, err := upToNow.Manifests(ctx, engine.History); !errors.Is(err, archive.ErrNoSnapshot) {
			return snapshots, err
		}
	}
	return nil, human.Usagef("--since %s is after the report's snapshot, that of %s\nGive an earlier time, or leave --since out for the whole history.",
		selection.Since, selection.Until)
}

func (f *Figures) readHistory(ctx context.Context, e *engine.Engine, snapshots []*archive.Manifest) (err error) {
	f.history, err = trend.Compute(ctx, e, snapshots, trend.Options{
		By:        []measure.Grouping{measure.ByPool, measure.ByClassAndSpot, measure.ByNamespace},
		Resources: append(slices.Clone(charted), measure.Pods), Step: trend.Day, Namespaces: f.namespaces,
	})
	if err == nil {
		f.pools = poolsOf(f.history)
	}
	return err
}

func (f *Figures) readCurrent(ctx context.Context, e *engine.Engine, baseline *archive.Manifest) (err error) {
	f.pending, err = scheduling.WhyPending(ctx, e, fit.Ref{})
	if _, uncollected := errors.AsType[*engine.NotCollectedError](err); err != nil && !uncollected {
		return err
	}
	if baseline != nil {
		if f.changes, err = diff.Compute(ctx, e, diff.NewPlan(baseline, f.current, f.namespaces)); err != nil {
			return err
		}
	}
	if f.byPool, err = capacity.Compute(ctx, e, f.current, capacity.Options{By: measure.ByPool, Namespaces: f.namespaces}); err != nil {
		return err
	}
	for by, report := range map[measure.Grouping]**capacity.Report{
		measure.ByNode: &f.byNode, measure.ByNamespace: &f.byNamespace, measure.ByWorkload: &f.byWorkload,
	} {
		if *report, err = f.byPool.Regroup(ctx, e, by); err != nil {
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

// readIncident explains the worst snapshot if the current one would hide it. A
// large cluster always has some pods pending, so fewer than half as many is a recovery.
func (f *Figures) readIncident(ctx context.Context, e *engine.Engine) (err error) {
	var points []trend.Point
	if all := f.history.Series(measure.AllPods, measure.Pods); len(all) > 0 {
		points = all[0].Samples()
	}
	at := 0
	for i, point := range points {
		if point.Pending > 0 && point.Pending >= f.worst.Pending {
			at, f.worst = i, point
		}
	}
	if f.worst.Time == 0 || 2*f.byPool.Total.Of[measure.Pods].Pending >= f.worst.Pending {
		return nil
	}
	f.incident = &incident{}
	snapshots := f.history.Snapshots
	if f.incident.pending, err = scheduling.WhyPending(ctx, e.At(snapshots[at].Ref()).Quiet(), fit.Ref{}); err != nil {
		return err
	}
	for before := at - 1; before >= 0; before-- {
		if 2*points[before].Pending < f.worst.Pending {
			f.incident.onset, err = diff.Compute(ctx, e, diff.NewPlan(snapshots[before], snapshots[at], f.namespaces))
			break
		}
	}
	return err
}

// resources returns those worth a chart: GPUs only where there ever were any.
func (f *Figures) resources() measure.Resources {
	if slices.ContainsFunc(f.history.Total(measure.GPU).Samples(), func(p trend.Point) bool { return p.Alloc > 0 || p.Demand > 0 }) {
		return charted
	}
	return charted[:2]
}
