package analyze

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kubesnap/analyze/internal/answer/cost"
	"kubesnap/analyze/internal/answer/measure"
	"kubesnap/analyze/internal/present/records"
	"kubesnap/analyze/internal/present/text"
	"kubesnap/analyze/internal/present/words"
	"kubesnap/analyze/internal/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/hint"
	"kubesnap/internal/human"
)

// CostOptions holds the flags of the cost command.
type CostOptions struct {
	// By is namespace if empty, or workload under -n.
	By string
	// Month, such as 2026-11, takes the place of the selection's Since and Until.
	Month     string
	ShareIdle bool
}

// Cost writes who pays what: in the selected period, or else in a month at the rate of the current snapshot.
func (s *Session) Cost(ctx context.Context, asked CostOptions, out Output) error {
	prices, err := s.prices()
	if err != nil {
		return err
	}
	if asked.By == "" && len(s.selector.Namespaces) > 0 {
		asked.By = measure.ByWorkload.Name
	}
	options := cost.Options{Prices: prices, ShareIdle: asked.ShareIdle, Namespaces: s.selector.Namespaces}
	return s.answer(func() (err error) {
		var reports []*cost.Report
		if asked.Month+s.selector.Since+s.selector.Until == "" {
			reports, err = s.runRates(ctx, asked, options)
		} else {
			reports, err = s.periodCosts(ctx, asked, options)
		}
		if err != nil {
			return err
		}
		for _, r := range reports {
			if s.tell(r.Notices); isBare(out) {
				s.say(words.Warnings(words.CostCaveats(r, len(reports) > 1)...)...)
			}
		}
		return present(out, reports, text.Cost, records.Cost)
	})
}

func (s *Session) costGrouping(ctx context.Context, by string, snapshots []*archive.Manifest) (measure.Grouping, error) {
	choice, err := s.chooseGrouping(ctx, cmp.Or(by, measure.ByNamespace.Name), snapshots)
	if err == nil {
		s.say(words.GroupingNotes(choice, nil)...)
	}
	return choice.Grouping, err
}

func (s *Session) runRates(ctx context.Context, asked CostOptions, options cost.Options) ([]*cost.Report, error) {
	snapshots, err := s.choose(ctx, snapshot.Current)
	if err != nil {
		return nil, err
	}
	if options.By, err = s.costGrouping(ctx, asked.By, snapshots); err != nil {
		return nil, err
	}
	return cost.ComputeEach(ctx, s.engine, snapshots, options)
}

func (s *Session) periodCosts(ctx context.Context, asked CostOptions, options cost.Options) (reports []*cost.Report, err error) {
	periods, err := s.costPeriods(ctx, asked.Month)
	if err != nil {
		return nil, err
	}
	histories := make([][]*archive.Manifest, len(periods))
	for i, p := range periods {
		if histories[i], err = s.standingIn(ctx, p); err != nil {
			return nil, err
		}
	}
	if options.By, err = s.costGrouping(ctx, asked.By, slices.Concat(histories...)); err != nil {
		return nil, err
	}
	var covered int64
	for i, p := range periods {
		r, err := cost.Sum(ctx, s.engine, p.Cluster, histories[i], p.Start, p.End+1, options)
		if err != nil {
			return nil, err
		}
		reports, covered = append(reports, r), covered+r.Period.Sampled+r.Period.Recorded
	}
	if covered == 0 {
		return nil, hint.ChoosePeriod.Add(fmt.Errorf("no snapshot with all the nodes and pods stands for any time from %s to %s", human.UTC(periods[0].Start), human.UTC(periods[0].End)))
	}
	return reports, nil
}

// costPeriods has none go on into the future, or back to before its cluster's first snapshot unless it was told to.
func (s *Session) costPeriods(ctx context.Context, month string) ([]snapshot.Period, error) {
	periods, err := s.selector.Periods(ctx, false)
	if err != nil {
		return nil, err
	}
	first, err := time.Parse("2006-01", month)
	if month != "" && err != nil {
		return nil, hint.BadOption("Month", month, errors.New("not a month such as 2026-11"))
	}
	for i := range periods {
		p := &periods[i]
		refs, err := s.selector.List(ctx, p.Cluster)
		if err != nil {
			return nil, err
		}
		if month != "" {
			p.Start, p.End = first.Unix(), first.AddDate(0, 1, 0).Unix()-1
		} else if s.selector.Since == "" && len(refs) > 0 {
			p.Start = refs[0].Time
		}
		if p.End = min(p.End, time.Now().Unix()-1); p.End < p.Start {
			return nil, hint.ChoosePeriod.Add(human.Usagef("the period would start at %s, after its end or after now", human.UTC(p.Start)))
		}
	}
	return periods, nil
}

// standingIn returns the snapshots that may stand for some of a period.
func (s *Session) standingIn(ctx context.Context, p snapshot.Period) ([]*archive.Manifest, error) {
	selector, err := snapshot.NewSelector(s.engine.Archive(), Selection{Cluster: p.Cluster, Since: human.UTC(max(0, p.Start-snapshot.LongestStand)), Until: human.UTC(p.End)})
	if err != nil {
		return nil, err
	}
	history, err := selector.Choose(ctx, snapshot.History)
	if errors.Is(err, archive.ErrNoSnapshot) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	s.tell(slices.DeleteFunc(history.Notices, func(n snapshot.Notice) bool { return !n.IsWarning() }))
	return history.Snapshots, nil
}
