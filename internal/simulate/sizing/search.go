package sizing

import (
	"context"

	"kubesnap/internal/simulate/autoscaler"
	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/fact"
	"kubesnap/internal/simulate/scenario"
)

// search improves one trial step by step.
type search struct {
	Request
	input cluster.Input
	pools []*pool
	kinds []*kind
	// autoscaled has the pools that an autoscaler grows, even those that may not change.
	autoscaled map[string]autoscaler.Pool
	// admitted has, for each way in which pods choose nodes, whether each of the kinds suits.
	admitted  map[string][]bool
	daemonsOn map[string][]*cluster.Pod
	// homes has each workload's pool, hosts the candidates that run its pods, and origins the candidate that runs each pod, in the order of their names.
	homes   map[cluster.Workload]*pool
	hosts   map[cluster.Workload][]*candidate
	origins []origin

	// Only the latest trial has its outcome.
	best, latest *trial
	// goal and doubts are what more nodes did not mend.
	goal   shortfall
	doubts []fact.Fact
	// hopeless has the paths of the pending pods that no node helps, and crowdedOut those that too many nodes would.
	hopeless   map[string]bool
	crowdedOut map[cluster.Workload]*Unplaced
	// mostTrials is set while a few trials guide the search, in place of a verdict.
	mostTrials  int
	verdictOnly bool
	// onPaper counts the nodes that the first packing added. keepsAdded is set while those beyond it are a margin that a few trials cannot judge.
	onPaper    int
	keepsAdded bool
	// margin is how many removed nodes are kept for each pod that finds no other.
	margin      int
	work, tries int
	cutShort    bool
	// affordable is the most work that a verdict may take, and passedOver counts the selections whose verdicts would have taken more.
	affordable, passedOver int
}

// fewPods is the size of a cluster in which every try can have a whole verdict.
const fewPods = 100

// Size makes a plan.
func Size(ctx context.Context, in cluster.Input, request Request) (*Plan, error) {
	s, err := newSearch(ctx, in, request)
	if err != nil {
		return nil, err
	}
	if err := s.satisfy(ctx); err != nil {
		return nil, err
	}
	s.setLowerBounds()
	if !in.Missing[cluster.KindPod] { // Otherwise a node may only look empty.
		s.findCandidates()
	}
	var relaxed *relaxation
	if s.Price != nil {
		relaxed = s.relax()
	}
	generous := s.best.selection
	s.affordable = s.best.verdictWork + mostForVerdict
	s.work, s.tries, s.keepsAdded = 0, 0, s.mostTrials > 0 && s.beyondPaper(s.best) >= manyNodes
	s.mostTrials = min(s.mostTrials, max(1, 2000/(len(in.Pods)+1)))
	if err := s.shrink(ctx); err != nil {
		return nil, err
	}
	if s.mostTrials > 0 {
		if err := s.prove(ctx, generous); err != nil {
			return nil, err
		}
	}
	plan, err := s.plan(ctx)
	if err != nil {
		return nil, err
	}
	if relaxed != nil {
		leftOut := map[cluster.Workload]bool{}
		for _, group := range plan.Unplaced {
			leftOut[group.Workload] = true
		}
		plan.LeastCost = relaxed.leastCost(leftOut)
	}
	return plan, nil
}

func newSearch(ctx context.Context, in cluster.Input, request Request) (s *search, err error) {
	s = &search{
		Request: request, input: in, mostTrials: 4, margin: 1, admitted: map[string][]bool{}, daemonsOn: map[string][]*cluster.Pod{},
		homes: map[cluster.Workload]*pool{}, hosts: map[cluster.Workload][]*candidate{},
		hopeless: map[string]bool{}, crowdedOut: map[cluster.Workload]*Unplaced{},
	}
	for _, pod := range in.Pods {
		if pod.IsDaemon() && !pod.Finished {
			s.daemonsOn[pod.NodeName] = append(s.daemonsOn[pod.NodeName], pod)
		}
	}
	if len(s.NodeTypes) > 0 { // This refuses an impossible shape, even if none will be needed.
		shapes := &scenario.Scenario{Shapes: s.NodeTypes, Apply: s.Changes.Apply, NoAutoscaling: true, MostTrials: 1}
		if _, err := scenario.Simulate(ctx, in, shapes); err != nil {
			return nil, err
		}
	}
	nothing := selection{map[*kind]int{}, map[string]*candidate{}}
	if s.best, err = s.try(ctx, nothing); err != nil {
		return nil, err
	}
	if len(in.Pods)+s.best.toPlace() <= fewPods {
		s.mostTrials = 0
		if s.best, err = s.try(ctx, nothing); err != nil {
			return nil, err
		}
	}
	return s, s.findPools()
}

// satisfy gets a node for every pod that can have one.
func (s *search) satisfy(ctx context.Context) error {
	for first := true; ; first = false {
		goal := s.goal
		if err := s.grow(ctx); err != nil {
			return err
		}
		// The losses get no nodes while other pods lack some, so they have their turn once those are given up on.
		lossesWaited := s.best.shortfall.always > goal.always
		if err := s.setGoal(ctx); err != nil || !first || !lossesWaited || s.goal.inLosses <= goal.inLosses {
			return err
		}
		s.goal.inLosses = goal.inLosses
	}
}

// prove holds what a few trials have found to all of them, and adds the margin which that takes.
func (s *search) prove(ctx context.Context, generous selection) (err error) {
	// All the trials are dear in a large cluster, so a wide margin is better than to begin them again and again.
	s.mostTrials, s.keepsAdded, s.margin = 0, false, max(1, len(s.input.Nodes)/200)
	for _, chosen := range []selection{s.best.selection, generous} {
		if isProved := s.best == s.latest && s.best.isWhatIf && s.best.equal(chosen); !isProved {
			if s.best, err = s.try(ctx, chosen); err != nil {
				return err
			}
		}
		if err := s.satisfy(ctx); err != nil {
			return err
		}
		if len(s.best.removed) == 0 || s.cost(s.best.selection) < s.cost(generous) {
			break
		}
	}
	if s.cutShort || s.passedOver > 0 {
		return nil
	}
	return s.shrink(ctx)
}
