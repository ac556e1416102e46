package timeline

import (
	"context"
	"fmt"
	"slices"

	"kubesnap/analyze/change"
	"kubesnap/analyze/internal/compare"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
)

// ClusterReport is what happened in one cluster.
type ClusterReport struct {
	compare.Period
	// EmptyNamespaces are those of Namespaces in which nothing was found.
	Namespaces, EmptyNamespaces []string
	// Entries are oldest first.
	Entries []change.Change
	// Outages has one for each object, oldest first. Several may share an entry: nodes that failed together, or a workload and its Services.
	Outages []change.Outage
	// Uncollected lists the snapshots that lack a kind which the report needs, and says why the first one does.
	Uncollected snapshot.Notice
	// apart has an entry for each of Outages, and ofNodes one for each change to a node, as they were before any were joined.
	apart, ofNodes []change.Change
}

// happenings is what is cached of a period.
type happenings struct {
	Entries, OfNodes []change.Change
	EmptyNamespaces  []string
	Notices          snapshot.Notices
}

type clusterView struct {
	*folder
	found *happenings
}

// happeningsIn reads every snapshot of the period, so the answer is kept.
func happeningsIn(ctx context.Context, e *engine.Engine, period compare.Period, scope compare.Options) (*happenings, error) {
	name := fmt.Sprintf("timeline %d %d %q %v", period.Since, period.Until, scope.Namespaces, period.Gaps)
	return engine.Cached(e, name, period.Sources(), func(e *engine.Engine) (*happenings, error) {
		found := &happenings{EmptyNamespaces: slices.Clone(scope.Namespaces)}
		view := clusterView{newFolder(period), found}
		if err := compare.Run(ctx, e.NoticingIn(&found.Notices), period, scope, view); err != nil {
			return nil, err
		}
		found.Entries = view.finish()
		found.OfNodes = view.ofNodes
		return found, nil
	})
}

func ofClusters(ctx context.Context, e *engine.Engine, periods []compare.Period, scope compare.Options) (reports []*ClusterReport, err error) {
	for _, period := range periods {
		found, err := happeningsIn(ctx, e, period, scope)
		if err != nil {
			return nil, err
		}
		e.Notice(found.Notices...)
		r := &ClusterReport{Period: period, Namespaces: scope.Namespaces, EmptyNamespaces: found.EmptyNamespaces, Entries: found.Entries, ofNodes: found.OfNodes}
		r.arrangeOutages()
		for _, m := range period.Snapshots {
			if omissions := snapshot.OmissionsIn(m, scope.Namespaces, compare.MainKinds...); len(omissions) > 0 {
				r.Uncollected.Include(m, omissions)
			}
		}
		reports = append(reports, r)
	}
	return reports, nil
}

func (v clusterView) OnSnapshot(m *archive.Manifest, cluster compare.Cluster) {
	for _, state := range cluster.Objects {
		if len(v.found.EmptyNamespaces) == 0 {
			break
		}
		v.noteNamespace(state.Key.Namespace)
	}
	v.advanceTo(m.Time)
}

func (v clusterView) OnRecorded(_, now *compare.State, when change.When) {
	v.noteNamespace(now.Key.Namespace)
	v.advanceTo(when.Time)
}

func (v clusterView) noteNamespace(namespace string) {
	v.found.EmptyNamespaces = slices.DeleteFunc(v.found.EmptyNamespaces, func(name string) bool { return name == namespace })
}
