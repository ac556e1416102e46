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

// Sooner orders clusters by the date on which something in them runs out.
func Sooner(a, b *Report) int {
	date := func(r *Report) int64 {
		if s := r.Soonest(); s != nil {
			return s.Forecast().After(float64(s.Forecast().DaysLeft()))
		}
		return math.MaxInt64
	}
	return cmp.Compare(date(a), date(b))
}
