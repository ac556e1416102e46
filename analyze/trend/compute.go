package trend

import (
	"cmp"
	"context"

	"kubesnap/analyze"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
)

// Options says what to compute.
type Options struct {
	// By is pools if it is zero, or workloads if the session is narrowed to namespaces.
	By measure.Grouping
	// Resources is CPU, memory, every accelerator and pod slots if it is empty.
	Resources measure.Resources
	// Step is Day if it is empty.
	Step Step
}

// Result is the history of each selected cluster.
type Result struct {
	Clusters []*Report
	Notices  snapshot.Notices
}

// Compute follows demand and capacity over the session's history, and forecasts them.
func Compute(ctx context.Context, session *analyze.Session, options Options) (*Result, error) {
	return analyze.Ask(session, func(q *analyze.Question) (*Result, error) {
		snapshots, request, err := options.resolve(ctx, q)
		if err != nil {
			return nil, err
		}
		var reports []*Report
		for _, history := range snapshot.ByCluster(snapshots) {
			report, err := Follow(ctx, q.Engine, history, request)
			if err != nil {
				return nil, err
			}
			reports = append(reports, report)
		}
		return &Result{reports, q.Notices}, nil
	})
}

// SQL returns the query behind the series that Compute gives.
func SQL(ctx context.Context, session *analyze.Session, options Options) (*analyze.SQL, error) {
	return analyze.Ask(session, func(q *analyze.Question) (*analyze.SQL, error) {
		snapshots, request, err := options.resolve(ctx, q)
		if err != nil {
			return nil, err
		}
		return q.SQL(request.statement(snapshots, request.By[0]))
	})
}

func (o Options) resolve(ctx context.Context, q *analyze.Question) ([]*archive.Manifest, Request, error) {
	r := Request{Step: cmp.Or(o.Step, Day), Resources: measure.Resources{}.With(o.Resources...), Namespaces: q.Namespaces}
	snapshots, err := q.Snapshots(ctx, snapshot.History)
	if err != nil {
		return nil, r, err
	}
	if len(q.Namespaces) > 0 {
		o.By = cmp.Or(o.By, measure.ByWorkload)
	}
	by, err := o.By.Choose(ctx, q.Engine, snapshots)
	if err != nil {
		return nil, r, err
	}
	by.NoticeNamespaces(q.Engine, q.Namespaces)
	r.By = []measure.Grouping{by}
	for _, resource := range r.Resources {
		if err := resource.Check(ctx, q.Engine, snapshots); err != nil {
			return nil, r, err
		}
	}
	if len(r.Resources) > 0 {
		return snapshots, r, nil
	}
	accelerators, err := measure.Accelerators(ctx, q.Engine, snapshots...)
	r.Resources = measure.Resources{measure.CPU, measure.Memory, measure.GPU}.With(accelerators...)
	if !by.OfPods {
		r.Resources, r.WatchSlots = r.Resources.With(measure.Pods), true
	}
	return snapshots, r, err
}
