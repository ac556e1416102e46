package scheduling

import (
	"fmt"
	"strings"

	"kubesnap/analyze/internal/fit"
	"kubesnap/analyze/internal/measure"
	"kubesnap/analyze/internal/render"
	"kubesnap/internal/human"
)

const disclaimer = "This is a simulation, without preemption or autoscaling."

// namesShown is how many names a sentence lists.
const namesShown = 6

// Write prints the simulation in the output's format.
func (s *Simulation) Write(out render.Output) error {
	if !out.ForPeople() {
		document := s.document(out.Top)
		if len(document.Losses) > 0 && !out.Structured() {
			return out.Records(document.Losses)
		}
		return out.Document(document)
	}
	p := newPage(out)
	p.Line([...]render.Style{fit.Unknown: render.Yellow, fit.No: render.Red, fit.Yes: render.Green}[s.Fits], "%s", s.Headline())
	s.writeLeft(p)
	if s.Headroom != nil {
		next := &s.Headroom.Next
		p.Line(render.Plain, "  A replica of %s %s.", next.Workload, Needs(next, 1))
		p.Line(render.Plain, "  Nearest for the next one, %s", nearest(next))
	}
	s.writeLosses(p)
	s.writeOrder(p)
	if s.RivalsPlaced > 0 {
		p.Line(render.Plain, "Of %s already pending, %d would get a node too.", human.Count(s.Rivals, "pod"), s.RivalsPlaced)
	} else if s.Rivals > 0 {
		p.Line(render.Plain, "Not counted: %s already pending, which would stay so.", human.Count(s.Rivals, "pod"))
	}
	if len(s.NotRecreated) > 0 {
		p.Line(render.Yellow, "Nothing recreates a bare pod, though room was sought for each: %s", p.list(s.NotRecreated, 3))
	}
	p.caveats("", s.Caveats)
	if len(s.Changes) > 0 {
		p.Line(render.Dim, "Tried: %s.", strings.Join(s.Changes, "; "))
	}
	p.Line(render.Dim, "%s", disclaimer)
	return p.Err
}

// Headline is the simulation's conclusion, in a sentence.
func (s *Simulation) Headline() string {
	prefix := [...]string{fit.Unknown: "Cannot tell: by what was evaluated, ", fit.No: "No: ", fit.Yes: "Yes: "}[s.Fits]
	switch {
	case s.Unplaced > 0:
		return prefix + s.shortage() + "."
	case s.Headroom != nil:
		if s.Fits != fit.Unknown {
			prefix = ""
		}
		return prefix + s.headroom(s.Fits == fit.Unknown)
	case s.LoseEach != "":
		return prefix + s.resilience() + "."
	case s.Placed == 0:
		return prefix + "no pod would need a node."
	}
	text := fmt.Sprintf("all %s would fit", s.count(s.Placed))
	if s.Placed == 1 {
		text = s.count(1) + " would fit"
	}
	if s.UnplacedWorst > 0 {
		text += ", but not in every order"
	}
	return prefix + text + "."
}

// count names the pods asked about: "8 displaced pods".
func (s *Simulation) count(n int) string {
	switch s.Displaced + s.Replaced + s.New + s.Pending {
	case s.Displaced:
		return human.Count(n, "displaced pod")
	case s.Replaced:
		return human.Count(n, "replica")
	case s.New:
		return human.Count(n, "new replica")
	case s.Pending:
		return human.Count(n, "pending pod")
	}
	return human.Count(n, "pod") + " in need of a node"
}

func (s *Simulation) shortage() string {
	all := s.count(s.Placed + s.Unplaced)
	if s.Displaced == 0 {
		return fmt.Sprintf("%d of %s would fit", s.Placed, all)
	}
	bound := ""
	if s.Contested && s.Proven {
		bound = "at least "
	}
	return fmt.Sprintf("%s%d of the %s would be left pending", bound, s.Unplaced, all)
}

