package records

import (
	"kubesnap/analyze/plan"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/cmd/kubesnap/internal/words"
	"kubesnap/internal/lists"
	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/scenario"
	"kubesnap/internal/simulate/sizing"
)

type nodePlan struct {
	Summary      string         `json:"summary"`
	Fits         cluster.Answer `json:"fits"`
	Passes       bool           `json:"passes"`
	Pools        []poolPlan     `json:"pools"`
	CannotHelp   []unplacedPods `json:"cannot_help"`
	Command      string         `json:"command"`
	NotEvaluated []string       `json:"not_evaluated"`
	Notes        []string       `json:"notes"`
	SnapshotTS   int64          `json:"snapshot_ts"`
	Cost         *costChange    `json:"monthly_cost"`
}

type poolPlan struct {
	Pool           string          `json:"pool"`
	Nodes          int             `json:"nodes"`
	Needed         int             `json:"needed"`
	LowerBound     int             `json:"lower_bound"`
	Zones          []zonePlan      `json:"zones"`
	Add            []addedNodes    `json:"add"`
	Remove         []string        `json:"remove"`
	Blockers       []blocker       `json:"blockers"`
	ExceededLimits []exceededLimit `json:"exceeded_limits"`
}

type zonePlan struct {
	Zone   *string `json:"zone"`
	Nodes  int     `json:"nodes"`
	Needed int     `json:"needed"`
}

type addedNodes struct {
	Count        int     `json:"count"`
	Zone         *string `json:"zone"`
	InstanceType *string `json:"instance_type"`
	Shape        string  `json:"shape"`
}

type exceededLimit struct {
	Resource string  `json:"resource"`
	Limit    float64 `json:"limit"`
	Needed   float64 `json:"needed"`
}

type unplacedPods struct {
	Namespace    string  `json:"namespace"`
	WorkloadKind string  `json:"workload_kind"`
	WorkloadName string  `json:"workload_name"`
	Pods         int     `json:"pods"`
	Cause        string  `json:"cause"`
	Loss         *string `json:"loss"`
}

// Plan writes one document. Flat formats get a row for each pool.
func Plan(out output.Output, r *plan.Result, proofCommand string) error {
	d := nodePlan{
		Summary: words.PlanHeadline(r), Fits: r.Proof.Fits, Passes: r.Proof.Passes(), Command: proofCommand, SnapshotTS: r.Proof.Snapshot.Time,
		Cost: costChangeOf(r.Cost), NotEvaluated: words.Facts(r.Outcome.NotEvaluated), Notes: append(words.PlanNotes(r), words.Facts(r.Outcome.Notes)...),
	}
	for _, pool := range r.Pools {
		d.Pools = append(d.Pools, poolPlanOf(pool, out.Top))
	}
	if !out.Structured() {
		return out.Records(d.Pools)
	}
	for _, group := range lists.First(r.Unplaced, out.Top) {
		w := group.Workload
		d.CannotHelp = append(d.CannotHelp, unplacedPods{w.Namespace, w.Kind, w.Name, len(group.Pods), words.Cause(group.Cause), orNull(group.Loss)})
	}
	return out.Document(d)
}

func poolPlanOf(pool sizing.Pool, top int) poolPlan {
	row := poolPlan{
		Pool: pool.Name, Nodes: pool.Nodes, Needed: pool.Needed, LowerBound: pool.LowerBound,
		Zones:  lists.Map(pool.Zones, func(zone sizing.Zone) zonePlan { return zonePlan{orNull(zone.Name), zone.Nodes, zone.Needed} }),
		Remove: words.Removed(pool), Blockers: lists.Map(lists.First(pool.Blockers, top), planBlockerOf),
	}
	for _, added := range pool.Add {
		row.Add = append(row.Add, addedNodes{added.Count, orNull(added.Model.Zone), orNull(added.Model.InstanceType), words.Shape(added.Shape, added.Count)})
	}
	for _, limit := range pool.Exceeded {
		of := func(value int64) float64 { return cluster.Amount{Name: limit.Resource, Value: value}.Float() }
		row.ExceededLimits = append(row.ExceededLimits, exceededLimit{string(limit.Resource), of(limit.Allowed), of(limit.Needed)})
	}
	return row
}

func planBlockerOf(b sizing.Blocker) blocker {
	switch b.Kind {
	case sizing.ControlPlane:
		return blocker{b.Node, "control_plane", nil, words.PlanBlocker(b)}
	case sizing.NowhereElse:
		return blocker{b.Node, "no_other_node", new(b.Pods.Pods[0].Path()), words.PlanBlocker(b)}
	case sizing.NotEvaluated:
		return blocker{b.Node, "not_evaluated", nil, words.PlanBlocker(b)}
	}
	return blockerOf(scenario.Blocker{Node: b.Node, Fact: b.Fact})
}
