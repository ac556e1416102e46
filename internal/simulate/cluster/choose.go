package cluster

import (
	"math"
	"math/rand/v2"
	"slices"
)

// The first columns follow commonResources.
const podsColumn, cpuColumn, memoryColumn = 0, 1, 2

// smallCluster is the number of nodes up to which the scheduler looks at them all.
const smallCluster = 100

// nodesToFind returns how many feasible nodes the scheduler is content with, among so many.
func nodesToFind(nodes int) int { return max(smallCluster, nodes*max(5, 50-nodes/125)/100) }

// dice draws what a trial leaves to chance, and remembers whether there was any choice. Nil always draws the first.
type dice struct {
	random *rand.Rand
	thrown bool
}

func (d *dice) draw(choices int) int {
	if d == nil || choices <= 1 {
		return 0
	}
	d.thrown = true
	return d.random.IntN(choices)
}

// scratch has lists that each search reuses. They have room for every node.
type scratch struct {
	feasible, totals []int32
	sums             []int64
	// counts is all zeros between uses.
	counts []int32
	// seen has, for each domain and for noDomain, the last round of countDistinct that met it.
	seen  []int
	round int
}

func (s *scratch) fit(nodes int) {
	if len(s.feasible) < nodes {
		nodes *= 2
		*s = scratch{feasible: make([]int32, nodes), totals: make([]int32, nodes), sums: make([]int64, nodes), counts: make([]int32, nodes), seen: make([]int, nodes+1)}
	}
}

func (s *scratch) countDistinct(t *topology, positions []int32) (count int) {
	s.round++
	for _, position := range positions {
		if seen := &s.seen[t.domainOf[position]+1]; *seen != s.round {
			*seen, count = s.round, count+1
			if count > t.domains || count == t.domains && t.complete {
				break
			}
		}
	}
	return count
}

// choose returns the node that the scheduler would give the cycle's pod, or nil.
func (p *cycle) choose(d *dice) *node {
	c := p.cluster
	if p.blocked.Refused() {
		return nil
	}
	if p.pod.Nominated != "" {
		if n := c.byName[p.pod.Nominated]; n != nil && slices.Contains(p.nodes, n) && p.admits(int32(n.position)) {
			return n
		}
	}
	wanted := nodesToFind(c.live)
	if c.Policy.FirstFit {
		wanted = 1
	}
	best := p.bestOf(p.findFeasible(wanted, d))
	if len(best) == 0 {
		return nil
	}
	return c.nodes[best[d.draw(len(best))]]
}

// bestOf keeps those of some feasible nodes that have the highest score.
func (p *cycle) bestOf(feasible []int32) []int32 {
	if len(feasible) <= 1 {
		return feasible
	}
	highest, ties := int32(math.MinInt32), 0
	for i, total := range p.score(feasible) {
		if total < highest {
			continue
		}
		if total > highest {
			highest, ties = total, 0
		}
		feasible[ties], ties = feasible[i], ties+1
	}
	return feasible[:ties]
}

// hasNode reports whether some node admits the cycle's pod.
func (p *cycle) hasNode() bool { return !p.blocked.Refused() && len(p.findFeasible(1, nil)) > 0 }

// findFeasible returns up to so many nodes that admit the pod. The scheduler
// goes on from where its last search ended, which could be anywhere.
func (p *cycle) findFeasible(wanted int, d *dice) []int32 {
	p.cluster.scratch.fit(len(p.cluster.nodes))
	search, quick := p.candidates()
	feasible, start := p.cluster.scratch.feasible[:0], 0
	if len(search) > wanted {
		start = d.draw(len(search))
		if p.kept && !p.narrowed && len(search) > smallCluster {
			search, start = p.withoutFullNodes(search, start)
		}
	}
	for _, rest := range [...][]int32{search[start:], search[:start]} {
		for len(rest) > 0 && len(feasible) < wanted {
			count := min(len(rest), max(16, wanted-len(feasible)))
			feasible, rest = p.appendFeasible(feasible, rest[:count], quick), rest[count:]
		}
	}
	return feasible[:min(wanted, len(feasible))]
}

// appendFeasible sifts nodes by one test at a time, the cheapest first.
func (p *cycle) appendFeasible(feasible, positions []int32, quick bool) []int32 {
	c, kept := p.cluster, feasible[len(feasible):len(feasible)+len(positions)]
	for needs := p.needs; len(needs) > 0; needs = needs[min(3, len(needs)):] {
		// Most pods need three resources. Nodes with and without room are mixed, so a branch would often be mispredicted.
		first, second, third := needs[0], needs[min(1, len(needs)-1)], needs[min(2, len(needs)-1)]
		firstFree := c.free[first.column]
		secondFree, thirdFree, count := c.free[second.column][:len(firstFree)], c.free[third.column][:len(firstFree)], 0
		for _, position := range positions {
			kept[count] = position
			count += 1 + int(((firstFree[position]-first.amount)|(secondFree[position]-second.amount)|(thirdFree[position]-third.amount))>>63)
		}
		positions = kept[:count]
	}
	switch {
	case !quick:
		positions = slices.DeleteFunc(positions, func(position int32) bool { return p.check(c.nodes[position]).Refused() })
	case len(p.spreads) > 0 || p.neighbours.any():
		positions = slices.DeleteFunc(positions, func(position int32) bool { return p.checkTopology(position).Refused() })
	}
	return feasible[:len(feasible)+len(positions)]
}

// candidates returns the nodes to search. It reports whether only room and topology are left to check on them.
func (p *cycle) candidates() (positions []int32, quick bool) {
	if p.narrowed {
		return p.search, false
	}
	spec := p.pod.Spec
	return p.cluster.openNodes(p.rule), len(p.mounts)+len(spec.disks)+len(spec.ports) == 0 && !p.demand.applies && !p.cluster.hasNominees
}

// placeAll places identical pods until one does not fit, and returns how many did.
func (p *cycle) placeAll(pods []*Pod) int {
	for i, pod := range pods {
		n := p.choose(nil)
		if n == nil {
			return i
		}
		p.place(pod, n)
	}
	return len(pods)
}
