package capacity

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kubesnap/analyze/internal/measure"
	"kubesnap/analyze/internal/render"
	"kubesnap/internal/human"
)

type column = measure.Column[Row]

// Headline says what is pending and what is free, a sentence for each that is known.
func (r *Report) Headline() []string {
	var sentences []string
	where := r.where()
	switch waiting := r.Total.Of[measure.Pods].Pending; {
	case waiting == 0:
		sentences = append(sentences, "No pods are pending"+where+".")
	case waiting.Known():
		verb := " are"
		if waiting == 1 {
			verb = " is"
		}
		asked := ": " + r.phrase(r.Total, pending)
		if r.Resource == measure.Pods {
			asked = ""
		} else if r.Resource.Name != "" && r.Total.Of[r.Resource].Pending == 0 {
			asked = ", asking for no " + r.Resource.Title()
		}
		sentences = append(sentences, human.Count(int64(waiting), "pod")+verb+" pending"+where+asked+".")
	}
	if lack := cmp.Or(measure.Lack(r.Snapshot, measure.PodKind), measure.Lack(r.Snapshot, measure.NodeKind)); lack != "" {
		return append(sentences, "Free room is unknown in this snapshot: "+lack+".")
	}
	whole := r.phrase(r.Total, free)
	room := fmt.Sprintf("Free on %s of %s: %s", measure.Pods.Format(r.Total.Schedulable), human.Count(int64(r.Total.Nodes), "node"), whole)
	if r.phrase(r.Total, untainted) != whole {
		room += "; without a toleration, " + r.phrase(r.Total, untainted)
	}
	return append(sentences, room+".")
}

func (r *Report) where() string {
	if len(r.Namespaces) == 0 {
		return ""
	}
	return " in " + measure.List(r.Namespaces, 3)
}

func pending(f Figures) measure.Amount   { return f.Pending }
func free(f Figures) measure.Amount      { return f.Free }
func untainted(f Figures) measure.Amount { return f.FreeUntainted }

// phrase gives the chosen resource; else CPU, memory, and GPUs if there are any.
func (r *Report) phrase(row Row, figure func(Figures) measure.Amount) string {
	if r.Resource.Name != "" {
		return r.Resource.Phrase(figure(row.Of[r.Resource]))
	}
	text := measure.CPU.Phrase(figure(row.Of[measure.CPU])) + ", " + measure.Memory.Phrase(figure(row.Of[measure.Memory]))
	if gpus := figure(row.Of[measure.GPU]); gpus > 0 {
		text += ", " + measure.GPU.Phrase(gpus)
	}
	return text
}

func (r *Report) print(page *measure.Page) {
	for i, sentence := range r.Headline() {
		style := render.Plain
		if i == 0 {
			style = render.Bold
		}
		page.Lead(style, sentence)
	}
	rows := r.Rows
	if r.Resource.Name != "" {
		rows = slices.DeleteFunc(slices.Clone(rows), func(row Row) bool {
			f := row.Of[r.Resource]
			return f.Demand() == 0 && (r.By.OfPods || f.Alloc == 0)
		})
	}
	rows, hidden := measure.Top(rows, page.Out.Top)
	for _, columns := range r.tables() {
		if len(rows) > 0 {
			page.Lead(render.Plain, "")
		}
		name := measure.Text(r.By.Heading(), func(row Row) string { return cmp.Or(row.Group, `""`) })
		measure.Table(page, append([]column{name}, columns...), rows)
	}
	if len(rows) == 0 && r.By.OfPods && measure.HasPods(r.Snapshot, r.Namespaces) {
		page.Lead(render.Plain, "No pod"+r.where()+" holds or awaits any "+cmp.Or(r.Resource.Title(), "room")+".")
	}
	page.More(hidden)
	if r.Unassigned > 0 {
		page.Lead(render.Dim, r.UnassignedNote())
	}
}

// UnassignedNote explains why the rows' pending pods add up to less than the total.
func (r *Report) UnassignedNote() string {
	return fmt.Sprintf("No row counts %s that could run in several groups, or in none.", human.Count(r.Unassigned, "pending pod"))
}

