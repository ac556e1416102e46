package html

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"kubesnap/analyze/change"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/timeline"
	"kubesnap/cmd/kubesnap/internal/chart"
	"kubesnap/cmd/kubesnap/internal/words"
	"kubesnap/internal/human"
	"kubesnap/internal/lists"
)

const lanesOnPage = 15

// Incident is what the page of that name shows.
type Incident struct {
	// Report is nil if there is no answer, so that only the form is shown.
	Report *timeline.ClusterReport
	// HasStart says that the reader chose the start of the period, and HasSequel that the history may go on after its end.
	HasStart, HasSequel bool
	// Markdown has the first MarkdownEntries by importance.
	Markdown        string
	MarkdownEntries int
}

// incidentPage is what incident.html sees.
type incidentPage struct {
	Incident
	chart.Span
	Summary, Since, Until string
	Namespaces, Caveats   []string
	Entries               *table
	lanes                 []*timeline.Lane
}

// IncidentView draws a cluster's timeline as lanes, and lists its entries below them.
func IncidentView(p Place, incident Incident) *View {
	page := &incidentPage{Incident: incident, Since: p.Query.Get("since"), Until: p.Query.Get("until")}
	view := &View{Eyebrow: "Incident", Title: "What happened in " + p.Cluster, Template: "incident", Data: page}
	r := incident.Report
	if r == nil {
		return view
	}
	page.Span, page.lanes, page.Entries = incident.span(), r.Lanes(), entryTable(p, r)
	page.Since, page.Until = words.Date(page.From, time.DateTime), words.Date(page.To, time.DateTime)
	page.Summary = words.ClusterTimelineHeadline(r)
	page.Namespaces = slices.Compact(slices.Sorted(slices.Values(lists.NonEmpty(lists.Map(r.Entries, func(c change.Change) string { return c.Namespace })...))))
	view.Facts, page.Caveats = append([]string{words.Period(page.From, page.To)}, words.LaneCounts(r, len(page.lanes))...), words.ClusterTimelineCaveats(r)

	args := []string{"timeline", "--since", "first", "--until", human.UTC(r.Until), "--top", "0"}
	if r.Since > 0 {
		args[2] = human.UTC(r.Since)
	}
	for _, namespace := range r.Namespaces {
		args = append(args, "-n", namespace)
	}
	view.Commands = []string{p.TimelessCommand(args...)}
	return view
}

// span leaves out the quiet start of a period that the reader did not choose.
func (i Incident) span() chart.Span {
	r := i.Report
	from := r.Since
	if (!i.HasStart || from == 0) && len(r.Entries) > 0 {
		from = r.Until
		for _, c := range r.Entries {
			from = min(from, c.Time)
			if c.Bounded && c.After > 0 {
				from = min(from, c.After)
			}
		}
		from = max(r.Since, from-(r.Until-from)/50)
	} else if from == 0 {
		from = r.Snapshots[0].Time
	}
	return chart.Span{From: min(from, r.Until-1), To: r.Until}
}

func objectAt(p Place, object change.Subject, at int64) string {
	return ObjectName{object.Kind, object.Namespace, object.Name}.link(p, "/object", "at", human.UTC(at))
}

func entryTable(p Place, r *timeline.ClusterReport) *table {
	return newTable("entry", "", r.Entries, []column[change.Change]{
		newColumn(heading{Name: "Time", Numeric: true, LeastFirst: true}, func(c change.Change) cell {
			return number(words.ChangeTime(c, time.DateTime), measure.Amount(c.Time))
		}),
		newColumn(heading{Name: "Where"}, func(c change.Change) cell {
			where := cell{Text: words.ChangeSubject(c.Subject)}
			switch {
			case !c.IsPool():
				where.Link = objectAt(p, c.Subject, r.MomentOf(c))
			case len(c.Objects) == 1:
				where.Link = objectAt(p, change.Subject{Kind: c.Kind, Name: c.Objects[0]}, r.MomentOf(c))
			case c.Name != "":
				where.Link = p.Link("/pool", "name", c.Name, "at", human.UTC(r.MomentOf(c)))
			}
			return where
		}),
		newColumn(heading{Name: "What happened"}, func(c change.Change) cell {
			what := cell{Text: prose(words.Change(c))}
			if c.Outage != nil && !c.IsRoutine {
				what.Tone = alert
			}
			return what
		}),
	})
}

// lanesPage is the lanes that the URL asks for.
type lanesPage struct {
	Lanes         []lane
	Sources, Gaps []strip
	Ticks         []chart.Label
	// Chosen is where the time bar is, if that is within the period.
	Chosen *strip
	Legend []key
	// The rest are addresses, and are "" where there is nowhere to go.
	Extent, Previous, Next                   string
	Earlier, Later, ZoomIn, ZoomOut, ShowAll string
}

// Lanes is called as the page is written, because readers of one answer may be on different pages of it.
func (i *incidentPage) Lanes(p Place) *lanesPage {
	axis := laneAxis{i.Report, i.Span, func(object change.Subject, at int64) string { return objectAt(p, object, at) }}
	const parameter = "lanes" + pageParameter
	number, last, from, to := p.pageOf(parameter, len(i.lanes), lanesOnPage)

	page := &lanesPage{Lanes: lists.Map(i.lanes[from:to], axis.lane), Ticks: i.Ticks()}
	page.Sources, page.Gaps = axis.sources()
	page.Legend = laneLegend(page.Lanes, page.Sources)
	if p.Query.Has("at") && i.From <= p.Time && p.Time < i.To {
		page.Chosen = new(axis.strip(p.Time, p.Time, "", ""))
	}
	if last > 1 {
		page.Extent = fmt.Sprintf("Lanes %d–%d of %s, the most harmed first", from+1, to, whole(len(i.lanes)))
	}
	if number > 1 {
		page.Previous = p.With(parameter, strconv.Itoa(number-1)) + "#lanes"
	}
	if number < last {
		page.Next = p.With(parameter, strconv.Itoa(number+1)) + "#lanes"
	}
	i.addMoves(page, p)
	return page
}

func (i *incidentPage) addMoves(page *lanesPage, p Place) {
	period := func(since, until int64) string {
		return p.Link(p.Path, "namespace", p.Query.Get("namespace"), "since", human.UTC(max(0, since)), "until", human.UTC(until))
	}
	length := i.To - i.From
	half := (length + 1) / 2
	page.Earlier, page.ZoomOut = period(i.From-half, i.To-half), period(i.From-length, i.To)
	if i.HasSequel {
		page.Later, page.ZoomOut = period(i.From+half, i.To+half), period(i.From-half, i.To+half)
	}
	if length >= 4 {
		page.ZoomIn = period(i.From+length/4, i.To-length/4)
	}
	if p.Query.Has("since") || p.Query.Has("until") {
		page.ShowAll = p.Link(p.Path, "namespace", p.Query.Get("namespace"))
	}
}

// AllAsMarkdown is the address of every entry of this period.
func (*incidentPage) AllAsMarkdown(p Place) string {
	p.Path += ".md"
	return p.With()
}
