package cluster

// topology numbers the values that a label has on the nodes, since placing pods looks them up very often.
type topology struct {
	key string
	// domainOf is indexed by position, and has noDomain for a node without the label.
	domainOf []int32
	domains  int
	// complete is set if every node has the label, and perNode if no two have the same value.
	complete, perNode bool
}

const noDomain = -1

func (c *Cluster) topologyOf(key string) *topology {
	t := c.topologies[key]
	if t != nil {
		return t
	}
	t = &topology{key: key, domainOf: make([]int32, len(c.nodes))}
	numbers, labelled := map[string]int32{}, 0
	for position, n := range c.nodes {
		value, has := n.Labels[key]
		if _, known := numbers[value]; has && !known {
			numbers[value] = int32(len(numbers))
		}
		t.domainOf[position] = noDomain
		if has {
			t.domainOf[position], labelled = numbers[value], labelled+1
		}
	}
	t.domains, t.complete, t.perNode = len(numbers), labelled == len(c.nodes), labelled == len(numbers)
	c.topologies[key] = t
	return t
}

// domainCounts keeps a count for each domain of a topology.
type domainCounts struct {
	*topology
	// Either few or many is used. Thousands of workloads cannot each have a slot for each of thousands of nodes.
	few  []int32
	many map[int32]int32
	// occupied is how many of the counts are not zero.
	occupied int
}

// Counts get a slot for each domain if there are fewDomains, or once one domain in denseShare has a count. A map is far slower to read.
const fewDomains, denseShare = 1024, 64

func (c *Cluster) newCounts(key string) domainCounts {
	t := c.topologyOf(key)
	if t.domains > fewDomains {
		return domainCounts{topology: t, many: map[int32]int32{}}
	}
	return domainCounts{topology: t, few: make([]int32, t.domains)}
}

func (d *domainCounts) of(domain int32) int32 {
	if uint(domain) < uint(len(d.few)) {
		return d.few[domain]
	}
	return d.many[domain]
}

// at returns the count of a node's domain, or 0 if it is in none.
func (d *domainCounts) at(position int32) int32 { return d.of(d.domainOf[position]) }

// addTo adds to each of some nodes' sums a multiple of its domain's count.
func (d *domainCounts) addTo(sums []int64, positions []int32, multiple int64, work *scratch) {
	if d.occupied == 0 {
		return
	}
	domainOf, counts, sums := d.domainOf, d.few, sums[:len(positions)]
	if d.many != nil { // The map has far fewer entries than there are nodes to look up.
		counts = work.counts
		for domain, count := range d.many {
			counts[domain] = count
		}
	}
	for i, position := range positions {
		if domain := uint(domainOf[position]); domain < uint(len(counts)) {
			sums[i] += multiple * int64(counts[domain])
		}
	}
	for domain := range d.many {
		counts[domain] = 0
	}
}

func (d *domainCounts) add(n *node, delta int) {
	domain := d.domainOf[n.position]
	if domain == noDomain {
		return
	}
	before := d.of(domain)
	after := before + int32(delta)
	switch {
	case d.many == nil:
		d.few[domain] = after
	case after == 0:
		delete(d.many, domain)
	default:
		d.many[domain] = after
	}
	if before == 0 {
		d.occupied++
	}
	if after == 0 {
		d.occupied--
	}
	if len(d.many) > d.domains/denseShare {
		d.few = make([]int32, d.domains)
		for domain, count := range d.many {
			d.few[domain] = count
		}
		d.many = nil
	}
}

// leastOccupied returns the smallest count that is not zero.
func (d *domainCounts) leastOccupied() (least int32) {
	consider := func(count int32) {
		if count != 0 && (least == 0 || count < least) {
			least = count
		}
	}
	for _, count := range d.few {
		consider(count)
	}
	for _, count := range d.many {
		consider(count)
	}
	return least
}
