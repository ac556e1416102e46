package records

import (
	"kubesnap/analyze/internal/answer/pending"
	"kubesnap/analyze/internal/answer/whatif"
	"kubesnap/analyze/internal/present/layout"
	"kubesnap/analyze/internal/present/output"
	"kubesnap/analyze/internal/present/words"
	"kubesnap/analyze/internal/simulate/cluster"
)

type pendingPod struct {
	Namespace        string             `json:"namespace"`
	Name             string             `json:"name"`
	Fits             cluster.Answer     `json:"fits"`
	Reasons          map[string]int     `json:"reasons"`
	FeasibleNodes    int                `json:"feasible_nodes"`
	WorkloadKind     string             `json:"workload_kind"`
	WorkloadName     string             `json:"workload_name"`
	Requests         map[string]float64 `json:"requests"`
	Cause            *string            `json:"cause"`
	NearestNode      *string            `json:"nearest_node"`
	Shortfall        map[string]float64 `json:"shortfall"`
	NotEvaluated     []string           `json:"not_evaluated"`
	Notes            []string           `json:"notes"`
	SchedulerMessage *string            `json:"scheduler_message"`
	SchedulerAgrees  cluster.Answer     `json:"scheduler_agrees"`
}

// Pending writes a row for each pending pod, group by group.
func Pending(out output.Output, r *pending.Report) error {
	var rows []pendingPod
	for _, group := range r.Groups {
		row := pendingPod{
			Fits: group.Fits, Reasons: group.Reasons, FeasibleNodes: group.Feasible, Requests: group.Requests.Map(),
			Cause: orNull(words.Cause(group.Cause)), NearestNode: orNull(group.Nearest.Node), Shortfall: group.Nearest.Short.Map(),
			NotEvaluated: words.Facts(group.NotEvaluated), Notes: words.Facts(group.Notes),
		}
		for _, pod := range group.Pods {
			row.Namespace, row.Name, row.WorkloadKind, row.WorkloadName = pod.Namespace, pod.Name, pod.Workload.Kind, pod.Workload.Name
			row.SchedulerMessage, row.SchedulerAgrees = orNull(pod.Message), group.Agrees(pod)
			rows = append(rows, row)
		}
	}
	return out.Records(layout.First(rows, out.Top))
}

type simulation struct {
	verdict
	Summary              string         `json:"summary"`
	Changes              []string       `json:"changes"`
	LimitedBy            *string        `json:"limited_by"`
	PlacedOn             map[string]int `json:"placed_on"`
	AlreadyPending       int            `json:"already_pending"`
	AlreadyPendingPlaced int            `json:"already_pending_placed"`
	NotRecreated         []string       `json:"not_recreated"`
	NotEvaluated         []string       `json:"not_evaluated"`
	Notes                []string       `json:"notes"`
	Losses               []loss         `json:"losses"`
}

type verdict struct {
	Fits           cluster.Answer `json:"fits"`
	Placed         int            `json:"placed"`
	Unplaced       int            `json:"unplaced"`
	UnplacedWorst  int            `json:"unplaced_worst"`
	OrderDependent bool           `json:"order_dependent"`
	Pending        []leftPending  `json:"pending"`
}

type loss struct {
	Name  string `json:"name"`
	Nodes int    `json:"nodes"`
	verdict
}

type leftPending struct {
	Namespace    string             `json:"namespace"`
	WorkloadKind string             `json:"workload_kind"`
	WorkloadName string             `json:"workload_name"`
	Pods         int                `json:"pods"`
	Cause        string             `json:"cause"`
	Reasons      map[string]int     `json:"reasons"`
	Requests     map[string]float64 `json:"requests"`
	NearestNode  *string            `json:"nearest_node"`
	Shortfall    map[string]float64 `json:"shortfall"`
}

// WhatIf writes one document. Flat formats get a row for each loss, if groups were lost in turn.
func WhatIf(out output.Output, r *whatif.Report) error {
	verdictOf := func(fits cluster.Answer, placement *cluster.Placement) verdict {
		v := verdict{fits, placement.Placed, placement.Unplaced, placement.UnplacedWorst, placement.OrderDependent(), nil}
		for _, group := range layout.First(r.Listed(placement), out.Top) {
			v.Pending = append(v.Pending, leftPending{
				group.Workload.Namespace, group.Workload.Kind, group.Workload.Name, len(group.Pods),
				words.Cause(group.Cause), group.Reasons, group.Requests.Map(), orNull(group.Nearest.Node), group.Nearest.Short.Map(),
			})
		}
		return v
	}
	d := simulation{
		verdict: verdictOf(r.Fits, &r.Placement), Summary: words.WhatIfHeadline(r), Changes: words.Changes(r), PlacedOn: r.Onto,
		AlreadyPending: r.AlreadyPending, AlreadyPendingPlaced: r.AlreadyPendingPlaced,
		NotRecreated: r.NotRecreated, NotEvaluated: words.Facts(r.NotEvaluated), Notes: append([]string{words.Disclaimer}, words.Facts(r.Notes)...),
	}
	if r.Headroom != nil {
		d.Placed, d.PlacedOn, d.LimitedBy = r.Headroom.Count, r.Headroom.Onto, new(words.Cause(r.Headroom.Next.Cause))
	}
	for _, each := range layout.First(r.Losses, out.Top) {
		d.Losses = append(d.Losses, loss{each.Name, each.Nodes, verdictOf(each.Fits, &each.Placement)})
	}
	if len(d.Losses) == 0 {
		return out.Document(d)
	}
	if !out.Structured() {
		return out.Records(d.Losses)
	}
	worst := d.Losses[0]
	d.Placed, d.Unplaced, d.UnplacedWorst = worst.Placed, d.Unplaced+worst.Unplaced, d.UnplacedWorst+worst.UnplacedWorst
	d.OrderDependent, d.Pending = d.OrderDependent || worst.OrderDependent, append(d.Pending, worst.Pending...)
	return out.Document(d)
}
