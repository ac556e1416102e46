package analyze

import (
	"context"

	"kubesnap/analyze/internal/answer/whatif"
	"kubesnap/analyze/internal/present/records"
	"kubesnap/analyze/internal/present/text"
	"kubesnap/analyze/internal/simulate/cluster"
)

// WhatIfOptions holds the changes that WhatIf tries together, each spelt as the
// flag of the same name takes it.
type WhatIfOptions struct {
	Lose, Scale, Set, Uncordon, AddNodeLike []string
	// LoseEach and Max take one value at most.
	LoseEach, Max []string
	// ShowSQL writes the report's SQL in its place.
	ShowSQL bool
}

// WhatIf simulates changes to the current snapshot. It reports true only if
// everything is known to fit, and does so even if writing the result fails.
func (s *Session) WhatIf(ctx context.Context, asked WhatIfOptions, out Output) (fits bool, err error) {
	options := whatif.Options{
		Lose: asked.Lose, LoseEach: asked.LoseEach, Scale: asked.Scale, Set: asked.Set, Uncordon: asked.Uncordon, AddNodeLike: asked.AddNodeLike, Max: asked.Max,
	}
	err = s.answer(func() error {
		changes, err := options.Parse()
		if err == nil && !asked.ShowSQL {
			err = whatif.Check(changes)
		}
		if err != nil {
			return err
		}
		m, err := s.current(ctx)
		if err != nil {
			return err
		}
		if asked.ShowSQL {
			return text.SQL(out, whatif.Statements(m, changes)...)
		}
		report, err := whatif.Compute(ctx, s.engine, m, changes, s.selector.Namespaces)
		if err != nil {
			return err
		}
		s.tell(report.Notices)
		fits = report.Fits == cluster.Yes
		return present(out, report, text.WhatIf, records.WhatIf)
	})
	return fits, err
}
