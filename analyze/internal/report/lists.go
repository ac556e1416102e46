package report

import (
	"fmt"
	"strings"

	"kubesnap/analyze/internal/diff"
	"kubesnap/analyze/internal/fit"
	"kubesnap/analyze/internal/measure"
	"kubesnap/analyze/internal/scheduling"
	"kubesnap/internal/human"
)

// folding is a list with a part that shows, a part that opens, and a count of the rest.
type folding[T any] struct {
	Open, Folded []T
	Hidden       int
}

func fold[T any](items []T, open, most int) folding[T] {
	kept, hidden := measure.Top(items, most)
	open = min(open, len(kept))
	if len(kept) == open+1 { // It takes no more room than the line that would open it.
		open++
	}
	return folding[T]{kept[:open], kept[open:], hidden}
}

// changeList is a diff.
type changeList struct {
	Span, Headline, Command string
	Headings                []string
	Totals                  []totalsRow
	Groups                  []changeGroup
	Caveats                 []string
}

type totalsRow struct {
	Name  string
	Cells []movement
}

// movement is a figure before and after. Before and Delta are "" if it stayed.
type movement struct{ Before, After, Delta string }

type changeGroup struct {
	Title string
	folding[line]
}

func (f *Figures) changeList(changes *diff.Report) *changeList {
	if changes == nil {
		return nil
	}
	list := &changeList{
		Span: moment(changes.From.Time) + " to " + moment(changes.To.Time), Headline: strings.Join(changes.Headline(), " "), Caveats: changes.Caveats,
		Command:  "kubesnap diff " + human.UTC(changes.From.Time) + " " + human.UTC(changes.To.Time),
		Headings: []string{"Allocatable", "Demand", "Pending", "Free"},
	}
	for _, resource := range f.resources() {
		before, after := changes.Before[resource], changes.After[resource]
		list.Totals = append(list.Totals, totalsRow{title(resource), []movement{
			moved(resource, before.Alloc, after.Alloc), moved(resource, before.Demand, after.Demand),
			moved(resource, before.Pending, after.Pending), moved(resource, before.Free, after.Free),
		}})
	}
	for i, section := range changes.Sections() {
		lines := make([]line, len(section))
		for at := range section {
			lines[at] = line(section[at])
		}
		if len(lines) > 0 {
			list.Groups = append(list.Groups, changeGroup{[]string{"Nodes", "Workloads", "Trouble"}[i], fold(lines, 6, 100)})
		}
	}
	return list
}

func moved(resource measure.Resource, before, after measure.Amount) movement {
	delta := resource.Exact(after - before)
	m := movement{After: amount(resource, after)}
	if delta != 0 && (before.Known() || after.Known()) {
		m.Before = amount(resource, before)
	}
	if delta != 0 && delta.Known() {
		m.Delta = resource.Signed(delta)
	}
	return m
}

// pendingList is why pods wait.
type pendingList struct {
	Headline, Command string
	folding[waiting]
	// Unstarted names pods that have a node but do not run yet.
	Unstarted string
}

type waiting struct {
	Title, Needs, Cause, Pods string
	// Obstacles has no node for one that holds everywhere.
	Obstacles []fit.Obstacle
	Summary   string
	Remarks   []string
}

func newPendingList(headline string, at int64, report *scheduling.PendingReport) *pendingList {
	list := &pendingList{Headline: headline, Command: "kubesnap why-pending --at " + human.UTC(at)}
	if report == nil {
		return list
	}
	var all []waiting
	for _, w := range report.ByWorkload() {
		all = append(all, explain(w))
	}
	list.folding = fold(all, 4, 60)
	var unstarted []string
	for _, pod := range report.Unstarted {
		unstarted = append(unstarted, fmt.Sprintf("%s/%s (%s)", pod.Namespace, pod.Name, pod.Status))
	}
	list.Unstarted = measure.List(unstarted, 3)
	return list
}

func explain(w scheduling.Waiting) waiting {
	const mostObstacles = 8
	var names []string
	for _, pod := range w.Pods {
		names = append(names, pod.Name)
	}
	one := waiting{Title: w.Title, Needs: scheduling.Needs(&w.Group, w.Count), Pods: measure.List(names, 3)}
	if w.Fits == fit.No {
		one.Cause = w.Cause
	}
	if w.Alike < w.Count {
		one.Remarks = append(one.Remarks, "Its pods differ. This is for "+names[0]+".")
	}
	if len(w.Obstacles) == 0 || w.Obstacles[0].Node == "" {
		one.Summary = scheduling.Summary(w.Pending)
	} else if shown, hidden := measure.Top(w.Obstacles, mostObstacles); hidden > 0 {
		one.Obstacles, one.Remarks = shown, append(one.Remarks, "The other nodes have "+count(hidden, "more reason")+".")
	} else {
		one.Obstacles = shown
	}
	for _, what := range w.NotEvaluated {
		one.Remarks = append(one.Remarks, "Not evaluated: "+what+".")
	}
	one.Remarks = append(one.Remarks, w.Notes...)
	if said := scheduling.SchedulerSaid(w.Pending); said != "" {
		one.Remarks = append(one.Remarks, said)
	}
	return one
}
