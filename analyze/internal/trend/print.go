package trend

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"kubesnap/analyze/internal/forecast"
	"kubesnap/analyze/internal/measure"
	"kubesnap/analyze/internal/render"
	"kubesnap/internal/human"
)

type column = measure.Column[*Series]

// mostColumns is how many periods get a column each.
const mostColumns = 5

func (r *Report) print(page *measure.Page) {
	by, series := r.By[0], map[measure.Resource][]*Series{}
	var all []*Series
	for _, resource := range r.Resources {
		series[resource] = r.Series(by, resource)
		all = append(all, series[resource]...)
	}
	warnings := Warnings(all)
	shown, hidden := measure.Top(warnings, 3)
	for _, warning := range shown {
		page.Lead(render.Red, warning)
	}
	if hidden > 0 {
		page.Lead(render.Red, fmt.Sprintf("%d more run out later.", hidden))
	}
	opened := len(warnings) > 0
	if !opened && !by.OfPods && len(all) > 0 && r.TooFewNote() == "" {
		page.Lead(render.Bold, Calm(all))
		opened = true
	}
	for _, resource := range r.Resources {
		if len(r.Resources) > 1 && resource == measure.GPU && !slices.ContainsFunc(series[resource], func(s *Series) bool { return s.Peak.Demand > 0 }) {
			continue
		}
		if opened {
			page.Lead(render.Plain, "")
		}
		opened = true
		page.Lead(render.Bold, r.Summary(resource))
		for _, sentence := range r.Causes(resource) {
			page.Lead(render.Plain, sentence)
		}
		rows, hidden := measure.Top(series[resource], page.Out.Top)
		measure.Table(page, r.columns(), rows)
		page.More(hidden)
	}
	for _, note := range []string{r.GapNote(), r.TooFewNote()} {
		if note != "" {
			page.Lead(render.Dim, note)
		}
	}
}

// Warnings says which of the series run out, soonest first.
func Warnings(series []*Series) []string {
	due := slices.DeleteFunc(slices.Clone(series), func(s *Series) bool { return s.By.OfPods || !s.Forecast().Due() })
	slices.SortStableFunc(due, func(a, b *Series) int { return cmp.Compare(a.Forecast().Days, b.Forecast().Days) })
	var sentences []string
	for _, s := range due {
		sentences = append(sentences, s.Warning())
	}
	return sentences
}

// Calm is what to say of series that have no Warnings.
func Calm(series []*Series) string {
	if slices.ContainsFunc(series, func(s *Series) bool { return s.Last.Alloc > 0 && s.Forecast().Outlook == TooFew }) {
		return "Nothing with enough history for a forecast runs out within two years at the present rate."
	}
	if !slices.ContainsFunc(series, func(s *Series) bool { return s.Last.Alloc > 0 }) {
		return "What runs out is unknown: the last snapshot has no nodes."
	}
	return "Nothing runs out within two years at the present rate."
}

// Summary gives a resource's total demand at first, at last and at its peak.
func (r *Report) Summary(resource measure.Resource) string {
	total, format := r.Total(resource), resource.Format
	text := "Demand for " + resource.Title()
	if r.whole.OfPods && len(r.Namespaces) > 0 {
		text += " in " + measure.List(r.Namespaces, 3)
	}
	switch {
	case !total.Last.Demand.Known():
		return text + " is unknown in total: no snapshot has all the pods."
	case total.First.Time == total.Last.Time:
		return text + " is " + format(total.Last.Demand) + pendingPart(resource, total.Last) + "."
	case total.Change() == 0:
		text += " began and ended at " + format(total.Last.Demand)
	default:
		text += " went from " + format(total.First.Demand) + " to " + format(total.Last.Demand)
	}
	if total.peaks() {
		return text + ", and peaked at " + format(total.Peak.Demand) + pendingPart(resource, total.Peak) + " on " + r.when(total.Peak) + "."
	}
	return text + pendingPart(resource, total.Last) + "."
}

func (s *Series) peaks() bool { return s.Peak.Demand > max(s.First.Demand, s.Last.Demand) }

func (r *Report) when(point Point) string {
	if r.Step == Hour {
		return measure.Date(point.Time, measure.Clock)
	}
	return measure.Date(point.Time, measure.Day)
}

func pendingPart(resource measure.Resource, point Point) string {
	if point.Pending > 0 {
		return " (" + resource.Format(point.Pending) + " pending)"
	}
	return ""
}

// Causes names the workloads behind a resource's growth, and behind its peak.
func (r *Report) Causes(resource measure.Resource) []string {
	var sentences []string
	say := func(opening string, drivers []Driver) {
		var parts []string
		for _, driver := range drivers[:min(3, len(drivers))] {
			parts = append(parts, driver.Workload+" "+resource.Signed(driver.Change))
		}
		if len(parts) > 0 {
			sentences = append(sentences, opening+strings.Join(parts, ", ")+".")
		}
	}
	total, drivers := r.Total(resource), r.Drivers[resource]
	if total.Change() > 0 {
		say("Grew most: ", drivers.ToLast)
	}
	if total.peaks() && !(total.Change() > 0 && slices.Equal(drivers.ToPeak, drivers.ToLast)) {
		say("Up at the peak: ", drivers.ToPeak)
	}
	return sentences
}

