package analyze

import (
	"context"

	"kubesnap/analyze/internal/answer/cost"
	"kubesnap/analyze/internal/answer/diff"
	"kubesnap/analyze/internal/answer/measure"
	"kubesnap/analyze/internal/present/records"
	"kubesnap/analyze/internal/present/text"
	"kubesnap/analyze/internal/present/words"
	"kubesnap/analyze/internal/snapshot"
	"kubesnap/internal/hint"
	"kubesnap/internal/human"
)

// DiffOptions holds the flags of the diff command.
type DiffOptions struct {
	// ShowSQL writes the queries in place of their answer.
	ShowSQL bool
}

// Diff writes what changed from the baseline to the current snapshot.
func (s *Session) Diff(ctx context.Context, asked DiffOptions, out Output) error {
	prices, err := s.prices()
	if err != nil {
		return err
	}
	return s.answer(func() error {
		baselines, err := s.choose(ctx, snapshot.Baseline)
		if err != nil {
			return err
		}
		currents, err := s.choose(ctx, snapshot.Current)
		if err != nil {
			return err
		}
		plans, notices, err := diff.Plans(baselines, currents, s.selector.Namespaces)
		switch s.tell(notices); {
		case err != nil:
			return err
		case asked.ShowSQL && len(plans) > 1:
			return hint.ChooseCluster.Add(human.Usagef("the SQL of diff is for one cluster"))
		case asked.ShowSQL:
			return text.SQL(out, plans[0].Statements()...)
		}
		reports := make([]*diff.Report, len(plans))
		for i, plan := range plans {
			if reports[i], err = diff.Compute(ctx, s.engine, plan); err != nil {
				return err
			}
			if r := reports[i]; prices != nil {
				if r.Cost, err = cost.Compare(ctx, s.engine, r.From, r.To, cost.Options{By: measure.ByWorkload, Prices: prices, Namespaces: r.Namespaces}); err != nil {
					return err
				} else if r.Cost == nil {
					s.say(words.Warnings(words.CostsUnknown)...)
				}
			}
			if s.tell(reports[i].Notices); isBare(out) {
				s.say(words.Warnings(words.DiffCaveats(reports[i])...)...)
			}
		}
		return present(out, reports, text.Diff, records.Diff)
	})
}
