package cluster

import (
	"slices"

	"kubesnap/internal/simulate/fact"
)

// Headroom is how many more replicas of a workload fit.
type Headroom struct {
	Count int
	Onto  map[string]int
	// Next is the first replica that does not.
	Next Group
}

// Fill places one replica after another, until one has no node or admit refuses it.
func (c *Cluster) Fill(replica func(i int) *Pod, admit func(i int, pod *Pod) Refusal, caveats *fact.Caveats) *Headroom {
	headroom := &Headroom{Onto: map[string]int{}}
	c.index.learn(replica(0).Spec)
	var p *cycle
	for ; ; headroom.Count++ {
		pod := replica(headroom.Count)
		if p == nil || !slices.Equal(pod.Claims, p.pod.Claims) || c.index.selectedLabels(pod) != c.index.selectedLabels(p.pod) {
			p = c.newCycle(pod)
		}
		n := p.choose(false)
		if n == nil {
			headroom.Next = newGroup([]*Pod{pod}, c.newCycle(pod).explain([]*Pod{pod}))
			return headroom
		}
		if r := admit(headroom.Count, pod); r.Refused() {
			headroom.Next = c.RefusedGroup([]*Pod{pod}, r)
			return headroom
		}
		p.place(pod, n)
		headroom.Onto[n.Name]++
		caveats.Include(p.Caveats)
	}
}

// HasNodeFor reports whether some node would take the pod now.
func (c *Cluster) HasNodeFor(pod *Pod) bool { return c.newCycle(pod).choose(false) != nil }

// RefusedGroup explains pods that are refused before any node is looked at.
func (c *Cluster) RefusedGroup(pods []*Pod, r Refusal) Group {
	return newGroup(pods, (&cycle{cluster: c, pod: pods[0], blocked: r}).explain(pods))
}

// Explain groups pods that have no node, the largest group first, and says why.
func (c *Cluster) Explain(pods []*Pod) (groups []Group) {
	explanations := explainer{}
	for _, alike := range c.groupAlike(pods) {
		groups = append(groups, newGroup(alike, explanations.explain(c.newCycle(alike[0]), alike)))
	}
	slices.SortStableFunc(groups, func(a, b Group) int { return len(b.Pods) - len(a.Pods) })
	return groups
}

// PlaceOne places a pod on the emptiest node that takes it, as the scheduler would, or with pack on the fullest.
func (c *Cluster) PlaceOne(pod *Pod, pack bool) bool {
	c.index.learn(pod.Spec)
	return c.newCycle(pod).placeAll([]*Pod{pod}, pack) == 1
}
