package analyze

import (
	"context"
	"errors"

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
}

// Report returns an HTML page that needs no other file: the capacity of one
// cluster, its history up to the current snapshot, and what changed since the baseline.
func (s *Session) Report(ctx context.Context, asked ReportOptions) (page []byte, err error) {
	err = s.answer(func() (err error) {
		options := report.Options{Namespaces: s.selector.Namespaces}
		if options.Current, err = s.current(ctx); err != nil {
			return err
		}
		if options.Baseline, err = s.baselineOf(ctx, options.Current); err != nil {
			return err
		}
		if options.Snapshots, err = s.historyUpTo(ctx, options.Current, s.selector.Since); err != nil {
			return err
		}
		answer, err := report.Compute(ctx, s.engine, options)
		if err != nil {
			return err
		}
		s.tell(answer.Notices)
		page, err = html.Report(answer, asked.Version)
		return err
	})
	return page, err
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
