// Package capacity says what a snapshot's nodes offer, what its pods reserve
// and what is left, by any grouping.
package capacity

import (
	"cmp"
	"slices"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
)

// Options says what to compute. The zero value gives a row for each pool.
type Options struct {
	By measure.Grouping
	// Resource, if set, is measured besides the usual four, and decides the
	// largest slot and the order of the rows.
	Resource measure.Resource
}

// Request is Options, with what the session and its snapshots add to them.
type Request struct {
	Options
	// Accelerators are measured too.
	Accelerators measure.Resources
	// Namespaces narrows groups of pods, and pending pods. It never narrows what occupies a node.
	Namespaces []string
}

// Report is the capacity of one cluster at one time.
type Report struct {
	Request
	Snapshot *archive.Manifest
	// Total is the whole cluster, whatever the grouping.
	Total Row
	// Rows come largest first, then fullest.
	Rows []Row
	// Unassigned counts the pending pods that are in no row, because they could
	// run in several groups of nodes, or in none.
	Unassigned int64
	// Omissions say why free room is unknown, if it is.
	Omissions snapshot.Omissions
	// Nearest is the nearest snapshot with more to show, if this one has no rows or unknown figures.
	Nearest snapshot.Found
}

// Row is one group.
type Row struct {
	Group string
	// Nodes counts those in the group or, for a group of pods, those that it runs
	// on. Schedulable ones are ready and not cordoned; Tainted are among those.
	Nodes, Schedulable, Tainted measure.Amount
	// NoSlot counts the schedulable nodes that have as many pods as they may.
	NoSlot measure.Amount
	// Taints keep pods off at least one of the nodes.
	Taints []string
	Of     map[measure.Resource]Figures
	// SlotNode is the node whose room Figures.Slot gives; "" if no node takes another pod.
	SlotNode string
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
	// FreeNoSlot is the part of Free on nodes that take no more pods.
	FreeNoSlot    measure.Amount
	Pending, Slot measure.Amount
}

// Demand is bound plus pending.
func (f Figures) Demand() measure.Amount { return f.Eff + f.Pending }

// Usable is the room that a new pod could take.
func (f Figures) Usable() measure.Amount { return f.Free - f.FreeNoSlot }

// Fullness is the share of allocatable that is reserved.
func (f Figures) Fullness() measure.Amount { return (f.Eff / f.Alloc).If(f.Alloc > 0) }

// Resources returns those that a report has figures for.
func (o Request) Resources() measure.Resources {
	return measure.Standard.With(o.Resource).With(o.Accelerators...)
}

func (o Request) params(by measure.Grouping) measure.Params {
	return measure.Params{By: by, Resources: o.Resources(), Slot: cmp.Or(o.Resource, measure.Memory), Namespaces: o.Namespaces, InDetail: true}
}

func (o Request) statement(name string, m *archive.Manifest) engine.Statement {
	return engine.At(m).Statement(name, o.params(o.By))
}

func sumsStatement(params measure.Params, snapshots []*archive.Manifest) engine.Statement {
	name := "capacity_nodes"
	if params.By.OfPods {
		name = "capacity_pods"
	}
	return engine.Inputs{Current: snapshots}.Statement(name, params)
}

func (row *Row) setPending(of func(measure.Resource) measure.Amount) {
	for resource, figures := range row.Of {
		figures.Pending = resource.Exact(of(resource))
		row.Of[resource] = figures
	}
}

func (r *Report) sort() {
	ranked := r.Headed()
	if r.Resource.Name == "" && !r.By.OfPods {
		ranked = append(ranked, measure.Pods)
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

// Fleet adds up reports that have the same options. Its rows are the clusters, the fullest first, and it has no Snapshot.
func Fleet(reports []*Report) *Report {
	fleet := &Report{Request: reports[0].Request, Total: Row{Of: map[measure.Resource]Figures{}}}
	for _, r := range reports {
		row := r.Total
		row.Group = r.Snapshot.Cluster
		fleet.Rows = append(fleet.Rows, row)
		fleet.Total.Nodes += row.Nodes
		for resource, own := range row.Of {
			sum := fleet.Total.Of[resource]
			fleet.Total.Of[resource] = Figures{Alloc: sum.Alloc + own.Alloc, Eff: sum.Eff + own.Eff, Free: sum.Free + own.Free, Pending: sum.Pending + own.Pending}
		}
	}
	fullness := func(row Row) (fullest measure.Amount) {
		for _, resource := range fleet.Headed() {
			fullest = max(fullest, row.Of[resource].Fullness())
		}
		return fullest
	}
	slices.SortStableFunc(fleet.Rows, func(a, b Row) int { return cmp.Compare(fullness(b), fullness(a)) })
	return fleet
}

// Headed returns the resources that a summary speaks of.
func (o Request) Headed() measure.Resources {
	if o.Resource.Name != "" {
		return measure.Resources{o.Resource}
	}
	return measure.Resources{measure.CPU, measure.Memory}
}
