package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"kubesnap/internal/simulate/fact"
)

// podTerm is a required pod affinity or anti-affinity term.
type podTerm struct {
	key      string
	selector labels.Selector
	// With neither namespaces nor namespaceSelector, the term means its pod's own namespace.
	namespaces        []string
	namespaceSelector labels.Selector
	// readsNamespaceLabels is set if a namespace's name alone cannot decide namespaceSelector.
	readsNamespaceLabels bool
	// selectorText is as kubectl spells it.
	selectorText string
}

func newPodTerms(declared []corev1.PodAffinityTerm) []podTerm {
	terms := make([]podTerm, len(declared))
	for i, d := range declared {
		term := podTerm{key: d.TopologyKey, selector: selectorOf(d.LabelSelector), namespaces: d.Namespaces}
		term.selectorText = metav1.FormatLabelSelector(d.LabelSelector)
		if d.NamespaceSelector != nil {
			term.namespaceSelector = selectorOf(d.NamespaceSelector)
			requirements, _ := term.namespaceSelector.Requirements()
			term.readsNamespaceLabels = slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return r.Key() != corev1.LabelMetadataName })
		}
		terms[i] = term
	}
	return terms
}

// selectorOf lets a selector that the API server would have refused match nothing.
func selectorOf(selector *metav1.LabelSelector) labels.Selector {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing()
	}
	return parsed
}

// WithLabelKeys adds a pod's own values of some keys to a selector, as matchLabelKeys asks.
func WithLabelKeys(selector *metav1.LabelSelector, own map[string]string, keys []string, op metav1.LabelSelectorOperator) *metav1.LabelSelector {
	if selector == nil || len(keys) == 0 {
		return selector
	}
	selector = selector.DeepCopy()
	for _, key := range keys {
		if value, has := own[key]; has {
			selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{Key: key, Operator: op, Values: []string{value}})
		}
	}
	return selector
}

// neighbours counts, by topology, the pods that decide where a pod may go.
type neighbours struct {
	// wanted match all of the pod's affinity terms, avoided one of its
	// anti-affinity terms, and objecting have such a term against it.
	wanted, avoided, objecting map[label]int
	// selfSufficient is set if the pod matches its own affinity, so that the first of its kind may go anywhere.
	selfSufficient bool
	// Each of these has one entry for a topology key.
	wants, avoids, objections []topologyRefusal
}

type topologyRefusal struct {
	key string
	Refusal
}

func (p *cycle) prepareNeighbours() {
	pod, index := p.pod, &p.cluster.index
	near := &p.neighbours
	near.wanted, near.avoided, near.objecting = map[label]int{}, map[label]int{}, map[label]int{}
	if terms := pod.Spec.affinityTerms; len(terms) > 0 {
		near.selfSufficient = p.isWanted(pod)
		for _, term := range terms {
			near.wants = append(near.wants, topologyRefusal{term.key, Refuse(NoAffinity, fact.NoPodForAffinity.Of(term.selectorText, term.key))})
		}
		for _, ns := range p.namespacesOf(&terms[0], true) {
			for other := range ns.placed(terms[0].selector) {
				p.tallyWanted(other, other.on, 1)
			}
		}
	}
	for i := range pod.Spec.antiAffinityTerms {
		term := &pod.Spec.antiAffinityTerms[i]
		near.avoids = append(near.avoids, topologyRefusal{term.key, Refuse(AntiAffinity, fact.PodAgainstAntiAffinity.Of(term.selectorText, term.key))})
		for _, ns := range p.namespacesOf(term, false) {
			for other := range ns.placed(term.selector) {
				addInTopology(near.avoided, other.on, term.key, 1)
			}
		}
	}
	for _, r := range index.antiAffinitiesFor(pod) {
		if p.selects(r.term, r.namespace, pod, false) {
			for _, other := range index.carriers[r] {
				if other.on != nil {
					near.object(other.on, r.term.key, 1)
				}
			}
		}
	}
}

