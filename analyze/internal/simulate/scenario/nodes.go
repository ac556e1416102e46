package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"kubesnap/analyze/internal/simulate/cluster"
	"kubesnap/analyze/internal/simulate/fact"
	"kubesnap/internal/hint"
	"kubesnap/internal/human"
)

// groupNodes leaves out the nodes that have no zone or pool, or are not spot nodes.
func groupNodes(nodes []cluster.Node, by GroupBy) (map[string][]cluster.Node, error) {
	groups := map[string][]cluster.Node{}
	for _, n := range nodes {
		if name := map[GroupBy]string{ByNode: n.Name, ByZone: n.Zone, ByPool: n.Pool}[by]; name != "" || by == BySpot && n.Spot {
			groups[name] = append(groups[name], n)
		}
	}
	switch {
	case len(groups) > 0:
		return groups, nil
	case by == ByNode:
		return nil, errors.New("there are no nodes in this snapshot")
	case by == BySpot:
		return nil, hint.NameLostNodes.Add(errors.New("there are no spot nodes in this snapshot"))
	}
	return nil, hint.NameLostNodes.Add(fmt.Errorf("no node in this snapshot has a label that names its %s", by))
}

// findNodes never returns none: losing nothing would always fit.
func (s *simulation) findNodes(group NodeGroup) ([]cluster.Node, error) {
	groups, err := groupNodes(s.Nodes(), group.By)
	if found := groups[group.Name]; found != nil || err != nil {
		return found, err
	}
	names := slices.Sorted(maps.Keys(groups))
	return nil, fmt.Errorf("there is no %s %q in this snapshot%s\nIt has %s.", group.By, group.Name, human.DidYouMean(group.Name, names), human.List(names, 8))
}

func (s *simulation) chooseLost() (lost []cluster.Node, err error) {
	for _, group := range s.scenario.Lose {
		nodes, err := s.findNodes(group)
		if err != nil {
			return nil, err
		}
		lost = append(lost, nodes...)
		s.record(Change{Lost: &group, Count: len(nodes)})
	}
	return lost, nil
}

func (s *simulation) changeNodes() error {
	for _, name := range s.scenario.Uncordon {
		found, err := s.findNodes(NodeGroup{ByNode, name})
		if err != nil {
			return err
		}
		if !found[0].Spec.Unschedulable {
			s.outcome.Note(fact.NotCordoned.Of(name))
		}
		s.Uncordon(name)
		s.record(Change{Uncordoned: name})
	}
	for _, addition := range s.scenario.Add {
		if _, err := s.findNodes(NodeGroup{ByNode, addition.Like}); err != nil {
			return err
		}
		s.record(Change{Added: &addition, Count: s.AddNodesLike(addition.Like, addition.Count)})
	}
	return nil
}

// displace loses nodes, and returns the pods that take the place of theirs.
func (s *simulation) displace(lost []cluster.Node) []*cluster.Pod {
	displaced := s.Lose(lost)
	for _, pod := range displaced {
		if pod.Controller == "" {
			s.outcome.NotRecreated = append(s.outcome.NotRecreated, pod.Namespace+"/"+pod.Name)
		}
		if slices.ContainsFunc(pod.Spec.TopologySpreadConstraints, cluster.IsHardSpread) {
			s.outcome.Note(fact.LossIsDeletion.Of())
		}
	}
	return displaced
}

func (s *simulation) loseEach(ctx context.Context) error {
	o, live := s.outcome, s.Nodes()
	o.LoseEach = s.scenario.LoseEach
	groups, err := groupNodes(live, o.LoseEach)
	if err != nil {
		return err
	}
	base, neverLost := slices.Clone(o.NotEvaluated), len(live)
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		if err := ctx.Err(); err != nil {
			return err
		}
		rollback, caveats := s.Checkpoint(), fact.Caveats{NotEvaluated: slices.Clone(base)}
		placement := s.Place(s.displace(groups[name]), nil, false, &caveats)
		rollback()
		o.Losses = append(o.Losses, Loss{name, len(groups[name]), s.answer(placement.Unplaced == 0, caveats), placement})
		o.Include(caveats)
		neverLost -= len(groups[name])
	}
	if neverLost > 0 {
		o.Note(fact.NodesNeverLost.Of(string(o.LoseEach)).Counting(neverLost))
	}
	slices.SortStableFunc(o.Losses, func(a, b Loss) int {
		return cmp.Or(b.Unplaced-a.Unplaced, b.UnplacedWorst-a.UnplacedWorst, b.Placed-a.Placed)
	})
	return nil
}