// TooFewNote says that the history is too short for a forecast, or is "".
func (r *Report) TooFewNote() string {
	days, usable := map[int64]bool{}, 0
	for i, m := range r.Snapshots {
		if r.hasPods[i] && (r.whole.OfPods || measure.Covers(m, nil)) {
			days[m.Time/day] = true
			usable++
		}
	}
	if len(days) >= forecast.MinDays {
		return ""
	}
	verb := "are"
	if usable == 1 {
		verb = "is"
	}
	subject := human.Count(usable, "snapshot")
	if usable < len(r.Snapshots) {
		subject = human.Count(usable, "whole snapshot")
	}
	return fmt.Sprintf("%s %s too few for a forecast, which needs some from %d different days.", subject, verb, forecast.MinDays)
}

// GapNote counts the periods in which total demand is unknown, or is "".
func (r *Report) GapNote() string {
	missing, incomplete := 0, 0
	for _, point := range r.Total(r.Resources[0]).Points() {
		if point.Time == 0 {
			missing++
		} else if !point.Demand.Known() {
			incomplete++
		}
	}
	var parts []string
	if missing > 0 {
		parts = append(parts, human.Count(missing, string(r.Step))+" without a snapshot")
	}
	if incomplete > 0 {
		parts = append(parts, human.Count(incomplete, string(r.Step))+" without all the pods")
	}
	if len(parts) == 0 {
		return ""
	}
	return "Gaps (" + gapMark + "), which are not zeros: " + strings.Join(parts, ", ") + "."
}

func (r *Report) columns() []column {
	amount := func(heading string, of func(*Series) measure.Amount) column {
		return measure.Figure(heading, func(s *Series) string { return s.Resource.Format(of(s)) })
	}
	columns := []column{
		measure.Text(r.By[0].Heading(), func(s *Series) string { return cmp.Or(s.Group, `""`) }),
		measure.Text("TREND", func(s *Series) string { return sparkline(s.Points()) }),
	}
	if len(r.Periods) <= mostColumns {
		for i, start := range r.Periods {
			columns = append(columns, measure.Figure(r.Step.label(start), func(s *Series) string {
				if demand := s.Points()[i].Demand; demand.Known() {
					return s.Resource.Format(demand)
				}
				return gapMark
			}))
		}
		columns = append(columns, measure.Text("PEAK CHANGE", func(s *Series) string {
			switch {
			case !(s.PeakChange() > 0):
				return ""
			case s.Group == measure.Pending:
				return s.Resource.Signed(s.PeakChange())
			}
			return s.Resource.Signed(s.PeakChange()) + pendingPart(s.Resource, s.Peak)
		}))
	} else {
		columns = append(columns,
			amount("LAST", func(s *Series) measure.Amount { return s.Last.Demand }),
			measure.Figure("CHANGE", func(s *Series) string { return s.Resource.Signed(s.Change()) }),
			amount("PEAK", func(s *Series) measure.Amount { return s.Peak.Demand }),
			measure.Text("ON", func(s *Series) string {
				if !s.Peak.Demand.Known() {
					return ""
				}
				return r.when(s.Peak)
			}))
	}
	if r.By[0].OfPods {
		return append(columns, measure.Figure("PER WEEK", weeklyRate))
	}
	columns = append(columns, measure.Figure("FREE", func(s *Series) string {
		if s.Last.Alloc > 0 {
			return s.Resource.Format(s.Last.Free)
		}
		return "-"
	}))
	if r.TooFewNote() == "" {
		columns = append(columns, column{Heading: "RUNS OUT", Cell: runsOut})
	}
	return columns
}

func weeklyRate(s *Series) string {
	switch f := s.Forecast(); f.Outlook {
	case TooFew:
		return ""
	case Steady:
		return "steady"
	default:
		return s.Resource.Signed(measure.Amount(7 * f.Line.Rate))
	}
}

func runsOut(s *Series) render.Cell {
	switch f := s.Forecast(); {
	case !f.Limit.Known():
		return render.Cell{Text: "-"}
	case f.Outlook == Full:
		return render.Cell{Text: "full", Style: render.Red}
	case f.Outlook == RunsOut:
		return render.Cell{Text: fmt.Sprintf("%.0fd (%s)", math.Round(f.Days), f.span()), Style: render.Yellow}
	default:
		return render.Cell{Text: map[Outlook]string{TooFew: "too new", Grows: "after 2y", Steady: "steady", Shrinks: "shrinking"}[f.Outlook]}
	}
}
