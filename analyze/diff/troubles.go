package diff

import (
	"context"
	"slices"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/measure"
)

// PodTrouble is what went wrong with some pods of a workload, or with one container of theirs.
type PodTrouble struct {
	Namespace, Kind, Name      string
	Container, Reason, Waiting string
	MemLim                     measure.Amount
	Pods, Restarts             int64
}

func (r *Report) findTroubles(ctx context.Context, e *engine.Engine, p Plan) error {
	r.NewlyPending = measure.Amount(0).If(p.Pods)
	if p.disjoint {
		return nil
	}
	rows, err := engine.Select[PodTrouble](ctx, e, p.statement("diff_troubles"))
	if err != nil {
		return err
	}
	places := map[identity]int{}
	for i := range r.Workloads {
		places[r.Workloads[i].identity()] = i
	}
	failedJobs := r.Troubles
	r.Troubles = nil
	for _, t := range rows {
		c := Change{Type: Trouble, Kind: t.Kind, Namespace: t.Namespace, Name: t.Name, CPU: measure.Unknown, Memory: measure.Unknown, GPU: measure.Unknown}
		if t.Container != "" || t.Reason != "Pending" {
			c.Pods = &t
			r.Troubles = append(r.Troubles, c)
			continue
		}
		r.NewlyPending += measure.Amount(t.Pods)
		at, listed := places[c.identity()]
		if !listed {
			c.Type = Changed
			at, r.Workloads = len(r.Workloads), append(r.Workloads, c)
		}
		w := &r.Workloads[at]
		w.NewlyPending = t.Pods
		if !slices.ContainsFunc(w.Details, func(d Detail) bool { return d.Kind == PendingCount || d.Kind == Arrived && d.Now > 0 }) {
			w.add(Detail{Kind: NewlyPending, Now: measure.Amount(t.Pods)})
		}
	}
	r.Troubles = append(r.Troubles, failedJobs...)
	return nil
}
