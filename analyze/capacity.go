package analyze

import (
	"context"
	"slices"

	"kubesnap/analyze/internal/answer/capacity"
	"kubesnap/analyze/internal/answer/measure"
	"kubesnap/analyze/internal/present/records"
	"kubesnap/analyze/internal/present/text"
	"kubesnap/analyze/internal/present/words"
	"kubesnap/analyze/internal/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/hint"
)

// CapacityOptions holds the flags of the capacity command.
type CapacityOptions struct {
	// By is pool if empty. Resource may be empty, or any resource name.
	By, Resource string
	// ShowSQL writes the query in place of its answer.
	ShowSQL bool
}

// Capacity writes what is allocatable, requested and free in the current snapshot.
func (s *Session) Capacity(ctx context.Context, asked CapacityOptions, out Output) error {
	return s.answer(func() error {
		snapshots, err := s.choose(ctx, snapshot.Current)
		if err != nil {
			return err
		}
		options := capacity.Options{Namespaces: s.selector.Namespaces}
		if options.By, err = s.grouping(ctx, asked.By, snapshots); err != nil {
			return err
		}
		if asked.Resource != "" {
			options.Resource = measure.ParseResource(asked.Resource)
			if err := options.Resource.Check(ctx, s.engine, snapshots); err != nil {
				return err
			}
		}
		if options.Accelerators, err = measure.Accelerators(ctx, s.engine, snapshots...); err != nil {
			return err
		}
		if options.Resource == measure.GPU && slices.Contains(options.Accelerators, measure.Named(measure.NvidiaGPU)) {
			options.Resource = measure.Named(measure.NvidiaGPU)
		}
		options.RankBySlots = out.ForPeople()
		if asked.ShowSQL {
			return text.SQL(out, options.Statement(snapshots...))
		}
		reports, err := capacity.ComputeEach(ctx, s.engine, snapshots, options)
		if err != nil {
			return err
		}
		for _, r := range reports {
			r.FindNearest(ctx, s.engine)
			s.say(words.CapacityNotes(r, isBare(out))...)
		}
		return present(out, reports, text.Capacity, records.Capacity)
	})
}

// grouping reads the option By, and says whatever had to be decided.
func (s *Session) grouping(ctx context.Context, by string, snapshots []*archive.Manifest) (measure.Grouping, error) {
	choice, err := s.chooseGrouping(ctx, by, snapshots)
	if err == nil {
		s.say(words.GroupingNotes(choice, s.selector.Namespaces)...)
	}
	return choice.Grouping, err
}

func (s *Session) chooseGrouping(ctx context.Context, by string, snapshots []*archive.Manifest) (measure.GroupingChoice, error) {
	asked, err := measure.ParseGrouping(by)
	if err != nil {
		return measure.GroupingChoice{}, hint.BadOption("By", by, err)
	}
	return measure.ChooseGrouping(ctx, s.engine, asked, snapshots)
}
