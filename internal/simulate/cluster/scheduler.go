package cluster

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"kubesnap/internal/simulate/fact"
)

// Policy says what the simulated scheduler may do, and how many trials an answer takes.
type Policy struct {
	Preempt bool
	// Evict ends a victim of preemption, and returns the pod that takes its place, or nil.
	Evict func(*Pod) *Pod
	// Autoscale, if set, may add nodes for the pods that no node takes. They are then tried again.
	Autoscale func(s *Scheduler, pending []*Pod) (added bool)
	// FirstFit gives a pod any node that admits it. That shows whether there is room, and spares the ranking.
	FirstFit bool
	// VerdictOnly ends the trials at the first that fails.
	VerdictOnly bool
	// MostTrials, if set, ends them sooner than a verdict may.
	MostTrials int
	// Done ends them when the answer is no longer wanted.
	Done <-chan struct{}
	// Member, if set, shares out the trials with the rest of its crew.
	Member *Member
}

// Scheduler places pods in one trial, and draws all that is left to chance in it.
type Scheduler struct {
	cluster *Cluster
	dice    dice
	// mixes is set if workloads create their pods side by side, and not in bursts. backlog
	// is set if pods come faster than they are placed, so that the queue can sort them by priority.
	mixes, backlog bool
	victims        []Victim
	// offered has the batches of every call.
	offered []*batch
	caveats fact.Caveats
}

// NewScheduler begins a trial. The same seed gives the same trial.
func (c *Cluster) NewScheduler(seed uint64) *Scheduler {
	return &Scheduler{cluster: c, dice: dice{random: rand.New(rand.NewPCG(seed, 0))}, mixes: seed&1 == 1, backlog: seed&2 == 0 || !c.Policy.Preempt}
}

// Reorder shuffles things whose order is left to chance.
func Reorder[T any](s *Scheduler, items []T) {
	for i := len(items) - 1; i > 0; i-- {
		j := s.dice.draw(i + 1)
		items[i], items[j] = items[j], items[i]
	}
}

// Burst returns how many of some things happen at once, which is at least one.
func (s *Scheduler) Burst(count int) int { return count - s.dice.draw(count) }

// batch is pods of one class that wait to be placed, in the order in which they were created.
type batch struct {
	pods []*Pod
	role role
	// placed counts those that have got a node. stuck is set while the next has found none.
	placed int
	stuck  bool
}

type role int8

const (
	// alreadyPending pods have waited longest. They take room, but are not asked about.
	alreadyPending role = iota
	askedAbout
	// afterPreemption pods take the place of victims.
	afterPreemption
)

func (b *batch) pod() *Pod { return b.pods[0] }

func (b *batch) waits() bool { return b.stuck || b.pod().isWithheld() }

func (c *Cluster) batches(pods []*Pod, role role) (batches []*batch) {
	byClass := map[*class]*batch{}
	for _, pod := range pods {
		if pod.isWithheld() {
			batches = append(batches, &batch{pods: []*Pod{pod}, role: role})
			continue
		}
		k := c.classOf(pod)
		if byClass[k] == nil {
			byClass[k] = &batch{role: role}
			batches = append(batches, byClass[k])
		}
		byClass[k].pods = append(byClass[k].pods, pod)
	}
	return batches
}

// burst is some pods of a batch that reach the scheduler one after another.
type burst struct {
	*batch
	count int
}

// Schedule places what it can of some pods, against the competition of those already pending.
func (s *Scheduler) Schedule(pods, rivals []*Pod) Attempt {
	return s.run(append(s.cluster.batches(rivals, alreadyPending), s.cluster.batches(pods, askedAbout)...))
}

// PlaceUnlessItStrands schedules one pod, and takes that back if it gets no node or a victim of it finds no room.
func (s *Scheduler) PlaceUnlessItStrands(pod *Pod) bool {
	rollback, before := s.cluster.Checkpoint(), len(s.victims)
	s.offered = nil
	s.Schedule([]*Pod{pod}, nil)
	settleReplacements(s.victims[before:])
	if pod.Bound() && !slices.ContainsFunc(s.victims[before:], Victim.Stranded) {
		return true
	}
	rollback()
	return false
}

