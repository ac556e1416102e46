package sizing

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/scenario"
)

// plan describes the best selection, with the verdict that what-if gives it.
func (s *search) plan(ctx context.Context) (plan *Plan, err error) {
	plan = &Plan{CutShort: s.cutShort || s.passedOver > 0, BudgetsUnknown: s.budgetsUnknown(), Autoscaled: len(s.autoscaled) > 0, LeastCost: math.NaN()}
	plan.Add, plan.Remove = s.changesFor(s.best.selection)
	if s.best.isWhatIf && s.best == s.latest {
		plan.Outcome = s.best.outcome
	} else if plan.Outcome, err = s.simulate(ctx, s.scenarioFor(s.best.selection)); err != nil {
		return nil, err
	}
	plan.Unplaced, plan.OnVirtualNodes = s.unplaced(plan.Outcome), placedOnVirtualNodes(plan.Outcome.Cluster)
	for _, p := range s.pools {
		plan.Pools = append(plan.Pools, s.planFor(p))
	}
	return plan, s.adviseMixes(ctx, plan)
}

// unplaced adds the pods that what-if does not count. Of a workload that is crowded out, it names every pod that needs a node, since chance decides which get one.
func (s *search) unplaced(o *scenario.Outcome) (all []Unplaced) {
	c, left := o.Cluster, sets.New[*cluster.Pod]()
	for _, group := range o.Left {
		left.Insert(group.Pods...)
	}
	waiting := slices.DeleteFunc(c.PendingPods(), func(pod *cluster.Pod) bool { return left.Has(pod) || c.WaitsForLostNode(pod) })
	atRisk := map[cluster.Workload][]*cluster.Pod{}
	for _, group := range slices.Concat(o.Left, c.Explain(waiting)) {
		if crowded := s.crowdedOut[group.Workload]; crowded != nil && crowded.Loss == "" {
			atRisk[group.Workload] = append(atRisk[group.Workload], group.Pods...)
		} else {
			all = append(all, Unplaced{Group: group})
		}
	}
	for _, node := range c.Nodes() {
		for _, pod := range c.PodsOn(node.Name) {
			if crowded := s.crowdedOut[pod.Workload]; crowded != nil && crowded.Loss == "" && pod.NodeName == "" && s.originOf(s.best.selection, pod) == nil {
				atRisk[pod.Workload] = append(atRisk[pod.Workload], pod)
			}
		}
	}
	for _, workload := range slices.SortedFunc(maps.Keys(atRisk), cluster.Workload.Compare) {
		group := *s.crowdedOut[workload]
		group.Pods = atRisk[workload]
		all = append(all, group)
	}
	for _, loss := range o.Losses {
		for _, group := range loss.Left {
			all = append(all, Unplaced{group, loss.Name, cmp.Or(s.crowdedOut[group.Workload], &Unplaced{}).InVain})
		}
	}
	return all
}

func (s *search) planFor(p *pool) Pool {
	chosen := s.best.selection
	plan := Pool{Name: p.name, Scaling: p.scaling, Nodes: len(p.original), Blockers: p.blockers, LowerBound: p.lowerBound}
	for _, node := range p.candidates {
		if chosen.removed[node.name] == nil {
			plan.Blockers = append(plan.Blockers, node.blockers...)
		}
	}
	slices.SortStableFunc(plan.Blockers, func(a, b Blocker) int { return cmp.Compare(a.Node, b.Node) })
	nodes := p.nodesWith(chosen)
	plan.Needed, plan.givenAdded = len(nodes), len(slices.DeleteFunc(slices.Clone(p.nodes), p.has))
	now, needed := scenario.CountByZone(p.original), scenario.CountByZone(nodes)
	for _, zone := range sets.List(sets.KeySet(now).Union(sets.KeySet(needed))) {
		plan.Zones = append(plan.Zones, Zone{zone, now[zone], needed[zone]})
	}
	for _, k := range p.offers {
		if addition := (Addition{*k.shape, k.model}); chosen.added[k] > 0 {
			addition.Count = chosen.added[k]
			plan.Add = append(plan.Add, addition)
		}
	}
	plan.Remove = slices.DeleteFunc(slices.Clone(p.nodes), func(node cluster.Node) bool { return chosen.removed[node.Name] == nil })
	if s.best.shortfall.pods() == 0 {
		plan.LowerBound = min(plan.LowerBound, plan.Needed) // Nodes may hold more than they offer.
	}
	if len(plan.Add) > 0 {
		plan.Exceeded = slices.DeleteFunc(p.limitsWith(nodes), func(limit Limit) bool { return limit.Needed <= limit.Allowed })
	}
	return plan
}
