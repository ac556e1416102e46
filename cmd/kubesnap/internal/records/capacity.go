// Package records writes answers for programs. A key keeps its meaning in every
// later release, and a new column goes last.
package records

import (
	"kubesnap/analyze/capacity"
	"kubesnap/analyze/measure"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/internal/lists"
	"kubesnap/internal/value"
)

// Capacity writes a row for each group. The reports must have the same options.
func Capacity(out output.Output, reports []*capacity.Report) error {
	var rows [][]any
	for _, r := range reports {
		for _, group := range lists.First(r.Rows, out.Top) {
			rows = append(rows, capacityRecord(r, group).Values())
		}
	}
	return out.Rows(capacityRecord(reports[0], capacity.Row{}).Names(), rows)
}

func capacityRecord(r *capacity.Report, row capacity.Row) (record value.Object) {
	record.Add("cluster", r.Snapshot.Cluster)
	record.Add("snapshot_ts", r.Snapshot.Time)
	record.Add("by", r.By.Name)
	record.Add("group", row.Group)
	record.Add("nodes", row.Nodes)
	record.Add("nodes_schedulable", row.Schedulable)
	record.Add("nodes_tainted", row.Tainted)
	var later value.Object
	for _, resource := range measure.Standard.With(r.Resource) {
		f, key := row.Of[resource], resource.Key
		if resource.Other() {
			key = "resource"
			record.Add(key, resource.Name)
		}
		later.Add(key+"_free_no_slot", f.FreeNoSlot)
		figure := func(name string, amount measure.Amount) { record.Add(key+"_"+name, amount) }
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
	record.Add("slot_node", orNull(row.SlotNode))
	record.Add("unmeasured", measure.Amount(row.Unmeasured).If(row.Of[measure.CPU].Used.Known()))
	record.Add("taints", row.Taints)
	accelerators := value.Object{}
	for _, accelerator := range r.Accelerators {
		f := row.Of[accelerator]
		accelerators.Add(accelerator.KubernetesName(), devices{f.Alloc, f.Eff, f.Free, f.Pending})
	}
	later.Add("nodes_no_slot", row.NoSlot)
	later.Add("accelerators", accelerators)
	return append(record, later...)
}

type devices struct {
	Alloc   measure.Amount `json:"alloc"`
	Eff     measure.Amount `json:"eff"`
	Free    measure.Amount `json:"free"`
	Pending measure.Amount `json:"pending"`
}

// orNull is NULL for the zero value.
func orNull[T comparable](v T) *T {
	var zero T
	return nullUnless(v != zero, v)
}

func nullUnless[T any](known bool, v T) *T {
	if !known {
		return nil
	}
	return &v
}
