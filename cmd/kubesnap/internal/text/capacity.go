package text

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"kubesnap/analyze/capacity"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/snapshot"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/cmd/kubesnap/internal/words"
	"kubesnap/internal/lists"
)

type rowColumn = column[capacity.Row]

// Capacity prints a report for each cluster.
func Capacity(out output.Output, reports []*capacity.Report) error {
	return forClusters(out, reports, printFleetCapacity, func(r *capacity.Report) string { return r.Snapshot.Cluster }, printCapacity)
}

func printCapacity(p *page, r *capacity.Report) {
	headline := words.CapacityHeadline(r)
	p.sentences(output.Bold, headline[0])
	p.sentences(output.Plain, headline[1:]...)
	rows, hidden := lists.Top(slices.DeleteFunc(slices.Clone(r.Rows), func(row capacity.Row) bool {
		f := row.Of[r.Resource]
		return r.Resource.Name != "" && f.Demand() == 0 && (r.By.OfPods || f.Alloc == 0)
	}), p.Top)
	for _, columns := range capacityTables(r) {
		if len(rows) > 0 {
			p.blank()
		}
		name := plain(groupHeading(r.By), func(row capacity.Row) string { return cmp.Or(row.Group, `""`) })
		table(p, append([]rowColumn{name}, columns...), rows)
	}
	if len(rows) == 0 && r.By.OfPods && snapshot.HasPods(r.Snapshot, r.Namespaces) {
		p.sentences(output.Plain, words.NoPods(r))
	}
	p.more(hidden)
	p.sentences(output.Dim, words.Unassigned(r))
}

func capacityTables(r *capacity.Report) [][]rowColumn {
	cpu, memory, chosen := measure.CPU, measure.Memory, r.Resource
	var held, offered []rowColumn
	for _, accelerator := range r.Accelerators {
		held, offered = append(held, ifAny(words.Title(accelerator), accelerator, eff)), append(offered, freeDevices(accelerator))
	}
	switch {
	case r.By.OfPods && chosen.Name != "":
		return [][]rowColumn{{
			amount("PODS", measure.Pods, eff), amount(of(chosen, "REQUESTS"), chosen, eff), shareOfCluster(r, chosen),
			limits(chosen), used(chosen), ifAny("PENDING", chosen, pendingAmount),
		}}
	case r.By.OfPods:
		return [][]rowColumn{slices.Concat([]rowColumn{
			amount("PODS", measure.Pods, eff),
			amount("CPU", cpu, eff), shareOfCluster(r, cpu), limits(cpu), used(cpu),
			amount("MEMORY", memory, eff), shareOfCluster(r, memory), limits(memory), used(memory),
		}, held, []rowColumn{pendingPods(r)})}
	case chosen.Name != "":
		return [][]rowColumn{{
			nodes(), reserved(of(chosen, "REQ/ALLOC"), chosen), fullness(chosen), limits(chosen), used(chosen),
			amount("FREE", chosen, free), amount("LARGEST", chosen, slot),
			ifAny("NO POD SLOT", chosen, noSlot), ifAny("CORDONED", chosen, cordoned), ifAny("NOT READY", chosen, notReady), ifAny("PENDING", chosen, pendingAmount), taints(),
		}}
	}
	return [][]rowColumn{slices.Concat([]rowColumn{nodes(), amount("FREE CPU", cpu, free), amount("FREE MEM", memory, free)}, offered, []rowColumn{
		largestSlot(), unusable("NO POD SLOT", noSlot), unusable("CORDONED", cordoned), unusable("NOT READY", notReady), taints(),
	}), {
		reserved("CPU REQ/ALLOC", cpu), fullness(cpu), limits(cpu), used(cpu),
		reserved("MEM REQ/ALLOC", memory), fullness(memory), limits(memory), used(memory),
		reserved("PODS", measure.Pods), ifAny("PENDING", measure.Pods, pendingAmount),
	}}
}

// of puts a resource's name before a heading: MEM LIMITS.
func of(resource measure.Resource, heading string) string {
	if resource.Other() {
		return strings.ToUpper(path.Base(resource.Name)) + " " + heading
	}
	return strings.ToUpper(resource.Key) + " " + heading
}

func eff(f capacity.Figures) measure.Amount           { return f.Eff }
func free(f capacity.Figures) measure.Amount          { return f.Free }
func slot(f capacity.Figures) measure.Amount          { return f.Slot }
func cordoned(f capacity.Figures) measure.Amount      { return f.FreeCordoned }
func notReady(f capacity.Figures) measure.Amount      { return f.FreeNotReady }
func noSlot(f capacity.Figures) measure.Amount        { return f.FreeNoSlot }
func pendingAmount(f capacity.Figures) measure.Amount { return f.Pending }

func amount(heading string, resource measure.Resource, pick words.Figure) rowColumn {
	return figure(heading, func(row capacity.Row) string { return words.Amount(resource, pick(row.Of[resource])) })
}

