// Package capacity says what a snapshot's nodes offer, what its pods reserve
// and what is left, by any grouping.
package capacity

import (
	"cmp"
	"context"
	"slices"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/measure"
	"kubesnap/internal/archive"
)

// Options says what to compute.
type Options struct {
	By measure.Grouping
	// Resource, if set, is measured besides the usual four, and decides the
	// largest slot and the order of the rows.
	Resource measure.Resource
	// Namespaces narrows groups of pods, and pending pods. It never narrows what occupies a node.
	Namespaces []string
}

// Report is the capacity of one cluster at one time.
type Report struct {
	Options
	Snapshot *archive.Manifest
	// Total is the whole cluster, whatever the grouping.
	Total Row
	// Rows come largest first, then fullest.
	Rows []Row
	// Unassigned counts the pending pods that are in no row, because they could
	// run in several groups of nodes, or in none.
	Unassigned int64
}

// Row is one group.
type Row struct {
	Group string
	// Nodes counts those in the group or, for a group of pods, those that it runs
	// on. Schedulable ones are ready and not cordoned; Tainted are among those.
	Nodes, Schedulable, Tainted measure.Amount
	// Taints keep pods off at least one of the nodes.
	Taints []string
	Of     map[measure.Resource]Figures
	// SlotNode is the node whose room Figures.Slot gives; "" if no node takes another pod.
	SlotNode    string
	SlotTainted bool
	// Unmeasured counts ready nodes or running pods that Figures.Used leaves out.
	Unmeasured int64
}

// Figures are a group's amounts of one resource. Only Eff, Lim, Used and
// Pending are known for a group of pods.
type Figures struct {
	Alloc measure.Amount
	// Eff and Lim are the effective requests and limits of bound pods.
	Eff, Lim, Used measure.Amount
	// Free is the room on ready, uncordoned nodes; an overcommitted node has none.
	// FreeUntainted is the part of it that needs no toleration.
	Free, FreeUntainted measure.Amount
	// FreeCordoned and FreeNotReady are room that is not Free.
	FreeCordoned, FreeNotReady measure.Amount
	Pending, Slot              measure.Amount
}

// Demand is bound plus pending.
func (f Figures) Demand() measure.Amount { return f.Eff + f.Pending }

// Fullness is the share of allocatable that is reserved.
func (f Figures) Fullness() measure.Amount { return (f.Eff / f.Alloc).If(f.Alloc > 0) }

// query is what the templates see.
type query struct {
	By         measure.Grouping
	Resources  measure.Resources
	Slot       measure.Resource
	Namespaces []string
	Prefix     string
}

// Resources returns those that a report has figures for.
func (o Options) Resources() measure.Resources {
	resources := measure.Resources{measure.CPU, measure.Memory, measure.GPU, measure.Pods}
	if o.Resource.Other() {
		resources = append(resources, o.Resource)
	}
	return resources
}

func (o Options) statement(name string, by measure.Grouping, snapshots ...*archive.Manifest) measure.Statement {
	// The table snapshots follows the history.
	return measure.Scope{Current: snapshots, History: snapshots}.Statement(name, query{
		By: by, Resources: o.Resources(), Slot: cmp.Or(o.Resource, measure.Memory), Namespaces: o.Namespaces,
	})
}

// Statement returns the SQL behind the rows.
func (o Options) Statement(snapshots ...*archive.Manifest) measure.Statement {
	if o.By.OfPods {
		return o.statement("capacity_pods", o.By, snapshots...)
	}
	return o.statement("capacity_nodes", o.By, snapshots...)
}

// Compute measures one snapshot.
func Compute(ctx context.Context, e *engine.Engine, snapshot *archive.Manifest, options Options) (*Report, error) {
	r := &Report{Options: options, Snapshot: snapshot}
	var err error
	if r.Total, err = r.whole(ctx, e, measure.ByCluster); err != nil {
		return nil, err
	}
	pods, err := r.whole(ctx, e, measure.AllPods)
	if err != nil {
		return nil, err
	}
	r.Total.setPending(func(resource measure.Resource) measure.Amount { return pods.Of[resource].Pending })
	switch options.By {
	case measure.ByCluster:
		r.Rows = []Row{r.Total}
	case measure.AllPods:
		r.Rows = []Row{pods}
	default:
		if r.Rows, err = r.read(ctx, e, options.By); err == nil && !options.By.OfPods {
			err = r.assignPending(ctx, e)
		}
	}
	r.sort()
	return r, err
}

