package words

import (
	"cmp"
	"fmt"
	"strings"

	"kubesnap/analyze/capacity"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/human"
)

// Figure picks one of a group's figures.
type Figure func(capacity.Figures) measure.Amount

// CapacityHeadline says what is pending, if that is known, and what is free.
func CapacityHeadline(r *capacity.Report) (sentences []string) {
	switch waiting := r.Total.Of[measure.Pods].Pending; {
	case waiting == 0:
		sentences = append(sentences, "No pods are pending"+inNamespaces(r.Namespaces)+".")
	case waiting.Known():
		asked := either(r.Resource.Name == "", ": ", ", asking for ") + Amounts(r, r.Total, func(f capacity.Figures) measure.Amount { return f.Pending })
		if r.Resource == measure.Pods {
			asked = ""
		} else if r.Resource.Name != "" && r.Total.Of[r.Resource].Pending == 0 {
			asked = ", asking for no " + Title(r.Resource)
		}
		sentences = append(sentences, human.Count(int64(waiting), "pod")+either(waiting == 1, " is", " are")+" pending"+inNamespaces(r.Namespaces)+asked+".")
	}
	return append(sentences, FreeRoom(r), NoSlot(r))
}

// NoSlot says how much of the free room is on nodes that take no more pods, or is "".
func NoSlot(r *capacity.Report) string {
	switch full := r.Total.NoSlot; {
	case !(full > 0):
		return ""
	case full == r.Total.Schedulable:
		return "None of that can be used: no node has a pod slot left."
	default:
		return fmt.Sprintf("Of that, %s cannot be used: %s no pod slot left.", Amounts(r, r.Total, func(f capacity.Figures) measure.Amount { return f.FreeNoSlot }),
			human.Count(int64(full), "node")+either(full == 1, " has", " have"))
	}
}

// FreeRoom says what is free in the whole cluster, or why that is unknown.
func FreeRoom(r *capacity.Report) string {
	if r.Omissions != nil {
		return "Free room is unknown in this snapshot: " + r.Omissions.String() + "."
	}
	free := Amounts(r, r.Total, func(f capacity.Figures) measure.Amount { return f.Free })
	untainted := Amounts(r, r.Total, func(f capacity.Figures) measure.Amount { return f.FreeUntainted })
	return fmt.Sprintf("Free on %s of %s: %s.%s", Number(r.Total.Schedulable), human.Count(int64(r.Total.Nodes), "node"), free,
		either(untainted != free, " Pods without a toleration can use "+untainted+" of that.", ""))
}

// Amounts gives a figure of the chosen resource; else of CPU, memory, and each accelerator of which there is some.
func Amounts(r *capacity.Report, row capacity.Row, figure Figure) string {
	if r.Resource.Name != "" {
		return Phrase(r.Resource, figure(row.Of[r.Resource]))
	}
	text := Phrase(measure.CPU, figure(row.Of[measure.CPU])) + ", " + Phrase(measure.Memory, figure(row.Of[measure.Memory]))
	for _, accelerator := range r.Accelerators {
		if devices := figure(row.Of[accelerator]); devices > 0 {
			text += ", " + Phrase(accelerator, devices)
		}
	}
	return text
}

// NoPods is what to say in place of an empty table of groups of pods.
func NoPods(r *capacity.Report) string {
	return "No running or pending pod" + inNamespaces(r.Namespaces) + " requests any " + cmp.Or(Title(r.Resource), "resources") + "."
}

// Unassigned explains why the rows' pending pods add up to less than the total, or is "".
func Unassigned(r *capacity.Report) string {
	if r.Unassigned == 0 {
		return ""
	}
	return fmt.Sprintf("The rows leave out %s, because %s not tied to exactly one %s.",
		human.Count(r.Unassigned, "pending pod"), either(r.Unassigned == 1, "it is", "they are"), groupNoun(r.By))
}

// CapacityNotes says what the rows cannot. Bare is for rows without the sentences around them.
func CapacityNotes(r *capacity.Report, bare bool) (notes []string) {
	if bare && r.Omissions != nil {
		notes = append(notes, snapshot.WarningPrefix+"some figures are unknown for "+snapshot.Name(r.Snapshot.Ref())+": "+r.Omissions.String())
	}
	if bare && r.Unassigned > 0 {
		notes = append(notes, Unassigned(r)+" To count them all, use --by cluster.")
	}
	if r.Nearest.Count > 0 {
		notes = append(notes, "To see the nearest snapshot that has these figures, use --at "+human.UTC(r.Nearest.SnapshotTS))
	}
	return notes
}

// FleetCapacity gives the totals of a capacity.Fleet.
func FleetCapacity(fleet *capacity.Report) string {
	var parts []string
	for _, resource := range fleet.Headed() {
		f := fleet.Total.Of[resource]
		parts = append(parts, fmt.Sprintf("%s %s of %s requested and %s free", Title(resource), Amount(resource, f.Eff), Amount(resource, f.Alloc), Amount(resource, f.Free)))
	}
	return fmt.Sprintf("The fleet of %s has %s nodes: %s. Pending pods: %s.",
		human.Count(len(fleet.Rows), "cluster"), Number(fleet.Total.Nodes), strings.Join(parts, "; "), Number(fleet.Total.Of[measure.Pods].Pending))
}
