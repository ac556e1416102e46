package cluster

import (
	"unique"

	"kubesnap/internal/simulate/fact"
)

// checkOccupied runs the filters that depend on other pods. Like the scheduler,
// it requires a fit both with and without the pods nominated to the node.
func (p *cycle) checkOccupied(n *node) Refusal {
	var ahead []*Pod
	for _, nominee := range n.nominees {
		if nominee != p.pod && nominee.on == nil && !nominee.deleted && nominee.Spec.priority >= p.pod.Spec.priority {
			ahead = append(ahead, nominee)
		}
	}
	if len(ahead) == 0 {
		return p.filter(n)
	}
	r := p.filterWith(ahead, n)
	if r.reason == TooSmall && p.short(n) != r.short {
		r.detail = unique.Make(fact.HeldForNominee.Of(ahead[0].Namespace + "/" + ahead[0].Name))
	}
	if r.Refused() {
		return r
	}
	return p.filter(n)
}

// filterWith filters as if some nominated pods were on the node. The scheduler
// drops the filters that have nothing to do before it adds those pods, so their
// anti-affinity and their exclusive claims count only if the filter runs anyway.
func (p *cycle) filterWith(nominees []*Pod, n *node) Refusal {
	c, near := p.cluster, &p.neighbours
	checksNeighbours := len(near.wants)+len(near.avoids)+len(near.objecting) > 0
	tally := func(nominee *Pod, delta int) {
		p.tallySpread(nominee, n, delta)
		if checksNeighbours {
			p.tallyNeighbour(nominee, n, delta)
		}
		if len(p.pod.Spec.disks) == 0 {
			c.storage.use(nominee, -delta)
		}
	}
	for _, nominee := range nominees {
		c.attach(nominee, n, nominee.Spec.Requests)
		tally(nominee, 1)
	}
	r := p.filter(n)
	for _, nominee := range nominees {
		tally(nominee, -1)
		c.detach(nominee)
	}
	return r
}
