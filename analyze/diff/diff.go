// Package diff says what changed between two snapshots of a cluster. What either
// of them did not collect is not compared, so it never reads as added or lost.
package diff

import (
	"cmp"
	"context"
	"slices"

	"kubesnap/analyze/capacity"
	"kubesnap/analyze/change"
	"kubesnap/analyze/cost"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/measure"
	"kubesnap/internal/archive"
)

// Report is the difference between two snapshots.
type Report struct {
	From, To *archive.Manifest
	// Namespaces are those that were compared; none means all.
	Namespaces    []string
	Before, After Totals
	// Accelerators are those of either snapshot.
	Accelerators measure.Resources
	// NewlyPending counts pods that await a node and did not before.
	NewlyPending measure.Amount
	// Nodes, Workloads and Troubles each have the weightiest first.
	Nodes, Workloads, Troubles []Change
	// Caveats say what could not be compared.
	Caveats []Caveat
	// Cost is set if prices were given, and CostUnknown if the snapshots then cannot tell it.
	Cost        *cost.Comparison
	CostUnknown bool
}

// Totals holds the sums of one side for the standard resources and the accelerators. Demand and
// Pending are of the compared namespaces; the others are of the whole cluster.
type Totals map[measure.Resource]Sums

// Sums are those of one resource.
type Sums struct{ Alloc, Free, Demand, Pending measure.Amount }

// Type is a kind of change.
type Type string

// The types.
const (
	Added   Type = "added"
	Removed Type = "removed"
	Changed Type = "changed"
	Trouble Type = "trouble"
)

// Change is what became of one node or workload.
type Change struct {
	Type                  Type
	Kind, Namespace, Name string
	Details               []Detail
	// Pods is set, in place of Details, for trouble with pods.
	Pods *PodTrouble
	// The deltas are of a node's allocatable, or of a workload's demand.
	CPU, Memory, GPU measure.Amount
	// Accelerators has the deltas that are not zero, by name.
	Accelerators map[string]measure.Amount
	NewlyPending int64
	Fields       []change.Field
	By           []change.Writer
}

type identity struct{ Kind, Namespace, Name string }

func (c *Change) identity() identity { return identity{c.Kind, c.Namespace, c.Name} }

// Compare compares the snapshots.
func Compare(ctx context.Context, e *engine.Engine, p Plan) (*Report, error) {
	r := &Report{From: p.from, To: p.to, Namespaces: p.Namespaces, Caveats: p.caveats}
	var err error
	if r.Accelerators, err = measure.Accelerators(ctx, e, p.from, p.to); err != nil {
		return nil, err
	}
	p.HasAccelerators = len(r.Accelerators) > 0
	if r.Before, err = r.totals(ctx, e, p, p.from); err != nil {
		return nil, err
	}
	if r.After, err = r.totals(ctx, e, p, p.to); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context, *engine.Engine, Plan) error{r.compareNodes, r.compareWorkloads, r.findTroubles, r.findWriters} {
		if err := step(ctx, e, p); err != nil {
			return nil, err
		}
	}
	r.sortWorkloads()
	return r, nil
}

func (r *Report) totals(ctx context.Context, e *engine.Engine, p Plan, m *archive.Manifest) (Totals, error) {
	report, err := capacity.Measure(ctx, e, m, capacity.Request{Options: capacity.Options{By: measure.AllPods}, Accelerators: r.Accelerators, Namespaces: p.Namespaces})
	if err != nil {
		return nil, err
	}
	totals := Totals{}
	for resource, nodes := range report.Total.Of {
		pods := report.Rows[0].Of[resource]
		totals[resource] = Sums{nodes.Alloc, nodes.Free, resource.Exact(pods.Demand()).If(!p.disjoint), pods.Pending.If(!p.disjoint)}
	}
	return totals, nil
}

func (r *Report) findWriters(ctx context.Context, e *engine.Engine, p Plan) error {
	written := map[identity]*Change{}
	for _, changes := range [][]Change{r.Nodes, r.Workloads} {
		for i := range changes {
			written[changes[i].identity()] = &changes[i]
		}
	}
	if len(written) == 0 {
		return nil
	}
	return engine.Each(ctx, e, p.statement("diff_writers"), func(row struct{ Kind, Namespace, Name, ManagedFields string }) {
		if c := written[identity{row.Kind, row.Namespace, row.Name}]; c != nil {
			c.By = change.Writers([]byte(row.ManagedFields), p.from.Time, p.to.Time)
		}
	})
}

// sortWorkloads puts first what is pending, then what moved demand most.
func (r *Report) sortWorkloads() {
	weight := func(c Change) (most measure.Amount) {
		deltas := map[measure.Resource]measure.Amount{measure.CPU: c.CPU, measure.Memory: c.Memory}
		for _, accelerator := range r.Accelerators {
			deltas[accelerator] = c.Accelerators[accelerator.KubernetesName()]
		}
		for resource, delta := range deltas {
			if share := max(delta, -delta) / max(r.Before[resource].Demand, r.After[resource].Demand); share > most {
				most = share
			}
		}
		return most
	}
	weights := make(map[identity]measure.Amount, len(r.Workloads))
	for _, c := range r.Workloads {
		weights[c.identity()] = weight(c)
	}
	slices.SortStableFunc(r.Workloads, func(a, b Change) int {
		return cmp.Or(cmp.Compare(b.NewlyPending, a.NewlyPending), cmp.Compare(weights[b.identity()], weights[a.identity()]))
	})
}

// pairs visits rows that come in order of their key, the older side first. A
// side without the key is nil.
func pairs[T any](rows []T, side func(*T) (key identity, name string), visit func(was, now *T)) {
	for i := 0; i < len(rows); i++ {
		key, name := side(&rows[i])
		if name == "after" {
			visit(nil, &rows[i])
			continue
		}
		if i+1 < len(rows) {
			if nextKey, nextName := side(&rows[i+1]); nextKey == key && nextName == "after" {
				visit(&rows[i], &rows[i+1])
				i++
				continue
			}
		}
		visit(&rows[i], nil)
	}
}
