package sizing

import (
	"cmp"
	"context"
	"math"
	"slices"

	"kubesnap/internal/lists"
	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/scenario"
)

// grow adds nodes to the best selection until no pod is left pending, or more nodes do not help.
func (s *search) grow(ctx context.Context) (err error) {
	start, last, times, inVain := s.best.selection, s.best, 1, 0
	var atRisk []Unplaced
	for round := 0; last.shortfall.pods() > s.goal.pods(); round++ {
		next := s.keepingOrigins(last, times*s.margin)
		displaced := !next.equal(last.selection)
		var crowded []Unplaced
		if round > 0 {
			crowded = s.crowded(ctx, last)
			atRisk = append(atRisk, crowded...)
		}
		if round > 1 && s.giveUpOn(last, crowded, atRisk) {
			if s.best, err = s.try(ctx, start); err != nil {
				return err
			}
			if len(start.added) == 0 {
				s.onPaper = 0
			}
			return s.grow(ctx)
		}
		// The scheduler scatters small pods over new nodes, so a large pod may be safe only once the nodes outnumber those.
		if inVain > 2 && !displaced && (len(crowded) == 0 || last.bought() > 2*last.toPlace()) {
			break
		}
		if !displaced {
			next = s.withRoomFor(last, buyAnything, max(times, s.beyondPaper(last)/(2*last.shortfall.pods())))
		}
		if inVain > 0 && !displaced && len(crowded) == 0 {
			s.addEverywhere(last, next, inVain > 1)
		}
		if next.equal(last.selection) {
			break
		}
		before := last.shortfall
		if last, err = s.try(ctx, next); err != nil {
			return err
		}
		s.onPaper, inVain = cmp.Or(s.onPaper, next.bought()), inVain+1
		if 2*last.shortfall.pods() > before.pods() {
			times = min(2*times, scenario.MostAddedNodes)
		}
		if last.shortfall.improvesOn(s.best.shortfall) {
			s.best, inVain = last, 0
		}
	}
	return s.returnToBest(ctx)
}

// beyondPaper counts the added nodes that the pods would not need if they were packed well.
func (s *search) beyondPaper(t *trial) int { return max(0, t.bought()-s.onPaper) }

// toPlace counts the pods that need a node after the changes, and after the worst loss.
func (t *trial) toPlace() int {
	count := t.outcome.Placed + t.outcome.Unplaced + t.outcome.AlreadyPending
	if losses := t.outcome.Losses; len(losses) > 0 {
		count += losses[0].Placed + losses[0].Unplaced
	}
	return count
}

// keepingOrigins returns a trial's selection, but keeps the removed nodes whose pods found no other. For
// each, it keeps more that have pods of the same workload, so many in all, since those run the same risk.
func (s *search) keepingOrigins(t *trial, times int) selection {
	next := t.clone()
	for _, group := range t.outcome.Left {
		more := 0
		for _, pod := range group.Pods {
			if origin := s.originOf(t.selection, pod); origin != nil {
				delete(next.removed, origin.name)
				more += times - 1
			}
		}
		for _, node := range slices.Backward(s.hosts[group.Workload]) {
			if more > 0 && next.removed[node.name] != nil {
				delete(next.removed, node.name)
				more--
			}
		}
	}
	if t.outcome.Drain != nil {
		for _, blocker := range t.outcome.Drain.Blockers {
			delete(next.removed, blocker.Node)
		}
	}
	return next
}

// addEverywhere adds a node for each pending pod in each zone, since a volume or an affinity may call for one that was passed over.
func (s *search) addEverywhere(t *trial, next selection, anyPool bool) {
	type place struct {
		pool *pool
		zone string
	}
	wanted := map[*kind]int{}
	p := s.newPacking(t.selection, buyAnything, scenario.NodeGroup{By: scenario.ByNode})
	for _, loss := range t.lacks() {
		for _, d := range s.demandsOf(t, loss.Left) {
			kinds, served := p.choices(d), map[place]bool{}
			if anyPool {
				kinds = s.offersFor(t.outcome.Cluster, d.pod)
			}
			slices.SortStableFunc(kinds, cheaper)
			for _, k := range kinds {
				if each := fill(k, []*demand{d}).counts[0]; !served[place{k.pool, k.zone}] {
					served[place{k.pool, k.zone}], wanted[k] = true, max(wanted[k], (d.count+each-1)/each)
				}
			}
		}
	}
	for k, count := range wanted {
		next.gain(k, count, nil)
	}
}

// crowded returns the pending pods that lack only room, and that a new node would take if it were still empty.
func (s *search) crowded(ctx context.Context, t *trial) (groups []Unplaced) {
	c := t.outcome.Cluster
	defer func(before cluster.Policy) { c.Policy = before }(c.Policy)
	c.Policy.FirstFit = true
	for _, loss := range lists.First(t.lacks(), 5) {
		for _, group := range loss.Left {
			if len(group.Cause.Resources) == 0 || group.Pods[0].IsDaemon() || ctx.Err() != nil {
				continue
			}
			tried := map[string]bool{}
			if slices.ContainsFunc(s.offersFor(c, group.Pods[0]), func(k *kind) bool {
				if tried[k.zone] {
					return false
				}
				tried[k.zone] = true
				defer c.Checkpoint()()
				c.AddNode(k.model, nil)
				return len(c.NewScheduler(0).Schedule([]*cluster.Pod{group.Pods[0].Replacement()}, nil).Placed) > 0
			}) {
				groups = append(groups, Unplaced{Group: group, Loss: loss.Name})
			}
		}
	}
	return groups
}

// manyNodes is the fewest spare nodes that are too many to add for the sake of a few pods.
const manyNodes = 10

// giveUpOn stops planning for a few large pods, once many more nodes than all the pods need on paper have
// not secured them. Pods about as large that were left pending earlier have only been lucky since.
func (s *search) giveUpOn(t *trial, crowded, earlier []Unplaced) (gaveUp bool) {
	count, smallest, spares := 0, math.Inf(1), s.beyondPaper(t)
	for _, group := range crowded {
		count, smallest = count+len(group.Pods), min(smallest, worthOf(group.Pods[0].Spec.Requests))
	}
	if spares < max(manyNodes, 4*count, 2*s.onPaper/3) || 4*count > t.toPlace() {
		return false
	}
	for _, group := range earlier {
		if pod := group.Pods[0]; s.crowdedOut[group.Workload] == nil && s.originOf(t.selection, pod) == nil && worthOf(pod.Spec.Requests) >= 0.9*smallest {
			group.InVain = spares
			s.crowdedOut[group.Workload], gaveUp = &group, true
		}
	}
	return gaveUp
}

// setGoal accepts what the best trial leaves undone. Pods that were pending and still are no longer count, so that trials can pass without them.
func (s *search) setGoal(ctx context.Context) (err error) {
	before := len(s.hopeless)
	for _, group := range s.best.outcome.Left {
		for _, pod := range group.Pods {
			if pod.UID != "" && pod.AwaitsNode() {
				s.hopeless[pod.Path()] = true
			}
		}
	}
	if len(s.hopeless) > before {
		if s.best, err = s.try(ctx, s.best.selection); err != nil {
			return err
		}
	}
	s.goal, s.doubts = s.best.shortfall, s.best.outcome.NotEvaluated
	s.verdictOnly = s.goal.pods() == 0
	return nil
}

// isHopeless does not take a new pod for the pending one whose name it has.
func (s *search) isHopeless(pod *cluster.Pod) bool { return pod.UID != "" && s.hopeless[pod.Path()] }
