package analyze

import (
	"context"
	"errors"
	"fmt"

	"kubesnap/analyze/internal/answer/clusterstate"
	"kubesnap/analyze/internal/answer/pending"
	"kubesnap/analyze/internal/present/records"
	"kubesnap/analyze/internal/present/text"
	"kubesnap/analyze/internal/present/words"
)

// WhyPendingOptions says what WhyPending explains.
type WhyPendingOptions struct {
	// Subject is a POD or KIND/NAME. Empty is every pending pod.
	Subject string
	// ShowSQL writes the report's SQL in its place.
	ShowSQL bool
}

// WhyPending replays the scheduler's filters for the pods that await a node.
func (s *Session) WhyPending(ctx context.Context, asked WhyPendingOptions, out Output) (err error) {
	options := pending.Options{Namespaces: s.selector.Namespaces}
	if asked.Subject != "" {
		if options.Subject, err = clusterstate.ParseName(asked.Subject); err != nil {
			return err
		}
	}
	return s.answer(func() error {
		m, err := s.current(ctx)
		if err != nil {
			return err
		}
		if asked.ShowSQL {
			return text.SQL(out, options.Statements(m)...)
		}
		report, err := pending.Compute(ctx, s.engine, m, options)
		if errors.Is(err, clusterstate.ErrNotFound) {
			// A pod's name is often that of one which has since been replaced.
			if found, _ := options.Nearest(ctx, s.engine, m); found.Count > 0 {
				return fmt.Errorf("%w\n%s", err, words.NearestPending(found))
			}
		}
		if err != nil {
			return err
		}
		if s.tell(report.Notices); len(report.Groups) == 0 {
			report.Nearest, report.Notices = options.Nearest(ctx, s.engine, m)
			s.tell(report.Notices)
		}
		if !out.ForPeople() {
			s.say(words.NearestPending(report.Nearest))
		}
		return present(out, report, text.Pending, records.Pending)
	})
}
