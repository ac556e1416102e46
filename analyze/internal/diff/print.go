package diff

import (
	"slices"
	"strings"

	"kubesnap/analyze/internal/measure"
	"kubesnap/analyze/internal/render"
)

// Write prints reports, one for each cluster. Formats that can nest get a record
// for each report, and the others a row for each change.
func Write(out render.Output, reports []*Report) error {
	switch {
	case out.ForPeople():
		page := &measure.Page{Out: out}
		for i, report := range reports {
			page.Cluster(report.To.Cluster, i, len(reports))
			report.print(page)
		}
		return page.Err
	case out.Structured():
		records := make([]record, len(reports))
		for i, r := range reports {
			records[i] = record{r.To.Cluster, r.From.Time, r.To.Time, r.Namespaces, r.totals(), r.NewlyPending, r.changes(out.Top), r.Caveats}
		}
		return out.Records(records)
	}
	var rows []flatRecord
	for _, r := range reports {
		for _, c := range r.changes(out.Top) {
			var by []string
			for _, writer := range c.By {
				by = append(by, writer.Manager)
			}
			rows = append(rows, flatRecord{
				r.To.Cluster, r.From.Time, r.To.Time, c.Type, c.Kind, c.Namespace, c.Name,
				strings.Join(c.Details, ", "), c.CPU, c.Memory, c.GPU, c.NewlyPending, strings.Join(by, ", "),
			})
		}
	}
	return out.Records(rows)
}

var styles = map[Type]render.Style{Added: render.Green, Removed: render.Red, Trouble: render.Yellow}

func (r *Report) print(page *measure.Page) {
	page.Lead(render.Bold, strings.Join(r.Headline(), " "))
	for _, section := range r.Sections() {
		lines, hidden := measure.Top(section, page.Out.Top)
		for _, line := range lines {
			page.Wrap(styles[line.Type], line.Type.Mark()+" ", line.Text)
		}
		page.More(hidden)
	}
	if len(r.changes(1)) == 0 {
		page.Lead(render.Plain, choose(len(r.Caveats) > 0, "Nothing that could be compared changed.", "No node or workload changed.")+
			" To look further back, give FROM, as in: kubesnap diff first")
	}
	caveats, hidden := measure.Top(r.Caveats, min(page.Out.Top, 3))
	for _, caveat := range caveats {
		page.Lead(render.Dim, caveat)
	}
	page.More(hidden)
}

func (r *Report) changes(top int) []Change {
	nodes, _ := measure.Top(r.Nodes, top)
	workloads, _ := measure.Top(r.Workloads, top)
	troubles, _ := measure.Top(r.Troubles, top)
	return slices.Concat(nodes, workloads, troubles)
}

type record struct {
	Cluster      string         `json:"cluster"`
	From         int64          `json:"from_ts"`
	To           int64          `json:"to_ts"`
	Namespaces   []string       `json:"namespaces"`
	Totals       render.Object  `json:"totals"`
	NewlyPending measure.Amount `json:"newly_pending"`
	Changes      []Change       `json:"changes"`
	Caveats      []string       `json:"caveats"`
}

type flatRecord struct {
	Cluster      string         `json:"cluster"`
	From         int64          `json:"from_ts"`
	To           int64          `json:"to_ts"`
	Type         Type           `json:"change"`
	Kind         string         `json:"kind"`
	Namespace    string         `json:"namespace"`
	Name         string         `json:"name"`
	Details      string         `json:"details"`
	CPU          measure.Amount `json:"cpu_delta"`
	Memory       measure.Amount `json:"mem_delta"`
	GPU          measure.Amount `json:"gpu_delta"`
	NewlyPending int64          `json:"newly_pending"`
	By           string         `json:"by"`
}

func (r *Report) totals() render.Object {
	var totals render.Object
	for _, resource := range []measure.Resource{measure.CPU, measure.Memory, measure.GPU, measure.Pods} {
		add := func(name string, before, after measure.Amount) {
			totals = append(totals, render.Member{Name: resource.Key + "_" + name, Value: render.Object{
				{Name: "before", Value: before.Value()}, {Name: "after", Value: after.Value()},
				{Name: "delta", Value: resource.Exact(after - before).Value()},
			}})
		}
		before, after := r.Before[resource], r.After[resource]
		add("alloc", before.Alloc, after.Alloc)
		add("free", before.Free, after.Free)
		add("demand", before.Demand, after.Demand)
		add("pending", before.Pending, after.Pending)
	}
	return totals
}
