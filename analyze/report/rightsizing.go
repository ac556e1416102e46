package report

import (
	"context"
	"fmt"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/rightsize"
)

// readRightsizing costs only a listing in an archive that has no usage.
func (r *Report) readRightsizing(ctx context.Context, e *engine.Engine) error {
	if r.Savings == nil {
		return nil
	}
	sources, err := rightsize.Sources(ctx, e.Archive(), r.Current)
	if err != nil || sources == nil {
		return err
	}
	r.Rightsizing = cached(e, fmt.Sprintf("rightsizing %q", r.Namespaces), sources, func(e *engine.Engine) (*Savings, error) {
		advice, err := rightsize.Advise(ctx, e, r.Current, rightsize.Request{Namespaces: r.Namespaces, Prices: r.Prices})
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
