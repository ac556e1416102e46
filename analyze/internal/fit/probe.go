package fit

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// probe runs the filters for a pod and its identical replicas. It stays valid
// while the cluster changes only through its own place method.
type probe struct {
	cluster *Cluster
	pod     *Pod
	// blocked is every node's answer, if the pod is refused before the filters.
	blocked refusal
	rule    *nodeRule
	// nodes are those to look at; the others answer with unnamed.
	nodes   []*node
	unnamed refusal
	// search holds the positions of some of nodes, among them all that could admit the pod.
	search []int32
	// needs has an entry for each of the pod's requests.
	needs       []need
	mounts      []*mount
	attachments []attachment
	spreads     []*spread
	neighbours  neighbours
	Caveats
}

type need struct {
	amount int64
	column int
	free   []int64
}

// Caveats qualify a result.
type Caveats struct {
	// NotEvaluated names what applies but could not be checked. It turns a yes into Unknown.
	NotEvaluated []string
	// Notes are sentences that leave the answer as it is.
	Notes []string
}

func (c *Caveats) doubt(what string) { c.NotEvaluated = appendNew(c.NotEvaluated, what) }

func (c *Caveats) note(sentence string) { c.Notes = appendNew(c.Notes, sentence) }

func (c *Caveats) include(other Caveats) {
	c.NotEvaluated, c.Notes = appendNew(c.NotEvaluated, other.NotEvaluated...), appendNew(c.Notes, other.Notes...)
}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func absent(kind string) string { return "the snapshot lacks " + kind + " objects" }

// gaps names what the snapshot lacks for any answer to be certain.
func (c *Cluster) gaps() Caveats {
	var gaps Caveats
	if c.input.Missing[kindPod] {
		gaps.doubt("room on nodes: the snapshot does not hold every pod")
	}
	if c.input.Missing[kindNode] {
		gaps.doubt("some nodes: the snapshot does not hold every node")
	}
	return gaps
}

func (c *Cluster) newProbe(pod *Pod) *probe {
	p := &probe{cluster: c, pod: pod, rule: c.rule(pod.spec), nodes: c.nodes, search: c.positions, attachments: c.storage.attachments(pod)}
	for _, request := range pod.spec.requests {
		column := c.column(request.Name)
		p.needs = append(p.needs, need{request.Value, column, c.free[column]})
	}
	if named := p.namedNodes(); named != nil {
		p.nodes, p.search = nil, nil
		p.unnamed = refusal{reason: notNamed, detail: "the pod is only for " + strings.Join(named, ", ")}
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
	return p
}

func (p *probe) namedNodes() []string {
	if p.pod.only != "" {
		return []string{p.pod.only}
	}
	return p.rule.named
}

func (p *probe) prepareSpec() {
	s := p.pod.spec
	// Only a pod of the snapshot has a UID. Whatever gates a new one will also let it through.
	if len(s.SchedulingGates) > 0 && p.pod.UID != "" {
		p.block(gated, "held back by scheduling gate "+s.SchedulingGates[0].Name)
	}
	if len(s.ResourceClaims) > 0 {
		p.doubt("resource claims (dynamic resource allocation)")
	}
	if s.SchedulingGroup != nil {
		p.doubt("scheduling as a group")
	}
	if s.SchedulerName != "" && s.SchedulerName != corev1.DefaultSchedulerName {
		p.note("Pods for scheduler " + s.SchedulerName + " were judged by the default scheduler's rules.")
	}
}

// block refuses the pod everywhere, for the reason that the scheduler would come to first.
func (p *probe) block(why reason, detail string) {
	if !p.blocked.refused() || why < p.blocked.reason {
		p.blocked = refusal{reason: why, detail: detail}
	}
}

// check returns the answer of one of p.nodes.
func (p *probe) check(n *node) refusal {
	if r := p.rule.check(n); r.refused() {
		return r
	}
	return p.checkOccupied(n)
}

func (p *probe) filter(n *node) refusal {
	if r := checkPorts(p.pod.spec.ports, n); r.refused() {
		return r
	}
	if short := p.short(n); short != 0 {
		return refusal{reason: tooSmall, short: short}
	}
	if len(p.mounts)+len(p.pod.spec.disks) > 0 {
		if r := p.checkVolumes(n); r.refused() {
			return r
		}
	}
	return p.checkTopology(n)
}

func (p *probe) checkTopology(n *node) refusal {
	for _, s := range p.spreads {
		if r := s.check(n); r.refused() {
			return r
		}
	}
	return p.neighbours.check(n)
}

func (p *probe) short(n *node) (short uint64) {
	for i := range p.needs {
		if p.needs[i].amount > p.needs[i].free[n.position] {
			short |= shortBit(i)
		}
	}
	return short
}

// hasRoom is the quick first test of a search. No lost node passes it.
func (p *probe) hasRoom(position int32) bool {
	for i := range p.needs {
		if p.needs[i].amount > p.needs[i].free[position] {
			return false
		}
	}
	return true
}

func (p *probe) admits(position int32) bool {
	return p.hasRoom(position) && !p.check(p.cluster.nodes[position]).refused()
}

const limitsUnknown = "how many volumes a node takes: the snapshot lacks " + kindCSINode + " objects"

// place binds one of the probe's pods to a node that admits it, until a rollback.
func (p *probe) place(pod *Pod, n *node) {
	if p.limitUnknown(n) {
		p.doubt(limitsUnknown)
	}
	p.takeVolumes(n)
	p.cluster.bind(pod, n)
	p.tallySpread(pod, n, 1)
	p.tallyNeighbour(pod, n, 1)
}
