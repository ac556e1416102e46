package trend

import (
	"cmp"
	"math"
)

// Soonest returns the series of the first grouping that runs out first, or nil.
func (r *Report) Soonest() *Series {
	var all []*Series
	for _, resource := range r.Resources {
		all = append(all, r.Series(r.By[0], resource)...)
	}
	return cmp.Or(Due(all)...)
}

// RunsOutAt dates a series that is due, and puts nil after all of those. It is a time and
// not the days left, since the snapshots of different clusters may be of different days.
func RunsOutAt(s *Series) int64 {
	if s == nil {
		return math.MaxInt64
	}
	return s.Forecast().After(float64(s.Forecast().DaysLeft()))
}

// Sooner orders clusters by the date on which something in them runs out.
func Sooner(a, b *Report) int { return cmp.Compare(RunsOutAt(a.Soonest()), RunsOutAt(b.Soonest())) }
