package analyze

import (
	"context"
	"errors"
	"fmt"

	"kubesnap/analyze/internal/fit"
	"kubesnap/analyze/internal/scheduling"
)

// WhyPendingOptions says what WhyPending explains.
type WhyPendingOptions struct {
	// Subject is a POD or KIND/NAME. Empty is every pending pod.
	Subject string
	// ShowSQL writes the report's SQL in its place.
	ShowSQL bool
}

// WhyPending replays the scheduler's filters for the pods that await a node.
func (s *Session) WhyPending(ctx context.Context, options WhyPendingOptions, out Output) error {
	var subject fit.Ref
	if options.Subject != "" {
		var err error
		if subject, err = fit.ParseRef(options.Subject); err != nil {
			return err
		}
	}
	if options.ShowSQL {
		return scheduling.ShowPendingSQL(ctx, s.engine, subject.Name, out)
	}
	report, err := scheduling.WhyPending(ctx, s.engine, subject)
	if errors.Is(err, fit.ErrNotFound) {
		// A pod's name is often that of one which has since been replaced.
		if pointer, _ := scheduling.NearestPending(ctx, s.engine, subject); pointer != "" {
			return fmt.Errorf("%w\n%s", err, pointer)
		}
	}
	if err != nil {
		return err
	}
	if err := report.Write(out); err != nil || len(report.Groups) > 0 {
		return err
	}
	pointer, err := scheduling.NearestPending(ctx, s.engine, subject)
	switch {
	case err != nil && ctx.Err() == nil:
		s.engine.Warn("other snapshots could not be searched: %v", err)
		return nil
	case pointer == "":
		return err
	case out.ForPeople():
		return out.Line("", "%s", pointer)
	}
	s.engine.Note("%s", pointer)
	return nil
}
