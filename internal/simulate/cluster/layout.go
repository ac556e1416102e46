package cluster

// layout is what was worked out from the nodes as they are. A change to them starts a new one, and its rollback brings back the old.
type layout struct {
	*nodeAnswers
	domains map[domainsKey]int
	// cycles has those that are kept up to date. The lists have them in the order in which they were made.
	cycles                     map[*class]*cycle
	everyCycle, crossNamespace []*cycle
	byNamespace                map[string]*namespaceCycles
	shortlists                 map[shortlistName]*shortlist
	// met has the classes that have worked something out from it.
	met map[*class]bool
}

// nodeAnswers is the part of a layout that follows from the nodes' labels and taints alone.
type nodeAnswers struct {
	rules            map[string]*nodeRule
	preferences      map[preferenceKey]*nodePreference
	volumeAffinities map[string]*volumeAffinity
	topologies       map[string]*topology
	byLabel          map[label][]int32
	zonesInTurn      []int32
}

func newLayout(answers *nodeAnswers) *layout {
	if answers == nil {
		answers = &nodeAnswers{
			rules: map[string]*nodeRule{}, preferences: map[preferenceKey]*nodePreference{},
			volumeAffinities: map[string]*volumeAffinity{}, topologies: map[string]*topology{},
		}
	}
	return &layout{
		nodeAnswers: answers, domains: map[domainsKey]int{}, cycles: map[*class]*cycle{}, byNamespace: map[string]*namespaceCycles{},
		shortlists: map[shortlistName]*shortlist{}, met: map[*class]bool{},
	}
}

func (c *Cluster) switchLayout(next *layout) {
	before := c.layout
	c.layout = next
	c.OnRollback(func() {
		c.layout = before
		// Otherwise each class would keep alive the last layout that it met, with all its cycles.
		for k := range next.met {
			*k = class{example: k.example, family: k.family}
		}
	})
}

// forgetNodes drops what was worked out from the nodes' labels and taints, until a rollback.
func (c *Cluster) forgetNodes() { c.switchLayout(newLayout(nil)) }
