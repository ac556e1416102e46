package records

import (
	"slices"
	"strings"

	"kubesnap/analyze/change"
	"kubesnap/analyze/diff"
	"kubesnap/analyze/measure"
	"kubesnap/cmd/kubesnap/internal/layout"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/cmd/kubesnap/internal/words"
	"kubesnap/internal/value"
)

type span struct {
	Cluster string `json:"cluster"`
	From    int64  `json:"from_ts"`
	To      int64  `json:"to_ts"`
}

type comparison struct {
	span
	Namespaces   []string       `json:"namespaces"`
	Totals       value.Object   `json:"totals"`
	NewlyPending measure.Amount `json:"newly_pending"`
	Changes      []nestedChange `json:"changes"`
	Caveats      []string       `json:"caveats"`
	Cost         *costChange    `json:"monthly_cost"`
}

// changeOf has details of the type D: a list where formats can nest, else one text.
type changeOf[D any] struct {
	Type         diff.Type      `json:"change"`
	Kind         string         `json:"kind"`
	Namespace    string         `json:"namespace"`
	Name         string         `json:"name"`
	Details      D              `json:"details"`
	CPU          measure.Amount `json:"cpu_delta"`
	Memory       measure.Amount `json:"mem_delta"`
	GPU          measure.Amount `json:"gpu_delta"`
	NewlyPending int64          `json:"newly_pending"`
}

func withDetails[D any](c diff.Entry, details D) changeOf[D] {
	return changeOf[D]{c.Type, c.Kind, c.Namespace, c.Name, details, c.CPU, c.Memory, c.GPU, c.NewlyPending}
}

type nestedChange struct {
	changeOf[[]string]
	Fields []change.Field  `json:"fields"`
	By     []change.Writer `json:"by"`
	deviceDeltas
}

type flatChange struct {
	span
	changeOf[string]
	By string `json:"by"`
	deviceDeltas
}

type deviceDeltas struct {
	Accelerators map[string]measure.Amount `json:"accelerator_deltas"`
}

// Diff writes a record for each report in formats that can nest, and a row for each change in the others.
func Diff(out output.Output, reports []*diff.Report) error {
	var nested []comparison
	var flat []flatChange
	for _, r := range reports {
		record := comparison{span{r.To.Cluster, r.From.Time, r.To.Time}, r.Namespaces, totalsOf(r), r.NewlyPending, nil, words.DiffCaveats(r), nil}
		if r.Cost != nil {
			record.Cost = costChangeOf(&r.Cost.Change)
		}
		for _, c := range slices.Concat(layout.First(r.Nodes, out.Top), layout.First(r.Workloads, out.Top), layout.First(r.Troubles, out.Top)) {
			var managers []string
			for _, writer := range c.By {
				managers = append(managers, writer.Manager)
			}
			details := words.DiffDetails(c)
			record.Changes = append(record.Changes, nestedChange{withDetails(c, details), c.Fields, c.By, deviceDeltas{c.Accelerators}})
			flat = append(flat, flatChange{record.span, withDetails(c, strings.Join(details, ", ")), strings.Join(managers, ", "), deviceDeltas{c.Accelerators}})
		}
		nested = append(nested, record)
	}
	if out.Structured() {
		return out.Records(nested)
	}
	return out.Records(flat)
}

type movement struct {
	Before measure.Amount `json:"before"`
	After  measure.Amount `json:"after"`
	Delta  measure.Amount `json:"delta"`
}

func totalsOf(r *diff.Report) (totals value.Object) {
	for _, resource := range measure.Standard {
		totals = append(totals, movements(r, resource, resource.Key+"_")...)
	}
	accelerators := value.Object{}
	for _, accelerator := range r.Accelerators {
		accelerators.Add(accelerator.KubernetesName(), movements(r, accelerator, ""))
	}
	totals.Add("accelerators", accelerators)
	return totals
}

func movements(r *diff.Report, resource measure.Resource, prefix string) (figures value.Object) {
	add := func(name string, before, after measure.Amount) {
		figures.Add(prefix+name, movement{before, after, resource.Exact(after - before)})
	}
	before, after := r.Before[resource], r.After[resource]
	add("alloc", before.Alloc, after.Alloc)
	add("free", before.Free, after.Free)
	add("demand", before.Demand, after.Demand)
	add("pending", before.Pending, after.Pending)
	return figures
}
