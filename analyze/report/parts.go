package report

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"kubesnap/analyze"
	"kubesnap/analyze/capacity"
	"kubesnap/analyze/internal/clusterstate"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/pending"
	"kubesnap/analyze/snapshot"
	"kubesnap/analyze/trend"
)

// PoolReport is the part of a report that is about one pool.
type PoolReport struct {
	// Report has the history and the capacity of every pool. Its ByNode, Nodes and Cost, which is by node, are those of this pool.
	*Report
	Name string
	// Row is nil if the current snapshot has no node in the pool. Series is empty if none of the snapshots has.
	Row     *capacity.Row
	Series  []*trend.Series
	Notices snapshot.Notices
}

// ComputePool gathers the capacity, the history, the cost and the nodes of the pool with that name.
func ComputePool(ctx context.Context, session *analyze.Session, name string) (*PoolReport, error) {
	return analyze.Ask(session, func(q *analyze.Question) (*PoolReport, error) {
		r, err := newPart(ctx, q, measure.ByNode)
		if err != nil {
			return nil, err
		}
		r.Summary = true
		if err := run(ctx, q.Engine, r.readHistory, r.readCapacity, r.readCost, r.readNodeWorkloads, r.readWorkloadKinds); err != nil {
			return nil, err
		}
		p := &PoolReport{Report: r, Name: name, Notices: q.Notices}
		p.narrow()
		return p, nil
	})
}

func (p *PoolReport) narrow() {
	if at := slices.IndexFunc(p.ByPool.Rows, func(row capacity.Row) bool { return row.Group == p.Name }); at >= 0 {
		p.Row = &p.ByPool.Rows[at]
	}
	for _, resource := range p.Resources().With(measure.Pods) {
		p.Series = append(p.Series, slices.DeleteFunc(p.History.Series(measure.ByPool, resource), func(s *trend.Series) bool { return s.Group != p.Name })...)
	}
	maps.DeleteFunc(p.Nodes, func(_ string, node NodeFacts) bool { return PoolOf(node) != p.Name })
	isOwn := func(node string) bool { return p.Nodes[node].Name != "" }
	p.ByNode.Rows = slices.DeleteFunc(p.ByNode.Rows, func(row capacity.Row) bool { return !isOwn(row.Group) })
	if p.Cost != nil {
		p.Cost = p.Cost.Only(isOwn)
	}
}

// PoolOf names a node's group among the pools.
func PoolOf(node NodeFacts) string { return cmp.Or(node.Pool, measure.NoGroup) }

// NamespaceReport is the part of a report that is about one namespace.
type NamespaceReport struct {
	// Report has the History, ByWorkload, the Cost by workload, Pending, the WorkloadKinds and, if some pod is pending, the Nodes.
	*Report
	Notices snapshot.Notices
}

// ComputeNamespace gathers the demand over time, the cost and the pending pods of each workload in the namespace with that name.
func ComputeNamespace(ctx context.Context, session *analyze.Session, name string) (*NamespaceReport, error) {
	selection := session.Selection()
	selection.Namespaces = []string{name}
	return analyze.Ask(session.With(selection), func(q *analyze.Question) (*NamespaceReport, error) {
		r, err := newPart(ctx, q, measure.ByWorkload)
		if err != nil {
			return nil, err
		}
		err = run(ctx, q.Engine, r.readWorkloads, r.readCost, r.readWorkloadKinds, r.readOwnPending)
		return &NamespaceReport{r, q.Notices}, err
	})
}

func (r *Report) readWorkloads(ctx context.Context, e *engine.Engine) (err error) {
	if err := r.follow(ctx, e, measure.ByWorkload); err != nil {
		return err
	}
	r.ByWorkload, err = r.measure(ctx, e, measure.ByWorkload)
	return err
}

func (r *Report) readOwnPending(ctx context.Context, e *engine.Engine) (err error) {
	// A namespace that has since been deleted is no slip of the reader's, and its history is worth showing.
	if len(r.ByWorkload.Rows) == 0 && r.History.Total(measure.Pods).Peak.Demand > 0 {
		r.Pending = &pending.Result{Namespaces: r.Namespaces}
		return nil
	}
	if err := r.readPending(ctx, e, nil); err != nil || r.PendingPods() == 0 {
		return err
	}
	r.Nodes, err = clusterstate.ReadNodeFacts(ctx, e, r.Current)
	return err
}

// newPart chooses the snapshots of a report that has no baseline.
func newPart(ctx context.Context, q *analyze.Question, costBy measure.Grouping) (r *Report, err error) {
	r = &Report{Request: Request{Namespaces: q.Namespaces, Teams: costBy}}
	if r.Current, err = q.OneSnapshot(ctx); err != nil {
		return nil, err
	}
	if r.Snapshots, err = q.HistoryUpTo(ctx, r.Current, q.Since); err != nil {
		return nil, err
	}
	r.Prices, err = q.Prices()
	return r, err
}
