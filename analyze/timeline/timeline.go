// Package timeline lists what happened over a period, in a whole cluster or to one object.
package timeline

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kubesnap/analyze"
	"kubesnap/analyze/internal/compare"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
	"kubesnap/schema"
)

// Options names the object to follow. With neither field, the timeline is that of the whole cluster.
type Options struct {
	// Kind is any name that kubectl accepts for one.
	Kind, Name string
}

// Result has, for each selected cluster, either the timeline of one object or that of the whole cluster.
type Result struct {
	Objects  []*ObjectReport
	Clusters []*ClusterReport
	Notices  snapshot.Notices
}

// ElsewhereError says that the object is not in the selected namespaces and period, but has a timeline outside them.
type ElsewhereError struct {
	error
	Found *ObjectReport
}

// defaultLength is how many seconds a cluster's timeline covers if no start is given. On a Monday, that includes the weekend.
const defaultLength = 3 * 24 * 3600

// Compute lists what happened in the session's period.
func Compute(ctx context.Context, session *analyze.Session, options Options) (*Result, error) {
	return analyze.Ask(session, func(q *analyze.Question) (*Result, error) {
		periods, scope, err := options.resolve(ctx, q)
		if err != nil {
			return nil, err
		}
		result := &Result{}
		if scope.Name == "" {
			result.Clusters, err = ofClusters(ctx, q.Engine, periods, scope)
		} else {
			result.Objects, err = ofObject(ctx, q.Engine, periods, scope)
		}
		if err == nil && len(result.Clusters)+len(result.Objects) == 0 {
			err = notFound(ctx, q, snapshotsOf(periods), scope)
		}
		result.Notices = q.Notices
		return result, err
	})
}

// SQL returns the queries whose rows Compute compares.
func SQL(ctx context.Context, session *analyze.Session, options Options) (*analyze.SQL, error) {
	return analyze.Ask(session, func(q *analyze.Question) (*analyze.SQL, error) {
		periods, scope, err := options.resolve(ctx, q)
		if err != nil {
			return nil, err
		}
		return q.SQL(scope.Statements(engine.Inputs{History: snapshotsOf(periods)}, "history.")...)
	})
}

// resolve returns the period of each cluster, and what to compare in them.
func (o Options) resolve(ctx context.Context, q *analyze.Question) ([]compare.Period, compare.Options, error) {
	scope := compare.Options{Namespaces: q.Namespaces, Name: o.Name}
	if o == (Options{}) {
		periods, err := compare.Periods(ctx, q.Engine.Archive(), q.Selector, defaultLength)
		return periods, scope, err
	}
	periods, err := compare.Periods(ctx, q.Engine.Archive(), q.Selector, 0)
	if err != nil {
		return nil, scope, err
	}
	resource, err := snapshot.FindKind(o.Kind, snapshotsOf(periods)...)
	scope.Kind = resource.Kind
	if !resource.Namespaced {
		scope.Namespaces = nil
	}
	return periods, scope, err
}

func snapshotsOf(periods []compare.Period) (snapshots []*archive.Manifest) {
	for _, period := range periods {
		snapshots = append(snapshots, period.Snapshots...)
	}
	return snapshots
}

// notFound says where else the object is, or what may have been meant. It ignores errors in finding that out.
func notFound(ctx context.Context, q *analyze.Question, snapshots []*archive.Manifest, scope compare.Options) error {
	kind := strings.ToLower(scope.Kind.Name)
	cause := fmt.Sprintf("%s %s is in none of the snapshots", kind, scope.Name)
	if q.Since.Given() || q.Until.Given() || len(scope.Namespaces) > 0 {
		all, _ := compare.Periods(ctx, q.Engine.Archive(), q.With(analyze.Selection{Cluster: q.Cluster, AllClusters: q.AllClusters}), 0)
		if found, _ := ofObject(ctx, q.Engine, all, compare.Options{Kind: scope.Kind, Name: scope.Name}); len(found) > 0 {
			return &ElsewhereError{fmt.Errorf("%s %s was not found in the namespaces and the period that you chose", kind, scope.Name), found[0]}
		}
	}
	newest := snapshots[len(snapshots)-1]
	if !slices.ContainsFunc(snapshots, func(m *archive.Manifest) bool { return snapshot.Listed(m, scope.Kind) }) {
		return fmt.Errorf("%s, but it may not have been collected\nIn the newest snapshot, %s.", cause, snapshot.OmissionsIn(newest, newest.Namespaces, scope.Kind))
	}
	names, _ := snapshot.Names(ctx, q.Engine.Archive(), newest, snapshot.Search{Kinds: []schema.Kind{scope.Kind}})
	return fmt.Errorf("%s%s\n'kubesnap get %s' lists the names in the newest snapshot.", cause, human.DidYouMean(scope.Name, names), kind)
}
