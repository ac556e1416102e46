package fit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kubesnap/internal/human"
)

// Outcome is what a scenario comes to.
type Outcome struct {
	Fits Answer
	// Changes restates the scenario, with what each part of it touched.
	Changes []string
	// Displaced, Replaced, New and Pending count the pods asked about: from lost
	// nodes, resized, added by scaling, and waiting in the snapshot already.
	Displaced, Replaced, New, Pending int
	Placement
	// NotRecreated names displaced pods that have no controller. Room is found for them all the same.
	NotRecreated []string
	// Headroom answers Scenario.Max.
	Headroom *Headroom
	// Losses answers Scenario.LoseEach, the worst first. They are what LoseEach names, such as zone.
	Losses   []Loss
	LoseEach string
	Caveats
}

// Headroom is how many more replicas of a workload fit.
type Headroom struct {
	Count int
	Onto  map[string]int
	// Next is the first replica that does not.
	Next Group
}

// Loss is what losing one zone, pool or node comes to.
type Loss struct {
	Name  string
	Nodes int
	Fits  Answer
	Placement
}

type simulation struct {
	*Cluster
	scenario *Scenario
	outcome  *Outcome
	// queue holds the pods asked about, and refused those that may not even be created.
	queue   []*Pod
	refused []Group
	gates   map[string]*gate
}

// Simulate tries a scenario, and uses the cluster up.
func (c *Cluster) Simulate(ctx context.Context, scenario *Scenario) (*Outcome, error) {
	if err := scenario.Check(); err != nil {
		return nil, err
	}
	s := &simulation{Cluster: c, scenario: scenario, outcome: &Outcome{Caveats: c.gaps()}, gates: map[string]*gate{}}
	c.taintUnready()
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
	s.displace(lost)
	s.placeQueue()
	o := s.outcome
	if grown != nil {
		o.Headroom = s.grow(grown)
	}
	fits := o.Unplaced == 0 && (o.Headroom == nil || o.Headroom.Count > 0)
	if scenario.loseEach != "" {
		if err := s.loseEach(ctx); err != nil {
			return nil, err
		}
		fits = fits && o.Losses[0].Unplaced == 0
	}
	o.Fits = s.answer(fits, o.Caveats)
	return o, nil
}

func (s *simulation) answer(fits bool, caveats Caveats) Answer {
	if (fits && len(caveats.NotEvaluated) > 0) || s.input.Missing[kindNode] {
		return Unknown
	}
	return answerOf(fits)
}

func (s *simulation) changed(format string, args ...any) {
	s.outcome.Changes = append(s.outcome.Changes, fmt.Sprintf(format, args...))
}

func (s *simulation) chooseLost() ([]*node, error) {
	var lost []*node
	for _, l := range s.scenario.losses {
		nodes, err := s.findNodes(l)
		if err != nil {
			return nil, err
		}
		lost = append(lost, nodes...)
		if l.by == byNode {
			s.changed("lose node %s", l.name)
		} else {
			s.changed("lose %s (%s)", strings.TrimSpace(l.by+" "+l.name), human.Count(len(nodes), "node"))
		}
	}
	return lost, nil
}

func (s *simulation) changeNodes() error {
	for _, name := range s.scenario.uncordons {
		n, err := s.findNode(name)
		if err != nil {
			return err
		}
		if !n.Spec.Unschedulable {
			s.outcome.note(name + " was not cordoned.")
		}
		n.Node.Node = uncordoned(n.Node.Node)
		s.forgetNodes()
		s.changed("uncordon %s", name)
	}
	for _, addition := range s.scenario.additions {
		model, err := s.findNode(addition.like)
		if err != nil {
			return err
		}
		daemons := s.daemonsOf(model)
		for range addition.count {
			s.addNodeLike(model, daemons)
		}
		s.changed("add %s like %s, with its %s", human.Count(addition.count, "node"), model.Name, human.Count(len(daemons), "DaemonSet or static pod"))
	}
	return nil
}

func (s *simulation) displace(lost []*node) {
	displaced := s.lose(lost)
	s.noteLoss(displaced)
	s.outcome.NotRecreated = barePods(displaced)
	s.outcome.Displaced = len(displaced)
	s.queue = append(s.queue, displaced...)
}

func barePods(pods []*Pod) []string {
	var names []string
	for _, pod := range pods {
		if pod.controller == "" {
			names = append(names, pod.Namespace+"/"+pod.Name)
		}
	}
	return names
}

// noteLoss warns of what an outage does that deleting the nodes does not.
func (s *simulation) noteLoss(displaced []*Pod) {
	for _, pod := range displaced {
		if slices.ContainsFunc(pod.spec.TopologySpreadConstraints, isHardSpread) {
			s.outcome.note("Lost nodes are taken as deleted. While they are only NotReady, topology spread still counts them and can keep more pods pending.")
			return
		}
	}
}

func (s *simulation) placeQueue() {
	o := s.outcome
	orphaned := func(pod *Pod) bool { n := s.waitsFor(pod); return n != nil && n.lost }
	asked := map[*Pod]bool{}
	for _, pod := range s.queue {
		asked[pod] = true
	}
	rivals := slices.DeleteFunc(s.pendingPods(), func(pod *Pod) bool { return asked[pod] || orphaned(pod) })
	s.queue = slices.DeleteFunc(s.queue, orphaned)
	// A scenario that only adds room asks about the pods that are waiting for some.
	if !s.scenario.namesWorkloads() && !s.scenario.losesNodes() {
		s.queue, rivals, o.Pending = rivals, nil, len(rivals)
	}
	o.Placement = s.place(s.queue, rivals, true, &o.Caveats)
	for _, group := range s.refused {
		o.Unplaced += len(group.Pods)
		o.UnplacedWorst += len(group.Pods)
	}
	o.Left = append(s.refused, o.Left...)
}

func (s *simulation) loseEach(ctx context.Context) error {
	o, by := s.outcome, s.scenario.loseEach
	live := s.liveNodes()
	groups := groupNodes(live, by)
	if len(groups) == 0 {
		return errNoGroups(by)
	}
	o.LoseEach = by
	base, grouped := Caveats{NotEvaluated: slices.Clone(o.NotEvaluated)}, 0
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		if err := ctx.Err(); err != nil {
			return err
		}
		rollback, caveats := s.checkpoint(), Caveats{}
		caveats.include(base)
		displaced := s.lose(groups[name])
		s.noteLoss(displaced)
		placement := s.place(displaced, nil, false, &caveats)
		rollback()
		o.Losses = append(o.Losses, Loss{name, len(groups[name]), s.answer(placement.Unplaced == 0, caveats), placement})
		o.NotRecreated = append(o.NotRecreated, barePods(displaced)...)
		o.include(caveats)
		grouped += len(groups[name])
	}
	if grouped < len(live) {
		o.note(fmt.Sprintf("No loss includes the %s without a %s.", human.Count(len(live)-grouped, "node"), by))
	}
	slices.SortStableFunc(o.Losses, func(a, b Loss) int {
		return cmp.Or(b.Unplaced-a.Unplaced, b.UnplacedWorst-a.UnplacedWorst, b.Placed-a.Placed)
	})
	return nil
}
