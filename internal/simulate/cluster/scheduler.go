package cluster

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"sort"

	"kubesnap/internal/simulate/fact"
)

// Policy says what the simulated scheduler may do.
type Policy struct {
	// Thorough tries further orders and choices of node, at random but alike in every run, in search of a worse outcome.
	Thorough bool
	// LeastWork is the fewest pods that a placement counts as having, so that a long series of small ones tries fewer orders each.
	LeastWork int
	Preempt   bool
	// Evict ends a victim of preemption, and returns the pod that takes its place, or nil.
	Evict func(*Pod) *Pod
}

// strategy is one way in which pods could come to be placed.
type strategy struct {
	order func(c *Cluster, a, b *batch) int
	pack  bool
	// reversed turns round whatever else is left to chance, and a seed draws it.
	reversed bool
	seed     uint64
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
var strategies = [...]strategy{{order: smallestFirst, reversed: true}, {order: largestFirst}, {order: pickiestFirst, pack: true}}

// Scheduler places pods by one strategy.
type Scheduler struct {
	strategy
	cluster *Cluster
	random  *rand.Rand
	victims []Victim
	caveats fact.Caveats
}

// Work describes what InEachOrder is to try.
type Work struct {
	// Pods is about how many there are to place.
	Pods int
	// MayPack allows an order that packs pods more tightly than the scheduler would.
	MayPack bool
}

// InEachOrder has try do its work under each strategy, and leaves the cluster as the best one did; of equals, the last.
func (c *Cluster) InEachOrder(work Work, caveats *fact.Caveats, try func(*Scheduler) Attempt) Placement {
	var best Attempt
	var winner, last *Scheduler
	var tried []Attempt
	rollback := c.Checkpoint()
	attempt := func(s strategy) Attempt {
		rollback()
		last = &Scheduler{strategy: s, cluster: c}
		if s.seed != 0 {
			last.random = rand.New(rand.NewPCG(s.seed, 0))
		}
		tried = append(tried, try(last))
		return tried[len(tried)-1]
	}
	var random []strategy
	// Chance decides most where pods are few, and there trying is cheap.
	for i := 0; c.Policy.Thorough && work.Pods > 0 && i < min(max(2, 4000/max(work.Pods, c.Policy.LeastWork)), 40); i++ {
		random = append(random, strategy{order: func(*Cluster, *batch, *batch) int { return 0 }, seed: uint64(i + 1)})
	}
	for _, s := range append(random, strategies[:]...) {
		if s.pack && (!work.MayPack || best.unplaced() == 0) {
			break
		}
		if a := attempt(s); winner == nil || cmp.Or(a.Blocked-best.Blocked, a.unplaced()-best.unplaced()) <= 0 {
			best, winner = a, last
		}
	}
	if winner != last {
		best = attempt(winner.strategy)
	}
	caveats.Include(last.caveats)
	result := Placement{Placed: len(best.Placed), Unplaced: best.unplaced(), Onto: map[string]int{}, Left: append(best.Refused, c.Explain(best.Left)...)}
	for _, pod := range best.Placed {
		if pod.on != nil { // It may have been preempted since.
			result.Onto[pod.on.Name]++
		}
	}
	for _, victim := range last.victims {
		victim.ReplacementFits = victim.replacement != nil && victim.replacement.Bound()
		result.Victims = append(result.Victims, victim)
	}
	result.compareWith(best, tried)
	return result
}

func (p *Placement) compareWith(best Attempt, others []Attempt) {
	byWorkload := func(a Attempt) map[Workload]int {
		counts := map[Workload]int{}
		for _, pod := range a.Left {
			counts[pod.Workload]++
		}
		return counts
	}
	left, instead := byWorkload(best), map[Workload]bool{}
	for _, other := range others {
		p.UnplacedWorst = max(p.UnplacedWorst, other.unplaced())
		for w, count := range byWorkload(other) {
			if count > left[w] {
				instead[w] = true
			}
		}
	}
	p.Instead = slices.SortedFunc(maps.Keys(instead), Workload.Compare)
}

// Reorder puts things whose order is left to chance into this strategy's order.
func Reorder[T any](s *Scheduler, items []T) {
	if s.random != nil {
		s.random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	} else if s.reversed {
		slices.Reverse(items)
	}
}

// Burst returns how many of some things happen at once: all, or under a seed at least one.
func (s *Scheduler) Burst(count int) int {
	if s.random == nil {
		return count
	}
	return 1 + s.random.IntN(count)
}

// Schedule places what it can of some pods, against the competition of those already pending.
func (s *Scheduler) Schedule(pods, alreadyPending []*Pod) Attempt {
	return s.run(s.cluster.batches(pods, alreadyPending))
}

// ahead orders batches by priority, and those that have waited longer first, as the scheduler's queue does.
func ahead(a, b *batch) int {
	return cmp.Or(cmp.Compare(b.pod().Spec.priority, a.pod().Spec.priority), TrueFirst(a.alreadyPending, b.alreadyPending))
}

func (s *Scheduler) run(batches []*batch) (result Attempt) {
	queue, placed := slices.Clone(batches), map[*batch]int{}
	if s.random != nil {
		Reorder(s, queue)
	}
	slices.SortStableFunc(queue, func(a, b *batch) int {
		if order := ahead(a, b); order != 0 {
			return order
		}
		return s.order(s.cluster, a, b)
	})
	for progress := true; progress; {
		progress = false
		var again []*batch
		for len(queue) > 0 {
			b := queue[0]
			rest := b.pods[placed[b]:]
			queue, rest = queue[1:], rest[:s.Burst(len(rest))] // The pods of several workloads arrive mixed.
			count, replacements := s.place(b, rest)
			placed[b], progress = placed[b]+count, progress || count > 0
			for _, more := range s.cluster.batches(nil, replacements) {
				more.ofVictims = true
				queue = s.enqueue(queue, more)
			}
			if count == len(rest) && placed[b] < len(b.pods) {
				queue = s.enqueue(queue, b)
			} else if count < len(rest) && b.pod().Spec.dependsOnOtherPods() {
				again = append(again, b)
			}
		}
		queue = again
	}
	for _, b := range batches {
		if !b.alreadyPending {
			result.Placed, result.Left = append(result.Placed, b.pods[:placed[b]]...), append(result.Left, b.pods[placed[b]:]...)
		}
	}
	return result
}

// enqueue puts a batch behind its equals or, under a seed, anywhere among them.
func (s *Scheduler) enqueue(queue []*batch, b *batch) []*batch {
	first := sort.Search(len(queue), func(i int) bool { return ahead(queue[i], b) >= 0 })
	at := sort.Search(len(queue), func(i int) bool { return ahead(queue[i], b) > 0 })
	if s.random != nil {
		at = first + s.random.IntN(at-first+1)
	}
	return slices.Insert(queue, at, b)
}

// place places some of a batch's pods until one has no node. It returns how many, and the replacements of their victims.
func (s *Scheduler) place(b *batch, pods []*Pod) (placed int, replacements []*Pod) {
	p := s.cluster.newCycle(pods[0])
	p.random = s.random
	if s.seed%2 == 1 { // By default the scheduler prefers to spread a workload's replicas.
		p.siblings = map[*node]int{}
	}
	for placed = p.placeAll(pods, s.pack); placed < len(pods) && s.cluster.Policy.Preempt && (!b.alreadyPending || b.ofVictims); {
		found := p.findPreemption()
		if found == nil {
			break
		}
		n := s.cluster.byName[found.Node]
		for _, pod := range found.Victims {
			p.tally(pod, n, -1)
			replacement := s.cluster.Policy.Evict(pod)
			s.victims = append(s.victims, Victim{Pod: pod, Node: n.Name, replacement: replacement})
			if replacement != nil {
				replacements = append(replacements, replacement)
			}
		}
		p.place(pods[placed], n)
		placed += 1 + p.placeAll(pods[placed+1:], s.pack)
	}
	if !b.alreadyPending && (placed > 0 || p.MayLiftRefusals()) {
		s.caveats.Include(p.Caveats)
	}
	return placed, replacements
}
