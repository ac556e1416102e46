package diff

import (
	"context"

	"kubesnap/analyze"
	"kubesnap/analyze/cost"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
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

// SQL returns the queries whose rows Compute compares, first for the baseline and then for the current snapshot.
func SQL(ctx context.Context, session *analyze.Session, _ Options) (*analyze.SQL, error) {
	return analyze.Ask(session, func(q *analyze.Question) (*analyze.SQL, error) {
		plans, err := plansOf(ctx, q)
		if err != nil {
			return nil, err
		}
		if len(plans) > 1 {
			return nil, hint.ChooseCluster.Add(human.Usagef("the SQL behind diff can be shown for only one cluster at a time"))
		}
		options, inputs := plans[0].options(), engine.Inputs{Current: []*archive.Manifest{plans[0].to}, Baseline: []*archive.Manifest{plans[0].from}}
		return q.SQL(append(options.Statements(inputs, "baseline."), options.Statements(inputs, "")...)...)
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
	plans, notices, err := pairUp(baselines, currents, q.Namespaces)
	q.Notices.Add(notices...)
	return plans, err
}
