package scheduling

import "kubesnap/analyze/internal/fit"

// Waiting is the pods of one workload that are held up by the same thing.
type Waiting struct {
	// Pending stands for them all, and is exact for the first Alike of the Count pods.
	*fit.Pending
	Title        string
	Count, Alike int
}

// ByWorkload folds the groups as why-pending prints them.
func (r *PendingReport) ByWorkload() []Waiting {
	var all []Waiting
	for _, f := range fold(len(r.Groups), func(i int) (*fit.Group, fit.Answer) { return &r.Groups[i].Group, r.Groups[i].Fits }) {
		all = append(all, Waiting{&r.Groups[f.first], f.title, f.pods, f.alike})
	}
	return all
}
