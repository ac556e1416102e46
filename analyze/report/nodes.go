package report

import (
	"context"

	"kubesnap/analyze/capacity"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/snapshot"
)

// workloadsPerNode keeps the map of 5,000 nodes small enough to mail.
const workloadsPerNode = 3

// NodeWorkload is what one workload has on one node: a row of node_workloads.sql.
type NodeWorkload struct {
	Node, Workload           string
	Pods, CPU, Memory, Share measure.Amount
}

func (r *Report) readNodeWorkloads(ctx context.Context, e *engine.Engine) error {
	if len(r.Nodes) == 0 || !snapshot.Cover(r.Current, snapshot.PodKind, r.Namespaces).Some() {
		return nil
	}
	params := struct {
		Top        int
		Namespaces []string
	}{workloadsPerNode, r.Namespaces}
	r.LargestOn = map[string][]NodeWorkload{}
	return engine.Each(ctx, e, engine.At(r.Current).Statement("node_workloads", params), func(w NodeWorkload) {
		r.LargestOn[w.Node] = append(r.LargestOn[w.Node], w)
	})
}

// UnschedulableNodes returns the nodes that take no new pods. One that is both counts as not ready.
func (r *Report) UnschedulableNodes() (notReady, cordoned []capacity.Row) {
	for _, row := range r.ByNode.Rows {
		switch node, found := r.Nodes[row.Group]; {
		case found && !node.IsReady:
			notReady = append(notReady, row)
		case node.IsCordoned:
			cordoned = append(cordoned, row)
		}
	}
	return notReady, cordoned
}
