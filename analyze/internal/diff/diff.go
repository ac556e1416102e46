// Package diff says what changed between two snapshots of a cluster. What either
// of them did not collect is not compared, so it never reads as added or lost.
package diff

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"kubesnap/analyze/internal/capacity"
	"kubesnap/analyze/internal/change"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/measure"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
	"kubesnap/schema"
)

// Report is the difference between two snapshots.
type Report struct {
	From, To *archive.Manifest
	// Namespaces are those that were compared; none means all.
	Namespaces    []string
	Before, After Totals
	// NewlyPending counts pods that await a node and did not before.
	NewlyPending measure.Amount
	// Nodes, Workloads and Troubles each have the weightiest first.
	Nodes, Workloads, Troubles []Change
	// Caveats say what could not be compared.
	Caveats []string
}

// Totals holds the sums of one side for CPU, memory, GPU and pods. Demand and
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
	Type      Type   `json:"change"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Details are phrases for people.
	Details []string `json:"details"`
	// The deltas are of a node's allocatable, or of a workload's demand.
	CPU          measure.Amount  `json:"cpu_delta"`
	Memory       measure.Amount  `json:"mem_delta"`
	GPU          measure.Amount  `json:"gpu_delta"`
	NewlyPending int64           `json:"newly_pending"`
	Fields       []change.Field  `json:"fields"`
	By           []change.Writer `json:"by"`
}

type identity struct{ Kind, Namespace, Name string }

func (c *Change) identity() identity { return identity{c.Kind, c.Namespace, c.Name} }

func (c *Change) say(format string, args ...any) {
	c.Details = append(c.Details, fmt.Sprintf(format, args...))
}

// Plan is what two snapshots let us compare. The templates see it.
type Plan struct {
	from, to   *archive.Manifest
	Namespaces []string
	// Pods and Jobs are set if both have all of them, and Objects names the other such kinds.
	Pods, Jobs bool
	Objects    []string
	Prefix     string
	// disjoint is set if they share none of the wanted namespaces.
	disjoint bool
	caveats  []string
}

var (
	jobKind       = schema.Kind{Group: "batch", Name: "Job"}
	declaredKinds = []schema.Kind{
		{Group: "apps", Name: "Deployment"}, {Group: "apps", Name: "StatefulSet"}, {Group: "apps", Name: "DaemonSet"},
		{Group: "batch", Name: "CronJob"}, {Group: "autoscaling", Name: "HorizontalPodAutoscaler"},
		{Group: "policy", Name: "PodDisruptionBudget"}, {Name: "ResourceQuota"}, {Name: "LimitRange"},
		{Group: "cloud.google.com", Name: "ComputeClass"},
	}
)

// NewPlan takes the older snapshot first. Namespaces narrows all but the nodes.
func NewPlan(from, to *archive.Manifest, namespaces []string) Plan {
	p := Plan{from: from, to: to, Namespaces: namespaces}
	for _, m := range []*archive.Manifest{from, to} {
		switch {
		case measure.Covers(m, p.Namespaces) || p.disjoint:
			continue
		case len(p.Namespaces) == 0:
			p.Namespaces = m.Namespaces
		default:
			p.Namespaces = slices.DeleteFunc(slices.Clone(p.Namespaces), func(name string) bool { return !slices.Contains(m.Namespaces, name) })
			p.disjoint = len(p.Namespaces) == 0
		}
		p.caveats = append(p.caveats, fmt.Sprintf("The snapshot of %s covers only -n %s; other namespaces are not compared.",
			human.UTC(m.Time), measure.List(m.Namespaces, 3)))
	}
	p.whole(measure.NodeKind)
	p.Pods, p.Jobs = p.whole(measure.PodKind) && !p.disjoint, p.whole(jobKind) && !p.disjoint
	for _, kind := range declaredKinds {
		if p.whole(kind) && !p.disjoint {
			p.Objects = append(p.Objects, kind.Name)
		}
	}
	return p
}

// whole reports whether both snapshots have all of a kind, and notes why not
// unless neither was ever meant to have it.
func (p *Plan) whole(kind schema.Kind) bool {
	expected, whole := kind == measure.PodKind || kind == measure.NodeKind, true
	for _, m := range []*archive.Manifest{p.from, p.to} {
		status, _ := m.Kind(kind.Group, kind.Name)
		expected = expected || status.Objects > 0 || status.Incomplete()
	}
	for _, m := range []*archive.Manifest{p.from, p.to} {
		gap := engine.KindGap(m, kind)
		if gap != "" && whole && expected {
			p.caveats = append(p.caveats, fmt.Sprintf("Not fully compared: at %s, %s.", human.UTC(m.Time), gap))
		}
		whole = whole && gap == ""
	}
	return whole
}

// With is the plan for the tables that have that prefix.
func (p Plan) With(prefix string) Plan {
	p.Prefix = prefix
	return p
}

// From is the time of the older snapshot.
func (p Plan) From() int64 { return p.from.Time }

func (p Plan) statement(name string) measure.Statement {
	return measure.Scope{Current: []*archive.Manifest{p.to}, Baseline: []*archive.Manifest{p.from}}.Statement(name, p)
}

// Statements returns the SQL behind the three lists.
func (p Plan) Statements() []measure.Statement {
	return []measure.Statement{p.statement("diff_nodes"), p.statement("diff_workloads"), p.statement("diff_troubles")}
}

// Compute compares the snapshots.
func Compute(ctx context.Context, e *engine.Engine, p Plan) (*Report, error) {
	r := &Report{From: p.from, To: p.to, Namespaces: p.Namespaces, Caveats: p.caveats}
	var err error
	if r.Before, err = p.totals(ctx, e, p.from); err != nil {
		return nil, err
	}
	if r.After, err = p.totals(ctx, e, p.to); err != nil {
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

func (p Plan) totals(ctx context.Context, e *engine.Engine, m *archive.Manifest) (Totals, error) {
	report, err := capacity.Compute(ctx, e, m, capacity.Options{By: measure.AllPods, Namespaces: p.Namespaces})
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
	return p.statement("diff_writers").Each(ctx, e, func(row measure.Row) {
		if c := written[identity{row.Text("kind"), row.Text("namespace"), row.Text("name")}]; c != nil {
			c.By = change.Writers([]byte(row.Text("managed_fields")), p.from.Time, p.to.Time)
		}
	})
}

// sortWorkloads puts first what is pending, then what moved demand most.
func (r *Report) sortWorkloads() {
	weight := func(c Change) (most measure.Amount) {
		for resource, delta := range map[measure.Resource]measure.Amount{measure.CPU: c.CPU, measure.Memory: c.Memory, measure.GPU: c.GPU} {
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
// side that lacks the key is nil.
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

func (c *Change) subject() string { return strings.TrimPrefix(c.Namespace+"/"+c.Name, "/") }
