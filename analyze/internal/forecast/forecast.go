// Package forecast fits a line that an incident cannot bend, and says when it
// reaches a limit. It does no I/O.
package forecast

import (
	"math"
	"slices"

	"kubesnap/internal/lists"
)

const (
	// MinDays is the fewest days with a sample that a fit needs. With fewer, the
	// weekly rhythm of most clusters would pass for a trend.
	MinDays = 7
	// WindowDays is how far back the present rate reaches.
	WindowDays = 90

	day = 86400
	// z90 leaves 5% of a normal distribution on each side.
	z90 = 1.6448536269514722
)

// Sample is a value at a time in epoch seconds.
type Sample struct {
	Time  int64
	Value float64
}

// Line is a Theil-Sen fit. Rates are per day.
type Line struct {
	// Days counts the daily peaks behind the fit.
	Days int
	// Rate is the median of the slopes between all pairs of days. Low and High
	// are Sen's 90% confidence interval for it.
	Rate, Low, High float64
	// Level is the line's value at Time, that of the last sample.
	Level float64
	Time  int64
	// Scatter is the median distance of the days from the line.
	Scatter float64
}

// Fit takes samples in order of time. With fewer than MinDays days it returns
// false, and a Line that has only Days.
func Fit(samples []Sample) (Line, bool) {
	days := recent(dailyPeaks(samples))
	line := Line{Days: len(days)}
	if len(days) < MinDays {
		return line, false
	}
	line.Time = samples[len(samples)-1].Time
	slopes := pairSlopes(days)
	line.Rate = median(slopes)
	n := float64(len(days))
	reach := z90 * math.Sqrt(n*(n-1)*(2*n+5)/18)
	outside := max(0, int(math.Round((float64(len(slopes))-reach)/2))-1)
	line.Low, line.High = slopes[outside], slopes[len(slopes)-1-outside]

	levels := lists.Map(days, func(sample Sample) float64 { return sample.Value + line.Rate*float64(line.Time-sample.Time)/day })
	// The last week sets the level, so a lasting step counts and a spike does not.
	line.Level = median(slices.Clone(levels[len(levels)-MinDays:]))
	middle := median(levels)
	for i := range levels {
		levels[i] = math.Abs(levels[i] - middle)
	}
	line.Scatter = median(levels)
	return line, true
}

// FittedDays returns the last of the times on each day that a fit would use.
func FittedDays(times []int64) (days []int64) {
	samples := make([]Sample, len(times))
	for i, time := range times {
		samples[i].Time = time
	}
	for _, sample := range recent(dailyPeaks(samples)) {
		days = append(days, sample.Time)
	}
	return days
}

// Grows reports whether growth stands out from the noise.
func (l Line) Grows() bool { return l.Low > 0 }

// Shrinks reports whether decline stands out from the noise.
func (l Line) Shrinks() bool { return l.High < 0 }

// Reaches returns in how many days after Time a line that Grows meets limit.
func (l Line) Reaches(limit float64) (earliest, likely, latest float64) {
	room := limit - l.Level
	return max(0, room-l.Scatter) / l.High, max(0, room) / l.Rate, max(0, room+l.Scatter) / l.Low
}

// dailyPeaks keeps each UTC day's highest sample. Capacity runs out at the
// peak, and hourly samples are too alike to count as separate evidence.
func dailyPeaks(samples []Sample) []Sample {
	var peaks []Sample
	for _, sample := range samples {
		switch last := len(peaks) - 1; {
		case last < 0 || peaks[last].Time/day != sample.Time/day:
			peaks = append(peaks, sample)
		case sample.Value >= peaks[last].Value:
			peaks[last] = sample
		}
	}
	return peaks
}

// recent keeps the window, and reaches further back only to find MinDays.
func recent(days []Sample) []Sample {
	for len(days) > MinDays && days[len(days)-1].Time/day-days[0].Time/day >= WindowDays {
		days = days[1:]
	}
	return days
}

func pairSlopes(days []Sample) []float64 {
	slopes := make([]float64, 0, len(days)*(len(days)-1)/2)
	for i, from := range days {
		for _, to := range days[i+1:] {
			slopes = append(slopes, (to.Value-from.Value)/(float64(to.Time-from.Time)/day))
		}
	}
	return slopes
}

// median sorts values.
func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// After returns the line's value so many days after Time, within the range that
// Reaches uses. None is below zero.
func (l Line) After(days float64) (low, likely, high float64) {
	return max(0, l.Level-l.Scatter+l.Low*days), max(0, l.Level+l.Rate*days), max(0, l.Level+l.Scatter+l.High*days)
}
