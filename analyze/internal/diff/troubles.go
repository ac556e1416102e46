package diff

import (
	"context"
	"slices"
	"strings"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/measure"
	"kubesnap/internal/human"
)

type trouble struct {
	Namespace, Kind, Name      string
	Container, Reason, Waiting string
	MemLim                     *measure.Amount
	Pods, Restarts             int64
}

func (r *Report) findTroubles(ctx context.Context, e *engine.Engine, p Plan) error {
	r.NewlyPending = measure.Amount(0).If(p.Pods)
	if p.disjoint {
		return nil
	}
	rows, err := measure.Select[trouble](ctx, e, p.statement("diff_troubles"))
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
			c.Details = t.details()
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
		if !slices.ContainsFunc(w.Details, func(detail string) bool { return strings.Contains(detail, "pending") }) {
			w.say("%d newly pending", t.Pods)
		}
	}
	r.Troubles = append(r.Troubles, failedJobs...)
	return nil
}

func (t trouble) details() []string {
	pods := human.Count(t.Pods, "pod")
	if t.Container == "" {
		if strings.HasPrefix(t.Reason, "OutOf") {
			return []string{pods + " refused by the kubelet: " + t.Reason}
		}
		return []string{pods + " " + strings.ToLower(t.Reason)}
	}
	what := "container " + t.Container
	switch {
	case t.MemLim != nil:
		what += " OOMKilled at its " + measure.Memory.Format(*t.MemLim) + " limit"
	case t.Reason == "OOMKilled":
		what += " OOMKilled with no limit of its own"
	case t.Reason != "":
		what += " exited (" + t.Reason + ")"
	case t.Waiting == "":
		what += " restarted"
	default:
		what, t.Waiting = what+" in "+t.Waiting, ""
	}
	details := []string{what}
	if t.Restarts > 0 {
		details = append(details, "restarts "+measure.Pods.Signed(measure.Amount(t.Restarts)))
	}
	if t.Waiting != "" {
		details = append(details, "now in "+t.Waiting)
	}
	if t.Pods > 1 {
		details = append(details, pods)
	}
	return details
}
