// Package trend follows demand and capacity across snapshots, and says when
// room runs out at the present rate.
package trend

import (
	"context"
	"slices"
	"strconv"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/measure"
	"kubesnap/internal/archive"
)

// Options says what to compute. All groupings of nodes share one scan of the
// history, and all groupings of pods another.
type Options struct {
	By        []measure.Grouping
	Resources measure.Resources
	Step      Step
	// Namespaces narrows groups of pods. It never narrows what occupies a node.
	Namespaces []string
}

// Report is the history of one cluster.
type Report struct {
	Options
	// Snapshots are oldest first.
	Snapshots []*archive.Manifest
	// Periods holds the start of every step from the first snapshot to the last.
	Periods []int64
	// Drivers explain the change of each resource's Total.
	Drivers map[measure.Resource]Drivers

	// whole is the grouping that has one group: of nodes, unless only pods were grouped.
	whole  measure.Grouping
	groups map[measure.Grouping]map[string]*group
	// period, hasPods and hasNodes hold facts about each snapshot.
	period            []int
	hasPods, hasNodes []bool
}

// group has a cell only for the snapshots in which it exists: over a year, most
// nodes and jobs exist in few.
type group struct{ cells []cell }

type cell struct {
	snapshot int
	nodes    measure.Amount
	// of follows Options.Resources.
	of []sums
}

type sums struct{ alloc, eff, pending, free measure.Amount }

// query is what the templates see.
type query struct {
	By         []measure.Grouping
	Resources  measure.Resources
	Namespaces []string
	Prefix     string
	// Clusters is set when the snapshots are of several.
	Clusters bool
}

func (o Options) groupings(ofPods bool) []measure.Grouping {
	return slices.DeleteFunc(slices.Clone(o.By), func(by measure.Grouping) bool { return by.OfPods != ofPods })
}

// Statement returns the SQL behind the groupings of pods, or of nodes.
func (o Options) Statement(snapshots []*archive.Manifest, ofPods bool) measure.Statement {
	name := "trend_nodes"
	if ofPods {
		name = "trend_pods"
	}
	by := slices.DeleteFunc(o.groupings(ofPods), func(by measure.Grouping) bool { return by == measure.ByCluster })
	return measure.Scope{History: snapshots}.Statement(name, query{
		By: by, Resources: o.Resources, Namespaces: o.Namespaces, Prefix: "history.", Clusters: len(measure.ByClusters(snapshots)) > 1,
	})
}

// Compute takes one cluster's snapshots, oldest first. There must be at least one.
func Compute(ctx context.Context, e *engine.Engine, snapshots []*archive.Manifest, options Options) (*Report, error) {
	r := &Report{Options: options, Snapshots: snapshots, whole: measure.AllPods, groups: map[measure.Grouping]map[string]*group{}}
	r.Periods, r.period = options.Step.divide(snapshots)
	for _, m := range snapshots {
		r.hasPods, r.hasNodes = append(r.hasPods, measure.Whole(m, measure.PodKind)), append(r.hasNodes, measure.Whole(m, measure.NodeKind))
	}
	for _, whole := range []measure.Grouping{measure.AllPods, measure.ByCluster} {
		if len(options.groupings(whole.OfPods)) == 0 {
			continue
		}
		r.whole = whole
		if err := r.scan(ctx, e); err != nil {
			return nil, err
		}
	}
	return r, r.findDrivers(ctx, e)
}

// scan reads the groupings that are on the same side as r.whole. The statement
// groups by all of them at once; each of its rows adds to one group of each.
func (r *Report) scan(ctx context.Context, e *engine.Engine) error {
	index := make(map[int64]int, len(r.Snapshots))
	for i, m := range r.Snapshots {
		index[m.Time] = i
	}
	groupings := slices.DeleteFunc(r.groupings(r.whole.OfPods), func(by measure.Grouping) bool { return by == r.whole })
	if r.readDirectly(ctx, e, groupings) {
		return nil
	}
	groupColumns := make([]string, len(groupings))
	for i := range groupings {
		groupColumns[i] = "group_" + strconv.Itoa(i)
	}
	columns := make([][3]string, len(r.Resources))
	for i, resource := range r.Resources {
		columns[i] = [3]string{resource.Key + "_alloc", resource.Key + "_eff", resource.Key + "_free"}
	}
	read := cell{of: make([]sums, len(r.Resources))}
	return r.Statement(r.Snapshots, r.whole.OfPods).Each(ctx, e, func(row measure.Row) {
		read.snapshot, read.nodes = index[row.Int("snapshot_ts")], row.Amount("nodes")
		isPending := row.Flag("is_pending")
		for i, column := range columns {
			read.of[i] = sums{alloc: row.Amount(column[0]), eff: row.Amount(column[1]), free: row.Amount(column[2])}
			if isPending {
				read.of[i].eff, read.of[i].pending = 0, read.of[i].eff
			}
		}
		r.add(r.whole, r.Cluster(), read)
		for i, by := range groupings {
			if isPending && !by.OfPods {
				r.add(by, measure.Pending, read)
			} else {
				r.add(by, row.Text(groupColumns[i]), read)
			}
		}
	})
}

// add relies on rows coming in order of time.
func (r *Report) add(by measure.Grouping, name string, read cell) {
	if r.groups[by] == nil {
		r.groups[by] = map[string]*group{}
	}
	g := r.groups[by][name]
	if g == nil {
		g = &group{}
		r.groups[by][name] = g
	}
	if len(g.cells) == 0 || g.cells[len(g.cells)-1].snapshot != read.snapshot {
		g.cells = append(g.cells, cell{snapshot: read.snapshot, of: make([]sums, len(read.of))})
	}
	g.cells[len(g.cells)-1].add(read)
}

func (c *cell) add(other cell) {
	c.nodes += other.nodes
	for i, more := range other.of {
		sum := &c.of[i]
		*sum = sums{sum.alloc + more.alloc, sum.eff + more.eff, sum.pending + more.pending, sum.free + more.free}
	}
}

// Cluster names the cluster.
func (r *Report) Cluster() string { return r.Snapshots[0].Cluster }

// Total is the series of the whole cluster, with pending pods. It has capacity
// only if some grouping is of nodes.
func (r *Report) Total(resource measure.Resource) *Series {
	return r.series(r.whole, r.Cluster(), resource)
}

// Series returns the groups that ever had some of the resource: those that run
// out soonest first, then those that moved most. In a grouping of nodes, pods
// without a node are the group measure.Pending.
func (r *Report) Series(by measure.Grouping, resource measure.Resource) []*Series {
	var all []*Series
	at := slices.Index(r.Resources, resource)
	for name, g := range r.groups[by] {
		if by == r.whole || slices.ContainsFunc(g.cells, func(c cell) bool { return c.of[at].alloc > 0 || c.of[at].eff+c.of[at].pending > 0 }) {
			all = append(all, r.series(by, name, resource))
		}
	}
	slices.SortFunc(all, moreUrgent)
	return all
}
