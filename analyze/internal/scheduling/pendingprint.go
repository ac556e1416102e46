package scheduling

import (
	"fmt"
	"strings"

	"kubesnap/analyze/internal/fit"
	"kubesnap/analyze/internal/measure"
	"kubesnap/analyze/internal/render"
	"kubesnap/internal/human"
)

const (
	// groupsInFull is how many groups are shown node by node; the others get a line each.
	groupsInFull = 3
	// obstaclesShown is how many lines of nodes a group gets.
	obstaclesShown = 8
)

// Write prints the report in the output's format.
func (r *PendingReport) Write(out render.Output) error {
	if !out.ForPeople() {
		return out.Records(first(r.Pods(), out.Top))
	}
	p := newPage(out)
	p.Line(render.Bold, "%s", r.Headline())
	all := fold(len(r.Groups), func(i int) (*fit.Group, fit.Answer) { return &r.Groups[i].Group, r.Groups[i].Fits })
	shown := first(all, out.Top)
	for i, f := range shown {
		group := &r.Groups[f.first]
		inFull := i < groupsInFull || out.Top == 0
		if inFull || i == groupsInFull {
			p.Line(render.Plain, "")
		}
		if inFull {
			writeGroup(p, group, f)
		} else {
			p.Line(render.Plain, "%s: %s", f.title, Summary(group))
		}
	}
	p.More(len(all) - len(shown))
	if len(shown) > groupsInFull && out.Top != 0 {
		p.Line(render.Dim, "For every node's answer: kubesnap why-pending KIND/NAME")
	}
	if len(r.Unstarted) > 0 {
		var pods []string
		for _, pod := range r.Unstarted {
			pods = append(pods, fmt.Sprintf("%s/%s (%s on %s)", pod.Namespace, pod.Name, pod.Status, pod.NodeName))
		}
		p.Line(render.Plain, "Scheduled, but not started: %s", p.list(pods, 2))
	}
	return p.Err
}

// Headline is the report's conclusion, in a sentence.
func (r *PendingReport) Headline() string {
	causes, total, fitting, unknown := tally{}, 0, 0, 0
	for _, group := range r.Groups {
		total += len(group.Pods)
		switch group.Fits {
		case fit.No:
			causes[group.Cause] += len(group.Pods)
		case fit.Yes:
			fitting += len(group.Pods)
		case fit.Unknown:
			unknown += len(group.Pods)
		}
	}
	scope := ""
	switch {
	case r.subject.IsPod() && total == 0:
		return "Pod " + r.subject.Name + " is not waiting for a node."
	case r.subject.IsPod():
	case r.subject.Name != "":
		scope = " of " + r.subject.String()
	case len(r.namespaces) > 0:
		scope = " in " + strings.Join(r.namespaces, ", ")
	}
	if total == 0 {
		return "No pod" + scope + " is waiting for a node."
	}
	var parts []string
	if len(causes) > 0 {
		parts = append(parts, "held up by "+measure.List(causes.list("%s (%d)"), 4))
	}
	if fitting > 0 {
		parts = append(parts, fmt.Sprintf("%d would fit if placed next", fitting))
	}
	if unknown == total {
		parts = append(parts, "the snapshot cannot tell why")
	} else if unknown > 0 {
		parts = append(parts, fmt.Sprintf("for %d the snapshot cannot tell", unknown))
	}
	verb := " are"
	if total == 1 {
		verb = " is"
	}
	return human.Count(total, "pod") + scope + verb + " pending: " + strings.Join(parts, "; ") + "."
}

// Summary says in a few words what the nodes answer to a group.
func Summary(group *fit.Pending) string {
	switch {
	case group.Feasible == 0:
		return nearest(&group.Group)
	case group.Fits == fit.Unknown:
		return "passes what was evaluated on " + human.Count(group.Feasible, "node") + ", which may not be enough"
	case group.RoomFor < len(group.Pods):
		return fmt.Sprintf("fits on %s, with room for %d of the %d", human.Count(group.Feasible, "node"), group.RoomFor, len(group.Pods))
	}
	return "fits on " + human.Count(group.Feasible, "node")
}

func writeGroup(p *page, group *fit.Pending, f *folded) {
	p.Line(render.Bold, "%s %s", f.title, Needs(&group.Group, f.pods))
	if f.alike < f.pods {
		p.Line(render.Dim, "  Its pods differ. This is for %s:", group.Pods[0].Name)
	}
	if len(group.Obstacles) == 0 || group.Obstacles[0].Node == "" {
		p.Line(render.Plain, "  %s", Summary(group))
	} else {
		writeObstacles(p, group.Obstacles)
	}
	p.caveats("  ", group.Caveats)
	if said := SchedulerSaid(group); said != "" {
		p.Line(render.Dim, "  %s", said)
	}
}

func writeObstacles(p *page, obstacles []fit.Obstacle) {
	shown := obstacles
	if p.Out.Top != 0 && len(obstacles) > obstaclesShown {
		shown = obstacles[:obstaclesShown-1]
	}
	var rows [][]any
	for _, obstacle := range shown {
		rows = append(rows, []any{"  " + obstacle.Where() + " ", obstacle.Text})
	}
	if rest := obstacles[len(shown):]; len(rest) > 0 {
		nodes := 0
		for _, obstacle := range rest {
			nodes += obstacle.Count
		}
		rows = append(rows, []any{"  " + human.Count(nodes, "node"), human.Count(len(rest), "other reason") + "; --top 0 shows all"})
	}
	p.table(nil, rows)
}

// SchedulerSaid quotes the scheduler's recorded message, without its attempt at
// preemption, and says whether it matches. It is "" if there is none.
func SchedulerSaid(group *fit.Pending) string {
	for _, pod := range group.Pods {
		if pod.Message == "" {
			continue
		}
		message, _, _ := strings.Cut(pod.Message, " no new claims to deallocate")
		message, _, _ = strings.Cut(message, " preemption:")
		switch group.Agrees(pod) {
		case fit.Yes:
			return "The scheduler's own message agrees: " + message
		case fit.No:
			if group.AgreesInKind(pod) {
				return "The scheduler's own message agrees but for its counts, and may be older: " + message
			}
			return "The scheduler's own message differs, and may be older: " + message
		}
		return "The scheduler's own message: " + message
	}
	return ""
}
