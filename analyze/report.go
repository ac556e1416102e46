package analyze

import (
	"context"

	"kubesnap/analyze/internal/report"
)

// ReportOptions holds what the report command adds to the selection.
type ReportOptions struct {
	// Version is that of kubesnap, for the foot of the page.
	Version string
}

// Report returns an HTML page that needs no other file: the capacity of one
// cluster, its history up to the current snapshot, and what changed since the baseline.
func (s *Session) Report(ctx context.Context, options ReportOptions) ([]byte, error) {
	second, err := Open(ctx, s.engine.Archive(), s.engine.Selection(), Options{Config: s.options.Config, NoCache: s.options.NoCache})
	if err != nil {
		return nil, err
	}
	defer second.Close()
	figures, err := report.Gather(ctx, s.engine, second.engine)
	if err != nil {
		return nil, err
	}
	return figures.HTML(options.Version)
}
