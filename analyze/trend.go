package analyze

import (
	"context"

	"kubesnap/analyze/internal/answer/measure"
	"kubesnap/analyze/internal/answer/trend"
	"kubesnap/analyze/internal/present/records"
	"kubesnap/analyze/internal/present/text"
	"kubesnap/analyze/internal/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/hint"
)

// TrendOptions holds the flags of the trend command.
type TrendOptions struct {
	// By is pool if empty, or workload under -n. Step is day if empty.
	By, Step string
	// Resources is CPU, memory and every accelerator if empty.
	Resources []string
	// ShowSQL writes the query in place of its answer.
	ShowSQL bool
}

// Trend writes demand and capacity over the history, with a forecast.
func (s *Session) Trend(ctx context.Context, asked TrendOptions, out Output) error {
	step, err := trend.ParseStep(asked.Step)
	if err != nil {
		return hint.BadOption("Step", asked.Step, err)
	}
	if asked.By == "" && len(s.selector.Namespaces) > 0 {
		asked.By = measure.ByWorkload.Name
	}
	return s.answer(func() error {
		snapshots, err := s.choose(ctx, snapshot.History)
		if err != nil {
			return err
		}
		by, err := s.grouping(ctx, asked.By, snapshots)
		if err != nil {
			return err
		}
		options := trend.Options{By: []measure.Grouping{by}, Step: step, Namespaces: s.selector.Namespaces}
		if options.Resources, err = s.trendResources(ctx, asked.Resources, snapshots); err != nil {
			return err
		}
		if options.WatchSlots = len(asked.Resources) == 0 && !by.OfPods && out.ForPeople() && !asked.ShowSQL; options.WatchSlots {
			options.Resources = options.Resources.With(measure.Pods)
		}
		if asked.ShowSQL {
			return text.SQL(out, options.Statement(snapshots, by))
		}
		var reports []*trend.Report
		for _, history := range snapshot.ByCluster(snapshots) {
			report, err := trend.Compute(ctx, s.engine, history, options)
			if err != nil {
				return err
			}
			s.tell(report.Notices)
			reports = append(reports, report)
		}
		return present(out, reports, text.Trend, records.Trend)
	})
}

func (s *Session) trendResources(ctx context.Context, names []string, snapshots []*archive.Manifest) (resources measure.Resources, err error) {
	if len(names) == 0 {
		accelerators, err := measure.Accelerators(ctx, s.engine, snapshots...)
		return measure.Resources{measure.CPU, measure.Memory, measure.GPU}.With(accelerators...), err
	}
	for _, name := range names {
		resource := measure.ParseResource(name)
		if err := resource.Check(ctx, s.engine, snapshots); err != nil {
			return nil, err
		}
		resources = resources.With(resource)
	}
	return resources, nil
}
