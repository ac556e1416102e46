package trend

import (
	"slices"

	"kubesnap/analyze/measure"
)

type sums struct{ Alloc, Eff, Pending, Free measure.Amount }

// group holds a group's figures once for each span of snapshots in which it exists and they stay the same.
// Inputs a year, most nodes and jobs exist in few snapshots, and most workloads change in few.
type group struct {
	ofPods    bool
	resources measure.Resources
	spans     []span
	// figures has a record for each span: the demand for each resource and then, in a group of nodes, the capacity of each and their number.
	figures []measure.Amount
}

// span includes both its snapshots.
type span struct{ first, last int }

func (g *group) recordSize() int {
	if g.ofPods {
		return 2 * len(g.resources)
	}
	return 4*len(g.resources) + 1
}

func (g *group) record(span int) []measure.Amount {
	return g.figures[span*g.recordSize():][:g.recordSize()]
}

// add relies on rows coming in order of time.
func (g *group) add(snapshot int, nodes measure.Amount, of []sums) {
	if len(g.spans) == 0 || g.spans[len(g.spans)-1].last != snapshot {
		g.mergeLastSpans()
		g.spans, g.figures = append(g.spans, span{snapshot, snapshot}), append(g.figures, make([]measure.Amount, g.recordSize())...)
	}
	record := g.record(len(g.spans) - 1)
	for i, more := range of {
		demand, exact := record[2*i:], g.resources[i].Exact
		demand[0], demand[1] = exact(demand[0]+more.Eff), exact(demand[1]+more.Pending)
		if !g.ofPods {
			capacity := record[2*(len(of)+i):]
			capacity[0], capacity[1] = exact(capacity[0]+more.Alloc), exact(capacity[1]+more.Free)
		}
	}
	if !g.ofPods {
		record[len(record)-1] += nodes
	}
}

func (g *group) mergeLastSpans() {
	if last := len(g.spans) - 1; last > 0 && g.spans[last-1].last+1 == g.spans[last].first && slices.Equal(g.record(last-1), g.record(last)) {
		g.spans[last-1].last = g.spans[last].last
		g.spans, g.figures = g.spans[:last], g.figures[:last*g.recordSize()]
	}
}

// at takes the places of a span and of a resource.
func (g *group) at(span, resource int) (sum sums, nodes measure.Amount) {
	record := g.record(span)
	sum.Eff, sum.Pending = record[2*resource], record[2*resource+1]
	if !g.ofPods {
		capacity := record[2*(len(g.resources)+resource):]
		sum.Alloc, sum.Free, nodes = capacity[0], capacity[1], record[len(record)-1]
	}
	return sum, nodes
}

func (g *group) everHas(resource int) bool {
	for span := range g.spans {
		if sum, _ := g.at(span, resource); sum.Alloc > 0 || sum.Eff+sum.Pending > 0 {
			return true
		}
	}
	return false
}
