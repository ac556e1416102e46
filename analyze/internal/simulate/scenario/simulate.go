package scenario

import (
	"context"
	"slices"

	"kubesnap/analyze/internal/simulate/admission"
	"kubesnap/analyze/internal/simulate/cluster"
	"kubesnap/analyze/internal/simulate/fact"
)

type simulation struct {
	*cluster.Cluster
	scenario *Scenario
	outcome  *Outcome
	// queue holds the pods asked about, and refused those that may not even be created.
	queue   []*cluster.Pod
	refused []cluster.Group
	// admitters has one for each namespace that gets new pods.
	admitters map[string]*admission.Admitter
}

// Simulate tries a scenario, and uses the cluster up.
func Simulate(ctx context.Context, c *cluster.Cluster, scenario *Scenario) (*Outcome, error) {
	s := &simulation{Cluster: c, scenario: scenario, outcome: &Outcome{Caveats: c.Gaps()}, admitters: map[string]*admission.Admitter{}}
	c.TaintUnready()
	// Lost nodes are chosen first, so that an added node can stand in for one.
	lost, err := s.chooseLost()
	if err != nil {
		return nil, err
	}
	if err := s.changeNodes(); err != nil {
		return nil, err
	}
	grown, err := s.changeWorkloads()
	if err != nil {
		return nil, err
	}
	o := s.outcome
	displaced := s.displace(lost)
	o.Displaced, s.queue = len(displaced), append(s.queue, displaced...)
	s.placeQueue()
	if grown != nil {
		o.Headroom = s.grow(grown)
	}
	fits := o.Unplaced == 0 && (o.Headroom == nil || o.Headroom.Count > 0)
	if scenario.LoseEach != "" {
		if err := s.loseEach(ctx); err != nil {
			return nil, err
		}
		fits = fits && o.Losses[0].Unplaced == 0
	}
	o.Fits = s.answer(fits, o.Caveats)
	return o, nil
}

func (s *simulation) answer(fits bool, caveats fact.Caveats) cluster.Answer {
	if (fits && len(caveats.NotEvaluated) > 0) || s.Input.Missing[cluster.KindNode] {
		return cluster.Unknown
	}
	return cluster.AnswerOf(fits)
}

func (s *simulation) record(change Change) { s.outcome.Changes = append(s.outcome.Changes, change) }

func (s *simulation) placeQueue() {
	o := s.outcome
	asked := map[*cluster.Pod]bool{}
	for _, pod := range s.queue {
		asked[pod] = true
	}
	alreadyPending := slices.DeleteFunc(s.PendingPods(), func(pod *cluster.Pod) bool { return asked[pod] || s.WaitsForLostNode(pod) })
	s.queue = slices.DeleteFunc(s.queue, s.WaitsForLostNode)
	// A scenario that only adds room asks about the pods that are waiting for some.
	if s.scenario.OnlyAddsRoom() {
		s.queue, alreadyPending, o.Pending = alreadyPending, nil, len(alreadyPending)
	}
	o.Placement = s.Place(s.queue, alreadyPending, true, &o.Caveats)
	for _, group := range s.refused {
		o.Unplaced += len(group.Pods)
		o.UnplacedWorst += len(group.Pods)
	}
	o.Left = append(s.refused, o.Left...)
}
