package analyze

import (
	"context"

	"kubesnap/analyze/internal/fit"
	"kubesnap/analyze/internal/scheduling"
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

func (o WhatIfOptions) scenario() (fit.Scenario, error) {
	var s fit.Scenario
	for _, flag := range []struct {
		values []string
		add    func(string) error
	}{
		{o.Lose, s.Lose}, {o.LoseEach, s.LoseEach}, {o.Scale, s.Scale}, {o.Set, s.Set},
		{o.Uncordon, s.Uncordon}, {o.AddNodeLike, s.AddNodeLike}, {o.Max, s.Max},
	} {
		for _, value := range flag.values {
			if err := flag.add(value); err != nil {
				return s, err
			}
		}
	}
	if o.ShowSQL {
		return s, nil
	}
	return s, s.Check()
}

// WhatIf simulates changes to the current snapshot. It reports true only if
// everything is known to fit, and does so even if writing the result fails.
func (s *Session) WhatIf(ctx context.Context, options WhatIfOptions, out Output) (fits bool, err error) {
	scenario, err := options.scenario()
	if err != nil {
		return false, err
	}
	if options.ShowSQL {
		return false, scheduling.ShowWhatIfSQL(ctx, s.engine, append(scenario.Workloads(), fit.Ref{})[0].Name, out)
	}
	simulation, err := scheduling.WhatIf(ctx, s.engine, scenario)
	if err != nil {
		return false, err
	}
	return simulation.Fits == fit.Yes, simulation.Write(out)
}
