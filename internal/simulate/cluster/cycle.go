package cluster

import (
	"slices"
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"

	"kubesnap/internal/simulate/fact"
)

// cycle is a scheduling cycle: it runs the filters for a pod and its identical replicas. Unless
// the cluster keeps it, it stays valid only while the cluster changes through its own place method.
type cycle struct {
	cluster *Cluster
	pod     *Pod
	// blocked is every node's answer, if the pod is refused before the filters.
	blocked Refusal
	rule    *nodeRule
	// nodes are those to look at; the others answer with unnamed.
	nodes   []*node
	unnamed Refusal
	// search holds the positions of some of nodes, among them all that could admit the pod.
	search   []int32
	narrowed bool
	// needs has an entry for each of the pod's requests.
	needs       []need
	mounts      []*mount
	attachments []attachment
	spreads     []*spread
	neighbours  neighbours
	demand      deviceDemand
	// scores is nil until nodes have to be ranked.
	scores    *scores
	kept      bool
	shortlist *shortlist
	// preemptions remembers each node's victims, where other nodes' pods cannot matter.
	preemptions map[*node]rememberedVictims
	fact.Caveats
}

type need struct {
	amount int64
	column int
}

// Gaps names what is missing from the snapshot for any answer to be certain.
func (c *Cluster) Gaps() fact.Caveats {
	var gaps fact.Caveats
	if c.Input.Missing[KindPod] {
		gaps.CannotEvaluate(fact.PodsUnknown.Of())
	}
	if c.Input.Missing[KindNode] {
		gaps.CannotEvaluate(fact.NodesUnknown.Of())
	}
	return gaps
}

func (c *Cluster) newCycle(pod *Pod) *cycle {
	p := &cycle{cluster: c, pod: pod, rule: c.rule(pod.Spec), nodes: c.nodes, search: c.positions, attachments: c.storage.attachments(pod)}
	for _, request := range pod.Spec.Requests {
		p.needs = append(p.needs, need{request.Value, c.column(request.Name)})
	}
	named := p.rule.named
	if pod.Only != "" {
		named = []string{pod.Only}
	}
	if named != nil {
		p.nodes, p.search, p.narrowed = nil, nil, true
		p.unnamed = Refuse(NotNamed, fact.OnlyForNodes.Of(strings.Join(named, ", ")))
		for _, name := range named {
			if n := c.byName[name]; n != nil {
				p.nodes, p.search = append(p.nodes, n), append(p.search, int32(n.position))
			}
		}
	}
	p.prepareSpec()
	p.prepareVolumes()
	p.prepareSpread()
	p.prepareNeighbours()
	p.prepareDevices()
	p.heedMessage()
	return p
}

func (p *cycle) prepareSpec() {
	s := p.pod.Spec
	// Only a pod of the snapshot has a UID. Whatever gates a new one will also let it through.
	if len(s.SchedulingGates) > 0 && p.pod.UID != "" {
		p.block(Gated, fact.Gated.Of(s.SchedulingGates[0].Name))
	}
	if s.SchedulingGroup != nil {
		p.CannotEvaluate(fact.GroupScheduling.Of())
	}
	if s.SchedulerName != "" && s.SchedulerName != corev1.DefaultSchedulerName && s.SchedulerName != packingScheduler {
		p.Note(fact.OtherScheduler.Of(s.SchedulerName))
	}
}

// block refuses the pod everywhere, for the reason that the scheduler would come to first.
func (p *cycle) block(why Reason, detail fact.Fact) {
	if !p.blocked.Refused() || why < p.blocked.reason {
		p.blocked = Refuse(why, detail)
	}
}

// check returns the answer of one of p.nodes.
func (p *cycle) check(n *node) Refusal {
	if r := p.rule.check(n); r.Refused() {
		return r
	}
	return p.checkOccupied(n)
}

func (p *cycle) filter(n *node) Refusal {
	if r := checkPorts(p.pod.Spec.ports, n); r.Refused() {
		return r
	}
	if short := p.short(n); short != 0 {
		return Refusal{reason: TooSmall, short: short}
	}
	if len(p.mounts)+len(p.pod.Spec.disks) > 0 {
		if r := p.checkVolumes(n); r.Refused() {
			return r
		}
	}
	if r := p.checkTopology(int32(n.position)); r.Refused() || !p.demand.applies {
		return r
	}
	return p.checkDevices(n)
}

func (p *cycle) checkTopology(position int32) Refusal {
	for _, s := range p.spreads {
		if r := s.check(position); r.Refused() {
			return r
		}
	}
	return p.neighbours.check(position)
}

func (p *cycle) short(n *node) (short uint64) {
	for i, need := range p.needs {
		if need.amount > p.cluster.free[need.column][n.position] {
			short |= shortBit(i)
		}
	}
	return short
}

// hasRoom is the quick first test of a search. No lost node passes it.
func (c *Cluster) hasRoom(needs []need, position int32) bool {
	for _, need := range needs {
		if need.amount > c.free[need.column][position] {
			return false
		}
	}
	return true
}

func (p *cycle) admits(position int32) bool {
	return p.cluster.hasRoom(p.needs, position) && !p.check(p.cluster.nodes[position]).Refused()
}

// place binds one of the cycle's pods to a node that admits it, until a rollback.
func (p *cycle) place(pod *Pod, n *node) {
	if p.limitUnknown(n) {
		p.CannotEvaluate(fact.AttachLimitsUnknown.Of())
	}
	if len(p.attachments) > 0 && len(n.attachLimits) > 0 && p.cluster.Input.Missing[kindAttachment] {
		p.Note(fact.AttachmentsAssumed.Of())
	}
	p.takeVolumes(n)
	p.takeDevices(pod, n)
	p.cluster.bind(pod, n)
	if !p.kept {
		p.tally(pod, n, 1)
	}
}

// checkOccupied runs the filters that depend on other pods. Like the scheduler,
// it requires a fit both with and without the pods nominated to the node.
func (p *cycle) checkOccupied(n *node) Refusal {
	var ahead []*Pod
	for _, nominee := range n.nominees {
		if nominee != p.pod && nominee.NeedsNode() && nominee.Spec.priority >= p.pod.Spec.priority {
			ahead = append(ahead, nominee)
		}
	}
	if len(ahead) == 0 {
		return p.filter(n)
	}
	r := p.filterWith(ahead, n)
	if r.reason == TooSmall && p.short(n) != r.short {
		r.detail = unique.Make(fact.HeldForNominee.Of(ahead[0].Path()))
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
	checksNeighbours := len(near.wants)+len(near.avoids) > 0 || slices.ContainsFunc(near.objections, func(o *neighbourCounts) bool { return o.occupied > 0 })
	tally := func(nominee *Pod, delta int) {
		p.tallyNominee(nominee, n, delta)
		if checksNeighbours {
			for _, counts := range p.neighbourCountsOf(nominee) {
				counts.add(n, delta)
			}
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
