package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// nearestNodes returns the nodes that lack the least room.
func (p *cycle) nearestNodes(groups []*refusingNodes, most int) []*node {
	var nearest []*node
	var distances []float64
	for _, group := range groups {
		if group.reason != TooSmall || group.hasDetail() {
			continue
		}
		for _, n := range group.nodes {
			distance := p.distance(n)
			if len(nearest) == most && distance >= distances[most-1] {
				continue
			}
			if p.besidesRoom(n).Refused() {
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
func (p *cycle) distance(n *node) (distance float64) {
	for i, request := range p.pod.Spec.Requests {
		if column := p.needs[i].column; request.Value > p.cluster.free[column][n.position] {
			distance += float64(request.Value-p.cluster.free[column][n.position]) / float64(request.Value)
			if request.Value > n.allocatable[column] {
				distance += outOfReach
			}
		}
	}
	return distance
}

func (p *cycle) shortfall(n *node) Amounts {
	var short Amounts
	for i, request := range p.pod.Spec.Requests {
		if lacking := request.Value - p.needs[i].free[n.position]; lacking > 0 {
			short = append(short, Amount{request.Name, lacking})
		}
	}
	return short
}

// besidesRoom returns what a node that lacks room would go on to answer.
func (p *cycle) besidesRoom(n *node) Refusal {
	for _, m := range p.mounts {
		if !m.affinity.matches(n) {
			return m.elsewhere
		}
	}
	return p.checkTopology(n)
}

// cause finds what stands in the way on the nearest nodes. When that is room,
// it adds a later filter that also narrows the choice.
func (p *cycle) cause(first *refusingNodes, nearest []*node, ahead int) (cause Cause) {
	switch {
	case ahead != 0:
		return Cause{Reason: first.reason}
	case len(nearest) == 0:
		return Cause{Reason: HeldForNominees}
	}
	for _, lacking := range p.shortfall(nearest[0]) {
		if !IsCommon(lacking.Name) {
			cause.Resources = []corev1.ResourceName{lacking.Name}
			break
		}
		cause.Resources = append(cause.Resources, lacking.Name)
	}
	if later := max(first.reason, p.besidesRoom(nearest[0]).reason); later > TooSmall {
		cause.Reason = later
	}
	return cause
}