// run goes on until the pods that still wait have no more to hope for: from other pods, from preemption or from an autoscaler.
func (s *Scheduler) run(batches []*batch) (result Attempt) {
	for _, b := range batches {
		b.placed, b.stuck = 0, false
	}
	s.offered = append(s.offered, batches...)
	all := slices.Clone(batches)
	for queue := s.arrivals(batches, s.backlog); len(queue) > 0; queue = s.arrivals(all, true) {
		victims, placed := len(s.victims), false
		for _, next := range queue {
			before := next.placed
			all = append(all, s.place(next)...)
			placed = placed || next.placed > before
		}
		all = slices.DeleteFunc(all, func(b *batch) bool { return b.placed == len(b.pods) })
		roomFreed, waits := len(s.victims) > victims, true
		for _, b := range all {
			b.stuck = b.stuck && !roomFreed && (!placed || !b.pod().Spec.dependsOnOtherPods())
			waits = waits && b.waits()
		}
		if waits {
			s.autoscale(all)
		}
	}
	for _, b := range batches {
		if b.role == askedAbout {
			result.Placed, result.Left = append(result.Placed, b.pods[:b.placed]...), append(result.Left, b.pods[b.placed:]...)
		}
	}
	return result
}

func (s *Scheduler) autoscale(stuck []*batch) {
	if len(stuck) == 0 || s.cluster.Policy.Autoscale == nil {
		return
	}
	var pending []*Pod
	for _, b := range stuck {
		pending = append(pending, b.pods[b.placed:]...)
	}
	pending = slices.DeleteFunc(pending, (*Pod).isWithheld)
	if len(pending) > 0 && s.cluster.Policy.Autoscale(s, pending) {
		for _, b := range stuck {
			b.stuck = false
		}
	}
}

// arrivals puts the pods that are worth a try into the order in which the scheduler takes them.
func (s *Scheduler) arrivals(batches []*batch, byPriority bool) (queue []burst) {
	batches = slices.DeleteFunc(slices.Clone(batches), (*batch).waits)
	if len(batches) == 1 {
		return []burst{{batches[0], len(batches[0].pods) - batches[0].placed}}
	}
	samePriority := true
	for _, b := range batches {
		samePriority = samePriority && b.pod().Spec.priority == batches[0].pod().Spec.priority
		for left := len(b.pods) - b.placed; left > 0; left -= queue[len(queue)-1].count {
			count := 1
			if !s.mixes {
				count = s.Burst(left)
			}
			queue = append(queue, burst{b, count})
		}
	}
	Reorder(s, queue)
	older := 0
	for i, next := range queue {
		if next.role == alreadyPending {
			queue[older], queue[i], older = next, queue[older], older+1
		}
	}
	if !samePriority {
		sorted := queue[:older]
		if byPriority {
			sorted = queue
		}
		slices.SortStableFunc(sorted, func(a, b burst) int { return cmp.Compare(b.pod().Spec.priority, a.pod().Spec.priority) })
	}
	return queue
}

// place places a burst's pods until one has no node. It returns the pods that take the place of their victims.
func (s *Scheduler) place(next burst) []*batch {
	if next.stuck && !next.pod().Spec.dependsOnOtherPods() {
		return nil
	}
	p, before := s.cluster.cycleFor(next.pod()), next.placed
	var replacements []*Pod
	for range next.count {
		n := p.choose(&s.dice)
		if n == nil && s.cluster.Policy.Preempt && next.role != alreadyPending {
			n, replacements = s.preempt(p, replacements)
		}
		next.stuck = n == nil
		if next.stuck {
			break
		}
		p.place(next.pods[next.placed], n)
		next.placed++
	}
	if next.role != alreadyPending && (next.placed > before || p.MayLiftRefusals()) {
		s.caveats.Include(p.Caveats)
	}
	if replacements == nil {
		return nil
	}
	return s.cluster.batches(replacements, afterPreemption)
}

// preempt clears a node for the cycle's pod, if it can, and adds what replaces the victims to a list.
func (s *Scheduler) preempt(p *cycle, replacements []*Pod) (*node, []*Pod) {
	c, found := s.cluster, p.findPreemption(&s.dice)
	if found == nil {
		return nil, replacements
	}
	n := c.byName[found.Node]
	for _, pod := range found.Victims {
		if !p.kept {
			p.tally(pod, n, -1)
		}
		// A pod that this simulation placed can stand for its own replacement.
		replacement := pod
		if pod.NodeName == "" {
			c.unbind(pod)
		} else {
			replacement = c.Policy.Evict(pod)
		}
		s.victims = append(s.victims, Victim{Pod: pod, Node: n.Name, replacement: replacement})
		c.OnRollback(func() { s.victims = s.victims[:len(s.victims)-1] })
		if replacement != nil {
			replacements = append(replacements, replacement)
		}
	}
	return n, replacements
}
