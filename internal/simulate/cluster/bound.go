package cluster

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// leastUnplaced returns two counts of pods that no placement can avoid leaving
// pending. The first looks at each batch alone. The second adds a shortage of
// slots: pods that each need x or more of a resource fit on a node at most
// free/x times, whatever else goes there.
func (c *Cluster) leastUnplaced(batches []*batch) (unplaceable, least int) {
	var contenders []contender
	resources := map[corev1.ResourceName]bool{}
	for _, b := range batches {
		p := c.newCycle(b.pod())
		room := p.roomAtBest(len(b.pods))
		unplaceable += len(b.pods) - room
		if room > 0 {
			contenders = append(contenders, contender{p.rule, p.nodes, b.pod().Spec.Requests, room})
			for _, request := range b.pod().Spec.Requests {
				resources[request.Name] = true
			}
		}
	}
	crowded := 0
	for name := range resources {
		crowded = max(crowded, c.crowdedOut(contenders, name))
	}
	return unplaceable, unplaceable + crowded
}

type contender struct {
	rule     *nodeRule
	nodes    []*node
	requests Amounts
	count    int
}

// roomAtBest returns how many of wanted replicas could fit, counting only the
// obstacles that placing other pods cannot remove.
func (p *cycle) roomAtBest(wanted int) (room int) {
	if p.blocked.Refused() {
		return 0
	}
	lasting := !p.pod.Spec.dependsOnOtherPods()
	for _, position := range p.search {
		n := p.cluster.nodes[position]
		if !p.hasRoom(position) || p.rule.check(n).Refused() || (lasting && p.filter(n).Refused()) {
			continue
		}
		slots := int64(math.MaxInt32)
		for i, request := range p.pod.Spec.Requests {
			slots = min(slots, p.needs[i].free[n.position]/request.Value)
		}
		room += int(slots)
		if room >= wanted {
			return wanted
		}
	}
	return room
}

func (c *Cluster) crowdedOut(contenders []contender, name corev1.ResourceName) (most int) {
	contenders = slices.DeleteFunc(slices.Clone(contenders), func(each contender) bool { return each.requests.Of(name) == 0 })
	slices.SortFunc(contenders, func(a, b contender) int { return cmp.Compare(b.requests.Of(name), a.requests.Of(name)) })
	column, pods := c.column(name), 0
	open, opened := make([]bool, len(c.nodes)), map[*nodeRule]bool{}
	for i, each := range contenders {
		pods += each.count
		if !opened[each.rule] {
			opened[each.rule] = len(each.nodes) == len(c.nodes)
			for _, n := range each.nodes {
				open[n.position] = open[n.position] || (!n.lost && !each.rule.check(n).Refused())
			}
		}
		size := each.requests.Of(name)
		if i+1 < len(contenders) && contenders[i+1].requests.Of(name) == size {
			continue
		}
		slots := 0
		for _, n := range c.nodes {
			if open[n.position] {
				slots += int(min(max(0, c.free[column][n.position])/size, int64(pods)))
			}
		}
		most = max(most, pods-slots)
	}
	return most
}
