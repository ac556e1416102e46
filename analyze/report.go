package analyze

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"kubesnap/analyze/internal/answer/measure"
	"kubesnap/analyze/internal/answer/report"
	"kubesnap/analyze/internal/present/html"
	"kubesnap/analyze/internal/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/hint"
	"kubesnap/internal/human"
)

// ReportOptions holds what the report command adds to the selection.
type ReportOptions struct {
	// Version is that of kubesnap, for the foot of the page.
	Version string
	// By is the grouping of pods that costs are divided by; namespace if empty.
	By string
}

// Report returns an HTML page that needs no other file: the capacity and cost of one cluster, its
// history up to the current snapshot, and what changed since the baseline. If the selection is
// of all clusters, the page has their totals, a ranking and a summary of each.
func (s *Session) Report(ctx context.Context, asked ReportOptions) (page []byte, err error) {
	err = s.answer(func() error {
		snapshots, err := s.choose(ctx, snapshot.Current)
		if err != nil {
			return err
		}
		options := report.Options{Namespaces: s.selector.Namespaces}
		if options.Teams, err = s.teams(ctx, asked.By, snapshots); err != nil {
			return err
		}
		if options.Prices, err = s.prices(); err != nil {
			return err
		}
		if s.selector.AllClusters {
			page, err = s.fleetReport(ctx, snapshots, options, asked.Version)
		} else {
			page, err = s.clusterReport(ctx, snapshots[0], options, asked.Version)
		}
		return err
	})
	return page, err
}

func (s *Session) teams(ctx context.Context, by string, snapshots []*archive.Manifest) (measure.Grouping, error) {
	teams, err := s.costGrouping(ctx, by, snapshots)
	if err == nil && !teams.OfPods {
		err = hint.BadOption("By", by, errors.New("that groups nodes, and a team is a group of pods\nUse namespace, workload, pod-label:KEY or namespace-label:KEY."))
	}
	return teams, err
}

func (s *Session) clusterReport(ctx context.Context, current *archive.Manifest, options report.Options, version string) (page []byte, err error) {
	options.Current = current
	if options.Baseline, err = s.baselineOf(ctx, current); err != nil {
		return nil, err
	}
	if options.Snapshots, err = s.historyUpTo(ctx, current, s.selector.Since); err != nil {
		return nil, err
	}
	answer, err := report.Compute(ctx, s.engine, options)
	if err != nil {
		return nil, err
	}
	s.tell(answer.Notices)
	return html.Report(answer, version)
}

func (s *Session) fleetReport(ctx context.Context, snapshots []*archive.Manifest, options report.Options, version string) (page []byte, err error) {
	newest := slices.MaxFunc(snapshots, func(a, b *archive.Manifest) int { return cmp.Compare(a.Time, b.Time) })
	clusters := make([]*report.Report, len(snapshots))
	for i, current := range snapshots {
		options.Current, options.Summary = current, true
		options.Snapshots, err = s.historyUpTo(ctx, current, s.selector.Since)
		if human.IsUsage(err) && current.Time < newest.Time { // Its snapshots ended before the history starts.
			options.Snapshots = []*archive.Manifest{current}
		} else if err != nil {
			return nil, err
		}
		if clusters[i], err = report.Compute(ctx, s.engine, options); err != nil {
			return nil, err
		}
		s.tell(clusters[i].Notices)
	}
	return html.Fleet(report.NewFleet(clusters), version)
}

// baselineOf returns nil if there is nothing to compare with.
func (s *Session) baselineOf(ctx context.Context, current *archive.Manifest) (*archive.Manifest, error) {
	baselines, err := s.choose(ctx, snapshot.Baseline)
	switch {
	case errors.Is(err, archive.ErrNoSnapshot) && s.selector.Baseline == "":
		return nil, nil
	case err != nil:
		return nil, err
	case baselines[0].Time > current.Time:
		return nil, hint.ChooseEarlierBaseline.Add(
			human.Usagef("the baseline (%s) is after the report's snapshot (%s)", human.UTC(baselines[0].Time), human.UTC(current.Time)))
	case baselines[0].Time == current.Time:
		s.tell(snapshot.Notices{{Code: snapshot.NothingToCompare, Subject: current.Cluster}})
		return nil, nil
	}
	return baselines[0], nil
}

func (s *Session) historyUpTo(ctx context.Context, current *archive.Manifest, since string) ([]*archive.Manifest, error) {
	selection := Selection{Cluster: current.Cluster, Since: since, Until: human.UTC(current.Time)}
	var history *snapshot.Choice
	selector, err := snapshot.NewSelector(s.engine.Archive(), selection)
	if err == nil {
		history, err = selector.Choose(ctx, snapshot.History)
	}
	if errors.Is(err, snapshot.ErrEmptyPeriod) || errors.Is(err, archive.ErrNoSnapshot) {
		err = hint.ChooseEarlierStart.Add(human.Usagef("the history would start (%s) after the report's snapshot, that of %s", selection.Since, selection.Until))
	}
	if err != nil {
		return nil, err
	}
	s.tell(history.Notices)
	return history.Snapshots, nil
}
