package words

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"kubesnap/analyze/change"
	"kubesnap/analyze/diff"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/snapshot"
	"kubesnap/cmd/kubesnap/internal/layout"
	"kubesnap/internal/human"
	"kubesnap/schema"
)

// DiffHeadline gives the change in capacity, in demand and in what is pending.
func DiffHeadline(r *diff.Report) string {
	demand := "Demand" + either(len(r.Namespaces) > 0, inNamespaces(r.Namespaces)+":", "")
	text := deltas(r, "Allocatable", func(s diff.Sums) measure.Amount { return s.Alloc }) + " " + deltas(r, demand, func(s diff.Sums) measure.Amount { return s.Demand })
	switch was, now := r.Before[measure.Pods].Pending, r.After[measure.Pods].Pending; {
	case r.NewlyPending > 0:
		text += " " + human.Count(int64(r.NewlyPending), "pod") + " newly pending" + either(now > r.NewlyPending, ", "+Number(now)+" in all.", ".")
	case was > 0 && now.Known():
		text += fmt.Sprintf(" Pending pods %s -> %s.", Number(was), Number(now))
	}
	return text
}

func deltas(r *diff.Report, subject string, figure func(diff.Sums) measure.Amount) string {
	var parts []string
	for _, resource := range (measure.Resources{measure.CPU, measure.Memory}).With(r.Accelerators...) {
		delta := resource.Exact(figure(r.After[resource]) - figure(r.Before[resource]))
		if !delta.Known() {
			return subject + " unknown."
		}
		if delta != 0 {
			parts = append(parts, Title(resource)+" "+Signed(resource, delta))
		}
	}
	return subject + " " + cmp.Or(strings.Join(parts, ", "), "unchanged") + "."
}

// DiffCaveats say what could not be compared.
func DiffCaveats(r *diff.Report) (sentences []string) {
	for _, c := range r.Caveats {
		sentences = append(sentences, either(c.Gap.OnlyIn != nil,
			fmt.Sprintf("The snapshot of %s covers only -n %s; other namespaces are not compared.", human.UTC(c.Time), human.List(c.Gap.OnlyIn, 3)),
			fmt.Sprintf("Not fully compared: at %s, %s.", human.UTC(c.Time), snapshot.Omissions{c.Gap})))
	}
	return sentences
}

// Line is a change as people read it, or one that several nodes share.
type Line struct {
	Type diff.Type
	Text string
}

// Mark is +, -, ~ or !.
func (l Line) Mark() string {
	return map[diff.Type]string{diff.Added: "+", diff.Removed: "-", diff.Changed: "~", diff.Trouble: "!"}[l.Type]
}

// DiffSections returns the lines of the nodes, the workloads and the troubles.
func DiffSections(r *diff.Report) [3][]Line {
	sections := [3][]Line{0: nodeLines(r.Nodes)}
	for i, changes := range [][]diff.Change{r.Workloads, r.Troubles} {
		for _, c := range changes {
			sections[i+1] = append(sections[i+1], Line{c.Type, workloadLine(&c) + writers(c.By, true)})
		}
	}
	return sections
}

func workloadLine(c *diff.Change) string {
	const longKind = 12
	details, kind, name := strings.Join(Details(c), ", "), strings.ToLower(c.Kind), path.Join(c.Namespace, c.Name)
	if len(kind) > longKind {
		kind = cmp.Or(cmp.Or(schema.ResourceOfKind(c.Kind).ShortNames...), kind)
	}
	switch {
	case c.Type == diff.Added || c.Type == diff.Removed:
		return fmt.Sprintf("%-5s %s", kind, name) + either(details != "", ", "+details, "")
	case c.Type == diff.Trouble || slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet", "Job"}, c.Kind):
		return name + "  " + details
	}
	return kind + " " + name + "  " + details
}

// writers names who wrote to an object between the snapshots.
func writers(all []change.Writer, withTimes bool) string {
	var names []string
	for _, writer := range all {
		if name := writer.Manager + either(withTimes, " at "+Date(writer.Time, Clock), ""); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return either(len(names) > 0, " (by "+human.List(names, 3)+")", "")
}

// nodeLines folds nodes with the same story into one line.
func nodeLines(changes []diff.Change) (lines []Line) {
	var folds [][]diff.Change
	places := map[Line]int{}
	for _, c := range changes {
		if c.Type == diff.Added {
			c.By = nil // The kubelet and the controllers write to every new node.
		}
		story := Line{c.Type, strings.Join(Details(&c), ", ") + writers(c.By, false)}
		if _, found := places[story]; !found {
			places[story], folds = len(folds), append(folds, nil)
		}
		folds[places[story]] = append(folds[places[story]], c)
	}
	for _, fold := range folds {
		c, names := fold[0], make([]string, len(fold))
		for i := range fold {
			names[i] = fold[i].Name
		}
		details, hidden := layout.Top(Details(&c), 4)
		text := strings.Join(details, ", ") + either(hidden > 0, ", ...", "")
		if c.Type != diff.Changed && text != "" {
			text = "(" + text + ")"
		}
		text = either(len(fold) == 1, "node  ", "nodes ") + fitting(names, 56) + " " + text
		lines = append(lines, Line{c.Type, strings.TrimSpace(text) + writers(c.By, len(fold) == 1)})
	}
	return lines
}
