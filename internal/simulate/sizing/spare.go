package sizing

import (
	corev1 "k8s.io/api/core/v1"

	"kubesnap/internal/simulate/scenario"
)

// spareRoom is the cluster's room beyond its pods' requests, as if any pod could use any of it.
// It rules out, without a trial, removing more than that.
type spareRoom struct {
	total  room
	ofNode map[string]room
	// inZone has all the room of each zone whose loss must be survived.
	inZone map[string]room
}

var sharedResources = []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourcePods}

func (s *search) spareRoom() spareRoom {
	c, unplaced := s.best.outcome.Cluster, s.best.cannotSurvive()
	spare := spareRoom{room{}, map[string]room{}, map[string]room{}}
	for _, node := range c.Nodes() {
		pods := c.PodsOn(node.Name)
		r := roomOf(node, pods)
		spare.ofNode[node.Name] = r
		if s.Changes.LoseEach == scenario.ByZone && node.Zone != "" && spare.inZone[node.Zone] == nil {
			spare.inZone[node.Zone] = room{}
		}
		for _, name := range sharedResources {
			var used int64
			for _, pod := range pods {
				if !pod.IsDaemon() && !pod.Terminating && !unplaced[pod.Workload] {
					used += pod.Spec.Requests.Of(name)
				}
			}
			if node.Spec.Unschedulable || used > r[name] {
				r[name] = used
			}
			spare.total[name] += r[name] - used
			if spare.inZone[node.Zone] != nil {
				spare.inZone[node.Zone][name] += r[name]
			}
		}
	}
	return spare
}

// giveUp takes away a node's room, unless too little would be left.
func (s spareRoom) giveUp(node removable) bool {
	r := s.ofNode[node.name]
	if node.offer != nil {
		r = node.offer.room
	}
	for _, name := range sharedResources {
		var lost int64
		for zone, inZone := range s.inZone {
			if zone == node.zone {
				lost = max(lost, inZone[name]-r[name])
			} else {
				lost = max(lost, inZone[name])
			}
		}
		if s.total[name]-r[name] < lost {
			return false
		}
	}
	for _, name := range sharedResources {
		s.total[name] -= r[name]
		if s.inZone[node.zone] != nil {
			s.inZone[node.zone][name] -= r[name]
		}
	}
	return true
}
