package analyze

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/kinds"
	"kubesnap/analyze/internal/measure"
	"kubesnap/analyze/internal/timeline"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
	"kubesnap/schema"
)

// TimelineOptions says what Timeline follows.
type TimelineOptions struct {
	// Kind is any name that kubectl takes for one.
	Kind, Name string
	// ShowSQL writes the queries in place of their answer.
	ShowSQL bool
}

// Timeline writes what became of one object over the history.
func (s *Session) Timeline(ctx context.Context, asked TimelineOptions, out Output) error {
	snapshots, err := s.engine.Manifests(ctx, engine.History)
	if err != nil {
		return err
	}
	kind, err := kinds.Resolve(asked.Kind, snapshots)
	if err != nil {
		return err
	}
	subject := timeline.Subject{Kind: kind.Kind, Name: asked.Name}
	if !slices.ContainsFunc(schema.Resources(), func(r schema.Resource) bool { return r.Kind == kind.Kind && !r.Namespaced }) {
		subject.Namespaces = s.engine.Selection().Namespaces
	}
	if asked.ShowSQL {
		return measure.Show(out, subject.Statements(snapshots)...)
	}
	reports, err := s.timelines(ctx, snapshots, subject)
	if err != nil {
		return err
	}
	if len(reports) == 0 {
		return s.neverSeen(ctx, snapshots, kind, subject)
	}
	for _, report := range reports {
		if report.Blind > 0 && !out.ForPeople() {
			s.engine.Warn("%s of %s did not collect it", human.Count(report.Blind, "snapshot"), report.Cluster)
		}
	}
	return timeline.Write(out, reports)
}

func (s *Session) timelines(ctx context.Context, snapshots []*archive.Manifest, subject timeline.Subject) ([]*timeline.Report, error) {
	var reports []*timeline.Report
	for _, history := range measure.ByClusters(snapshots) {
		report, err := timeline.Compute(ctx, s.engine, history, subject)
		if err != nil {
			return nil, err
		}
		if len(report.Entries) > 0 {
			reports = append(reports, report)
		}
	}
	return reports, nil
}

// neverSeen says where else the subject is, or what may have been meant.
func (s *Session) neverSeen(ctx context.Context, snapshots []*archive.Manifest, kind kinds.Found, subject timeline.Subject) error {
	cause := fmt.Sprintf("%s %s is in none of the snapshots", strings.ToLower(kind.Kind.Name), subject.Name)
	if selection := s.engine.Selection(); selection.Since+selection.Until != "" || len(subject.Namespaces) > 0 {
		selection.Since, selection.Until, subject.Namespaces = "", "", nil
		if report := s.anywhere(ctx, selection, subject); report != nil {
			return fmt.Errorf("%s, as narrowed by -n, --since and --until\n%s", cause, report.Headline())
		}
	}
	newest := snapshots[len(snapshots)-1]
	if !slices.ContainsFunc(snapshots, func(m *archive.Manifest) bool { return measure.Whole(m, kind.Kind) }) {
		return fmt.Errorf("%s, but they may lack it\nIn the newest, %s.", cause, engine.KindGap(newest, kind.Kind))
	}
	names, _ := measure.Select[string](ctx, s.engine, measure.Scope{Current: []*archive.Manifest{newest}}.Statement("timeline_names", subject))
	return fmt.Errorf("%s%s\n'kubesnap get %s' lists those of the newest.", cause, human.DidYouMean(subject.Name, names), kind.Plural)
}

// anywhere only improves an error message, so its own errors do not matter.
func (s *Session) anywhere(ctx context.Context, selection Selection, subject timeline.Subject) *timeline.Report {
	wider, err := s.engine.With(selection)
	if err != nil {
		return nil
	}
	snapshots, _ := wider.Quiet().Manifests(ctx, engine.History)
	if reports, _ := s.timelines(ctx, snapshots, subject); len(reports) > 0 {
		return reports[0]
	}
	return nil
}
