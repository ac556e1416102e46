package trend

import (
	"cmp"
	"math"
	"slices"

	"kubesnap/analyze/internal/answer/forecast"
	"kubesnap/analyze/internal/answer/measure"
)

// Outlook is a forecast in a word.
type Outlook string

// The outlooks.
const (
	// TooFew days have a snapshot to fit a line to.
	TooFew Outlook = "too_few"
	// Full groups have no room left in the last snapshot.
	Full Outlook = "full"
	// RunsOut within HorizonDays.
	RunsOut Outlook = "runs_out"
	// Grows, but has room beyond HorizonDays, or no capacity of its own.
	Grows   Outlook = "grows"
	Steady  Outlook = "steady"
	Shrinks Outlook = "shrinks"
)

// HorizonDays is how far ahead a date is given.
const HorizonDays = 730

const day = 86400

// Forecast continues a series. With TooFew, only Line.Days is set.
type Forecast struct {
	Outlook Outlook
	Line    forecast.Line
	// Limit is what is reserved plus what is free in the last snapshot; unknown
	// for a group that has no nodes.
	Limit measure.Amount
	// Days from Line.Time until demand meets Limit, and their range, for RunsOut.
	Days, Earliest, Latest float64
}

// Due reports whether room has run out, or will within the horizon.
func (f *Forecast) Due() bool { return f.Outlook == Full || f.Outlook == RunsOut }

// After returns the time so many days after the last snapshot.
func (f *Forecast) After(days float64) int64 { return f.Line.Time + int64(math.Round(days*day)) }

// Forecast fits the series' snapshots, whatever the step.
func (s *Series) Forecast() *Forecast {
	if s.forecast == nil {
		s.forecast = s.fit()
	}
	return s.forecast
}

func (s *Series) fit() *Forecast {
	var samples []forecast.Sample
	s.each(func(_ int, point Point) {
		// The time before a group existed says nothing of its growth.
		if point.Demand.Known() && (len(samples) > 0 || point.Demand > 0 || point.Nodes > 0) {
			samples = append(samples, forecast.Sample{Time: point.Time, Value: float64(point.Demand)})
		}
	})
	line, enough := forecast.Fit(samples)
	f := &Forecast{Outlook: Steady, Line: line, Limit: s.Resource.Exact(s.Last.Eff + s.Last.Free).If(s.Last.Alloc > 0)}
	switch {
	case !enough:
		f.Outlook = TooFew
	case s.Last.Demand >= f.Limit:
		f.Outlook = Full
	case line.Shrinks():
		f.Outlook = Shrinks
	case line.Grows():
		f.Outlook = Grows
		if earliest, likely, latest := line.Reaches(float64(f.Limit)); likely <= HorizonDays {
			f.Outlook, f.Earliest, f.Days, f.Latest = RunsOut, earliest, likely, latest
		}
	}
	return f
}

// Due returns the series of nodes whose room has run out or will, soonest first.
func Due(series []*Series) []*Series {
	due := slices.DeleteFunc(slices.Clone(series), func(s *Series) bool { return s.By.OfPods || !s.Forecast().Due() })
	slices.SortStableFunc(due, func(a, b *Series) int { return cmp.Compare(a.Forecast().Days, b.Forecast().Days) })
	return due
}
