package cluster

import "slices"

// Like the scheduler, a search compares every node of a small cluster, and a
// sample of the feasible ones in a large one.
const smallCluster, sampleSize = 100, 24

// otherScores stands for the scheduler's scores besides emptiness, on its scale of 0 to 2.
const otherScores = 0.8

// choose returns a node for the cycle's pod, or nil. Like the default scheduler
// it prefers the emptiest node; with pack, the fullest.
func (p *cycle) choose(pack bool) *node {
	c := p.cluster
	if p.blocked.Refused() || len(p.search) == 0 {
		return nil
	}
	if n := c.byName[p.pod.Nominated]; n != nil && slices.Contains(p.nodes, n) && p.admits(int32(n.position)) {
		return n
	}
	wanted := sampleSize
	if len(p.search) <= smallCluster {
		wanted = len(p.search)
	}
	var best *node
	var bestScore float64
	start, asked := c.cursor%len(p.search), 0
	for _, positions := range [...][]int32{p.search[start:], p.search[:start]} {
		for i := 0; i < len(positions) && wanted > 0; i, asked = i+1, asked+1 {
			if !p.hasRoom(positions[i]) || p.check(c.nodes[positions[i]]).Refused() {
				continue
			}
			wanted--
			n := c.nodes[positions[i]]
			score := p.emptiness(n)
			if pack {
				score = -score
			}
			if p.random != nil {
				score += p.random.Float64()*otherScores - float64(p.siblings[n])
			}
			if best == nil || score > bestScore {
				best, bestScore = n, score
			}
		}
	}
	if asked < len(p.search) {
		c.cursor += asked
	}
	return best
}

// The first columns follow commonResources.
const podsColumn, cpuColumn, memoryColumn = 0, 1, 2

// emptiness sums the shares of CPU and memory that the pod would leave free.
func (p *cycle) emptiness(n *node) (score float64) {
	for column := cpuColumn; column <= memoryColumn; column++ {
		left := p.cluster.free[column][n.position]
		for i := range p.needs {
			if p.needs[i].column == column {
				left -= p.needs[i].amount
			}
		}
		score += float64(left) / float64(max(1, n.allocatable[column]))
	}
	return score
}

// placeAll places identical pods until one does not fit, and returns how many did.
func (p *cycle) placeAll(pods []*Pod, pack bool) int {
	for i, pod := range pods {
		n := p.choose(pack)
		if n == nil {
			return i
		}
		p.place(pod, n)
	}
	return len(pods)
}
