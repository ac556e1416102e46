package capacity

import (
	"context"

	"kubesnap/analyze/internal/answer/measure"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/schema"
)

// Compute measures one snapshot.
func Compute(ctx context.Context, e *engine.Engine, m *archive.Manifest, options Options) (*Report, error) {
	r := &Report{Options: options, Snapshot: m, Gaps: measure.ByCluster.Gaps(m, nil)}
	var err error
	if r.Total, err = r.readOne(ctx, e, measure.ByCluster); err != nil {
		return nil, err
	}
	pods, err := r.readOne(ctx, e, measure.AllPods)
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
	r.Notices.Add(e.TakeNotices()...)
	return r, err
}

// Regroup returns the rows of another grouping, without measuring the total
// again. A group of nodes is given none of the pending pods: they are unknown.
func (r *Report) Regroup(ctx context.Context, e *engine.Engine, by measure.Grouping) (other *Report, err error) {
	other = &Report{Options: r.Options, Snapshot: r.Snapshot, Total: r.Total, Gaps: r.Gaps}
	other.By = by
	other.Rows, err = other.read(ctx, e, by)
	other.sort()
	other.Notices = e.TakeNotices()
	return other, err
}

// FindNearest sets Nearest, unless the report has figures to show and none is unknown.
func (r *Report) FindNearest(ctx context.Context, e *engine.Engine) {
	complete := func(m *archive.Manifest) bool { return r.By.Gaps(m, r.Namespaces) == nil }
	if len(r.Rows) == 0 || !complete(r.Snapshot) {
		found, notices := measure.PodSearch{Namespaces: r.Namespaces}.Nearest(ctx, e, r.Snapshot, complete)
		r.Nearest, r.Notices = found, append(r.Notices, notices...)
	}
}

// sums is a row of capacity_nodes.sql or capacity_pods.sql.
type sums struct {
	Cluster, Group, SlotNode                           string
	SnapshotTS, Unmeasured                             int64
	Nodes, NodesSchedulable, NodesTainted, NodesNoSlot measure.Amount
	Taints                                             []string
	Of                                                 []Figures `scan:"by prefix"`
}

// readOne reads a grouping that has only one group.
func (r *Report) readOne(ctx context.Context, e *engine.Engine, by measure.Grouping) (Row, error) {
	rows, err := r.read(ctx, e, by)
	if len(rows) == 0 {
		return r.knownPart(by, sums{Group: r.Snapshot.Cluster, Of: make([]Figures, len(r.Resources()))}, false), err
	}
	return rows[0], err
}

func (r *Report) read(ctx context.Context, e *engine.Engine, by measure.Grouping) (rows []Row, err error) {
	options, usage := r.Options, "node_usage"
	if options.By = by; by.OfPods {
		usage = "pod_usage"
	}
	metered, _ := snapshot.CoverTable(r.Snapshot, schema.TableNamed(usage), r.Snapshot.Namespaces)
	err = engine.Each(ctx, e, options.Statement(r.Snapshot), func(group sums) { rows = append(rows, r.knownPart(by, group, metered)) })
	return rows, err
}

// knownPart keeps those of a group's sums for which the snapshot has all the nodes and pods.
func (r *Report) knownPart(by measure.Grouping, group sums, metered bool) Row {
	allNodes := snapshot.Listed(r.Snapshot, snapshot.NodeKind)
	hasNodes := !by.OfPods && (allNodes || by == measure.ByNode && group.Nodes > 0)
	hasPods := snapshot.HasPods(r.Snapshot, by.Namespaces(group.Group, r.Namespaces)) && by.TellsGroups(r.Snapshot)
	// Without all of a group's nodes, its pods are not all known either.
	hasBound := hasPods && (by.OfPods || allNodes || by == measure.ByNode || by == measure.ByCluster || group.Group == measure.UnknownNode)
	hasRoom := hasNodes && hasPods
	row := Row{
		Group: group.Group, Of: map[measure.Resource]Figures{}, Taints: group.Taints, Unmeasured: group.Unmeasured,
		Nodes: group.Nodes.If(hasNodes || by.OfPods && hasPods), Schedulable: group.NodesSchedulable.If(hasNodes), Tainted: group.NodesTainted.If(hasNodes),
		NoSlot: group.NodesNoSlot.If(hasRoom),
	}
	if hasRoom {
		row.SlotNode = group.SlotNode
	}
	for i, resource := range r.Resources() {
		f, exact := group.Of[i], resource.Exact
		row.Of[resource] = Figures{
			Alloc: exact(f.Alloc).If(hasNodes), Eff: exact(f.Eff).If(hasBound), Lim: exact(f.Lim).If(hasBound && resource != measure.Pods),
			Used: f.Used.If(metered && resource.Metered()), Pending: exact(f.Pending).If(hasPods && by.OfPods), Slot: f.Slot.If(hasRoom),
			Free: exact(f.Free).If(hasRoom), FreeUntainted: exact(f.FreeUntainted).If(hasRoom), FreeNoSlot: exact(f.FreeNoSlot).If(hasRoom),
			FreeCordoned: exact(f.FreeCordoned).If(hasRoom), FreeNotReady: exact(f.FreeNotReady).If(hasRoom),
		}
	}
	return row
}
