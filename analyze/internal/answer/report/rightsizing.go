package report

import (
	"context"
	"fmt"

	"kubesnap/analyze/internal/answer/rightsize"
	"kubesnap/analyze/internal/engine"
	"kubesnap/internal/archive"
)

// readRightsizing costs only a listing in an archive that has no usage.
func (r *Report) readRightsizing(ctx context.Context, e *engine.Engine) error {
	if r.Savings == nil {
		return nil
	}
	since := archive.At(r.Current.Time - rightsize.UsualPeriod)
	windows, err := e.Archive().Usage().List(ctx, r.Current.Cluster)
	if windows = archive.Between(windows, since, archive.Moment{}); err != nil || len(windows) == 0 {
		return err
	}
	// The other snapshots tell of OOM kills, and of where this one's usage ends.
	snapshots, err := e.Archive().List(ctx, r.Current.Cluster)
	if err != nil {
		return err
	}
	r.Rightsizing = cached(e, r, fmt.Sprint("rightsizing", r.Namespaces, windows, archive.Between(snapshots, since, archive.Moment{})), func() (*Savings, error) {
		advice, err := rightsize.Compute(ctx, e, r.Current, rightsize.Options{Since: since, Namespaces: r.Namespaces, Prices: r.Prices})
		if err != nil || advice.Savings == nil || !advice.Savings.ByAdvice.Nodes.Known() {
			return &Savings{}, err
		}
		saving := advice.Savings.ByAdvice
		return &Savings{Proven: advice.Savings.Proven, Total: PoolSavings{
			Removed: int(max(0, saving.Nodes)), Added: int(max(0, -saving.Nodes)), Monthly: float64(saving.Monthly), IsEstimated: saving.Estimated != 0,
		}}, nil
	})
	return ctx.Err()
}
