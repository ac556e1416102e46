package sizing

import (
	"cmp"
	"slices"

	"kubesnap/internal/simulate/autoscaler"
	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/controller"
	"kubesnap/internal/simulate/fact"
	"kubesnap/internal/simulate/scenario"
)

// Blocker keeps a node from being removed.
type Blocker struct {
	Node string
	Kind BlockerKind
	// Fact is set for Protected and NotEvaluated, and Pods for NowhereElse and MovesToVirtual.
	Fact fact.Fact
	Pods *cluster.Group
}

// BlockerKind is a kind of Blocker.
type BlockerKind int

// The kinds.
const (
	// Protected means that kubectl drain or an autoscaler would refuse.
	Protected BlockerKind = iota
	// ControlPlane is a node of the control plane.
	ControlPlane
	// NowhereElse means that some of its pods fit on no other node, and not just for lack of room.
	NowhereElse
	// NotEvaluated means that the snapshot cannot tell whether its pods fit elsewhere.
	NotEvaluated
	// Virtual is a node that is billed for its pods, and not as a machine.
	Virtual
	// MovesToVirtual means that one of its pods could move to a virtual node, where it would be billed.
	MovesToVirtual
)

// candidate is a node of the snapshot that may be removed.
type candidate struct {
	name string
	kind *kind
	price
	// healthy is false if it takes no new pods.
	healthy bool
	// largest is the worth of its largest pod.
	largest float64
	// stuck is set if its pods do not fit on the other nodes, so that it can only be replaced.
	stuck bool
	// blockers says why it stays, if it does.
	blockers []Blocker
}

// manyPods is the size of a cluster above which it takes too long to rank the nodes for every pod.
const manyPods = 20_000

// findCandidates sorts the snapshot's nodes into those that may be able to go, and the others.
func (s *search) findCandidates() {
	c := s.best.outcome.Cluster
	controllers := controller.New(c, &fact.Caveats{})
	c.Policy = cluster.Policy{MostTrials: 1, FirstFit: len(s.input.Pods) > manyPods}
	virtual := openVirtualNodes(c)
	for _, p := range s.pools {
		for _, node := range slices.DeleteFunc(slices.Clone(p.nodes), func(node cluster.Node) bool { return !p.has(node) }) {
			// Pods that the changes have put here would go elsewhere, had the node been cordoned first.
			all := c.PodsOn(node.Name)
			pods := slices.DeleteFunc(slices.Clone(all), func(pod *cluster.Pod) bool { return pod.NodeName == "" || pod.Terminating })
			blockers, fits := p.protectionsOf(c, controllers, node, pods), false
			if len(blockers) == 0 {
				blockers = billedElsewhere(c, node, pods, virtual)
			}
			if len(blockers) == 0 {
				blockers, fits = s.moveAway(node, pods)
			}
			if slices.ContainsFunc(blockers, func(b Blocker) bool { return b.Kind != NowhereElse }) {
				p.blockers = append(p.blockers, blockers...)
				continue
			}
			s.addCandidate(p, &candidate{
				name: node.Name, kind: s.kindOf(p, node, func() []*cluster.Pod { return all }), price: s.priceOf(node), stuck: !fits, blockers: blockers,
				healthy: !node.Spec.Unschedulable && len(cluster.Healthy(node.Node).Spec.Taints) == len(node.Spec.Taints),
			}, pods)
		}
	}
	slices.SortFunc(s.origins, func(a, b origin) int { return cluster.ByPath(a.pod, b.pod) })
	for _, hosts := range s.hosts {
		slices.SortStableFunc(hosts, func(a, b *candidate) int { return cmp.Compare(b.largest, a.largest) })
	}
}

func (s *search) addCandidate(p *pool, node *candidate, pods []*cluster.Pod) {
	p.candidates = append(p.candidates, node)
	if node.healthy {
		node.kind.candidates = append(node.kind.candidates, node)
	}
	for _, pod := range pods {
		if !pod.IsDaemon() {
			node.largest = max(node.largest, worthOf(pod.Spec.Requests))
			s.origins, s.hosts[pod.Workload] = append(s.origins, origin{pod, node}), append(s.hosts[pod.Workload], node)
		}
	}
}

