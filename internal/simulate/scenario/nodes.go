package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"kubesnap/internal/hint"
	"kubesnap/internal/human"
	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/fact"
)

// groupOf returns the name of a node's group, and whether it is in one.
func (by GroupBy) groupOf(n cluster.Node) (name string, grouped bool) {
	switch by {
	case ByNode:
		name = n.Name
	case ByZone:
		name = n.Zone
	case ByPool:
		name = n.Pool
	}
	return name, name != "" || by == BySpot && n.Spot
}

// Has reports whether a node is in the group.
func (g NodeGroup) Has(n cluster.Node) bool {
	name, grouped := g.By.groupOf(n)
	return grouped && name == g.Name
}

// NotAmong returns the error for a group that is none of those that a snapshot has.
func (g NodeGroup) NotAmong(names []string) error {
	return fmt.Errorf("there is no %s %q in this snapshot%s\nIt has %s.", g.By, g.Name, human.DidYouMean(g.Name, names), human.List(names, 8))
}

// groupNodes leaves out the nodes that have no zone or pool, or are not spot nodes.
func groupNodes(nodes []cluster.Node, by GroupBy) (map[string][]cluster.Node, error) {
	groups := map[string][]cluster.Node{}
	for _, n := range nodes {
		if name, grouped := by.groupOf(n); grouped {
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
	if s.groups[group.By] == nil {
		var err error
		if s.groups[group.By], err = groupNodes(s.original, group.By); err != nil {
			return nil, err
		}
	}
	groups := s.groups[group.By]
	if found := groups[group.Name]; found != nil {
		return found, nil
	}
	return nil, group.NotAmong(slices.Sorted(maps.Keys(groups)))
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
		daemons := s.DaemonsOn(addition.Like)
		for range addition.Count {
			s.addNode(s.Node(addition.Like), daemons)
		}
		s.record(Change{Added: &addition, Count: len(daemons)})
	}
	for _, shape := range s.scenario.Shapes {
		if err := s.addShape(shape); err != nil {
			return err
		}
	}
	return nil
}

func (s *simulation) addNode(model cluster.Node, daemons []*cluster.Pod) (tooLarge *cluster.Pod) {
	for _, lost := range s.scenario.Lose {
		if lost.By != ByNode && lost.Has(model) {
			s.outcome.Note(fact.AddedNodeOutlives.Of(string(lost.By), cmp.Or(lost.Name, "nodes")))
		}
	}
	for _, daemon := range daemons {
		if daemon.Controller == cluster.KindDaemonSet {
			s.addedDaemons = append(s.addedDaemons, daemon.Replacement())
		}
	}
	return s.AddNode(model, daemons)
}

// admitDaemons counts as unplaced those that may not be created. They keep their room, since their DaemonSets go on trying.
func (s *simulation) admitDaemons() {
	for _, pod := range s.addedDaemons {
		if r := s.controllers.Admitter(pod.Namespace).Admit(pod); r.Refused() {
			s.refused = append(s.refused, s.RefusedGroup([]*cluster.Pod{pod}, r))
		}
	}
}

// choose returns the nodes of some groups, each once.
func (s *simulation) choose(groups []NodeGroup, change func(*NodeGroup) Change) (chosen []cluster.Node, err error) {
	seen := map[string]bool{}
	for _, group := range groups {
		nodes, err := s.findNodes(group)
		if err != nil {
			return nil, err
		}
		for _, node := range nodes {
			if !seen[node.Name] {
				seen[node.Name], chosen = true, append(chosen, node)
			}
		}
		done := change(&group)
		done.Count = len(nodes)
		s.record(done)
	}
	return chosen, nil
}

// displace deletes nodes. It returns the pods that take the place of theirs, and apart
// from those the ones for pods that had only just got a node, and are not asked about.
func (s *simulation) displace(lost []cluster.Node) (displaced, alreadyPending []*cluster.Pod) {
	displaced, alreadyPending = s.lose(lost, s.Remove)
	if slices.ContainsFunc(displaced, func(pod *cluster.Pod) bool {
		return slices.ContainsFunc(pod.Spec.TopologySpreadConstraints, cluster.IsHardSpread)
	}) {
		s.outcome.Note(fact.LossIsDeletion.Of())
	}
	return displaced, alreadyPending
}

// cutOff is displace for an outage, in which the nodes stay but are unreachable.
func (s *simulation) cutOff(lost []cluster.Node) (displaced, alreadyPending []*cluster.Pod) {
	displaced, alreadyPending = s.lose(lost, s.CutOff)
	if slices.ContainsFunc(displaced, func(pod *cluster.Pod) bool { return pod.Controller == cluster.KindStatefulSet }) {
		s.outcome.Note(fact.StatefulSetsWait.Of())
	}
	return displaced, alreadyPending
}

func (s *simulation) lose(lost []cluster.Node, remove func(node string)) (displaced, alreadyPending []*cluster.Pod) {
	for _, node := range lost {
		s.controllers.Lost[node.Name] = true
		s.OnRollback(func() { delete(s.controllers.Lost, node.Name) })
		for _, pod := range s.PodsOn(node.Name) {
			switch next := s.controllers.Evict(pod); {
			case next == nil || pod.IsDaemon():
			case pod.UID != "" && pod.AwaitsNode() && !s.asked[pod]:
				alreadyPending = append(alreadyPending, next)
			default:
				displaced = append(displaced, next)
			}
		}
		remove(node.Name)
	}
	for _, pod := range displaced {
		if pod.Controller == "" && !slices.Contains(s.outcome.NotRecreated, pod.Path()) {
			s.outcome.NotRecreated = append(s.outcome.NotRecreated, pod.Path())
		}
	}
	return displaced, alreadyPending
}
