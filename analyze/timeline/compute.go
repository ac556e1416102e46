package timeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kubesnap/analyze"
	"kubesnap/analyze/activity"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
	"kubesnap/schema"
)

// Options names the object to follow. With neither field, the timeline is that of the whole cluster.
type Options struct {
	// Kind is any name that kubectl takes for one.
	Kind, Name string
}

// Result has, for each selected cluster, what became of one object or else what happened in all of it.
type Result struct {
	Objects  []*Report
	Clusters []*activity.Report
	Notices  snapshot.Notices
}

// ElsewhereError says that the object is not in the namespaces and the period asked for, but has a timeline outside them.
type ElsewhereError struct {
	error
	Found *Report
}

// Compute tells what happened over the session's history.
func Compute(ctx context.Context, session *analyze.Session, options Options) (*Result, error) {
	return analyze.Ask(session, func(q *analyze.Question) (*Result, error) {
		if options == (Options{}) {
			return ofClusters(ctx, q)
		}
		periods, snapshots, err := history(ctx, q)
		if err != nil {
			return nil, err
		}
		resource, subject, err := options.resolve(q, snapshots)
		if err != nil {
			return nil, err
		}
		reports, err := followEach(ctx, q.Engine, periods, subject)
		if err == nil && len(reports) == 0 {
			err = neverSeen(ctx, q, snapshots, resource, subject)
		}
		return &Result{Objects: reports, Notices: q.Notices}, err
	})
}

// SQL returns the queries behind the timeline of one object.
func SQL(ctx context.Context, session *analyze.Session, options Options) (*analyze.SQL, error) {
	if options == (Options{}) {
		return nil, human.Usagef("the timeline of a whole cluster is not made in SQL\nName a KIND/NAME to see the queries for one object.")
	}
	return analyze.Ask(session, func(q *analyze.Question) (*analyze.SQL, error) {
		_, snapshots, err := history(ctx, q)
		if err != nil {
			return nil, err
		}
		_, subject, err := options.resolve(q, snapshots)
		if err != nil {
			return nil, err
		}
		return q.SQL(subject.Statements(snapshots)...)
	})
}

func (o Options) resolve(q *analyze.Question, snapshots []*archive.Manifest) (schema.Resource, Subject, error) {
	resource, err := snapshot.FindKind(o.Kind, snapshots...)
	subject := Subject{Kind: resource.Kind, Name: o.Name}
	if resource.Namespaced {
		subject.Namespaces = q.Namespaces
	}
	return resource, subject, err
}

func ofClusters(ctx context.Context, q *analyze.Question) (*Result, error) {
	periods, err := activity.Periods(ctx, q.Engine.Archive(), q.Selector, false)
	result := &Result{Clusters: make([]*activity.Report, len(periods))}
	for i := 0; i < len(periods) && err == nil; i++ {
		result.Clusters[i], err = activity.Compute(ctx, q.Engine.Archive(), periods[i], activity.Options{Namespaces: q.Namespaces, PoolLabels: q.Config.NodeLabels.Pool})
	}
	return result, err
}

// history returns the period of each cluster, and the snapshots within them. Where only a recording is, it returns those nearby.
func history(ctx context.Context, q *analyze.Question) ([]activity.Period, []*archive.Manifest, error) {
	snapshots, miss := q.Snapshots(ctx, snapshot.History)
	if miss != nil && !errors.Is(miss, archive.ErrNoSnapshot) {
		return nil, nil, miss
	}
	periods, err := activity.Periods(ctx, q.Engine.Archive(), q.Selector, true)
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

// neverSeen says where else the subject is, or what may have been meant. Its own errors do not matter.
func neverSeen(ctx context.Context, q *analyze.Question, snapshots []*archive.Manifest, resource schema.Resource, subject Subject) error {
	cause := fmt.Sprintf("%s %s is in none of the snapshots", strings.ToLower(resource.Kind.Name), subject.Name)
	if q.Since.Given() || q.Until.Given() || len(subject.Namespaces) > 0 {
		wider := q.With(analyze.Selection{Cluster: q.Cluster, AllClusters: q.AllClusters})
		if all, err := activity.Periods(ctx, q.Engine.Archive(), wider, true); err == nil {
			if found, _ := followEach(ctx, q.Engine, all, Subject{Kind: subject.Kind, Name: subject.Name}); len(found) > 0 {
				return &ElsewhereError{fmt.Errorf("%s, within the namespaces and the period asked for", cause), found[0]}
			}
		}
	}
	newest := snapshots[len(snapshots)-1]
	if !slices.ContainsFunc(snapshots, func(m *archive.Manifest) bool { return snapshot.Listed(m, resource.Kind) }) {
		return fmt.Errorf("%s, but it may not have been collected\nIn the newest, %s.", cause, snapshot.OmissionsIn(newest, newest.Namespaces, resource.Kind))
	}
	names, _ := snapshot.Names(ctx, q.Engine.Archive(), newest, snapshot.Search{Kinds: []schema.Kind{resource.Kind}})
	return fmt.Errorf("%s%s\n'kubesnap get %s' lists those of the newest.", cause, human.DidYouMean(subject.Name, names), resource.Plural)
}
