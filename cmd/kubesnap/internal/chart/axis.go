package chart

import (
	"math"
	"slices"
)

const (
	// neighbours is how many intervals on each side set the usual spacing. It is
	// local, because pruning thins an archive more the further back one looks.
	neighbours = 5
	// lateBy is how many times the usual spacing makes a gap.
	lateBy = 1.6
	// finest is how many parts of an axis an eye can tell apart.
	finest = 800
)

// Span is the time between two moments, in epoch seconds.
type Span struct{ From, To int64 }

// Axis is a stretch of time, and the moments in it that have a sample.
type Axis struct {
	Span
	Times []int64
	// Gaps lie between two samples that are unusually far apart.
	Gaps []Span

	// drawn holds the gaps that are wide enough to see, and run the number of
	// them before each sample.
	drawn []Span
	run   []int
}

// NewAxis takes at least two times, in order. The axis goes on to until, if that is later.
func NewAxis(times []int64, until int64) *Axis {
	a := &Axis{Span: Span{times[0], max(until, times[len(times)-1])}, Times: times, run: make([]int, len(times))}
	intervals := make([]int64, len(times)-1)
	for i := range intervals {
		intervals[i] = times[i+1] - times[i]
	}
	for i, interval := range intervals {
		usual := max(lowMedian(intervals[max(0, i-neighbours):i]), lowMedian(intervals[i+1:min(len(intervals), i+1+neighbours)]))
		if usual > 0 && float64(interval) > lateBy*float64(usual) && !inRhythm(intervals, i) {
			gap := Span{times[i], times[i+1]}
			a.Gaps = append(a.Gaps, gap)
			if interval*finest >= a.To-a.From {
				a.drawn = append(a.drawn, gap)
			}
		}
		a.run[i+1] = len(a.drawn)
	}
	return a
}

// inRhythm reports whether an interval is one of three alike in a row, which is a schedule.
func inRhythm(intervals []int64, i int) bool {
	for first := max(0, i-2); first <= i && first+3 <= len(intervals); first++ {
		if three := intervals[first : first+3]; 4*slices.Max(three) <= 5*slices.Min(three) {
			return true
		}
	}
	return false
}

func lowMedian(values []int64) int64 {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[(len(values)-1)/2]
}

// Thin chooses the samples to draw when there are more than parts. Nothing is
// averaged: each equal part of the axis keeps its highest sample by each score,
// and one whose score is unknown. The ends of the axis and of its gaps stay too.
func (a *Axis) Thin(parts int, scores ...func(sample int) float64) []int {
	last := len(a.Times) - 1
	part := func(i int) int64 { return (a.Times[i] - a.From) * int64(parts) / (a.Times[last] - a.From + 1) }
	keep := make([]bool, len(a.Times))
	for _, score := range scores {
		best, sawUnknown := -1, false
		for i := range a.Times {
			switch value := score(i); {
			case math.IsNaN(value):
				keep[i], sawUnknown = keep[i] || !sawUnknown, true
			case best < 0 || value >= score(best):
				best = i
			}
			if i == last || part(i+1) != part(i) {
				if best >= 0 {
					keep[best] = true
				}
				best, sawUnknown = -1, false
			}
		}
	}
	var kept []int
	for i := range a.Times {
		if keep[i] || last < parts || i == 0 || i == last || a.run[i-1] != a.run[i+1] {
			kept = append(kept, i)
		}
	}
	return kept
}

// percent says how far along the axis a time is.
func (a *Axis) percent(time int64) float64 {
	return percent(float64(time-a.From), float64(a.To-a.From))
}

func percent(part, whole float64) float64 { return math.Round(part/whole*1000) / 10 }
