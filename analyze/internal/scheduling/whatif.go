package scheduling

import (
	"context"
	"fmt"
	"strings"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/fit"
	"kubesnap/schema"
)

// Simulation is what a scenario would do to a snapshot.
type Simulation struct {
	*fit.Outcome
	// namespaces narrows the pods that are listed, never those that are counted.
	namespaces []string
}

// WhatIf tries a scenario on the engine's current snapshot.
func WhatIf(ctx context.Context, e *engine.Engine, scenario fit.Scenario) (*Simulation, error) {
	m, err := current(ctx, e)
	if err != nil {
		return nil, err
	}
	for _, kind := range []string{"Node", "Pod"} {
		if _, collected := m.File(strings.ToLower(kind) + "s"); !collected {
			return nil, fmt.Errorf("what-if needs nodes and pods, and %s\nChoose another snapshot with --at, or import a dump that has both.", engine.KindGap(m, schema.Kind{Name: kind}))
		}
	}
	scenario.Namespaces = e.Selection().Namespaces
	cluster, err := load(ctx, e, m, scenario.Workloads())
	if err != nil {
		return nil, err
	}
	outcome, err := cluster.Simulate(ctx, &scenario)
	if err == nil && len(scenario.Workloads()) == 0 {
		err = checkNamespaces(ctx, e, m)
	}
	return &Simulation{outcome, scenario.Namespaces}, err
}

// whatIfDocument is what-if's result, in the formats for programs.
type whatIfDocument struct {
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
	Losses               []lossRow      `json:"losses"`
}

type verdict struct {
	Fits           fit.Answer `json:"fits"`
	Placed         int        `json:"placed"`
	Unplaced       int        `json:"unplaced"`
	UnplacedWorst  int        `json:"unplaced_worst"`
	OrderDependent bool       `json:"order_dependent"`
	Pending        []leftRow  `json:"pending"`
}

type lossRow struct {
	Name  string `json:"name"`
	Nodes int    `json:"nodes"`
	verdict
}

type leftRow struct {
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

// listed returns those of a placement's pending groups that -n shows.
func (s *Simulation) listed(placement *fit.Placement) []*fit.Group {
	var groups []*fit.Group
	for i, group := range placement.Left {
		if shows(s.namespaces, group.Workload.Namespace) {
			groups = append(groups, &placement.Left[i])
		}
	}
	return groups
}

func (s *Simulation) verdict(fits fit.Answer, placement *fit.Placement, top int) verdict {
	v := verdict{fits, placement.Placed, placement.Unplaced, placement.UnplacedWorst, placement.OrderDependent(), nil}
	for _, group := range first(s.listed(placement), top) {
		v.Pending = append(v.Pending, leftRow{
			group.Workload.Namespace, group.Workload.Kind, group.Workload.Name, len(group.Pods),
			group.Cause, group.Reasons, group.Requests.Map(), orNull(group.Nearest.Node), group.Nearest.Short.Map(),
		})
	}
	return v
}

func (s *Simulation) document(top int) whatIfDocument {
	d := whatIfDocument{
		verdict: s.verdict(s.Fits, &s.Placement, top), Summary: s.Headline(), Changes: s.Changes, PlacedOn: s.Onto,
		AlreadyPending: s.Rivals, AlreadyPendingPlaced: s.RivalsPlaced,
		NotRecreated: s.NotRecreated, NotEvaluated: s.NotEvaluated, Notes: append([]string{disclaimer}, s.Notes...),
	}
	if s.Headroom != nil {
		d.Placed, d.PlacedOn, d.LimitedBy = s.Headroom.Count, s.Headroom.Onto, &s.Headroom.Next.Cause
	}
	for _, loss := range first(s.Losses, top) {
		d.Losses = append(d.Losses, lossRow{loss.Name, loss.Nodes, s.verdict(loss.Fits, &loss.Placement, top)})
	}
	if len(d.Losses) > 0 {
		worst := d.Losses[0]
		d.Placed, d.Unplaced, d.UnplacedWorst = worst.Placed, d.Unplaced+worst.Unplaced, d.UnplacedWorst+worst.UnplacedWorst
		d.OrderDependent, d.Pending = d.OrderDependent || worst.OrderDependent, append(d.Pending, worst.Pending...)
	}
	return d
}
