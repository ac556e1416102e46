package analyze

import (
	"context"
	"io"
	"time"

	"kubesnap/analyze/internal/answer/whatif"
	"kubesnap/analyze/internal/present/records"
	"kubesnap/analyze/internal/present/text"
	"kubesnap/analyze/internal/present/words"
	"kubesnap/analyze/internal/simulate/scenario"
	"kubesnap/analyze/internal/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/hint"
	"kubesnap/internal/human"
)

// WhatIfOptions holds the changes that WhatIf tries together, each spelt as the
// flag of the same name takes it.
type WhatIfOptions struct {
	Lose, Scale, Set, Uncordon, AddNodeLike []string
	// LoseEach and Max take one value at most.
	LoseEach, Max []string
	// ShowSQL writes the report's SQL in its place.
	ShowSQL bool

	Drain, AddNode []string
	// Filename has paths of manifests, or - for Stdin.
	Filename []string
	Stdin    io.Reader
	Grow     string
	Preempt  bool
	// WorstSince is a TIME. An age counts back from the current snapshot.
	WorstSince string
	// Check warns of an old snapshot. Strict, and MaxAge unless it is 0, imply it, and make a yes harder to get.
	Check, Strict bool
	MaxAge        time.Duration
}

func (s *Session) parseChanges(asked WhatIfOptions) (*scenario.Scenario, error) {
	return whatif.Options{
		Lose: asked.Lose, LoseEach: asked.LoseEach, Scale: asked.Scale, Set: asked.Set, Uncordon: asked.Uncordon, AddNodeLike: asked.AddNodeLike, Max: asked.Max,
		Drain: asked.Drain, AddNode: asked.AddNode, Filename: asked.Filename, Stdin: asked.Stdin, Grow: asked.Grow, Preempt: asked.Preempt, Strict: asked.Strict,
		Namespaces: s.selector.Namespaces,
	}.Parse()
}

// WhatIf simulates changes to the current snapshot. It reports true only if everything
// is known to fit, and Strict and MaxAge are met, and does so even if writing the result fails.
func (s *Session) WhatIf(ctx context.Context, asked WhatIfOptions, out Output) (fits bool, err error) {
	changes, err := s.parseChanges(asked)
	if err == nil && !asked.ShowSQL {
		err = whatif.Check(changes)
	}
	if err != nil {
		return false, err
	}
	prices, err := s.prices()
	if err != nil {
		return false, err
	}
	err = s.answer(func() error {
		m, err := s.current(ctx)
		if err != nil {
			return err
		}
		if asked.ShowSQL {
			return text.SQL(out, whatif.Statements(m, changes)...)
		}
		report, err := s.simulate(ctx, m, changes, asked.WorstSince)
		if err != nil {
			return err
		}
		report.Cost = prices.Compare(report.Cluster.Input.Nodes, report.Remaining(), report.Snapshot.Time)
		age := time.Since(time.Unix(m.Time, 0))
		report.TooOld = asked.MaxAge > 0 && age > asked.MaxAge
		if report.TooOld || (asked.Check || asked.Strict) && asked.MaxAge == 0 && age > snapshot.LongestStand*time.Second {
			report.Age = int64(age.Seconds())
		}
		s.tell(report.Notices)
		s.say(words.Warnings(words.OldSnapshot(report), words.Untried(report))...)
		fits = report.Passes()
		return present(out, report, text.WhatIf, records.WhatIf)
	})
	return fits, err
}

func (s *Session) simulate(ctx context.Context, m *archive.Manifest, changes *scenario.Scenario, worstSince string) (*whatif.Report, error) {
	if worstSince == "" {
		return whatif.Compute(ctx, s.engine, m, changes, s.selector.Namespaces)
	}
	since, err := archive.ParseMoment(worstSince, time.Unix(m.Time, 0))
	if err != nil {
		return nil, hint.BadOption("WorstSince", worstSince, err)
	}
	if start, _, isFixed := since.Span(); isFixed {
		worstSince = human.UTC(start)
	}
	snapshots, err := s.historyUpTo(ctx, m, worstSince)
	if err != nil {
		return nil, err
	}
	return whatif.Worst(ctx, s.engine, snapshots, changes, s.selector.Namespaces)
}
