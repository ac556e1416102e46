package sizing

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"kubesnap/internal/lists"
	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/scenario"
)

// setLowerBounds works from the trial in which the most pods have a node.
func (s *search) setLowerBounds() {
	c := s.best.outcome.Cluster
	pools, unplaced := scenario.PoolsOf(c.Nodes()), s.notPlannedFor()
	for _, p := range s.pools {
		confined, requests := map[*cluster.Spec]bool{}, map[corev1.ResourceName][]int64{}
		hasOnlyPool := map[string]bool{}
		for _, node := range pools[p.name] {
			for _, pod := range c.PodsOn(node.Name) {
				if pod.IsDaemon() || pod.Terminating || unplaced[pod.Workload] {
					continue
				}
				if _, known := confined[pod.Spec]; !known {
					confined[pod.Spec] = s.isConfined(pod, p, hasOnlyPool)
				}
				for _, request := range pod.Spec.Requests {
					if confined[pod.Spec] {
						requests[request.Name] = append(requests[request.Name], request.Value)
					}
				}
			}
		}
		rooms := lists.Map(p.nodes, func(node cluster.Node) room { return roomOf(node, c.PodsOn(node.Name)) })
		for name, sizes := range requests {
			p.lowerBound = max(p.lowerBound, s.withSpares(p, fewestNodes(name, sizes, rooms, p.offers)))
		}
	}
}

// isConfined reports whether no other pool would take a pod, however much room it had. It remembers, by EligibilityKey, whether no node of another is eligible.
func (s *search) isConfined(pod *cluster.Pod, own *pool, hasOnlyPool map[string]bool) bool {
	c, key := s.best.outcome.Cluster, pod.Spec.EligibilityKey()
	if _, known := hasOnlyPool[key]; !known {
		hasOnlyPool[key] = true
		for node := range c.EligibleNodes(pod) {
			if cmp.Or(node.Pool, scenario.NoPool) != own.name {
				hasOnlyPool[key] = false
				break
			}
		}
	}
	return hasOnlyPool[key] && !slices.ContainsFunc(s.offersFor(c, pod), func(k *kind) bool { return k.pool != own })
}

// fewestNodes returns how many of the largest nodes it takes to hold some requests for one resource. They need
// its sum, and those of x or more fit on a node at most room/x times. Offered nodes can be had in any number.
func fewestNodes(name corev1.ResourceName, requests []int64, rooms []room, offers []*kind) (fewest int) {
	slices.SortFunc(requests, func(a, b int64) int { return cmp.Compare(b, a) })
	var sizes []int64
	var newSize, sum int64
	for _, r := range rooms {
		sizes = append(sizes, r[name])
	}
	for _, o := range offers {
		newSize = max(newSize, o.room[name])
	}
	slices.SortFunc(sizes, func(a, b int64) int { return cmp.Compare(b, a) })
	nodesFor := func(units, unit int64) (count int) {
		for ; units > 0 && count < len(sizes) && sizes[count] > newSize && sizes[count] >= unit; count++ {
			units -= sizes[count] / unit
		}
		if each := newSize / unit; units > 0 && each > 0 {
			count += int((units + each - 1) / each)
		}
		return count
	}
	for i, request := range requests {
		sum += request
		if i+1 == len(requests) || requests[i+1] < request {
			fewest = max(fewest, nodesFor(int64(i+1), request))
		}
	}
	return max(fewest, nodesFor(sum, 1))
}

// withSpares returns the fewest nodes of which so many outlast each loss.
func (s *search) withSpares(p *pool, survivors int) int {
	zones := scenario.CountByZone(p.nodes)
	for _, o := range p.offers {
		zones[o.zone]++
	}
	switch {
	case s.Changes.LoseEach == scenario.ByNode:
		return survivors + 1
	case s.Changes.LoseEach == scenario.ByZone && len(zones) > 1 && zones[""] == 0:
		// The fullest zone has at least the average of the others.
		return survivors + (survivors+len(zones)-2)/(len(zones)-1)
	}
	return survivors
}

// notPlannedFor returns the workloads that were given up on, and those of which some loss leaves pods pending.
func (s *search) notPlannedFor() map[cluster.Workload]bool {
	workloads := map[cluster.Workload]bool{}
	for workload := range s.crowdedOut {
		workloads[workload] = true
	}
	for _, loss := range s.best.outcome.Losses {
		for _, group := range loss.Left {
			workloads[group.Workload] = true
		}
	}
	return workloads
}
