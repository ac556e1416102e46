package analyze

import (
	"context"
	"slices"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/measure"
	"kubesnap/analyze/internal/trend"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
)

// TrendOptions holds the flags of the trend command.
type TrendOptions struct {
	// By is pool if empty, or workload under -n. Step is day if empty.
	By, Step string
	// Resources is CPU, memory and GPU if empty.
	Resources []string
	// ShowSQL writes the query in place of its answer.
	ShowSQL bool
}

// Trend writes demand and capacity over the history, with a forecast.
func (s *Session) Trend(ctx context.Context, asked TrendOptions, out Output) error {
	step, err := trend.ParseStep(asked.Step)
	if err != nil {
		return err
	}
	snapshots, err := s.engine.Manifests(ctx, engine.History)
	if err != nil {
		return err
	}
	options := trend.Options{Step: step, Namespaces: s.engine.Selection().Namespaces}
	if asked.By == "" && len(options.Namespaces) > 0 {
		asked.By = measure.ByWorkload.Name
	}
	by, err := s.grouping(ctx, asked.By, snapshots)
	if err != nil {
		return err
	}
	options.By = []measure.Grouping{by}
	if options.Resources, err = s.trendResources(ctx, asked.Resources, snapshots); err != nil {
		return err
	}
	if asked.ShowSQL {
		return measure.Show(out, options.Statement(snapshots, by.OfPods))
	}
	var reports []*trend.Report
	for _, history := range measure.ByClusters(snapshots) {
		report, err := trend.Compute(ctx, s.engine, history, options)
		if err != nil {
			return err
		}
		s.warnOfGaps(history, by, options.Namespaces)
		reports = append(reports, report)
	}
	return trend.Write(out, reports)
}

func (s *Session) trendResources(ctx context.Context, names []string, snapshots []*archive.Manifest) (measure.Resources, error) {
	if len(names) == 0 {
		return measure.Resources{measure.CPU, measure.Memory, measure.GPU}, nil
	}
	var resources measure.Resources
	for _, name := range names {
		resource := measure.ParseResource(name)
		if slices.Contains(resources, resource) {
			continue
		}
		if resource.Other() && resources.OtherName() != "" {
			return nil, human.Usagef("--resource takes only one name besides cpu, memory, gpu and pods\nRun trend again for %s.", name)
		}
		if err := resource.Check(ctx, s.engine, snapshots); err != nil {
			return nil, err
		}
		resources = append(resources, resource)
	}
	return resources, nil
}

func (s *Session) warnOfGaps(history []*archive.Manifest, by measure.Grouping, namespaces []string) {
	lack := func(m *archive.Manifest) string {
		switch {
		case !by.OfPods && !measure.Whole(m, measure.NodeKind):
			return measure.Lack(m, measure.NodeKind)
		case by.OfPods && measure.HasPods(m, namespaces):
			return ""
		}
		return measure.Lack(m, measure.PodKind)
	}
	gaps := slices.DeleteFunc(slices.Clone(history), func(m *archive.Manifest) bool { return lack(m) == "" })
	if len(gaps) > 0 {
		s.engine.Warn("figures are missing for %s of %s; the first is at %s: %s",
			human.Count(len(gaps), "snapshot"), gaps[0].Cluster, human.UTC(gaps[0].Time), lack(gaps[0]))
	}
}
