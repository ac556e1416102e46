package fit

import "slices"

// nearestNodes returns the nodes that lack the least room.
func (p *probe) nearestNodes(groups []*refusers, most int) []*node {
	var nearest []*node
	var distances []float64
	for _, group := range groups {
		if group.reason != tooSmall || group.detail != "" {
			continue
		}
		for _, n := range group.nodes {
			distance := p.distance(n)
			if len(nearest) == most && distance >= distances[most-1] {
				continue
			}
			if p.besidesRoom(n).refused() {
				distance += outOfReach
			}
			i := len(distances)
			for i > 0 && distances[i-1] > distance {
				i--
			}
			nearest, distances = slices.Insert(nearest, i, n), slices.Insert(distances, i, distance)
			if len(nearest) > most {
				nearest, distances = nearest[:most], distances[:most]
			}
		}
	}
	return nearest
}

// outOfReach is added to the distance of a node on which making room would not help.
const outOfReach = 1e9

// distance sums the shares of its requests that a pod lacks on a node.
func (p *probe) distance(n *node) (distance float64) {
	for i, request := range p.pod.spec.requests {
		if column := p.needs[i].column; request.Value > p.cluster.free[column][n.position] {
			distance += float64(request.Value-p.cluster.free[column][n.position]) / float64(request.Value)
			if request.Value > n.allocatable[column] {
				distance += outOfReach
			}
		}
	}
	return distance
}

func (p *probe) shortfall(n *node) Amounts {
	var short Amounts
	for i, request := range p.pod.spec.requests {
		if lacking := request.Value - p.needs[i].free[n.position]; lacking > 0 {
			short = append(short, Amount{request.Name, lacking})
		}
	}
	return short
}

// besidesRoom returns what a node that lacks room would go on to answer.
func (p *probe) besidesRoom(n *node) refusal {
	for _, m := range p.mounts {
		if !m.reach.matches(n) {
			return m.elsewhere
		}
	}
	return p.checkTopology(n)
}

// cause names what stands in the way on the nearest nodes. When that is room,
// it adds a later filter that also narrows the choice.
func (p *probe) cause(first *refusers, nearest []*node, ahead int) string {
	switch {
	case ahead != 0:
		return reasons[first.reason].word
	case len(nearest) == 0:
		return "nominated pods"
	}
	var words []string
	for _, lacking := range p.shortfall(nearest[0]) {
		if !isCommon(lacking.Name) {
			words = []string{resourceWord(lacking.Name)}
			break
		}
		words = append(words, resourceWord(lacking.Name))
	}
	if later := max(first.reason, p.besidesRoom(nearest[0]).reason); later > tooSmall {
		words = append(words, reasons[later].word)
	}
	return And(words)
}
