package html

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"kubesnap/analyze/capacity"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/trend"
	"kubesnap/cmd/kubesnap/internal/chart"
	"kubesnap/cmd/kubesnap/internal/words"
	"kubesnap/internal/human"
	"kubesnap/internal/lists"
)

// gauge is one resource of the cluster or of a pool: how full it is, and its history.
type gauge struct {
	Title string
	// Figure is the large number, and Caption says what it is.
	Figure, Caption string
	Meter           *meter
	Outlook         string
	Tone            tone
	Chart           *figure
	Sentences       []string
}

func newGauge(series *trend.Series, owner string, c *chart.Chart) gauge {
	points, resource := series.Samples(), series.Resource
	now := points[len(points)-1]
	g := gauge{Title: title(resource), Figure: "?", Caption: "unknown in this snapshot"}
	switch {
	case now.Alloc > 0 && now.Eff.Known():
		g.Figure, g.Meter = words.Share(now.Eff/now.Alloc), newMeter(now.Eff/now.Alloc)
		g.Caption = amount(resource, now.Eff) + " requested of " + amount(resource, now.Alloc)
	case now.Alloc == 0 && !(now.Eff > 0):
		g.Figure, g.Caption = "0", "allocatable"
	case now.Eff.Known() && now.Alloc.Known():
		g.Figure, g.Caption = amount(resource, now.Eff), "requested of "+amount(resource, now.Alloc)
	case now.Eff.Known():
		g.Figure, g.Caption = amount(resource, now.Eff), "requested of an unknown total"
	case now.Alloc.Known():
		g.Figure, g.Caption = amount(resource, now.Alloc), "allocatable; requests unknown"
	}
	if now.Pending > 0 {
		g.Caption += ", and " + amount(resource, now.Pending) + " pending"
	}
	g.Outlook, g.Tone = outlook(series)
	if c != nil {
		g.Chart = &figure{c.Draw(), title(resource) + " of " + owner + " over time"}
	}
	return g
}

func (f figures) clusterGauges(axis *chart.Axis) []gauge {
	var gauges []gauge
	for _, resource := range f.Resources() {
		total := f.History.Total(resource)
		c := capacityChart(total, axis, fullDetail)
		if c != nil && standsOut(total) {
			c.Notes = append(c.Notes, chart.Note{
				Time: total.Peak.Time, Value: float64(total.Peak.Demand), Class: "peak", Text: "peak " + amount(resource, total.Peak.Demand),
			})
		}
		if c != nil && f.Worst.Time != 0 && (f.Incident != nil || f.Worst.Time == f.Current.Time) {
			c.Notes = append(c.Notes, chart.Note{Time: f.Worst.Time, Value: math.NaN(), Class: "flag", Text: f.pendingLabel()})
		} else if c != nil {
			c.Notes = append(c.Notes, f.poolDate(total)...)
		}
		g := newGauge(total, "the cluster", c)
		if axis != nil && total.First.Time < total.Last.Time {
			causes := words.Drivers(f.History, resource)
			if !standsOut(total) {
				causes, _ = lists.Top(causes, 1)
			}
			g.Sentences = append([]string{words.Demand(f.History, resource)}, causes...)
		} else if now := f.ByPool.Total.Of[resource]; now.Free.Known() {
			g.Sentences = []string{freeRoom(resource, now)}
		}
		gauges = append(gauges, g)
	}
	return gauges
}

func freeRoom(resource measure.Resource, now capacity.Figures) string {
	return amount(resource, now.Free) + " free on ready, uncordoned nodes; " + amount(resource, now.FreeUntainted) + " without a toleration."
}

// poolDate marks the date that the findings lead with on the cluster's chart of that resource, if it is a pool's alone.
func (f figures) poolDate(total *trend.Series) []chart.Note {
	first := f.Soonest()
	if first == nil || first.Resource != total.Resource || first.Forecast().DaysLeft() == 0 || first.Forecast().DaysLeft() == total.Forecast().DaysLeft() {
		return nil
	}
	at := trend.RunsOutAt(first)
	return []chart.Note{{Time: at, Value: math.NaN(), Class: "flag", Text: clip(show(first.Group), 24) + " runs out " + words.Date(at, "Jan 2")}}
}

// pendingLabel counts the whole cluster's pending pods in the worst snapshot, as the chart under it does.
func (f figures) pendingLabel() string {
	points := f.History.Total(measure.Pods).Samples()
	all := points[slices.IndexFunc(points, func(p trend.Point) bool { return p.Time == f.Worst.Time })].Pending
	switch own := amount(measure.Pods, f.Worst.Pending) + " in " + clip(show(human.List(f.Namespaces, 2)), 24); {
	case !all.Known():
		return "pending: " + own
	case len(f.Namespaces) > 0:
		return count(all, "pod") + " pending, " + own
	}
	return count(all, "pod") + " pending"
}

// standsOut reports whether the peak of demand is high enough above both ends to see.
func standsOut(series *trend.Series) bool {
	return series.Peak.Demand > 1.03*max(series.First.Demand, series.Last.Demand)
}

// gapNote says what the blank stretches of the charts are, or is "".
func (f figures) gapNote(axis *chart.Axis) string {
	if axis == nil {
		return ""
	}
	var parts []string
	if len(axis.Gaps) > 0 {
		longest := slices.MaxFunc(axis.Gaps, func(a, b chart.Span) int { return cmp.Compare(a.To-a.From, b.To-b.From) })
		which := ", the longest"
		if len(axis.Gaps) == 1 {
			which = ","
		}
		parts = append(parts, "The archive has "+count(len(axis.Gaps), "gap")+which+" from "+moment(longest.From)+" to "+moment(longest.To)+".")
	}
	lacking := 0
	for _, point := range f.History.Total(measure.CPU).Samples() {
		if !point.Free.Known() {
			lacking++
		}
	}
	if lacking > 0 {
		parts = append(parts, "Pods or nodes are missing from "+count(lacking, "snapshot")+".")
	}
	if len(parts) == 0 {
		return ""
	}
	return strings.Join(parts, " ") + " What is unknown is left blank, not drawn as zero."
}

const (
	// poolsOpen is how many pools' charts show without being asked for.
	poolsOpen = 4
	// poolParts is the detail that all the pools' charts share, and leastDetail
	// what each gets at least: about a point for each month of a year.
	poolParts, leastDetail = 7000, 12
)

// poolCharts is one pool's row of charts.
type poolCharts struct {
	Name, Nodes, Link string
	Gauges            []gauge
}

func (f figures) poolCharts(axis *chart.Axis) []poolCharts {
	if axis == nil {
		return nil
	}
	charts := 0
	for _, p := range f.Pools {
		charts += len(p.Series)
	}
	var rows []poolCharts
	for i, p := range f.Pools {
		if f.links != nil && i == poolsOpen { // The others have pages of their own.
			break
		}
		detail := min(fullDetail, max(leastDetail, poolParts/charts))
		if i < poolsOpen {
			detail = fullDetail
		}
		row := poolCharts{Name: p.Name, Link: f.links.group(measure.ByPool, p.Name)}
		if p.Nodes.Known() {
			row.Nodes = count(p.Nodes, "node")
		}
		for _, series := range p.Series {
			row.Gauges = append(row.Gauges, newGauge(series, "pool "+p.Name, capacityChart(series, axis, detail)))
		}
		rows = append(rows, row)
	}
	return rows
}
