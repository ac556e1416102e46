package cluster

import (
	"math"
	"slices"
)

// alwaysFit proves, if it can, that each pod that is asked about finds a node, whatever the order and wherever
// the others go. It gives every pod a weight, which is its largest share of a resource. To shut a pod out of a
// node takes a known weight of other pods there. If all of them together do not weigh enough to shut it out of
// every node, one is left. With freesRoom, pods may end meanwhile, so that any rival may come to fit.
func (c *Cluster) alwaysFit(batches []*batch, freesRoom bool) bool {
	batches = slices.DeleteFunc(slices.Clone(batches), func(b *batch) bool {
		return b.role == alreadyPending && !freesRoom && c.cycleFor(b.pod()).roomAtBest(1) == 0
	})
	proof := proof{Cluster: c, batches: batches, crowds: map[crowdKey]*crowd{}, neighbours: map[*neighbourCounts]int{}, spreads: map[*spread]int{}}
	var cycles []*cycle
	for _, b := range batches {
		if b.role != alreadyPending {
			cycles = append(cycles, c.cycleFor(b.pod()))
			if !cycles[len(cycles)-1].provable() {
				return false
			}
		}
	}
	if len(batches) == 1 && len(cycles) == 1 && cycles[0].mindsOnlyRoom() {
		return cycles[0].roomAtBest(len(batches[0].pods)) == len(batches[0].pods)
	}
	proof.countRivals()
	return !slices.ContainsFunc(cycles, func(p *cycle) bool { return !proof.keepsANode(p) })
}

// provable reports whether the proof knows every way in which other pods can shut this one out.
func (p *cycle) provable() bool {
	return p.kept && !p.blocked.Refused() && len(p.neighbours.wants)+len(p.pod.Spec.disks) == 0 && !slices.ContainsFunc(p.mounts, func(m *mount) bool {
		return m.needsSpace || len(m.candidates) > 0 || m.inUse.Refused()
	})
}

// mindsOnlyRoom reports whether replicas keep each other off a node in no way but by filling it.
func (p *cycle) mindsOnlyRoom() bool {
	return len(p.spreads)+len(p.neighbours.avoids)+len(p.mounts)+len(p.pod.Spec.ports) == 0 && !p.cluster.hasNominees
}

type proof struct {
	*Cluster
	batches []*batch
	crowds  map[crowdKey]*crowd
	// These count the pods to come that add to each count, that have host ports, and the volumes of them all.
	neighbours        map[*neighbourCounts]int
	spreads           map[*spread]int
	withPorts, mounts int
}

func (proof *proof) countRivals() {
	for _, b := range proof.batches {
		pod, count := b.pod(), len(b.pods)
		for _, influence := range proof.influencesOf(pod) {
			for _, counts := range influence.neighbours {
				proof.neighbours[counts] += count
			}
			for _, s := range influence.spreads {
				proof.spreads[s] += count
			}
		}
		proof.withPorts += count * min(1, len(pod.Spec.ports))
		proof.mounts += count * (len(pod.Claims) + len(pod.FreshClaims) + len(pod.Spec.disks))
	}
}

// crowd is the pods that can go to some of a rule's nodes, weighed by some resources.
type crowd struct {
	// units has the weight of one unit of each of those.
	units  []float64
	weight float64
	// keeps has the needs of the pods that mind only room, and are known to keep a node.
	keeps [][]need
}

type crowdKey struct {
	rule *nodeRule
	// columns has a bit for each resource.
	columns uint64
}

func (proof *proof) crowdOf(p *cycle) *crowd {
	key := crowdKey{rule: p.rule}
	for _, need := range p.needs {
		key.columns |= 1 << min(need.column, 63)
	}
	if found := proof.crowds[key]; found != nil && key.columns < 1<<63 {
		return found
	}
	found, open := &crowd{}, proof.openNodes(p.rule)
	for _, need := range p.needs {
		found.units = append(found.units, 1/max(1, proof.freeIn(need.column, open)))
	}
	overlaps := map[*nodeRule]bool{}
	for _, b := range proof.batches {
		spec, heaviest := b.pod().Spec, 0.0
		rule := proof.rule(spec)
		if _, known := overlaps[rule]; !known {
			overlaps[rule] = slices.ContainsFunc(open, func(position int32) bool { return !rule.check(proof.nodes[position]).Refused() })
		}
		for i, request := range p.pod.Spec.Requests {
			heaviest = max(heaviest, float64(spec.Requests.Of(request.Name))*found.units[i])
		}
		if overlaps[rule] {
			found.weight += heaviest * float64(len(b.pods))
		}
	}
	proof.crowds[key] = found
	return found
}

