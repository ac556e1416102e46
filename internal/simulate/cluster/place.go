package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"kubesnap/internal/simulate/fact"
)

// Placement is what became of the pods that a scenario asks about, in the best
// of the orders tried.
type Placement struct {
	Placed, Unplaced int
	// UnplacedWorst is Unplaced in the worst of those orders.
	UnplacedWorst int
	// Contested is set if pods that could each be placed do not all fit together.
	Contested bool
	// Proven is set if no placement at all leaves fewer pods pending.
	Proven bool
	// Instead names workloads of which another order leaves more pods pending.
	Instead []Workload
	// Left holds the unplaced pods, the largest group first.
	Left []Group
	// Onto counts the placed pods by node.
	Onto map[string]int
	// AlreadyPending counts the pods that were pending before and competed for the room.
	AlreadyPending, AlreadyPendingPlaced int
	Victims                              []Victim
}

// OrderDependent reports whether the orders tried leave different pods pending.
func (p *Placement) OrderDependent() bool { return len(p.Instead) > 0 }

// batch is identical pods that wait to be placed.
type batch struct {
	pods []*Pod
	// alreadyPending marks pods that take room but are not asked about.
	alreadyPending bool
	// ofVictims marks those among them that take the place of preempted pods.
	ofVictims bool
	// size is the largest share of an average node that one pod needs.
	size float64
}

func (b *batch) pod() *Pod { return b.pods[0] }

// Attempt is what one order of scheduling made of the pods that a scenario asks about.
type Attempt struct {
	// Placed has the pods that got a node, and Left those that did not.
	Placed, Left []*Pod
	// Refused has those that could not even be created.
	Refused []Group
	// Blocked counts what else went wrong, such as pods that could not be evicted.
	Blocked int
}

// Count returns how many pods it speaks of.
func (a Attempt) Count() int { return len(a.Placed) + a.unplaced() }

func (a Attempt) unplaced() int {
	count := len(a.Left)
	for _, group := range a.Refused {
		count += len(group.Pods)
	}
	return count
}

// Place places pods, against the competition of those already pending, and leaves the
// cluster as the best order did. With prove, it works out whether any could do better.
func (c *Cluster) Place(pods, alreadyPending []*Pod, prove bool, caveats *fact.Caveats) Placement {
	batches := c.batches(pods, alreadyPending)
	asked := slices.DeleteFunc(slices.Clone(batches), func(b *batch) bool { return b.alreadyPending })
	var unplaceable, least int
	prove = prove && !c.Policy.Preempt
	if prove {
		unplaceable, least = c.leastUnplaced(asked)
	}
	result := c.InEachOrder(Work{Pods: len(pods), MayPack: true}, caveats, func(s *Scheduler) Attempt { return s.run(batches) })
	result.CountAlreadyPending(alreadyPending)
	result.Contested, result.Proven = prove && result.Unplaced > unplaceable && len(asked) > 1, prove && result.Unplaced == least
	return result
}

// CountAlreadyPending notes what became of the pods that were pending before.
func (p *Placement) CountAlreadyPending(pods []*Pod) {
	p.AlreadyPending = len(pods)
	for _, pod := range pods {
		if pod.Bound() {
			p.AlreadyPendingPlaced++
		}
	}
}

func (c *Cluster) batches(pods, alreadyPending []*Pod) []*batch {
	for _, pod := range slices.Concat(pods, alreadyPending) {
		c.index.add(pod)
	}
	var batches []*batch
	for i, list := range [][]*Pod{alreadyPending, pods} {
		for _, alike := range c.groupAlike(list) {
			b := &batch{pods: alike, alreadyPending: i == 0}
			for _, request := range b.pod().Spec.Requests {
				if request.Name != corev1.ResourcePods {
					b.size = max(b.size, float64(request.Value)/max(1, c.averageOf(request.Name)))
				}
			}
			batches = append(batches, b)
		}
	}
	return batches
}

// averageOf returns how much of a resource a node has.
func (c *Cluster) averageOf(name corev1.ResourceName) float64 {
	average, known := c.averages[name]
	if !known {
		column := c.column(name)
		for _, n := range c.nodes {
			average += float64(n.allocatable[column]) / float64(len(c.nodes))
		}
		c.averages[name] = average
	}
	return average
}

// TrueFirst orders true before false.
func TrueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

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