func (p *cycle) namespacesOf(term *podTerm, whenUnknown bool) []*namespace {
	if term.namespaceSelector == nil && len(term.namespaces) == 0 {
		return []*namespace{p.cluster.index.namespace(p.pod.Namespace)}
	}
	var covered []*namespace
	for _, ns := range p.cluster.index.namespaces {
		if p.covers(term, p.pod.Namespace, ns, whenUnknown) {
			covered = append(covered, ns)
		}
	}
	return covered
}

// covers reports whether a term of a pod in namespace home looks at ns. Where
// the snapshot cannot tell, callers pass the answer that lets the pod in, so
// that a refusal stays certain.
func (p *cycle) covers(term *podTerm, home string, ns *namespace, whenUnknown bool) bool {
	switch {
	case slices.Contains(term.namespaces, ns.name):
		return true
	case term.namespaceSelector == nil:
		return len(term.namespaces) == 0 && ns.name == home
	case term.readsNamespaceLabels && ns.unknown:
		p.CannotEvaluate(fact.NamespaceLabelsUnknown.Of())
		return whenUnknown
	}
	return term.namespaceSelector.Matches(ns.labels)
}

func (p *cycle) selects(term *podTerm, home string, other *Pod, whenUnknown bool) bool {
	return term.selector.Matches(labels.Set(other.Labels)) && p.covers(term, home, p.cluster.index.namespace(other.Namespace), whenUnknown)
}

func (p *cycle) isWanted(other *Pod) bool {
	for i := range p.pod.Spec.affinityTerms {
		if !p.selects(&p.pod.Spec.affinityTerms[i], p.pod.Namespace, other, true) {
			return false
		}
	}
	return true
}

func (p *cycle) tallyWanted(other *Pod, n *node, delta int) {
	if p.isWanted(other) {
		for _, term := range p.pod.Spec.affinityTerms {
			addInTopology(p.neighbours.wanted, n, term.key, delta)
		}
	}
}

func (p *cycle) tallyNeighbour(other *Pod, n *node, delta int) {
	p.tallyWanted(other, n, delta)
	for i := range p.pod.Spec.antiAffinityTerms {
		if term := &p.pod.Spec.antiAffinityTerms[i]; p.selects(term, p.pod.Namespace, other, false) {
			addInTopology(p.neighbours.avoided, n, term.key, delta)
		}
	}
	for i := range other.Spec.antiAffinityTerms {
		if term := &other.Spec.antiAffinityTerms[i]; p.selects(term, other.Namespace, p.pod, false) {
			p.neighbours.object(n, term.key, delta)
		}
	}
}

func (near *neighbours) object(n *node, key string, delta int) {
	addInTopology(near.objecting, n, key, delta)
	if !slices.ContainsFunc(near.objections, func(o topologyRefusal) bool { return o.key == key }) {
		near.objections = append(near.objections, topologyRefusal{key, Refuse(OthersAntiAffinity, fact.OthersAntiAffinity.Of(key))})
	}
}

func addInTopology(counts map[label]int, n *node, key string, delta int) {
	if value, has := n.Labels[key]; has {
		addCount(counts, label{key, value}, delta)
	}
}

func (near *neighbours) check(n *node) Refusal {
	first := near.selfSufficient && len(near.wanted) == 0
	for _, want := range near.wants {
		if value, has := n.Labels[want.key]; !has || (!first && near.wanted[label{want.key, value}] == 0) {
			return want.Refusal
		}
	}
	if r := firstOccupied(near.avoids, near.avoided, n); r.Refused() {
		return r
	}
	return firstOccupied(near.objections, near.objecting, n)
}

func firstOccupied(topologies []topologyRefusal, counts map[label]int, n *node) Refusal {
	for _, topology := range topologies {
		if value, has := n.Labels[topology.key]; has && counts[label{topology.key, value}] > 0 {
			return topology.Refusal
		}
	}
	return Refusal{}
}
