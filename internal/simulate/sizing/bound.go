package sizing

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/scenario"
)

// setLowerBounds works from the trial in which the most pods have a node.
func (s *search) setLowerBounds() {
	c := s.best.outcome.Cluster
	pools, poolOf, unplaced := scenario.PoolsOf(c.Nodes()), map[string]string{}, s.best.cannotSurvive()
	for name, nodes := range pools {
		for _, node := range nodes {
			poolOf[node.Name] = name
		}
	}
	for _, p := range s.pools {
		confined, requests := map[*cluster.Spec]bool{}, map[corev1.ResourceName][]int64{}
		for _, node := range pools[p.name] {
			for _, pod := range c.PodsOn(node.Name) {
				if pod.IsDaemon() || pod.Terminating || unplaced[pod.Workload] {
					continue
				}
				if _, known := confined[pod.Spec]; !known {
					confined[pod.Spec] = s.isConfined(pod, p, poolOf)
				}
				for _, request := range pod.Spec.Requests {
					if confined[pod.Spec] {
						requests[request.Name] = append(requests[request.Name], request.Value)
					}
				}
			}
		}
		var rooms, offered []room
		for _, node := range p.nodes {
			rooms = append(rooms, roomOf(node, c.PodsOn(node.Name)))
		}
		for _, o := range p.offers {
			offered = append(offered, o.room)
		}
		for name, sizes := range requests {
			p.lowerBound = max(p.lowerBound, s.withSpares(p, fewestNodes(name, sizes, rooms, offered)))
		}
	}
}

// isConfined reports whether no other pool would take a pod, however much room it had.
func (s *search) isConfined(pod *cluster.Pod, own *pool, poolOf map[string]string) bool {
	c := s.best.outcome.Cluster
	for node := range c.EligibleNodes(pod) {
		if name, live := poolOf[node]; live && name != own.name {
			return false
		}
	}
	return !slices.ContainsFunc(s.pools, func(p *pool) bool { return p != own && p.offerFor(c, pod) != nil })
}

// fewestNodes returns how many of the largest nodes it takes to hold some requests for one resource. They need
// its sum, and those of x or more fit on a node at most room/x times. Offered nodes can be had in any number.
func fewestNodes(name corev1.ResourceName, requests []int64, rooms, offered []room) (fewest int) {
	slices.SortFunc(requests, func(a, b int64) int { return cmp.Compare(b, a) })
	var sizes []int64
	var newSize, sum int64
	for _, r := range rooms {
		sizes = append(sizes, r[name])
	}
	for _, r := range offered {
		newSize = max(newSize, r[name])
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
	zones := countByZone(p.nodes)
	for _, o := range p.offers {
		zones[o.model.Zone]++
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
