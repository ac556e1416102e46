package trend

import (
	"cmp"
	"math"
	"slices"

	"kubesnap/analyze/measure"
	"kubesnap/analyze/snapshot"
)

// Point is a group's figures in one snapshot.
type Point struct {
	// Time is that of the snapshot; 0 for a period that has none.
	Time int64
	// Nodes, Alloc and Free are unknown for a group of pods. Free is as in capacity.
	Nodes, Alloc, Free measure.Amount
	// Eff is what bound pods reserve, and Pending what the others ask for.
	Eff, Pending measure.Amount
	// Demand is their sum. It is unknown in a gap.
	Demand measure.Amount
}

var gap = Point{0, measure.Unknown, measure.Unknown, measure.Unknown, measure.Unknown, measure.Unknown, measure.Unknown}

// Series is one resource of one group over time.
type Series struct {
	By       measure.Grouping
	Group    string
	Resource measure.Resource
	// First, Peak and Last are chosen among all snapshots in which demand is
	// known, whatever the step. If there is none, they are gaps.
	First, Peak, Last Point

	report   *Report
	figures  *group
	forecast *Forecast
}

func (r *Report) series(by measure.Grouping, name string, resource measure.Resource) *Series {
	s := &Series{By: by, Group: name, Resource: resource, First: gap, Peak: gap, Last: gap, report: r, figures: cmp.Or(r.groups[by][name], &group{})}
	s.each(func(_ int, point Point) {
		if !point.Demand.Known() {
			return
		}
		if !s.First.Demand.Known() {
			s.First, s.Peak = point, point
		}
		s.Last = point
		if point.Demand > s.Peak.Demand {
			s.Peak = point
		}
	})
	return s
}

// each visits every snapshot. A group that a complete snapshot lacks has zero of
// everything there; one that an incomplete snapshot lacks is unknown.
func (s *Series) each(visit func(snapshot int, point Point)) {
	r, spans, span := s.report, s.figures.spans, 0
	at, namespaces := slices.Index(r.Resources, s.Resource), s.By.Namespaces(s.Group, r.Namespaces)
	needsNodes := !s.By.OfPods && s.By != measure.ByCluster && s.Group != measure.Pending
	for i, m := range r.Snapshots {
		var sum sums
		var nodes measure.Amount
		if span < len(spans) && spans[span].first <= i {
			sum, nodes = s.figures.at(span, at)
			if spans[span].last == i {
				span++
			}
		}
		hasNodes := r.hasNodes[i] && !s.By.OfPods && s.Group != measure.Pending
		hasPods := r.hasPods[i] && snapshot.CoversNamespaces(m, namespaces) && (hasNodes || !needsNodes) && s.By.TellsGroups(m)
		visit(i, Point{
			Time: m.Time, Nodes: nodes.If(hasNodes), Alloc: sum.Alloc.If(hasNodes), Free: sum.Free.If(hasNodes && hasPods),
			Eff: sum.Eff.If(hasPods), Pending: sum.Pending.If(hasPods), Demand: s.Resource.Exact(sum.Eff + sum.Pending).If(hasPods),
		})
	}
}

// Points has one point for each of the report's Periods: the snapshot with the
// highest demand in it, or a gap.
func (s *Series) Points() []Point {
	points := slices.Repeat([]Point{gap}, len(s.report.Periods))
	s.each(func(snapshot int, point Point) {
		if best := &points[s.report.period[snapshot]]; !best.Demand.Known() || point.Demand >= best.Demand {
			*best = point
		}
	})
	return points
}

// Samples has one point for each of the report's Snapshots, whatever the step.
func (s *Series) Samples() []Point {
	points := make([]Point, len(s.report.Snapshots))
	s.each(func(snapshot int, point Point) { points[snapshot] = point })
	return points
}

// Peaks reports whether demand was ever above both its ends.
func (s *Series) Peaks() bool { return s.Peak.Demand > max(s.First.Demand, s.Last.Demand) }

// Change is the last demand less the first.
func (s *Series) Change() measure.Amount { return s.Resource.Exact(s.Last.Demand - s.First.Demand) }

// PeakChange is the highest demand less the first.
func (s *Series) PeakChange() measure.Amount { return s.Resource.Exact(s.Peak.Demand - s.First.Demand) }

func moreUrgent(a, b *Series) int {
	runsOut := func(s *Series) float64 {
		if !s.By.OfPods && s.Forecast().AtPresentSize.Due() {
			return s.Forecast().AtPresentSize.Days
		}
		return math.Inf(1)
	}
	moved := func(s *Series) measure.Amount { return max(s.PeakChange(), -s.Change()) }
	return cmp.Or(cmp.Compare(runsOut(a), runsOut(b)), cmp.Compare(moved(b), moved(a)),
		cmp.Compare(b.Last.Demand, a.Last.Demand), cmp.Compare(a.Group, b.Group))
}

type sums struct{ Alloc, Eff, Pending, Free measure.Amount }

// group holds a group's figures once for each span of snapshots in which it exists and they stay the same.
// Over a year, most nodes and jobs exist in few snapshots, and most workloads change in few.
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
