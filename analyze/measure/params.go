package measure

import (
	"context"
	"slices"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/lists"
	"kubesnap/schema"
)

// Params is what the templates of capacity and trend see.
type Params struct {
	By         Grouping
	Resources  Resources
	Namespaces []string
	// Prefix is that of the tables, and InDetail adds uids and limits to the node totals.
	Prefix   string
	InDetail bool
	// Slot decides which node has the largest slot.
	Slot Resource
	// WithTotal adds a last row for each cluster to its groups of nodes. OnlyPending leaves bound pods out of groups of pods.
	WithTotal, OnlyPending bool
	// WithoutOnePodNodes leaves the nodes that have a single pod slot out of groups of nodes.
	WithoutOnePodNodes bool
}

// Join keeps the pods that have no known node in the node totals.
func (Params) Join() string { return "FULL" }

// NodeLabel is the key that nodes are grouped by, or "".
func (p Params) NodeLabel() string {
	if p.By.OfPods {
		return ""
	}
	return p.By.Label
}

// NamespaceLabel is the key of their namespaces that pods are grouped by, or "".
func (p Params) NamespaceLabel() string {
	if p.By.expression != namespaceLabel {
		return ""
	}
	return p.By.Label
}

// Rollup has the same resources for most questions, so that they share their cached rows.
func (p Params) Rollup() Params {
	return Params{By: p.By, Resources: Standard.With(p.Resources...), Prefix: "history."}
}

// Condensed returns the tables that are enough for sums over a history, or "" if those need every pod or every node.
func (p Params) Condensed() engine.Condensed {
	switch {
	case slices.ContainsFunc(p.Resources, func(r Resource) bool { return r.Other() && !schema.IsExtended(r.Name) }):
		return ""
	case p.By == ByWorkload || p.By == ByWorkloadAndKind:
		return engine.ByWorkload
	case p.By == ByNode || p.By.Label != "" && p.NamespaceLabel() == "":
		return ""
	}
	return engine.ByNodes
}

// PodSearch is what count_pods.sql sees.
type PodSearch struct {
	Pending    bool
	Namespaces []string
	// Name is that of a pod or a workload, or "".
	Name string
}

// Nearest returns the snapshot nearest to m that has such pods, among those that usable accepts.
// An answer stands without it, so a failure is only a notice.
func (s PodSearch) Nearest(ctx context.Context, e *engine.Engine, m *archive.Manifest, usable func(*archive.Manifest) bool) snapshot.Found {
	found, err := snapshot.Nearest(ctx, e.Archive(), m.Ref(), func(batch []*archive.Manifest) ([]snapshot.Found, error) {
		return engine.Select[snapshot.Found](ctx, e.Silent(), engine.Inputs{History: snapshot.Filter(batch, usable)}.Statement("count_pods", s))
	})
	if err != nil {
		e.Notice(snapshot.Notice{Code: snapshot.SearchFailed, Err: err})
	}
	return found
}

// newestFirst gives each cluster's newest snapshot and then, if there are more,
// all of them: a search that usually ends early.
func newestFirst(snapshots []*archive.Manifest) []engine.Inputs {
	newest := lists.Map(snapshot.ByCluster(snapshots), func(cluster []*archive.Manifest) *archive.Manifest { return cluster[len(cluster)-1] })
	if len(newest) == len(snapshots) {
		return []engine.Inputs{{History: newest}}
	}
	return []engine.Inputs{{History: newest}, {History: snapshots}}
}
