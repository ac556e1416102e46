package check

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"kubesnap/analyze"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/hint"
	"kubesnap/internal/human"
)

// Result is the checks of each selected cluster.
type Result struct {
	Clusters []*Report
	// Time is when they were made.
	Time    int64
	Notices snapshot.Notices
}

// Passes reports whether every cluster is known to keep every limit.
func (r *Result) Passes() bool {
	return !slices.ContainsFunc(r.Clusters, func(cluster *Report) bool { return !cluster.Passes() })
}

// Compute checks the session's current snapshots.
func Compute(ctx context.Context, session *analyze.Session, options Options) (*Result, error) {
	if options.asksNothing() {
		return nil, hint.GiveCheck.Add(human.Usagef("there is nothing to check"))
	}
	return analyze.Ask(session, func(q *analyze.Question) (*Result, error) {
		snapshots, err := q.Snapshots(ctx, snapshot.Current)
		if err != nil {
			return nil, err
		}
		if options.By, err = cmp.Or(options.By, measure.ByPool).Choose(ctx, q.Engine, snapshots); err != nil {
			return nil, err
		}
		if options.By.OfPods {
			return nil, hint.BadOption("By", options.By.Name, errors.New("a group of pods has no room of its own to check\nGroup the nodes: by pool, zone or cluster."))
		}
		result := &Result{Time: time.Now().Unix()}
		for _, m := range snapshots {
			var history []*archive.Manifest
			if options.Forecast || options.MinDaysLeft != nil {
				if history, err = q.HistoryUpTo(ctx, m, q.Since); err != nil {
					return nil, err
				}
			}
			report, err := checkCluster(ctx, q.Engine, m, history, options)
			if err != nil {
				return nil, err
			}
			// The default limit counts as a check only when it fails.
			if limit, age := q.AgeLimit(options.MaxAge), float64(result.Time-m.Time); limit != nil && (options.MaxAge != nil || age > limit.Seconds()) {
				report.atMost(Finding{Check: MaxAge, Value: measure.Amount(age), Limit: measure.Amount(limit.Seconds())})
			}
			result.Clusters = append(result.Clusters, report)
		}
		result.Notices = q.Notices
		return result, nil
	})
}
