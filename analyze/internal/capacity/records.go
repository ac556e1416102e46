package capacity

import (
	"kubesnap/analyze/internal/measure"
	"kubesnap/analyze/internal/render"
)

// Write prints reports, one for each cluster, that have the same options.
func Write(out render.Output, reports []*Report) error {
	if out.ForPeople() {
		page := &measure.Page{Out: out}
		for i, report := range reports {
			page.Cluster(report.Snapshot.Cluster, i, len(reports))
			report.print(page)
		}
		return page.Err
	}
	var records []render.Object
	for _, report := range reports {
		rows, _ := measure.Top(report.Rows, out.Top)
		for _, row := range rows {
			records = append(records, report.record(row))
		}
	}
	return measure.WriteRecords(out, reports[0].record(Row{}), records)
}

func (r *Report) record(row Row) render.Object {
	var record render.Object
	add := func(name string, value any) { record = append(record, render.Member{Name: name, Value: value}) }
	add("cluster", r.Snapshot.Cluster)
	add("snapshot_ts", r.Snapshot.Time)
	add("by", r.By.Name)
	add("group", row.Group)
	add("nodes", row.Nodes.Value())
	add("nodes_schedulable", row.Schedulable.Value())
	add("nodes_tainted", row.Tainted.Value())
	for _, resource := range r.Resources() {
		if resource.Other() {
			add("resource", resource.Name)
		}
		f := row.Of[resource]
		figure := func(name string, amount measure.Amount) { add(resource.Key+"_"+name, amount.Value()) }
		figure("alloc", f.Alloc)
		figure("eff", f.Eff)
		if resource != measure.Pods {
			figure("lim", f.Lim)
		}
		if resource.Metered() {
			figure("used", f.Used)
		}
		figure("free", f.Free)
		figure("free_untainted", f.FreeUntainted)
		figure("free_cordoned", f.FreeCordoned)
		figure("free_not_ready", f.FreeNotReady)
		figure("pending", f.Pending)
		figure("slot", f.Slot)
	}
	add("slot_node", measure.Set(row.SlotNode))
	add("unmeasured", measure.Amount(row.Unmeasured).If(row.Of[measure.CPU].Used.Known()).Value())
	taints := []any{}
	for _, taint := range row.Taints {
		taints = append(taints, taint)
	}
	add("taints", taints)
	return record
}
