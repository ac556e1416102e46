package cluster

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// neverFit proves, if it can, that every trial leaves a pod pending. It looks at the
// room of some nodes together, at each batch alone, and then for a shortage of slots: pods that each
// need x or more of a resource fit on a node at most free/x times, whatever else goes there.
func (c *Cluster) neverFit(batches []*batch) bool {
	preempts := c.Policy.Preempt && slices.ContainsFunc(batches, func(b *batch) bool { return c.mayPreempt(b.pod().Spec) })
	switch {
	case c.Policy.Autoscale != nil, preempts && c.lowestPriority < 0:
		return false
	case c.exceedsRoom(batches, c.positions): // Victims need as much room as they give.
		return true
	case preempts:
		return false
	}
	if c.exceedsSomeRulesRoom(batches) {
		return true
	}
	var contenders []contender
	resources := map[corev1.ResourceName]bool{}
	for _, b := range batches {
		p := c.cycleFor(b.pod())
		if p.roomAtBest(len(b.pods)) < len(b.pods) {
			return true
		}
		contenders = append(contenders, contender{p.rule, p.nodes, b.pod().Spec.Requests, len(b.pods)})
		for _, request := range b.pod().Spec.Requests {
			resources[request.Name] = true
		}
	}
	for name := range resources {
		if c.crowdedOut(contenders, name) > 0 {
			return true
		}
	}
	return false
}

// mostRulesCompared keeps the comparison of each rule with every other quick.
const mostRulesCompared = 32

// exceedsSomeRulesRoom sets the nodes that a rule allows against the pods that can go nowhere else.
func (c *Cluster) exceedsSomeRulesRoom(batches []*batch) bool {
	var rules []*nodeRule
	byRule := map[*nodeRule][]*batch{}
	for _, b := range batches {
		rule := c.rule(b.pod().Spec)
		if byRule[rule] == nil && rule.named == nil && len(rules) < mostRulesCompared {
			rules = append(rules, rule)
		}
		byRule[rule] = append(byRule[rule], b)
	}
	return slices.ContainsFunc(rules, func(rule *nodeRule) bool {
		var confined []*batch
		for _, other := range rules {
			if !slices.ContainsFunc(c.openNodes(other), func(position int32) bool { return rule.check(c.nodes[position]).Refused() }) {
				confined = append(confined, byRule[other]...)
			}
		}
		return c.exceedsRoom(confined, c.openNodes(rule))
	})
}

func (c *Cluster) exceedsRoom(batches []*batch, positions []int32) bool {
	needed := map[int]float64{}
	for _, b := range batches {
		for _, request := range b.pod().Spec.Requests {
			needed[c.column(request.Name)] += float64(request.Value) * float64(len(b.pods))
		}
	}
	for column, amount := range needed {
		if amount > c.freeIn(column, positions) {
			return true
		}
	}
	return false
}

// freeIn sums a resource over those of some nodes that are not lost.
func (c *Cluster) freeIn(column int, positions []int32) (free float64) {
	for _, position := range positions {
		if !c.nodes[position].lost {
			free += float64(max(0, c.free[column][position]))
		}
	}
	return free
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
		if !p.cluster.hasRoom(p.needs, position) || p.rule.check(n).Refused() || (lasting && p.filter(n).Refused()) {
			continue
		}
		slots := int64(math.MaxInt32)
		for _, need := range p.needs {
			slots = min(slots, p.cluster.free[need.column][position]/need.amount)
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