func (r *Report) whole(ctx context.Context, e *engine.Engine, by measure.Grouping) (Row, error) {
	rows, err := r.read(ctx, e, by)
	if len(rows) == 0 {
		nothing := func(string) measure.Amount { return 0 }
		return r.row(by, r.Snapshot.Cluster, nothing), err
	}
	return rows[0], err
}

func (r *Report) read(ctx context.Context, e *engine.Engine, by measure.Grouping) ([]Row, error) {
	options := r.Options
	options.By = by
	var rows []Row
	err := options.Statement(r.Snapshot).Each(ctx, e, func(result measure.Row) {
		row := r.row(by, result.Text("group"), result.Amount)
		row.Taints, row.Unmeasured = result.Texts("taints"), result.Int("unmeasured")
		for resource, figures := range row.Of {
			figures.Used = result.Amount(resource.Key + "_used")
			for _, slot := range result.Rows("slot") {
				if figures.Free.Known() {
					row.SlotNode, row.SlotTainted, figures.Slot = slot.Text("node"), slot.Flag("tainted"), slot.Amount(resource.Key)
				}
			}
			row.Of[resource] = figures
		}
		rows = append(rows, row)
	})
	return rows, err
}

// row takes a group's sums, and keeps those that the snapshot can vouch for.
func (r *Report) row(by measure.Grouping, group string, sum func(column string) measure.Amount) Row {
	allNodes := measure.Whole(r.Snapshot, measure.NodeKind)
	hasNodes := !by.OfPods && (allNodes || by == measure.ByNode && sum("nodes") > 0)
	hasPods := measure.HasPods(r.Snapshot, by.Spans(group, r.Namespaces))
	// A group that lacks some of its nodes lacks their pods too.
	hasBound := hasPods && (by.OfPods || allNodes || by == measure.ByNode || by == measure.ByCluster || group == measure.UnknownNode)
	row := Row{
		Group: group, Of: map[measure.Resource]Figures{},
		Nodes:       sum("nodes").If(hasNodes || by.OfPods && hasPods),
		Schedulable: sum("nodes_schedulable").If(hasNodes), Tainted: sum("nodes_tainted").If(hasNodes),
	}
	for _, resource := range r.Resources() {
		of := func(figure string, known bool) measure.Amount { return sum(resource.Key + "_" + figure).If(known) }
		hasRoom := hasNodes && hasPods
		row.Of[resource] = Figures{
			Alloc: of("alloc", hasNodes), Eff: of("eff", hasBound), Lim: of("lim", hasBound && resource != measure.Pods), Used: measure.Unknown,
			Free: of("free", hasRoom), FreeUntainted: of("free_untainted", hasRoom),
			FreeCordoned: of("free_cordoned", hasRoom), FreeNotReady: of("free_not_ready", hasRoom),
			Pending: of("pending", hasPods), Slot: measure.Amount(0).If(hasRoom),
		}
	}
	return row
}

func (row *Row) setPending(of func(measure.Resource) measure.Amount) {
	for resource, figures := range row.Of {
		figures.Pending = resource.Exact(of(resource))
		row.Of[resource] = figures
	}
}

func (r *Report) sort() {
	ranked := []measure.Resource{measure.CPU, measure.Memory}
	if r.Resource.Name != "" {
		ranked = []measure.Resource{r.Resource}
	}
	weights := make(map[string]measure.Amount, len(r.Rows))
	for _, resource := range ranked {
		var all measure.Amount
		for _, row := range r.Rows {
			all += row.Of[resource].Demand()
		}
		for _, row := range r.Rows {
			weight := row.Of[resource].Fullness()
			if r.By.OfPods {
				weight = row.Of[resource].Demand() / all
			}
			if weight > weights[row.Group] {
				weights[row.Group] = weight
			}
		}
	}
	slices.SortStableFunc(r.Rows, func(a, b Row) int {
		if !r.By.OfPods && cmp.Compare(a.Nodes, b.Nodes) != 0 {
			return cmp.Compare(b.Nodes, a.Nodes)
		}
		return cmp.Compare(weights[b.Group], weights[a.Group])
	})
}
