package analyze

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kubesnap/analyze/internal/answer/timeline"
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
	// Kind is any name that kubectl takes for one.
	Kind, Name string
	// ShowSQL writes the queries in place of their answer.
	ShowSQL bool
}

// Timeline writes what became of one object over the history.
func (s *Session) Timeline(ctx context.Context, asked TimelineOptions, out Output) error {
	return s.answer(func() error {
		snapshots, err := s.choose(ctx, snapshot.History)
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
		reports, err := timeline.ComputeEach(ctx, s.engine, snapshots, subject)
		if err != nil {
			return err
		}
		if len(reports) == 0 {
			return s.neverSeen(ctx, snapshots, resource, subject)
		}
		for _, report := range reports {
			if s.tell(report.Notices); isBare(out) {
				s.say(words.Warnings(words.TimelineGap(report))...)
			}
		}
		return present(out, reports, text.Timeline, records.Timeline)
	})
}

// neverSeen says where else the subject is, or what may have been meant. Its own errors do not matter.
func (s *Session) neverSeen(ctx context.Context, snapshots []*archive.Manifest, resource snapshot.Resource, subject timeline.Subject) error {
	cause := fmt.Sprintf("%s %s is in none of the snapshots", strings.ToLower(resource.Kind.Name), subject.Name)
	if s.selector.Since+s.selector.Until != "" || len(subject.Namespaces) > 0 {
		wider, _ := snapshot.NewSelector(s.engine.Archive(), Selection{Cluster: s.selector.Cluster, AllClusters: s.selector.AllClusters})
		if all, err := wider.Choose(ctx, snapshot.History); err == nil {
			if found, _ := timeline.ComputeEach(ctx, s.engine, all.Snapshots, timeline.Subject{Kind: subject.Kind, Name: subject.Name}); len(found) > 0 {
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
