package fit

// checkOccupied runs the filters that depend on other pods. Like the scheduler,
// it requires a fit both with and without the pods nominated to the node.
func (p *probe) checkOccupied(n *node) refusal {
	var ahead []*Pod
	for _, nominee := range n.nominees {
		if nominee != p.pod && nominee.on == nil && !nominee.deleted && nominee.spec.priority >= p.pod.spec.priority {
			ahead = append(ahead, nominee)
		}
	}
	if len(ahead) == 0 {
		return p.filter(n)
	}
	r := p.filterWith(ahead, n)
	if r.reason == tooSmall && p.short(n) != r.short {
		r.detail = "its room is held for nominated pod " + ahead[0].Namespace + "/" + ahead[0].Name
	}
	if r.refused() {
		return r
	}
	return p.filter(n)
}

// filterWith filters as if some nominated pods were on the node. The scheduler
// drops the filters that have nothing to do before it adds those pods, so their
// anti-affinity and their exclusive claims count only if the filter runs anyway.
func (p *probe) filterWith(nominees []*Pod, n *node) refusal {
	c, near := p.cluster, &p.neighbours
	checksNeighbours := len(near.wants)+len(near.avoids)+len(near.objecting) > 0
	tally := func(nominee *Pod, delta int) {
		p.tallySpread(nominee, n, delta)
		if checksNeighbours {
			p.tallyNeighbour(nominee, n, delta)
		}
		if len(p.pod.spec.disks) == 0 {
			c.storage.use(nominee, -delta)
		}
	}
	for _, nominee := range nominees {
		c.attach(nominee, n, nominee.spec.requests)
		tally(nominee, 1)
	}
	r := p.filter(n)
	for _, nominee := range nominees {
		tally(nominee, -1)
		c.detach(nominee)
	}
	return r
}
