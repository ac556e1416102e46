package cluster

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"kubesnap/analyze/internal/simulate/fact"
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
}

// OrderDependent reports whether the orders tried leave different pods pending.
func (p *Placement) OrderDependent() bool { return len(p.Instead) > 0 }

// batch is identical pods that wait to be placed.
type batch struct {
	pods []*Pod
	// alreadyPending marks pods that take room but are not asked about.
	alreadyPending bool
	// size is the largest share of an average node that one pod needs.
	size float64
}

func (b *batch) pod() *Pod { return b.pods[0] }

// strategy is one way in which pods could come to be placed.
type strategy struct {
	order func(c *Cluster, a, b *batch) int
	pack  bool
}

func largestFirst(_ *Cluster, a, b *batch) int { return cmp.Compare(b.size, a.size) }

// smallestFirst also reverses ties, so that equal pods show their rivalry.
func smallestFirst(_ *Cluster, a, b *batch) int {
	return cmp.Or(cmp.Compare(a.size, b.size), cmp.Compare(b.pod().Name, a.pod().Name))
}

func pickiestFirst(c *Cluster, a, b *batch) int {
	tied := func(pod *Pod) bool {
		return pod.Only != "" || len(pod.Claims)+len(pod.Spec.ports)+len(pod.Spec.antiAffinityTerms) > 0
	}
	return cmp.Or(TrueFirst(tied(a.pod()), tied(b.pod())), c.openNodes(c.rule(a.pod().Spec))-c.openNodes(c.rule(b.pod().Spec)), largestFirst(c, a, b))
}

// The first two spread pods as the scheduler does. The third, for when both
// fail, shows whether the room is there at all.
var strategies = [...]strategy{{order: smallestFirst}, {order: largestFirst}, {order: pickiestFirst, pack: true}}

// attempt is the result of a strategy.
type attempt struct {
	strategy
	placed   map[*batch]int
	unplaced int
	left     map[Workload]int
	fact.Caveats
}

// Place places pods, against the competition of those already pending, and leaves the
// cluster as the best strategy did. With prove, it works out whether any could do better.
func (c *Cluster) Place(pods, alreadyPending []*Pod, prove bool, caveats *fact.Caveats) Placement {
	batches := c.batches(pods, alreadyPending)
	var unplaceable, least int
	if prove {
		unplaceable, least = c.leastUnplaced(batches)
	}
	best, attempts := c.tryAll(batches)
	result := Placement{
		Placed: len(pods) - best.unplaced, Unplaced: best.unplaced, Onto: map[string]int{}, AlreadyPending: len(alreadyPending),
		Contested: prove && best.unplaced > unplaceable && countAsked(batches) > 1, Proven: prove && best.unplaced == least,
	}
	instead := map[Workload]bool{}
	for _, other := range attempts {
		result.UnplacedWorst = max(result.UnplacedWorst, other.unplaced)
		for w, count := range other.left {
			if count > best.left[w] {
				instead[w] = true
			}
		}
	}
	result.Instead = slices.SortedFunc(maps.Keys(instead), func(a, b Workload) int { return cmp.Compare(a.String(), b.String()) })
	explanations := explainer{}
	caveats.Include(best.Caveats)
	for _, b := range batches {
		placed := best.placed[b]
		if b.alreadyPending {
			result.AlreadyPendingPlaced += placed
			continue
		}
		for _, pod := range b.pods[:placed] {
			result.Onto[pod.on.Name]++
		}
		if left := b.pods[placed:]; len(left) > 0 {
			result.Left = append(result.Left, newGroup(left, explanations.explain(c.newCycle(left[0]), left)))
		}
	}
	slices.SortStableFunc(result.Left, func(a, b Group) int { return len(b.Pods) - len(a.Pods) })
	return result
}

// tryAll keeps the placement that leaves the fewest pods pending, and of equals the last.
func (c *Cluster) tryAll(batches []*batch) (best attempt, all []attempt) {
	rollback, bestIsLast := c.Checkpoint(), false
	for i, s := range strategies {
		if s.pack && best.unplaced == 0 {
			break
		}
		rollback()
		all = append(all, c.try(s, batches))
		if bestIsLast = i == 0 || all[i].unplaced <= best.unplaced; bestIsLast {
			best = all[i]
		}
	}
	if !bestIsLast {
		rollback()
		c.try(best.strategy, batches)
	}
	return best, all
}

func countAsked(batches []*batch) (count int) {
	for _, b := range batches {
		if !b.alreadyPending {
			count++
		}
	}
	return count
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

// try places pods by priority, and those that have waited longer first, as the scheduler's queue does.
func (c *Cluster) try(s strategy, batches []*batch) attempt {
	result := attempt{strategy: s, placed: map[*batch]int{}, left: map[Workload]int{}}
	queue := slices.SortedStableFunc(slices.Values(batches), func(a, b *batch) int {
		if order := cmp.Or(cmp.Compare(b.pod().Spec.priority, a.pod().Spec.priority), TrueFirst(a.alreadyPending, b.alreadyPending)); order != 0 {
			return order
		}
		return s.order(c, a, b)
	})
	for progress := true; progress; {
		progress = false
		var again []*batch
		for _, b := range queue {
			rest := b.pods[result.placed[b]:]
			p := c.newCycle(rest[0])
			placed := p.placeAll(rest, s.pack)
			result.placed[b] += placed
			progress = progress || placed > 0
			if placed > 0 && !b.alreadyPending {
				result.Include(p.Caveats)
			}
			if placed < len(rest) && b.pod().Spec.dependsOnOtherPods() {
				again = append(again, b)
			}
		}
		queue = again
	}
	for _, b := range batches {
		if !b.alreadyPending {
			for _, pod := range b.pods[result.placed[b]:] {
				result.left[pod.Workload]++
				result.unplaced++
			}
		}
	}
	return result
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
