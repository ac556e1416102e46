package analyze

import (
	"context"
	"time"

	"kubesnap/analyze/internal/answer/rightsize"
	"kubesnap/analyze/internal/present/records"
	"kubesnap/analyze/internal/present/text"
	"kubesnap/analyze/internal/present/words"
	"kubesnap/internal/archive"
)

// Patch is a format that only Rightsize writes: a shell script of kubectl patch commands.
const Patch Format = "patch"

// Rightsize recommends requests for the current snapshot's containers, from their usage since the
// selection's Since or else in the two weeks before it, and says what following the advice would save.
func (s *Session) Rightsize(ctx context.Context, out Output) (err error) {
	options := rightsize.Options{Namespaces: s.selector.Namespaces}
	if options.Prices, err = s.prices(); err != nil {
		return err
	}
	if options.Since, err = archive.ParseMoment(s.selector.Since, time.Now()); err != nil {
		return err
	}
	return s.answer(func() error {
		m, err := s.current(ctx)
		if err != nil {
			return err
		}
		report, err := rightsize.Compute(ctx, s.engine, m, options)
		if err != nil {
			return err
		}
		if s.tell(report.Notices); !out.Structured() && isBare(out) {
			s.say(words.Warnings(words.RightsizeProblems(report)...)...)
		}
		if out.Format == Patch {
			return text.Patches(out, report)
		}
		return present(out, report, text.Rightsize, records.Rightsize)
	})
}