func (s *Simulation) headroom(atMost bool) string {
	room, bound := s.Headroom, ""
	if atMost {
		bound = "at most "
	}
	switch room.Count {
	case 0:
		return "0 more fit, limited by " + room.Next.Cause + "."
	case 1:
		return bound + "1 more fits, limited by " + room.Next.Cause + ": " + tally(room.Onto).list("%s %d")[0]
	}
	return fmt.Sprintf("%s%d more fit, limited by %s: %s", bound, room.Count, room.Next.Cause, measure.List(tally(room.Onto).list("%s %d"), namesShown))
}

func (s *Simulation) resilience() string {
	failing := 0
	for _, loss := range s.Losses {
		if loss.Unplaced > 0 {
			failing++
		}
	}
	worst := s.Losses[0]
	switch {
	case failing > 0:
		return fmt.Sprintf("%d of %s cannot be spared; losing %s, the worst, would leave %s pending",
			failing, human.Count(len(s.Losses), s.LoseEach), worst.Name, human.Count(worst.Unplaced, "pod"))
	case worst.UnplacedWorst > 0:
		return "the pods of any one " + s.LoseEach + " would fit on the rest, but not in every order"
	}
	return "the pods of any one " + s.LoseEach + " would fit on the rest"
}

func foldLeft(groups []*fit.Group) []*folded {
	return fold(len(groups), func(i int) (*fit.Group, fit.Answer) { return groups[i], fit.No })
}

func (s *Simulation) writeLeft(p *page) {
	groups := s.listed(&s.Placement)
	all := foldLeft(groups)
	shown, elsewhere := first(all, p.Out.Top), s.Unplaced
	var rows [][]any
	for _, f := range shown {
		group := groups[f.first]
		rows = append(rows, []any{"  " + f.title + " (" + group.Cause + ") ", nearest(group)})
	}
	p.table(nil, rows)
	p.More(len(all) - len(shown))
	for _, f := range all {
		elsewhere -= f.pods
	}
	if elsewhere > 0 {
		p.Line(render.Dim, "  ... and %s in other namespaces", human.Count(elsewhere, "pod"))
	}
}

func (s *Simulation) writeLosses(p *page) {
	shown := first(s.Losses, p.Out.Top)
	var rows [][]any
	for _, loss := range shown {
		groups := s.listed(&loss.Placement)
		var left []string
		for _, f := range foldLeft(groups) {
			left = append(left, f.title+" ("+groups[f.first].Cause+")")
		}
		pending := fmt.Sprint(loss.Unplaced)
		if loss.UnplacedWorst > loss.Unplaced {
			pending += fmt.Sprintf("-%d", loss.UnplacedWorst)
		}
		rows = append(rows, []any{loss.Name, loss.Nodes, loss.Placed + loss.Unplaced, render.Cell{Text: pending, Right: true}, p.list(left, 2)})
	}
	p.table([]string{strings.ToUpper(s.LoseEach), "NODES", "DISPLACED", "PENDING", "LEFT PENDING"}, rows)
	p.More(len(s.Losses) - len(shown))
	for _, loss := range shown {
		if loss.OrderDependent() {
			p.Line(render.Plain, "Which pods are left, and how many, can depend on the order of placement.")
			break
		}
	}
}

func (s *Simulation) writeOrder(p *page) {
	var instead []string
	for _, workload := range s.Instead {
		instead = append(instead, workload.String())
	}
	switch {
	case s.UnplacedWorst > s.Unplaced:
		p.Line(render.Plain, "It depends on the order of placement: another order leaves %d pending, with %s.", s.UnplacedWorst, measure.List(instead, 3))
	case s.OrderDependent():
		p.Line(render.Plain, "Which pods are left depends on the order of placement: it could be %s instead.", measure.List(instead, 3))
	}
	if s.Contested && !s.Proven {
		p.Line(render.Plain, "This is the best of the orders tried; a better one may exist.")
	}
}