func isControlPlane(node cluster.Node) bool {
	return slices.ContainsFunc([]string{"control-plane", "master"}, func(role string) bool {
		_, has := node.Labels["node-role.kubernetes.io/"+role]
		return has
	})
}

// protectionsOf follows the rules of the node's own autoscaler. Where none is known, those of both hold.
func (p *pool) protectionsOf(c *cluster.Cluster, controllers *controller.Controllers, node cluster.Node, pods []*cluster.Pod) (blockers []Blocker) {
	if isControlPlane(node) {
		return []Blocker{{Node: node.Name, Kind: ControlPlane}}
	}
	if node.IsVirtual() {
		return []Blocker{{Node: node.Name, Kind: Virtual}}
	}
	add := func(applies bool, why fact.Fact) {
		if applies {
			blockers = append(blockers, Blocker{Node: node.Name, Fact: why})
		}
	}
	_, byKarpenter := node.Labels[autoscaler.LabelNodePool]
	byAnother := !byKarpenter && p.scaling.By != ""
	add(!byKarpenter && node.Annotations[cluster.ScaleDownDisabled] == "true", fact.NodeAnnotated.Of(cluster.ScaleDownDisabled))
	add(!byAnother && node.Annotations[cluster.DoNotDisruptAnnotation] == "true", fact.NodeAnnotated.Of(cluster.DoNotDisruptAnnotation))
	for _, b := range scenario.DrainBlockers(c, controllers, []cluster.Node{node}) {
		add(slices.ContainsFunc(pods, func(pod *cluster.Pod) bool { return pod.Path() == b.Name }), b.Fact)
	}
	for _, pod := range pods {
		expired := pod.ProtectedFor > 0 && pod.Started > 0 && pod.Started+int64(pod.ProtectedFor) <= c.Input.Time
		add(!byAnother && pod.Has(cluster.DoNotDisrupt) && !expired, fact.PodAnnotated.Of(pod.Path(), cluster.DoNotDisruptAnnotation))
		if !byKarpenter && !pod.IsDaemon() && !pod.Has(cluster.SafeToEvict) {
			add(pod.Has(cluster.NotSafeToEvict), fact.PodAnnotated.Of(pod.Path(), cluster.SafeToEvictAnnotation))
			add(pod.Has(cluster.HasLocalDisk), fact.LocalData.Of(pod.Path()))
		}
	}
	return blockers
}

// moveAway places a node's pods on the others, and takes that back. It is far quicker than a trial.
func (s *search) moveAway(node cluster.Node, pods []*cluster.Pod) (blockers []Blocker, fits bool) {
	c := s.best.outcome.Cluster
	defer c.Checkpoint()()
	var replacements []*cluster.Pod
	for _, pod := range pods {
		if !pod.IsDaemon() {
			replacements = append(replacements, pod.Replacement())
		}
	}
	for _, pod := range c.PodsOn(node.Name) {
		c.Delete(pod)
	}
	c.Remove(node.Name)
	var caveats fact.Caveats
	placement := c.Trials(cluster.Work{Expected: replacements, Play: func(s *cluster.Scheduler) cluster.Attempt { return s.Schedule(replacements, nil) }}, &caveats)
	for _, group := range placement.Left {
		if group.Cause.Reason != 0 {
			blockers = append(blockers, Blocker{Node: node.Name, Kind: NowhereElse, Pods: &group})
		}
	}
	caveats.DoubtAssumptions() // As a strict trial would.
	blockers = append(blockers, s.newDoubts(node.Name, caveats.NotEvaluated)...)
	return blockers, placement.Unplaced == 0 && len(blockers) == 0
}

// newDoubts returns what could not be evaluated only because a node was removed.
func (s *search) newDoubts(node string, notEvaluated []fact.Fact) (blockers []Blocker) {
	for _, why := range notEvaluated {
		if !slices.Contains(s.doubts, why) {
			blockers = append(blockers, Blocker{Node: node, Kind: NotEvaluated, Fact: why})
		}
	}
	return blockers
}