// keepsANode reports whether the crowd is too light to fill all the nodes that admit a pod,
// even after some of them have been closed by a single pod each, as anti-affinity does.
func (proof *proof) keepsANode(p *cycle) bool {
	closers, binding, known := proof.closersOf(p)
	if !known {
		return false
	}
	// A binding constraint may leave the pod any one of its domains, so each must hold out alone.
	domains, domainOf := 1, func(int32) int32 { return 0 }
	if binding != nil {
		domains, domainOf = binding.eligible, func(position int32) int32 { return binding.domainOf[position] }
		defer func(maxSkew int32) { binding.maxSkew = maxSkew }(binding.maxSkew)
		binding.maxSkew = math.MaxInt32
	}
	crowd, sums, heaviest, holding := proof.crowdOf(p), map[int32]float64{}, 0.0, 0
	search, quick := p.candidates()
	mindsOnlyRoom := quick && closers == 0 && len(p.spreads) == 0 && !p.neighbours.any()
	if mindsOnlyRoom && slices.ContainsFunc(crowd.keeps, p.needsNoMoreThan) {
		return true
	}
	for _, position := range search {
		n, domain := proof.nodes[position], domainOf(position)
		if math.IsInf(sums[domain], 1) || len(n.nominees) > 0 || !p.admits(position) || binding != nil && !p.countsForSpread(binding, n) {
			continue
		}
		toFill := math.Inf(1)
		for i, need := range p.needs {
			toFill = min(toFill, float64(proof.free[need.column][position]-need.amount+1)*crowd.units[i])
		}
		sums[domain], heaviest = sums[domain]+toFill, max(heaviest, toFill)
		if sums[domain]-float64(closers)*heaviest > crowd.weight {
			sums[domain], holding = math.Inf(1), holding+1
			if holding == domains {
				if mindsOnlyRoom {
					crowd.keeps = append(crowd.keeps, p.needs)
				}
				return true
			}
		}
	}
	return false
}

// needsNoMoreThan takes the needs of a pod that asks for the same resources.
func (p *cycle) needsNoMoreThan(others []need) bool {
	return slices.EqualFunc(p.needs, others, func(own, other need) bool { return own.amount <= other.amount })
}

// closersOf returns how many nodes other pods can close to a pod without filling
// them, and the spread constraint whose emptiest domain cannot be foreseen, if any.
func (proof *proof) closersOf(p *cycle) (closers int, binding *spread, known bool) {
	for _, counts := range slices.Concat(p.neighbours.avoids, p.neighbours.objections) {
		if proof.neighbours[counts] > 0 && !counts.perNode {
			return 0, nil, false
		}
		closers += proof.neighbours[counts]
	}
	for _, s := range p.spreads {
		switch rivals := proof.spreads[s]; {
		case s.perNode && s.eligible-s.occupied >= max(1, rivals):
			closers += rivals
		case binding != nil || s.eligible < s.minDomains:
			return 0, nil, false
		default:
			binding = s
		}
	}
	if len(p.pod.Spec.ports) > 0 {
		closers += proof.withPorts
	}
	if len(p.attachments) > 0 {
		closers += proof.mounts / proof.fewestAttachmentsLeft(len(p.attachments))
	}
	return closers, binding, true
}

// fewestAttachmentsLeft returns how many volumes it takes at least, to leave a node without room for so many more.
func (proof *proof) fewestAttachmentsLeft(wanted int) int {
	fewest := math.MaxInt
	for _, n := range proof.nodes {
		for _, limit := range n.attachLimits {
			fewest = min(fewest, limit-n.mounts-len(n.leftovers)-wanted+1)
		}
	}
	return max(1, fewest)
}