func (r *Report) tables() [][]column {
	cpu, memory, gpu := measure.CPU, measure.Memory, measure.GPU
	chosen := r.Resource
	switch {
	case r.By.OfPods && chosen.Name != "":
		return [][]column{{
			amount("PODS", measure.Pods, eff), amount("REQUESTED", chosen, eff), r.share("OF CLUSTER", chosen),
			limits("LIMITS", chosen), used("USED", chosen), ifAny("PENDING", chosen, pending),
		}}
	case r.By.OfPods:
		return [][]column{{
			amount("PODS", measure.Pods, eff),
			amount("CPU", cpu, eff), r.share("OF CLUSTER", cpu), limits("LIMITS", cpu), used("USED", cpu),
			amount("MEMORY", memory, eff), r.share("OF CLUSTER", memory), limits("LIMITS", memory), used("USED", memory),
			ifAny("GPU", gpu, eff), r.pendingPods(),
		}}
	case chosen.Name != "":
		return [][]column{{
			r.nodes(), reserved("REQ/ALLOC", chosen), fullness(chosen), limits("LIMITS", chosen), used("USED", chosen),
			amount("FREE", chosen, free), amount("LARGEST", chosen, func(f Figures) measure.Amount { return f.Slot }),
			ifAny("CORDONED", chosen, cordoned), ifAny("NOT READY", chosen, notReady), ifAny("PENDING", chosen, pending), taints(),
		}}
	}
	return [][]column{{
		r.nodes(), amount("FREE CPU", cpu, free), amount("FREE MEM", memory, free), freeGPUs(), largestSlot(),
		unusable("CORDONED", cordoned), unusable("NOT READY", notReady), taints(),
	}, {
		reserved("CPU REQ/ALLOC", cpu), fullness(cpu), limits("LIMITS", cpu), used("USED", cpu),
		reserved("MEM REQ/ALLOC", memory), fullness(memory), limits("LIMITS", memory), used("USED", memory),
		reserved("PODS", measure.Pods), ifAny("PENDING", measure.Pods, pending),
	}}
}

func eff(f Figures) measure.Amount      { return f.Eff }
func cordoned(f Figures) measure.Amount { return f.FreeCordoned }
func notReady(f Figures) measure.Amount { return f.FreeNotReady }

func amount(heading string, resource measure.Resource, figure func(Figures) measure.Amount) column {
	return measure.Figure(heading, func(row Row) string { return resource.Format(figure(row.Of[resource])) })
}

func ifAny(heading string, resource measure.Resource, figure func(Figures) measure.Amount) column {
	return measure.Figure(heading, func(row Row) string {
		if value := figure(row.Of[resource]); value > 0 {
			return resource.Format(value)
		}
		return "-"
	})
}

func limits(heading string, resource measure.Resource) column {
	return ifAny(heading, resource, func(f Figures) measure.Amount { return f.Lim })
}

func used(heading string, resource measure.Resource) column {
	return measure.Figure(heading, func(row Row) string {
		value := row.Of[resource].Used
		switch {
		case !value.Known():
			return "-"
		case row.Unmeasured > 0:
			return "≥" + resource.Format(value)
		}
		return resource.Format(value)
	})
}

func reserved(heading string, resource measure.Resource) column {
	return measure.Figure(heading, func(row Row) string {
		return resource.Format(row.Of[resource].Eff) + "/" + resource.Format(row.Of[resource].Alloc)
	})
}

func fullness(resource measure.Resource) column {
	return column{Cell: func(row Row) render.Cell { return measure.Fullness(row.Of[resource].Fullness()) }}
}

// share is a group's part of all that the nodes offer.
func (r *Report) share(heading string, resource measure.Resource) column {
	return column{Heading: heading, Cell: func(row Row) render.Cell {
		return measure.Fullness(row.Of[resource].Eff / r.Total.Of[resource].Alloc)
	}}
}

func (r *Report) pendingPods() column {
	return measure.Text("PENDING", func(row Row) string {
		if waiting := row.Of[measure.Pods].Pending; waiting > 0 {
			return fmt.Sprintf("%v: %s", waiting, r.phrase(row, pending))
		}
		return ""
	})
}

func (r *Report) nodes() column {
	return column{Heading: "NODES", Cell: func(row Row) render.Cell {
		cell := render.Cell{Text: measure.Pods.Format(row.Schedulable) + "/" + measure.Pods.Format(row.Nodes), Right: true}
		if row.Schedulable < row.Nodes {
			cell.Style = render.Yellow
		}
		return cell
	}}
}

func freeGPUs() column {
	return measure.Figure("FREE GPU", func(row Row) string {
		if f := row.Of[measure.GPU]; f.Alloc > 0 {
			return measure.GPU.Format(f.Free) + "/" + measure.GPU.Format(f.Alloc)
		}
		return "-"
	})
}

func pair(row Row, figure func(Figures) measure.Amount) string {
	return measure.CPU.Format(figure(row.Of[measure.CPU])) + ", " + measure.Memory.Format(figure(row.Of[measure.Memory]))
}

func largestSlot() column {
	return measure.Text("LARGEST SLOT", func(row Row) string {
		switch {
		case !row.Of[measure.Memory].Slot.Known():
			return "?"
		case row.SlotNode == "":
			return "none"
		}
		return pair(row, func(f Figures) measure.Amount { return f.Slot })
	})
}

func unusable(heading string, figure func(Figures) measure.Amount) column {
	return measure.Text(heading, func(row Row) string {
		if figure(row.Of[measure.CPU]) > 0 || figure(row.Of[measure.Memory]) > 0 {
			return pair(row, figure)
		}
		return ""
	})
}

// taints names the first taint briefly, and says if it is on only some nodes.
func taints() column {
	return measure.Text("TAINTS", func(row Row) string {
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
			text += fmt.Sprintf(" on %v", row.Tainted)
		}
		return text
	})
}
