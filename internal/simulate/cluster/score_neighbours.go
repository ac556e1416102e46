package cluster

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// prepareSoftSpread gives a replica without constraints of its own the scheduler's two defaults.
func (p *cycle) prepareSoftSpread() {
	c, family := p.cluster, familyOf(p.pod)
	if len(p.pod.Spec.TopologySpreadConstraints) > 0 || family.controller.Name == "" {
		p.scores.spreads = p.newSpreads(false)
		return
	}
	p.scores.spreadsFamily, p.scores.spreads = true, []*spread{
		{domainCounts: c.newCounts(corev1.LabelHostname), maxSkew: 3, honourAffinity: true},
		{domainCounts: c.newCounts(corev1.LabelTopologyZone), maxSkew: 5, honourAffinity: true},
	}
	for _, other := range c.index.namespace(p.pod.Namespace).members(family) {
		if other.on != nil && !other.Terminating {
			p.tallySpreads(p.scores.spreads, other.on, 1)
		}
	}
}

// softSpreadsOf returns the soft constraints that count another pod.
func (p *cycle) softSpreadsOf(other *Pod) []*spread {
	if !p.scores.spreadsFamily {
		return p.selectedBy(p.scores.spreads, other)
	}
	if p.cluster.classOf(other).family == p.cluster.classOf(p.pod).family {
		return p.scores.spreads
	}
	return nil
}

// scoreSpread stands for the plugin PodTopologySpread. A node that lacks a label of the pod's own constraints gets nothing.
func (p *cycle) scoreSpread(feasible, totals []int32) {
	spreads, work := p.scores.spreads, &p.cluster.scratch
	labelled := len(feasible)
	if slices.ContainsFunc(spreads[0].needed, func(t *topology) bool { return !t.complete }) {
		labelled = 0
		for i, position := range feasible {
			if spreads[0].hasLabels(position) {
				feasible[labelled], feasible[i], totals[labelled], totals[i] = position, feasible[labelled], totals[i], totals[labelled]
				labelled++
			}
		}
	}
	feasible, totals = feasible[:labelled], totals[:labelled]
	sums, everywhere := work.sums[:labelled], int64(one/2) // The half rounds the sums.
	clear(sums)
	for _, s := range spreads {
		domains, base := labelled, int64(s.maxSkew-1)*one
		if s.key != corev1.LabelHostname {
			domains = work.countDistinct(s.topology, feasible)
		}
		s.addTo(sums, feasible, int64(math.Log(float64(domains+2))*one), work)
		everywhere += base
		for i := 0; i < labelled && !s.complete; i++ {
			if s.domainOf[feasible[i]] == noDomain {
				sums[i] -= base
			}
		}
	}
	least, most := int64(math.MaxInt64), int64(math.MinInt64)
	for _, sum := range sums {
		least, most = min(least, sum), max(most, sum)
	}
	least, most = (least+everywhere)>>fractionBits, (most+everywhere)>>fractionBits
	if most == 0 { // All get the full score, as they do if all have the same count.
		least, most, everywhere = 1, 1, everywhere+one
	}
	unit := perUnit(most)
	for i, sum := range sums {
		totals[i] += spreadWeight * share(most+least-(sum+everywhere)>>fractionBits, unit)
	}
}

// A constraint's weight is a logarithm. Sums of them are kept as whole multiples of 1/one.
const (
	fractionBits = 24
	one          = 1 << fractionBits
)

// attraction is what a pod adds to the score of its domain.
type attraction struct {
	counts *domainCounts
	weight int
}

// attractionsOf follows the terms in both directions: the cycle's pod's about the other, and the other's about it.
func (p *cycle) attractionsOf(other *Pod) (found []attraction) {
	follow := func(terms []podTerm, from, to *Pod) {
		for i := range terms {
			if term := &terms[i]; p.selects(term, from.Namespace, to, false) {
				found = append(found, attraction{p.attractionsIn(term.key), term.weight})
			}
		}
	}
	follow(p.pod.Spec.preferredTerms, p.pod, other)
	follow(other.Spec.attractingTerms, other, p.pod)
	return found
}

func (p *cycle) attractionsIn(key string) *domainCounts {
	for _, counts := range p.scores.attractions {
		if counts.key == key {
			return counts
		}
	}
	counts := new(p.cluster.newCounts(key))
	p.scores.attractions = append(p.scores.attractions, counts)
	return counts
}

// scoreAttractions stands for the plugin InterPodAffinity, which scales from the lowest sum to the highest.
func (p *cycle) scoreAttractions(feasible, totals []int32) {
	sums := p.cluster.scratch.sums[:len(feasible)]
	clear(sums)
	for _, counts := range p.scores.attractions {
		counts.addTo(sums, feasible, 1, &p.cluster.scratch)
	}
	least := slices.Min(sums)
	unit := perUnit(slices.Max(sums) - least)
	for i, sum := range sums {
		totals[i] += podAffinityWeight * share(sum-least, unit)
	}
}
