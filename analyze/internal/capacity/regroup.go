package capacity

import (
	"context"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/measure"
)

// Regroup returns the rows of another grouping, without measuring the total
// again. A group of nodes is given none of the pending pods: they are unknown.
func (r *Report) Regroup(ctx context.Context, e *engine.Engine, by measure.Grouping) (*Report, error) {
	other := &Report{Options: r.Options, Snapshot: r.Snapshot, Total: r.Total}
	other.By = by
	var err error
	other.Rows, err = other.read(ctx, e, by)
	other.sort()
	return other, err
}
