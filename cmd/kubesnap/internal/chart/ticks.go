package chart

import (
	"math"
	"time"
)

// mostDates fit under the narrowest chart.
const mostDates = 5

// Unit says how to divide and label the vertical axis.
type Unit struct {
	// Bytes are divided in binary units, and Whole amounts never into fractions.
	Bytes, Whole bool
	Format       func(float64) string
}

// levels returns round values from zero to one that is at least highest.
func (u Unit) levels(highest float64) []float64 {
	const mostSteps = 4
	if !(highest > 0) {
		return []float64{0, 1}
	}
	rough, unit := highest/mostSteps, 1.0
	for u.Bytes && rough/unit > 200 {
		unit *= 1024
	}
	decade := math.Pow(10, math.Floor(math.Log10(rough/unit))) * unit
	step := 10 * decade
	for _, factor := range []float64{5, 4, 3, 2, 1} {
		if factor*decade >= rough {
			step = factor * decade
		}
	}
	if unit > 1 && rough < unit { // Quarters of 1Ti are round, and steps of 300Gi soon are not.
		step = math.Exp2(math.Ceil(math.Log2(rough)))
	}
	if u.Whole {
		step = math.Ceil(step)
	}
	levels := []float64{0}
	for levels[len(levels)-1] < highest {
		levels = append(levels, float64(len(levels))*step)
	}
	return levels
}

// calendar is a way to divide time: by a duration, or else by months.
type calendar struct {
	every  time.Duration
	months int
}

const day = 24 * time.Hour

var calendars = []calendar{
	{every: time.Minute}, {every: 5 * time.Minute}, {every: 15 * time.Minute}, {every: 30 * time.Minute},
	{every: time.Hour}, {every: 3 * time.Hour}, {every: 6 * time.Hour}, {every: 12 * time.Hour},
	{every: day}, {every: 2 * day}, {every: 4 * day}, {every: 7 * day}, {every: 14 * day},
	{months: 1}, {months: 2}, {months: 3}, {months: 4}, {months: 6}, {months: 12}, {months: 24}, {months: 60}, {months: 240},
}

// marks returns the calendar's boundaries within a span, but stops once there are too many.
func (c calendar) marks(span Span) []time.Time {
	from := time.Unix(span.From, 0).UTC()
	next := from.Truncate(c.every)
	if c.months > 0 {
		next = time.Date(from.Year(), 1, 1, 0, 0, 0, 0, time.UTC)
	}
	var marks []time.Time
	for ; next.Unix() <= span.To && len(marks) <= mostDates; next = next.Add(c.every).AddDate(0, c.months, 0) {
		if !next.Before(from) {
			marks = append(marks, next)
		}
	}
	return marks
}

func (c calendar) label(mark time.Time, first bool) string {
	switch {
	case c.months >= 12:
		return mark.Format("2006")
	case c.months > 0 && (first || mark.Month() == time.January):
		return mark.Format("Jan 2006")
	case c.months > 0:
		return mark.Format("Jan")
	case c.every >= day || mark.Equal(mark.Truncate(day)):
		return mark.Format("Jan 2")
	}
	return mark.Format("15:04")
}

// dates labels the samples themselves if they are few and days apart, and else the calendar.
func (a *Axis) dates() []Label {
	var labels []Label
	roomy := len(a.Times) <= mostDates
	for i := 1; roomy && i < len(a.Times); i++ {
		roomy = a.Times[i]/86400 != a.Times[i-1]/86400 && a.percent(a.Times[i])-a.percent(a.Times[i-1]) >= 20
	}
	if roomy && a.To-a.From < 300*86400 {
		for _, sample := range a.Times {
			labels = append(labels, Label{X: a.percent(sample), Text: calendar{every: day}.label(time.Unix(sample, 0).UTC(), false)})
		}
		return labels
	}
	for _, c := range calendars {
		if marks := c.marks(a.Span); len(marks) <= mostDates {
			for i, mark := range marks {
				labels = append(labels, Label{X: a.percent(mark.Unix()), Text: c.label(mark, i == 0)})
			}
			break
		}
	}
	return labels
}
