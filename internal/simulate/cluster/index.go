package cluster

import (
	"iter"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/sets"
)

type label struct{ key, value string }

// podIndex finds pods by label, and the anti-affinity terms that a pod's labels
// may set off. Pods are never removed: a pod counts while it is on a node.
type podIndex struct {
	namespaces map[string]*namespace
	// antiAffinities is keyed by a label that the term requires, or else by the zero label.
	antiAffinities map[label][]antiAffinity
	// carriers has the pods that carry each of those terms.
	carriers map[antiAffinity][]*Pod
	// selected holds the label keys that some pod's rules look at.
	selected map[string]bool
	learnt   map[*Spec]bool
}

type namespace struct {
	name   string
	labels labels.Set
	// unknown is set when the snapshot lacks the namespace, and so its labels.
	unknown bool
	pods    []*Pod
	byLabel map[label][]*Pod // built on first use
}

// antiAffinity is a term, with the namespace of the pods that carry it.
type antiAffinity struct {
	term      *podTerm
	namespace string
}

func newPodIndex(input Input) podIndex {
	index := podIndex{
		namespaces: map[string]*namespace{}, antiAffinities: map[label][]antiAffinity{},
		carriers: map[antiAffinity][]*Pod{}, selected: map[string]bool{}, learnt: map[*Spec]bool{},
	}
	for _, object := range input.Namespaces {
		ns := index.namespace(object.Name)
		ns.unknown = false
		maps.Copy(ns.labels, object.Labels)
	}
	return index
}

func (x *podIndex) namespace(name string) *namespace {
	ns := x.namespaces[name]
	if ns == nil {
		ns = &namespace{name: name, labels: labels.Set{corev1.LabelMetadataName: name}, unknown: true}
		x.namespaces[name] = ns
	}
	return ns
}

func (x *podIndex) add(pod *Pod) {
	if pod.indexed {
		return
	}
	pod.indexed = true
	ns := x.namespace(pod.Namespace)
	ns.pods = append(ns.pods, pod)
	if ns.byLabel != nil {
		ns.file(pod)
	}
	x.learn(pod.Spec)
	for i := range pod.Spec.antiAffinityTerms {
		key := antiAffinity{&pod.Spec.antiAffinityTerms[i], pod.Namespace}
		if x.carriers[key] == nil {
			under := []label{{}}
			if choices := requiredLabels(key.term.selector); len(choices) > 0 {
				under = choices[0]
			}
			for _, l := range under {
				x.antiAffinities[l] = append(x.antiAffinities[l], key)
			}
		}
		x.carriers[key] = append(x.carriers[key], pod)
	}
}

func (x *podIndex) learn(s *Spec) {
	if len(s.affinityTerms)+len(s.antiAffinityTerms)+len(s.TopologySpreadConstraints) == 0 || x.learnt[s] {
		return
	}
	x.learnt[s] = true
	note := func(selector labels.Selector) {
		requirements, _ := selector.Requirements()
		for _, requirement := range requirements {
			x.selected[requirement.Key()] = true
		}
	}
	for _, term := range slices.Concat(s.affinityTerms, s.antiAffinityTerms) {
		note(term.selector)
	}
	for _, constraint := range s.TopologySpreadConstraints {
		note(selectorOf(constraint.LabelSelector))
		for _, key := range constraint.MatchLabelKeys {
			x.selected[key] = true
		}
	}
}

// selectedLabels spells out those of a pod's labels that can affect scheduling.
func (x *podIndex) selectedLabels(pod *Pod) string {
	var pairs []string
	for key, value := range pod.Labels {
		if x.selected[key] {
			pairs = append(pairs, key+"="+value)
		}
	}
	slices.Sort(pairs)
	return strings.Join(pairs, ",")
}

// antiAffinitiesFor returns every term that may select the pod.
func (x *podIndex) antiAffinitiesFor(pod *Pod) []antiAffinity {
	terms := slices.Clone(x.antiAffinities[label{}])
	for key, value := range pod.Labels {
		terms = append(terms, x.antiAffinities[label{key, value}]...)
	}
	return terms
}

func (ns *namespace) file(pod *Pod) {
	for key, value := range pod.Labels {
		ns.byLabel[label{key, value}] = append(ns.byLabel[label{key, value}], pod)
	}
}

// placed yields the pods on nodes that a selector matches.
func (ns *namespace) placed(selector labels.Selector) iter.Seq[*Pod] {
	if ns.byLabel == nil {
		ns.byLabel = map[label][]*Pod{}
		for _, pod := range ns.pods {
			ns.file(pod)
		}
	}
	lists, size := [][]*Pod{ns.pods}, len(ns.pods)
	for _, choice := range requiredLabels(selector) {
		var narrower [][]*Pod
		count := 0
		for _, l := range choice {
			narrower, count = append(narrower, ns.byLabel[l]), count+len(ns.byLabel[l])
		}
		if count < size {
			lists, size = narrower, count
		}
	}
	return func(yield func(*Pod) bool) {
		for _, list := range lists {
			for _, pod := range list {
				if pod.on != nil && selector.Matches(labels.Set(pod.Labels)) && !yield(pod) {
					return
				}
			}
		}
	}
}

// requiredLabels returns sets of labels; a match has one label from every set.
func requiredLabels(selector labels.Selector) [][]label {
	requirements, _ := selector.Requirements()
	var choices [][]label
	for _, requirement := range requirements {
		if op := requirement.Operator(); op == selection.In || op == selection.Equals {
			var choice []label
			for _, value := range sets.List(sets.New(requirement.ValuesUnsorted()...)) {
				choice = append(choice, label{requirement.Key(), value})
			}
			choices = append(choices, choice)
		}
	}
	return choices
}
