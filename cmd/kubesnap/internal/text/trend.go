package text

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"kubesnap/analyze/measure"
	"kubesnap/analyze/trend"
	"kubesnap/cmd/kubesnap/internal/layout"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/cmd/kubesnap/internal/words"
)

type seriesColumn = column[*trend.Series]

// mostPeriods is how many periods get a column each.
const mostPeriods = 5

// Trend prints a report for each cluster, by its first grouping.
func Trend(out output.Output, reports []*trend.Report) error {
	return forFleet(out, reports, printFleetTrend, (*trend.Report).Cluster, printTrend)
}

func printTrend(p *page, r *trend.Report) {
	by, series := r.By[0], map[measure.Resource][]*trend.Series{}
	var all []*trend.Series
	for _, resource := range r.Resources {
		series[resource] = r.Series(by, resource)
		all = append(all, series[resource]...)
	}
	due, later := layout.Top(words.RunsOut(all), 1)
	p.sentences(output.Red, due...)
	if later > 0 {
		p.sentences(output.Plain, "The tables below show what runs out after that.")
	}
	opened := len(due) > 0
	if _, enough := r.ForecastBasis(); !opened && !by.OfPods && len(all) > 0 && enough {
		p.sentences(output.Bold, words.NothingRunsOut(all))
		opened = true
	}
	p.sentences(output.Plain, words.Autoscaled(all))
	for _, resource := range r.Resources {
		if !worthATable(r, resource, series[resource]) {
			continue
		}
		if opened {
			p.blank()
		}
		opened = true
		p.sentences(output.Bold, words.Demand(r, resource))
		p.sentences(output.Plain, words.Drivers(r, resource)...)
		rows, hidden := layout.Top(series[resource], p.Top)
		table(p, trendColumns(r, rows), rows)
		p.more(hidden)
	}
	p.sentences(output.Dim, words.TrendGaps(r), words.TooFew(r))
}

func worthATable(r *trend.Report, resource measure.Resource, series []*trend.Series) bool {
	switch {
	case !r.Shows(resource):
		return false
	case resource == measure.GPU && len(r.Resources) > 1:
		return !slices.Contains(r.Resources, measure.Named(measure.NvidiaGPU)) &&
			slices.ContainsFunc(series, func(s *trend.Series) bool { return s.Peak.Demand > 0 || s.Last.Alloc > 0 })
	}
	return true
}

func trendColumns(r *trend.Report, rows []*trend.Series) []seriesColumn {
	columns := []seriesColumn{
		plain(groupHeading(r.By[0]), func(s *trend.Series) string { return cmp.Or(s.Group, `""`) }),
		plain("TREND", func(s *trend.Series) string { return sparkline(s.Points()) }),
	}
	if len(r.Periods) <= mostPeriods {
		columns = append(columns, periodColumns(r)...)
	} else {
		columns = append(columns,
			figure("LAST", func(s *trend.Series) string { return words.Amount(s.Resource, s.Last.Demand) }),
			figure("CHANGE", func(s *trend.Series) string { return words.Signed(s.Resource, s.Change()) }),
			figure("PEAK", func(s *trend.Series) string { return words.Amount(s.Resource, s.Peak.Demand) }),
			plain("ON", func(s *trend.Series) string {
				if !s.Peak.Demand.Known() {
					return ""
				}
				return words.When(r, s.Peak)
			}))
	}
	if r.By[0].OfPods {
		return append(columns, figure("PER WEEK", weeklyRate))
	}
	columns = append(columns, figure("FREE", func(s *trend.Series) string {
		if s.Last.Alloc > 0 {
			return words.Amount(s.Resource, s.Last.Free)
		}
		return "-"
	}))
	if slices.ContainsFunc(rows, func(s *trend.Series) bool { return s.Pending().Outlook == trend.GoesPending }) {
		columns = append(columns, styled("PODS PENDING", podsPending))
	}
	if _, enough := r.ForecastBasis(); enough {
		columns = append(columns, styled("RUNS OUT", runsOut))
	}
	return columns
}

func periodColumns(r *trend.Report) (columns []seriesColumn) {
	for i, start := range r.Periods {
		heading := words.Date(start, cmp.Or(map[trend.Step]string{trend.Hour: words.Clock, trend.Month: "2006-01"}[r.Step], "01-02"))
		columns = append(columns, figure(heading, func(s *trend.Series) string {
			if demand := s.Points()[i].Demand; demand.Known() {
				return words.Amount(s.Resource, demand)
			}
			return words.GapMark
		}))
	}
	return append(columns, plain("PEAK CHANGE", func(s *trend.Series) string {
		switch {
		case !(s.PeakChange() > 0):
			return ""
		case s.Group == measure.Pending:
			return words.Signed(s.Resource, s.PeakChange())
		}
		return words.Signed(s.Resource, s.PeakChange()) + words.PendingPart(s.Resource, s.Peak)
	}))
}

func weeklyRate(s *trend.Series) string {
	switch f := s.Forecast(); f.Outlook {
	case trend.TooFew:
		return ""
	case trend.Steady:
		return "steady"
	default:
		return words.Signed(s.Resource, measure.Amount(7*f.Line.Rate))
	}
}

func podsPending(s *trend.Series) output.Cell {
	switch pending := s.Pending(); {
	case pending.Outlook != trend.GoesPending:
		return output.Cell{Text: map[trend.PendingOutlook]string{trend.Fits: "-", trend.NotAPool: "-", trend.NoKnownLimit: "?"}[pending.Outlook]}
	case pending.Days == 0:
		return output.Cell{Text: "now", Style: output.Red}
	default:
		return output.Cell{Text: fmt.Sprintf("in %.0fd", pending.Days), Style: output.Yellow}
	}
}

func runsOut(s *trend.Series) output.Cell {
	switch f := s.Forecast(); {
	case !f.AtPresentSize.Limit.Known():
		return output.Cell{Text: "-"}
	case f.Outlook == trend.Full:
		return output.Cell{Text: "full", Style: output.Red}
	case f.Outlook == trend.RunsOut:
		return output.Cell{Text: fmt.Sprintf("%.0fd (%s)", math.Round(f.Days), words.DayRange(f)), Style: output.Yellow}
	default:
		return output.Cell{Text: map[trend.Outlook]string{
			trend.TooFew: "too new", trend.Grows: "after 2y", trend.Steady: "steady", trend.Shrinks: "shrinking", trend.Autoscaled: "limit unknown",
		}[f.Outlook]}
	}
}
