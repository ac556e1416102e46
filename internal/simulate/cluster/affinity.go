package cluster

import (
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"kubesnap/internal/simulate/fact"
)

// podTerm is a pod affinity or anti-affinity term.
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
	// weight is what a match adds to a node's score. It is negative for anti-affinity.
	weight int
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

func newWeightedTerms(declared []corev1.WeightedPodAffinityTerm, sign int) (terms []podTerm) {
	for _, d := range declared {
		term := newPodTerms([]corev1.PodAffinityTerm{d.PodAffinityTerm})[0]
		term.weight = sign * int(d.Weight)
		terms = append(terms, term)
	}
	return terms
}

// staysHome reports whether the term looks only at its own pod's namespace.
func (t *podTerm) staysHome() bool { return t.namespaceSelector == nil && len(t.namespaces) == 0 }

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
	// wants counts the pods that match all of the pod's affinity terms, and avoids those that match an anti-affinity term.
	// Both have an entry for each term. objections counts the pods with such a term against it, by topology key.
	wants, avoids, objections []*neighbourCounts
	// selfSufficient is set if the pod matches its own affinity, so that the first of its kind may go anywhere.
	selfSufficient bool
}

type neighbourCounts struct {
	domainCounts
	refusal Refusal
}

func (near *neighbours) any() bool { return len(near.wants)+len(near.avoids)+len(near.objections) > 0 }

func (p *cycle) prepareNeighbours() {
	c, pod, near := p.cluster, p.pod, &p.neighbours
	if terms := pod.Spec.affinityTerms; len(terms) > 0 {
		near.selfSufficient = p.isWanted(pod)
		for _, term := range terms {
			near.wants = append(near.wants, &neighbourCounts{c.newCounts(term.key), Refuse(NoAffinity, fact.NoPodForAffinity.Of(term.selectorText, term.key))})
		}
		for other := range p.placedFor(&terms[0], true) {
			if p.isWanted(other) {
				for _, want := range near.wants {
					want.add(other.on, 1)
				}
			}
		}
	}
	for i := range pod.Spec.antiAffinityTerms {
		term := &pod.Spec.antiAffinityTerms[i]
		avoid := &neighbourCounts{c.newCounts(term.key), Refuse(AntiAffinity, fact.PodAgainstAntiAffinity.Of(term.selectorText, term.key))}
		near.avoids = append(near.avoids, avoid)
		for other := range p.placedFor(term, false) {
			avoid.add(other.on, 1)
		}
	}
	for term, other := range p.termsAbout(&c.index.antiAffinities) {
		p.objectionsIn(term.key).add(other.on, 1)
	}
}

// placedFor yields the pods on nodes that a term of the cycle's pod selects.
func (p *cycle) placedFor(term *podTerm, whenUnknown bool) iter.Seq[*Pod] {
	index := &p.cluster.index
	if term.staysHome() {
		return index.namespace(p.pod.Namespace).placed(term.selector)
	}
	return func(yield func(*Pod) bool) {
		for _, ns := range index.namespaces {
			if !p.covers(term, p.pod.Namespace, ns, whenUnknown) {
				continue
			}
			for other := range ns.placed(term.selector) {
				if !yield(other) {
					return
				}
			}
		}
	}
}

// termsAbout yields the terms that select the cycle's pod, with each pod on a node that carries one.
func (p *cycle) termsAbout(index *termIndex) iter.Seq2[*podTerm, *Pod] {
	return func(yield func(*podTerm, *Pod) bool) {
		for _, carried := range filedFor(p.pod, index.byLabel) {
			if !p.selects(carried.term, carried.namespace, p.pod, false) {
				continue
			}
			for _, other := range index.carriers[carried] {
				if other.on != nil && !yield(carried.term, other) {
					return
				}
			}
		}
	}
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
		if term.weight == 0 { // A preference cannot keep a pod pending.
			p.CannotEvaluate(fact.NamespaceLabelsUnknown.Of())
		}
		return whenUnknown
	}
	return term.namespaceSelector.Matches(ns.labels)
}

func (p *cycle) selects(term *podTerm, home string, other *Pod, whenUnknown bool) bool {
	if term.staysHome() && other.Namespace != home {
		return false
	}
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

// neighbourCountsOf returns the counts that another pod adds to, wherever it is.
func (p *cycle) neighbourCountsOf(other *Pod) (counts []*neighbourCounts) {
	near := &p.neighbours
	if len(near.wants) > 0 && p.isWanted(other) {
		counts = append(counts, near.wants...)
	}
	for i, avoid := range near.avoids {
		if p.selects(&p.pod.Spec.antiAffinityTerms[i], p.pod.Namespace, other, false) {
			counts = append(counts, avoid)
		}
	}
	for i := range other.Spec.antiAffinityTerms {
		if term := &other.Spec.antiAffinityTerms[i]; p.selects(term, other.Namespace, p.pod, false) {
			counts = append(counts, p.objectionsIn(term.key))
		}
	}
	return counts
}

func (p *cycle) objectionsIn(key string) *neighbourCounts {
	near := &p.neighbours
	for _, objections := range near.objections {
		if objections.key == key {
			return objections
		}
	}
	objections := &neighbourCounts{p.cluster.newCounts(key), Refuse(OthersAntiAffinity, fact.OthersAntiAffinity.Of(key))}
	near.objections = append(near.objections, objections)
	return objections
}

func (near *neighbours) check(position int32) Refusal {
	first := near.selfSufficient && !slices.ContainsFunc(near.wants, func(want *neighbourCounts) bool { return want.occupied > 0 })
	for _, want := range near.wants {
		if want.domainOf[position] == noDomain || (!first && want.at(position) == 0) {
			return want.refusal
		}
	}
	for _, list := range [...][]*neighbourCounts{near.avoids, near.objections} {
		for _, counts := range list {
			if counts.at(position) > 0 {
				return counts.refusal
			}
		}
	}
	return Refusal{}
}
