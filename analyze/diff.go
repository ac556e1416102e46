package analyze

import (
	"cmp"
	"context"
	"slices"

	"kubesnap/analyze/internal/diff"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/measure"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
)

// DiffOptions holds the flags of the diff command.
type DiffOptions struct {
	// ShowSQL writes the queries in place of their answer.
	ShowSQL bool
}

// Diff writes what changed from the baseline to the current snapshot.
func (s *Session) Diff(ctx context.Context, asked DiffOptions, out Output) error {
	plans, err := s.diffPlans(ctx)
	if err != nil {
		return err
	}
	if asked.ShowSQL {
		if len(plans) > 1 {
			return human.Usagef("the SQL of diff is for one cluster\nChoose one with --cluster NAME.")
		}
		return measure.Show(out, plans[0].Statements()...)
	}
	var reports []*diff.Report
	for _, plan := range plans {
		report, err := diff.Compute(ctx, s.engine, plan)
		if err != nil {
			return err
		}
		if !out.ForPeople() || out.NoHeader {
			for _, caveat := range report.Caveats {
				s.engine.Warn("%s", caveat)
			}
		}
		reports = append(reports, report)
	}
	return diff.Write(out, reports)
}

func (s *Session) diffPlans(ctx context.Context) ([]diff.Plan, error) {
	baselines, err := s.engine.Manifests(ctx, engine.Baseline)
	if err != nil {
		return nil, err
	}
	currents, err := s.engine.Manifests(ctx, engine.Current)
	if err != nil {
		return nil, err
	}
	var plans []diff.Plan
	var fault error
	for _, from := range baselines {
		at := slices.IndexFunc(currents, func(m *archive.Manifest) bool { return m.Cluster == from.Cluster })
		switch {
		case at < 0:
		case from.Time < currents[at].Time:
			plans = append(plans, diff.NewPlan(from, currents[at], s.engine.Selection().Namespaces))
		case from.Time > currents[at].Time:
			return nil, human.Usagef("FROM (%s) is after TO (%s)\nGive the earlier time first.", human.UTC(from.Time), human.UTC(currents[at].Time))
		default:
			if len(baselines) > 1 {
				s.engine.Warn("FROM and TO are the same snapshot of %s, so it is left out", from.Cluster)
			}
			fault = human.Usagef("FROM and TO are the same snapshot, that of %s\nA date means the end of that day. 'kubesnap snapshots' lists what there is.", human.UTC(from.Time))
		}
	}
	if len(plans) == 0 {
		return nil, cmp.Or(fault, human.Usagef("no cluster has a snapshot at both FROM and TO\n'kubesnap snapshots' lists what there is."))
	}
	return plans, nil
}
