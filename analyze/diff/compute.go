package diff

import (
	"context"

	"kubesnap/analyze"
	"kubesnap/analyze/cost"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/hint"
	"kubesnap/internal/human"
)

// Options is empty: the session's selection says what to compare.
type Options struct{}

// Result is what changed in each selected cluster.
type Result struct {
	Clusters []*Report
	Notices  snapshot.Notices
}

// Compute says what changed from the session's baseline to its current snapshot.
func Compute(ctx context.Context, session *analyze.Session, _ Options) (*Result, error) {
	return analyze.Ask(session, func(q *analyze.Question) (*Result, error) {
		prices, err := q.Prices()
		if err != nil {
			return nil, err
		}
		plans, err := plansOf(ctx, q)
		if err != nil {
			return nil, err
		}
		var reports []*Report
		for _, plan := range plans {
			r, err := Compare(ctx, q.Engine, plan)
			if err == nil && prices != nil {
				r.Cost, err = cost.Compare(ctx, q.Engine, r.From, r.To, cost.Request{By: measure.ByWorkload, Prices: prices, Namespaces: r.Namespaces})
				r.CostUnknown = r.Cost == nil
			}
			if err != nil {
				return nil, err
			}
			reports = append(reports, r)
		}
		return &Result{reports, q.Notices}, nil
	})
}

// SQL returns the queries behind the lists that Compute gives.
func SQL(ctx context.Context, session *analyze.Session, _ Options) (*analyze.SQL, error) {
	return analyze.Ask(session, func(q *analyze.Question) (*analyze.SQL, error) {
		plans, err := plansOf(ctx, q)
		if err != nil {
			return nil, err
		}
		if len(plans) > 1 {
			return nil, hint.ChooseCluster.Add(human.Usagef("the SQL of diff is for one cluster"))
		}
		return q.SQL(plans[0].Statements()...)
	})
}

func plansOf(ctx context.Context, q *analyze.Question) ([]Plan, error) {
	baselines, err := q.Snapshots(ctx, snapshot.Baseline)
	if err != nil {
		return nil, err
	}
	currents, err := q.Snapshots(ctx, snapshot.Current)
	if err != nil {
		return nil, err
	}
	plans, notices, err := Plans(baselines, currents, q.Namespaces)
	q.Notices.Add(notices...)
	return plans, err
}
