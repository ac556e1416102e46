package analyze

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kubesnap/analyze/internal/answer/activity"
	"kubesnap/analyze/internal/answer/timeline"
	"kubesnap/analyze/internal/present/output"
	"kubesnap/analyze/internal/present/records"
	"kubesnap/analyze/internal/present/text"
	"kubesnap/analyze/internal/present/words"
	"kubesnap/analyze/internal/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
	"kubesnap/schema"
)

// TimelineOptions says what Timeline follows.
type TimelineOptions struct {
	// Kind is any name that kubectl takes for one. With neither, the timeline is that of the whole cluster.
	Kind, Name string
	// ShowSQL writes the queries in place of their answer.
	ShowSQL bool
}

// Timeline writes what became of one object over the history, or what happened in the cluster.
func (s *Session) Timeline(ctx context.Context, asked TimelineOptions, out Output) error {
	return s.answer(func() error {
		if asked.Kind+asked.Name == "" {
			return s.clusterTimeline(ctx, asked, out)
		}
		periods, snapshots, err := s.history(ctx)
		if err != nil {
			return err
		}
		resource, err := snapshot.FindKind(asked.Kind, snapshots...)
		if err != nil {
			return err
		}
		subject := timeline.Subject{Kind: resource.Kind, Name: asked.Name}
		if !snapshot.IsClusterWide(resource.Kind) {
			subject.Namespaces = s.selector.Namespaces
		}
		if asked.ShowSQL {
			return text.SQL(out, subject.Statements(snapshots)...)
		}
		reports, err := timeline.ComputeEach(ctx, s.engine, periods, subject)
		if err != nil {
			return err
		}
		if len(reports) == 0 {
			return s.neverSeen(ctx, snapshots, resource, subject)
		}
		for _, report := range reports {
			if s.tell(report.Notices); isBare(out) {
				s.say(words.Warnings(words.TimelineGaps(report)...)...)
			}
		}
		return present(out, reports, text.Timeline, records.Timeline)
	})
}

// history returns the period of each cluster, and the snapshots within them. Where only a recording is, it returns those nearby.
func (s *Session) history(ctx context.Context) ([]activity.Period, []*archive.Manifest, error) {
	snapshots, miss := s.choose(ctx, snapshot.History)
	if miss != nil && !errors.Is(miss, archive.ErrNoSnapshot) {
		return nil, nil, miss
	}
	periods, err := activity.Periods(ctx, s.engine.Archive(), s.selector, true)
	for _, p := range periods {
		if _, isRecorded := p.Recording.Extent(p.Since, p.Until); miss != nil && isRecorded {
			snapshots = append(snapshots, p.Snapshots...)
		}
	}
	if len(snapshots) == 0 {
		return nil, nil, miss
	}
	return periods, snapshots, err
}

func (s *Session) clusterTimeline(ctx context.Context, asked TimelineOptions, out Output) error {
	if asked.ShowSQL {
		return human.Usagef("the timeline of a whole cluster is not made in SQL\nName a KIND/NAME to see the queries for one object.")
	}
	periods, err := activity.Periods(ctx, s.engine.Archive(), s.selector, false)
	if err != nil {
		return err
	}
	options := activity.Options{Namespaces: s.selector.Namespaces, PoolLabels: s.options.Config.NodeLabels.Pool}
	reports := make([]*activity.Report, len(periods))
	for i, period := range periods {
		r, err := activity.Compute(ctx, s.engine.Archive(), period, options)
		if err != nil {
			return err
		}
		if reports[i] = r; isBare(out) && (out.Format != output.Markdown || out.NoHeader) {
			s.say(words.ActivityHeadline(r), words.ActivityPeriod(r))
			s.say(words.Warnings(words.ActivityCaveats(r)...)...)
		}
	}
	if out.Format == output.Markdown {
		out.Width, out.Color = 0, false
		return text.ActivityMarkdown(out, reports)
	}
	return present(out, reports, text.Activity, records.Activity)
}

// neverSeen says where else the subject is, or what may have been meant. Its own errors do not matter.
func (s *Session) neverSeen(ctx context.Context, snapshots []*archive.Manifest, resource snapshot.Resource, subject timeline.Subject) error {
	cause := fmt.Sprintf("%s %s is in none of the snapshots", strings.ToLower(resource.Kind.Name), subject.Name)
	if s.selector.Since+s.selector.Until != "" || len(subject.Namespaces) > 0 {
		wider, _ := snapshot.NewSelector(s.engine.Archive(), Selection{Cluster: s.selector.Cluster, AllClusters: s.selector.AllClusters})
		if all, err := activity.Periods(ctx, s.engine.Archive(), wider, true); err == nil {
			if found, _ := timeline.ComputeEach(ctx, s.engine, all, timeline.Subject{Kind: subject.Kind, Name: subject.Name}); len(found) > 0 {
				return fmt.Errorf("%s, within the namespaces and the period asked for\n%s", cause, words.TimelineHeadline(found[0]))
			}
		}
	}
	newest := snapshots[len(snapshots)-1]
	if !slices.ContainsFunc(snapshots, func(m *archive.Manifest) bool { return snapshot.Listed(m, resource.Kind) }) {
		return fmt.Errorf("%s, but it may not have been collected\nIn the newest, %s.", cause, snapshot.GapsIn(newest, newest.Namespaces, resource.Kind))
	}
	names, _ := snapshot.Names(ctx, s.engine.Archive(), newest, snapshot.Search{Kinds: []schema.Kind{resource.Kind}})
	return fmt.Errorf("%s%s\n'kubesnap get %s' lists those of the newest.", cause, human.DidYouMean(subject.Name, names), resource.Plural)
}
