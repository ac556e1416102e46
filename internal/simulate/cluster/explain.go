package cluster

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Explanation says what the nodes answer to a pod.
type Explanation struct {
	// Feasible is the number of nodes that admit the pod. If there is one, the other fields are empty.
	Feasible int
	Cause    Cause
	// Reasons counts nodes by reason, as the scheduler does.
	Reasons map[string]int
	// Obstacles accounts for every node, the nearest first.
	Obstacles []Obstacle
	// Nearest is the node that lacks the least room, if any was refused for that.
	Nearest Shortfall

	// general is set if the pod's requests, node rule and volumes' places alone decided all of this.
	general bool
}

// Cause is the obstacle on the nodes that come nearest: some resources, a filter, or both.
type Cause struct {
	Resources []corev1.ResourceName
	Reason    Reason
}

// Shortfall is what a node lacks to take a pod.
type Shortfall struct {
	Node  string
	Short Amounts
}

const (
	// nodesListed is the size of cluster up to which every node gets a line.
	nodesListed = 8
	// nearestListed is how many nodes that lack only room get a line in a larger one.
	nearestListed = 3
)

type refusingNodes struct {
	Refusal
	nodes []*node
}

// explainer shares explanations among pods, for as long as the cluster stays as it is.
type explainer map[string]Explanation

func (known explainer) explain(p *cycle, replicas []*Pod) Explanation {
	if p.blocked.Refused() || p.unnamed.Refused() || len(p.pod.Spec.ports)+len(p.spreads) > 0 || p.neighbours.any() || p.demand.applies {
		return p.explain(replicas)
	}
	key := fmt.Sprint(p.pod.Spec.ruleKey, p.pod.Spec.Requests.Map())
	for _, m := range p.mounts {
		key += fmt.Sprintf(" %p", m.affinity)
	}
	e, found := known[key]
	if !found {
		e = p.explain(replicas)
		if e.general {
			known[key] = e
		}
	}
	return e
}

// explain asks every node about the cycle's pod, of which there are replicas.
func (p *cycle) explain(replicas []*Pod) Explanation {
	e := Explanation{Reasons: map[string]int{}}
	if p.blocked.Refused() {
		live := p.cluster.live
		e.Cause.Reason, e.Reasons[reasonKeys[p.blocked.reason]] = p.blocked.reason, live
		e.Obstacles = []Obstacle{{Count: live, Fact: p.blocked.detail.Value()}}
		return e
	}
	groups, live, feasible := p.poll()
	e.Feasible = feasible
	if feasible > 0 {
		return e
	}
	if len(groups) == 0 {
		e.Cause.Reason = NoNodes
		return e
	}
	e.Reasons = p.countReasons(groups)
	e.general = !slices.ContainsFunc(groups, func(g *refusingNodes) bool {
		return g.reason > TooSmall || slices.ContainsFunc(g.nodes, func(n *node) bool {
			return len(n.nominees) > 0 || (g.reason == Cordoned && g.alone && p.short(n) == 0)
		})
	})
	listed := nearestListed
	if live <= nodesListed {
		listed = nodesListed
	}
	nearest := p.nearestNodes(groups, listed)
	if len(nearest) > 0 {
		e.Nearest = Shortfall{nearest[0].Name, p.shortfall(nearest[0])}
	}
	ahead := p.putAheadOfShortages(groups, nearest)
	e.Cause = p.cause(groups[0], nearest, ahead)
	for i, group := range groups {
		if i == ahead {
			for rank, n := range nearest {
				e.Obstacles = append(e.Obstacles, p.shortageOn(n, rank == 0))
			}
		}
		e.Obstacles = append(e.Obstacles, p.obstaclesOf(group, nearest, replicas, listed == nodesListed)...)
	}
	return e
}

// putAheadOfShortages returns how many groups are nearer than the nodes that
// lack room: none, if room is all that one of those lacks. Otherwise it first
// moves up a cordon or a taint that hides the room: a cordoned GPU node is the
// cause, and not the nodes without a GPU.
func (p *cycle) putAheadOfShortages(groups []*refusingNodes, nearest []*node) int {
	ahead := slices.IndexFunc(groups, func(g *refusingNodes) bool { return g.reason == TooSmall })
	if len(nearest) == 0 {
		return ahead
	}
	if p.distance(nearest[0]) < outOfReach && !p.besidesRoom(nearest[0]).Refused() {
		return 0
	}
	i := slices.IndexFunc(groups, func(g *refusingNodes) bool {
		return g.alone && slices.ContainsFunc(g.nodes, func(n *node) bool { return p.short(n) == 0 })
	})
	if i < 0 {
		return ahead
	}
	hiding := groups[i]
	copy(groups[ahead+1:i+1], groups[ahead:i])
	groups[ahead] = hiding
	return ahead + 1
}

// poll groups nodes by their Refusal, those nearest to taking the pod first. The next poll reuses the groups' lists.
func (p *cycle) poll() (groups []*refusingNodes, live, feasible int) {
	byRefusal := map[Refusal]*refusingNodes{}
	var group *refusingNodes
	for _, n := range p.cluster.nodes {
		if n.lost {
			continue
		}
		live++
		r := p.unnamed
		if !r.Refused() || slices.Contains(p.nodes, n) {
			r = p.check(n)
		}
		if !r.Refused() {
			feasible++
			continue
		}
		if group == nil || group.Refusal != r {
			group = byRefusal[r]
			if group == nil {
				group = &refusingNodes{Refusal: r}
				if len(groups) < len(p.cluster.polled) {
					group.nodes = p.cluster.polled[len(groups)].nodes[:0]
				}
				byRefusal[r], groups = group, append(groups, group)
			}
		}
		group.nodes = append(group.nodes, n)
	}
	p.cluster.polled = slices.Clone(groups)
	slices.SortStableFunc(groups, func(a, b *refusingNodes) int {
		return cmp.Or(b.nearness()-a.nearness(), len(b.nodes)-len(a.nodes))
	})
	return groups, live, feasible
}

func (p *cycle) countReasons(groups []*refusingNodes) map[string]int {
	counts := map[string]int{}
	for _, group := range groups {
		for _, key := range group.keys(p.pod.Spec.Requests) {
			counts[key] += len(group.nodes)
		}
	}
	return counts
}

// nearness follows the order of the filters, except that a node which the pod
// selects is nearer than one that it does not, and a cordon is soonest lifted.
func (r Refusal) nearness() int {
	const step = 3
	switch {
	case r.alone && r.reason == Cordoned:
		return step*int(WrongNode) + 2
	case r.alone:
		return step*int(WrongNode) + 1
	}
	return step * int(r.reason)
}
