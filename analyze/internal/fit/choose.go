package fit

import "slices"

// nodesCompared is how many feasible nodes a search compares. The scheduler
// also stops early on a large cluster, at no fewer than this.
const nodesCompared = 100

// choose returns a node for the probe's pod, or nil. Like the default scheduler
// it prefers the emptiest node; with pack, the fullest.
func (p *probe) choose(pack bool) *node {
	if p.blocked.refused() || len(p.nodes) == 0 {
		return nil
	}
	if n := p.cluster.byName[p.pod.nominated]; n != nil && slices.Contains(p.nodes, n) && p.admits(n) {
		return n
	}
	var best *node
	var bestScore float64
	at := p.cluster.cursor % len(p.nodes)
	for asked, found := 0, 0; asked < len(p.nodes) && found < nodesCompared; asked++ {
		n := p.nodes[at]
		if at++; at == len(p.nodes) {
			at = 0
		}
		if !p.admits(n) {
			continue
		}
		found++
		score := p.emptiness(n)
		if pack {
			score = -score
		}
		if best == nil || score > bestScore {
			best, bestScore = n, score
		}
	}
	if !p.unnamed.refused() {
		p.cluster.cursor = at
	}
	return best
}

// The columns of CPU and memory, which follow commonResources.
const cpuColumn, memoryColumn = 1, 2

// emptiness sums the shares of CPU and memory that the pod would leave free.
func (p *probe) emptiness(n *node) (score float64) {
	for column := cpuColumn; column <= memoryColumn; column++ {
		left := n.free[column]
		if i := slices.Index(p.columns, column); i >= 0 {
			left -= p.pod.spec.requests[i].Value
		}
		score += float64(left) / float64(max(1, n.allocatable[column]))
	}
	return score
}

// placeAll places identical pods until one does not fit, and returns how many did.
func (p *probe) placeAll(pods []*Pod, pack bool) int {
	for i, pod := range pods {
		n := p.choose(pack)
		if n == nil {
			return i
		}
		p.place(pod, n)
	}
	return len(pods)
}
