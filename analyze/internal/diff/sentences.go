package diff

import (
	"fmt"
	"slices"
	"strings"

	"kubesnap/analyze/internal/measure"
	"kubesnap/internal/human"
)

// Headline gives the change in capacity, in demand and in what is pending, as sentences.
func (r *Report) Headline() []string {
	demand := "Demand"
	if len(r.Namespaces) > 0 {
		demand += " in " + measure.List(r.Namespaces, 3) + ":"
	}
	sentences := []string{
		r.deltas("Allocatable", func(s Sums) measure.Amount { return s.Alloc }),
		r.deltas(demand, func(s Sums) measure.Amount { return s.Demand }),
	}
	was, now := r.Before[measure.Pods].Pending, r.After[measure.Pods].Pending
	switch {
	case r.NewlyPending > 0 && now > r.NewlyPending:
		return append(sentences, fmt.Sprintf("%s newly pending, %v in all.", human.Count(int64(r.NewlyPending), "pod"), now))
	case r.NewlyPending > 0:
		return append(sentences, human.Count(int64(r.NewlyPending), "pod")+" newly pending.")
	case was > 0 && now.Known():
		return append(sentences, fmt.Sprintf("Pending pods %v -> %v.", was, now))
	}
	return sentences
}

func (r *Report) deltas(subject string, figure func(Sums) measure.Amount) string {
	var parts []string
	for _, resource := range []measure.Resource{measure.CPU, measure.Memory, measure.GPU} {
		delta := resource.Exact(figure(r.After[resource]) - figure(r.Before[resource]))
		if !delta.Known() {
			return subject + " unknown."
		}
		if delta != 0 {
			parts = append(parts, resource.Title()+" "+resource.Signed(delta))
		}
	}
	if len(parts) == 0 {
		return subject + " unchanged."
	}
	return subject + " " + strings.Join(parts, ", ") + "."
}

// Line is a change as people read it, or one that several nodes share.
type Line struct {
	Type Type
	Text string
}

// Mark is +, -, ~ or !.
func (t Type) Mark() string {
	return map[Type]string{Added: "+", Removed: "-", Changed: "~", Trouble: "!"}[t]
}

// Sections returns the lines of the nodes, the workloads and the troubles.
func (r *Report) Sections() [3][]Line {
	sections := [3][]Line{0: nodeLines(r.Nodes)}
	for i, changes := range [][]Change{r.Workloads, r.Troubles} {
		for _, c := range changes {
			sections[i+1] = append(sections[i+1], Line{c.Type, c.sentence()})
		}
	}
	return sections
}

var shortKinds = map[string]string{"HorizontalPodAutoscaler": "hpa", "PodDisruptionBudget": "pdb", "ResourceQuota": "quota"}

func (c *Change) sentence() string {
	details, kind := strings.Join(c.Details, ", "), strings.ToLower(c.Kind)
	if short, found := shortKinds[c.Kind]; found {
		kind = short
	}
	switch {
	case c.Type == Added || c.Type == Removed:
		return strings.TrimSuffix(fmt.Sprintf("%-5s %s, %s", kind, c.subject(), details), ", ") + c.credit(true)
	case c.Type == Trouble || slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet", "Job"}, c.Kind):
		return c.subject() + "  " + details + c.credit(true)
	}
	return kind + " " + c.subject() + "  " + details + c.credit(true)
}

// credit names who wrote to the object between the snapshots.
func (c *Change) credit(withTimes bool) string {
	var writers []string
	for _, writer := range c.By {
		if withTimes {
			writer.Manager += " at " + measure.Date(writer.Time, measure.Clock)
		}
		if !slices.Contains(writers, writer.Manager) {
			writers = append(writers, writer.Manager)
		}
	}
	if len(writers) == 0 {
		return ""
	}
	return " (by " + measure.List(writers, 3) + ")"
}

// nodeLines folds nodes with the same story into one line.
func nodeLines(changes []Change) []Line {
	var folds [][]Change
	places := map[Line]int{}
	for _, c := range changes {
		if c.Type == Added {
			c.By = nil // The kubelet and the controllers write to every new node.
		}
		story := Line{c.Type, strings.Join(c.Details, ", ") + c.credit(false)}
		if _, found := places[story]; !found {
			places[story], folds = len(folds), append(folds, nil)
		}
		folds[places[story]] = append(folds[places[story]], c)
	}
	var lines []Line
	for _, fold := range folds {
		c, noun, names := fold[0], "nodes", make([]string, len(fold))
		for i := range fold {
			names[i] = fold[i].Name
		}
		if len(fold) == 1 {
			noun = "node "
		}
		details, _ := measure.Top(c.Details, 4)
		text := strings.Join(details, ", ") + choose(len(details) < len(c.Details), ", ...", "")
		if c.Type != Changed && text != "" {
			text = "(" + text + ")"
		}
		text = noun + " " + measure.Fitting(names, 56) + " " + text
		lines = append(lines, Line{c.Type, strings.TrimSpace(text) + c.credit(len(fold) == 1)})
	}
	return lines
}
