package capacity

import (
	"context"
	"slices"

	"kubesnap/analyze"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
)

// Result is the capacity of each selected cluster.
type Result struct {
	Clusters []*Report
	Notices  snapshot.Notices
}

// Compute says what is allocatable, requested and free in the session's current snapshots.
func Compute(ctx context.Context, session *analyze.Session, options Options) (*Result, error) {
	return analyze.Ask(session, func(q *analyze.Question) (*Result, error) {
		snapshots, request, err := options.resolve(ctx, q)
		if err != nil {
			return nil, err
		}
		reports, err := MeasureEach(ctx, q.Engine, snapshots, request)
		if err != nil {
			return nil, err
		}
		for _, r := range reports {
			r.findNearest(ctx, q.Engine)
		}
		return &Result{reports, q.Notices}, nil
	})
}

// SQL returns the query behind the rows that Compute gives.
func SQL(ctx context.Context, session *analyze.Session, options Options) (*analyze.SQL, error) {
	return analyze.Ask(session, func(q *analyze.Question) (*analyze.SQL, error) {
		snapshots, request, err := options.resolve(ctx, q)
		if err != nil {
			return nil, err
		}
		return q.SQL(sumsStatement(request.params(request.By), snapshots))
	})
}

func (o Options) resolve(ctx context.Context, q *analyze.Question) ([]*archive.Manifest, Request, error) {
	r := Request{Options: o, Namespaces: q.Namespaces}
	snapshots, err := q.Snapshots(ctx, snapshot.Current)
	if err != nil {
		return nil, r, err
	}
	if r.By, err = o.By.Choose(ctx, q.Engine, snapshots); err != nil {
		return nil, r, err
	}
	r.By.NoticeNamespaces(q.Engine, q.Namespaces)
	if err := o.Resource.Check(ctx, q.Engine, snapshots); err != nil {
		return nil, r, err
	}
	r.Accelerators, err = measure.Accelerators(ctx, q.Engine, snapshots...)
	if nvidia := measure.Named(measure.NvidiaGPU); o.Resource == measure.GPU && slices.Contains(r.Accelerators, nvidia) {
		r.Resource = nvidia
	}
	return snapshots, r, err
}