func ifAny(heading string, resource measure.Resource, pick words.Figure) rowColumn {
	return figure(heading, func(row capacity.Row) string {
		if value := pick(row.Of[resource]); value > 0 {
			return words.Amount(resource, value)
		}
		return "-"
	})
}

func limits(resource measure.Resource) rowColumn {
	return ifAny(of(resource, "LIMITS"), resource, func(f capacity.Figures) measure.Amount { return f.Lim })
}

func used(resource measure.Resource) rowColumn {
	return figure(of(resource, "USED"), func(row capacity.Row) string {
		value := row.Of[resource].Used
		switch {
		case !value.Known():
			return "-"
		case row.Unmeasured > 0:
			return "≥" + words.Amount(resource, value)
		}
		return words.Amount(resource, value)
	})
}

func reserved(heading string, resource measure.Resource) rowColumn {
	return figure(heading, func(row capacity.Row) string {
		return words.Amount(resource, row.Of[resource].Eff) + "/" + words.Amount(resource, row.Of[resource].Alloc)
	})
}

func fullness(resource measure.Resource) rowColumn {
	return styled("", func(row capacity.Row) output.Cell { return bar(row.Of[resource].Fullness()) })
}

// shareOfCluster is a group's part of all that the nodes offer.
func shareOfCluster(r *capacity.Report, resource measure.Resource) rowColumn {
	return styled("OF CLUSTER", func(row capacity.Row) output.Cell { return bar(row.Of[resource].Eff / r.Total.Of[resource].Alloc) })
}

func pendingPods(r *capacity.Report) rowColumn {
	return plain("PENDING", func(row capacity.Row) string {
		if waiting := row.Of[measure.Pods].Pending; waiting > 0 {
			return words.Number(waiting) + ": " + words.Amounts(r, row, pendingAmount)
		}
		return ""
	})
}

func nodes() rowColumn {
	return styled("NODES", func(row capacity.Row) output.Cell {
		cell := output.Cell{Text: words.Number(row.Schedulable) + "/" + words.Number(row.Nodes), Right: true}
		if row.Schedulable < row.Nodes {
			cell.Style = output.Yellow
		}
		return cell
	})
}

func freeDevices(accelerator measure.Resource) rowColumn {
	return figure("FREE "+words.Title(accelerator), func(row capacity.Row) string {
		if f := row.Of[accelerator]; f.Alloc > 0 {
			return words.Number(f.Free) + "/" + words.Number(f.Alloc)
		}
		return "-"
	})
}

func cpuAndMemory(row capacity.Row, pick words.Figure) string {
	return words.Amount(measure.CPU, pick(row.Of[measure.CPU])) + ", " + words.Amount(measure.Memory, pick(row.Of[measure.Memory]))
}

func largestSlot() rowColumn {
	return plain("LARGEST SLOT", func(row capacity.Row) string {
		switch {
		case !row.Of[measure.Memory].Slot.Known():
			return "?"
		case row.SlotNode == "":
			return "none"
		}
		return cpuAndMemory(row, slot)
	})
}

func unusable(heading string, pick words.Figure) rowColumn {
	return plain(heading, func(row capacity.Row) string {
		if pick(row.Of[measure.CPU]) > 0 || pick(row.Of[measure.Memory]) > 0 {
			return cpuAndMemory(row, pick)
		}
		return ""
	})
}

// taints names the first taint briefly, and says if it is on only some nodes.
func taints() rowColumn {
	return plain("TAINTS", func(row capacity.Row) string {
		if len(row.Taints) == 0 {
			return ""
		}
		text, _, _ := strings.Cut(row.Taints[0], ":")
		text = strings.TrimSuffix(strings.TrimSuffix(text, "=present"), "=true")
		if key, _, _ := strings.Cut(text, "="); len(text) > 24 {
			text = text[strings.IndexByte(key, '/')+1:]
		}
		if len(row.Taints) > 1 {
			text += fmt.Sprintf(" +%d", len(row.Taints)-1)
		}
		if row.Tainted < row.Schedulable {
			text += " on " + words.Number(row.Tainted)
		}
		return text
	})
}

func printFleetCapacity(p *page, reports []*capacity.Report) {
	fleet := capacity.Fleet(reports)
	p.sentences(output.Bold, words.FleetCapacity(fleet))
	p.blank()
	columns := []rowColumn{plain("CLUSTER", func(row capacity.Row) string { return row.Group }), nodes()}
	for _, resource := range fleet.Headed() {
		columns = append(columns, reserved(of(resource, "REQ/ALLOC"), resource), fullness(resource), amount(of(resource, "FREE"), resource, free))
	}
	for _, accelerator := range fleet.Accelerators {
		columns = append(columns, freeDevices(accelerator))
	}
	ranking(p, append(columns, ifAny("PENDING", measure.Pods, pendingAmount)), fleet.Rows)
}
