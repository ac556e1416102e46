package analyze

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"kubesnap/analyze/internal/answer/check"
	"kubesnap/analyze/internal/answer/measure"
	"kubesnap/analyze/internal/present/gauges"
	"kubesnap/analyze/internal/present/records"
	"kubesnap/analyze/internal/present/text"
	"kubesnap/analyze/internal/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/config"
	"kubesnap/internal/hint"
	"kubesnap/internal/human"
)

// CheckOptions holds the flags of the check command. One that is empty is taken from the config's checks.
type CheckOptions struct {
	By, MaxRequested, MaxPending, MinDaysLeft, MaxAge string
	Survive                                           []string
	// MetricsFile is a path for Prometheus gauges.
	MetricsFile string
	// Quiet writes and says nothing if every check passes.
	Quiet bool
}

func (o CheckOptions) over(c config.Checks) config.Checks {
	if o.Survive != nil {
		c.Survive = o.Survive
	}
	return config.Checks{
		By: cmp.Or(o.By, c.By, measure.ByPool.Name), MaxRequested: cmp.Or(o.MaxRequested, c.MaxRequested), MaxPending: cmp.Or(o.MaxPending, c.MaxPending),
		MinDaysLeft: cmp.Or(o.MinDaysLeft, c.MinDaysLeft), MaxAge: cmp.Or(o.MaxAge, c.MaxAge), Survive: c.Survive,
	}
}

// Check holds the current snapshots to limits. It reports true only if all are known to be kept.
func (s *Session) Check(ctx context.Context, asked CheckOptions, out Output) (passes bool, err error) {
	checks := asked.over(s.options.Config.Checks)
	limits, err := check.ParseLimits(checks)
	if err != nil {
		return false, err
	}
	if limits.None() && asked.MetricsFile == "" {
		return false, hint.GiveCheck.Add(human.Usagef("there is nothing to check"))
	}
	var held []string
	notify := s.options.Notify
	s.options.Notify = func(line string) { held = append(held, line) }
	defer func() {
		if s.options.Notify = notify; notify != nil && (!asked.Quiet || !passes) {
			for _, line := range held {
				notify(line)
			}
		}
	}()
	var reports []*check.Report
	now := time.Now().Unix()
	if err := s.answer(func() (err error) {
		reports, err = s.checkClusters(ctx, checks.By, limits, limits.MinDaysLeft.Known() || asked.MetricsFile != "", now)
		return err
	}); err != nil {
		return false, err
	}
	passes = !slices.ContainsFunc(reports, func(r *check.Report) bool { return !r.Passes() })
	if !passes || !asked.Quiet {
		err = present(out, reports, text.Check, records.Check)
	}
	if asked.MetricsFile != "" {
		err = cmp.Or(gauges.Write(asked.MetricsFile, reports, now), err)
	}
	return passes, err
}

func (s *Session) checkClusters(ctx context.Context, groups string, limits check.Limits, forecast bool, now int64) (reports []*check.Report, err error) {
	snapshots, err := s.choose(ctx, snapshot.Current)
	if err != nil {
		return nil, err
	}
	by, err := s.grouping(ctx, groups, snapshots)
	if err != nil {
		return nil, err
	}
	if by.OfPods {
		return nil, hint.BadOption("By", groups, errors.New("a group of pods has no room of its own to check\nGroup the nodes: by pool, zone or cluster."))
	}
	for _, m := range snapshots {
		var history []*archive.Manifest
		if forecast {
			if history, err = s.historyUpTo(ctx, m, s.selector.Since); err != nil {
				return nil, err
			}
			// A recorded moment is in no history.
			history = append(snapshot.Filter(history, func(earlier *archive.Manifest) bool { return earlier.Time < m.Time }), m)
		}
		report, err := check.Compute(ctx, s.engine, m, history, by, limits, now)
		if err != nil {
			return nil, err
		}
		s.tell(report.Notices)
		reports = append(reports, report)
	}
	return reports, nil
}
