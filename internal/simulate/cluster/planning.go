package cluster

import (
	"iter"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// This file tells an autoscaler what it needs in order to plan nodes that do not exist yet.

// Alike groups the pods that get the same answer from every node, keeping their order.
func (c *Cluster) Alike(pods []*Pod) [][]*Pod { return c.groupAlike(pods) }

// Needs is what a pod asks of a new node, besides what its spec says.
type Needs struct {
	// Blocked is set if a gate or a claim keeps the pod off every node.
	Blocked bool
	// Volumes has the terms of each volume that some nodes cannot reach. A node must meet one term of each.
	Volumes [][]corev1.NodeSelectorTerm
	// Barred has, by topology key, the domains where another pod's anti-affinity keeps it out.
	Barred map[string][]string
}

// NeedsOf looks at a pod's volumes, and at the pods that are on nodes now.
func (c *Cluster) NeedsOf(pod *Pod) Needs {
	p := &cycle{cluster: c, pod: pod}
	p.prepareSpec()
	p.prepareVolumes()
	needs := Needs{Blocked: p.blocked.Refused(), Barred: map[string][]string{}}
	for _, m := range p.mounts {
		if terms, limited := m.reach(); limited {
			needs.Volumes = append(needs.Volumes, terms)
		}
	}
	for term, other := range p.termsAbout(&c.index.antiAffinities) {
		if domain, has := other.on.Labels[term.key]; has && term.key != corev1.LabelHostname && !slices.Contains(needs.Barred[term.key], domain) {
			needs.Barred[term.key] = append(needs.Barred[term.key], domain)
		}
	}
	return needs
}

// reach returns the nodes on which a claim has a volume, or could get one.
func (m *mount) reach() (terms []corev1.NodeSelectorTerm, limited bool) {
	switch {
	case m.volume != nil:
		return m.volume.reach()
	case m.class == nil:
		return nil, false
	case m.class.Provisioner == noProvisioner:
		for _, v := range m.candidates {
			more, limited := v.reach()
			if !limited {
				return nil, false
			}
			terms = append(terms, more...)
		}
		return terms, true
	}
	for _, allowed := range m.class.AllowedTopologies {
		var term corev1.NodeSelectorTerm
		for _, r := range allowed.MatchLabelExpressions {
			term.MatchExpressions = append(term.MatchExpressions, corev1.NodeSelectorRequirement{Key: r.Key, Operator: corev1.NodeSelectorOpIn, Values: r.Values})
		}
		terms = append(terms, term)
	}
	return terms, terms != nil
}

func (v *volume) reach() (terms []corev1.NodeSelectorTerm, limited bool) {
	if v.Spec.NodeAffinity != nil && v.Spec.NodeAffinity.Required != nil {
		return v.Spec.NodeAffinity.Required.NodeSelectorTerms, true
	}
	for _, key := range []string{corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone} {
		if zones := v.Labels[key]; zones != "" {
			inZone := corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: strings.Split(zones, "__")}
			return []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{inZone}}}, true
		}
	}
	return nil, false
}

// Vacancy is a node that would take a pod, but for where other pods are.
type Vacancy struct {
	Node
	// Free follows the pod's requests.
	Free []int64
}

// Vacancies returns the nodes that refuse a pod at most for its topology spread or its pod affinity and anti-affinity.
func (c *Cluster) Vacancies(pod *Pod) (vacancies []Vacancy) {
	p := c.newCycle(pod)
	for _, position := range p.search {
		if !p.cluster.hasRoom(p.needs, position) {
			continue
		}
		n := c.nodes[position]
		if r := p.check(n); r.Refused() && !slices.Contains([]Reason{Skewed, NoAffinity, AntiAffinity}, r.reason) {
			continue
		}
		vacancy := Vacancy{Node: n.Node}
		for _, need := range p.needs {
			vacancy.Free = append(vacancy.Free, c.free[need.column][position])
		}
		vacancies = append(vacancies, vacancy)
	}
	return vacancies
}

// PodSelector is the pods that one of a pod's affinity terms or spread constraints looks at.
type PodSelector struct {
	owner *cycle
	term  *podTerm
}

// SelectorOf takes a term of a pod.
func (c *Cluster) SelectorOf(pod *Pod, term corev1.PodAffinityTerm) PodSelector {
	return PodSelector{&cycle{cluster: c, pod: pod}, &newPodTerms([]corev1.PodAffinityTerm{term})[0]}
}

// Selects reports whether a pod is one of them.
func (s PodSelector) Selects(pod *Pod) bool {
	return s.owner.selects(s.term, s.owner.pod.Namespace, pod, false)
}

// Nodes yields the node of each of them that is on one and is not ending.
func (s PodSelector) Nodes() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for pod := range s.owner.placedFor(s.term, false) {
			if !pod.Terminating && !yield(pod.on.Node) {
				return
			}
		}
	}
}

// LiveNodes yields the nodes that are not lost, and whether the snapshot has each.
func (c *Cluster) LiveNodes() iter.Seq2[Node, bool] {
	return func(yield func(Node, bool) bool) {
		for _, n := range c.nodes {
			if !n.lost && !yield(n.Node, n.position < len(c.Input.Nodes)) {
				return
			}
		}
	}
}

// HasHostPorts reports whether the pod takes ports of its node.
func (s *Spec) HasHostPorts() bool { return len(s.ports) > 0 }

// PortsClash reports whether the pod cannot share a node with some others, for its host ports.
func (s *Spec) PortsClash(others []*Pod) bool {
	return len(s.ports) > 0 && checkPorts(s.ports, &node{pods: others}).Refused()
}

// LacksNode reports whether it is the nodes that refuse a pod, so that another node might take it.
func (c Cause) LacksNode() bool { return c.Reason == admitted || c.Reason >= NotNamed }
