package cluster

import (
	"iter"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/sets"
)

type label struct{ key, value string }

// podIndex finds pods by label and by controller, and the terms that a pod's labels
// may set off. A pod counts while it is on a node.
type podIndex struct {
	namespaces map[string]*namespace
	// antiAffinities has the terms that keep pods away, and attractions those that change a node's score.
	antiAffinities, attractions termIndex
	// selected holds the label keys that some pod's rules look at.
	selected map[string]bool
	learnt   map[*Spec]bool
}

// termIndex holds the terms that pods carry.
type termIndex struct {
	// byLabel is keyed by a label that the term requires, or else by the zero label.
	byLabel  map[label][]carriedTerm
	carriers map[carriedTerm][]*Pod
}

type namespace struct {
	name   string
	labels labels.Set
	// unknown is set when the snapshot lacks the namespace, and so its labels.
	unknown bool
	pods    []*Pod
	// Both are built on first use.
	byLabel  map[label][]*Pod
	byFamily map[family][]*Pod
}

// carriedTerm is a term, with the namespace of the pods that carry it.
type carriedTerm struct {
	term      *podTerm
	namespace string
}

func newPodIndex(input Input) podIndex {
	index := podIndex{namespaces: map[string]*namespace{}, selected: map[string]bool{}, learnt: map[*Spec]bool{}}
	for _, terms := range []*termIndex{&index.antiAffinities, &index.attractions} {
		terms.byLabel, terms.carriers = map[label][]carriedTerm{}, map[carriedTerm][]*Pod{}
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
	x.learn(pod.Spec)
	x.edit(pod, func(list []*Pod) []*Pod { return append(list, pod) })
	pod.indexed = true
}

// removeLast takes back the latest add.
func (x *podIndex) removeLast(pod *Pod) {
	x.edit(pod, func(list []*Pod) []*Pod { return slices.Delete(list, len(list)-1, len(list)) })
	pod.indexed = false
}

// edit changes each list that a pod belongs in.
func (x *podIndex) edit(pod *Pod, change func([]*Pod) []*Pod) {
	ns := x.namespace(pod.Namespace)
	ns.pods = change(ns.pods)
	if ns.byLabel != nil {
		for key, value := range pod.Labels {
			ns.byLabel[label{key, value}] = change(ns.byLabel[label{key, value}])
		}
	}
	if ns.byFamily != nil {
		family := familyOf(pod)
		ns.byFamily[family] = change(ns.byFamily[family])
	}
	x.antiAffinities.edit(pod.Spec.antiAffinityTerms, pod.Namespace, change)
	x.attractions.edit(pod.Spec.attractingTerms, pod.Namespace, change)
}

func (x *termIndex) edit(terms []podTerm, namespace string, change func([]*Pod) []*Pod) {
	for i := range terms {
		key := carriedTerm{&terms[i], namespace}
		if x.carriers[key] == nil {
			for _, l := range rarestRequired(key.term.selector, x.byLabel) {
				x.byLabel[l] = append(x.byLabel[l], key)
			}
		}
		x.carriers[key] = change(x.carriers[key])
	}
}

func (x *podIndex) learn(s *Spec) {
	if !s.looksAtOtherPods() || x.learnt[s] {
		return
	}
	x.learnt[s] = true
	note := func(selector labels.Selector) {
		requirements, _ := selector.Requirements()
		for _, requirement := range requirements {
			x.selected[requirement.Key()] = true
		}
	}
	for _, term := range slices.Concat(s.antiAffinityTerms, s.attractingTerms) {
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

// rarestRequired returns the labels under which to file something that has a selector: those that it requires and that have the
// least filed under them so far, or else the zero label.
func rarestRequired[T any](selector labels.Selector, filed map[label][]T) []label {
	choices := requiredLabels(selector)
	if len(choices) == 0 {
		return []label{{}}
	}
	count := func(choice []label) (sum int) {
		for _, l := range choice {
			sum += len(filed[l])
		}
		return sum
	}
	return slices.MinFunc(choices, func(a, b []label) int { return count(a) - count(b) })
}

// filedFor returns all that may select the pod.
func filedFor[T any](pod *Pod, filed map[label][]T) []T {
	if len(filed) == 0 {
		return nil
	}
	found := slices.Clone(filed[label{}])
	for key, value := range pod.Labels {
		found = append(found, filed[label{key, value}]...)
	}
	return found
}

// family names the pods of one ReplicaSet, StatefulSet or ReplicationController, which the scheduler
// spreads by default. Other pods have the zero family.
type family struct {
	controller Workload
	revision   string
}

func familyOf(pod *Pod) family {
	switch pod.Controller {
	case KindDeployment, KindReplicaSet:
		return family{pod.Owners()[2], pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]}
	case KindStatefulSet, KindReplicationController:
		return family{controller: pod.Owners()[1]}
	}
	return family{}
}

func (ns *namespace) members(of family) []*Pod {
	if ns.byFamily == nil {
		ns.byFamily = map[family][]*Pod{}
		for _, pod := range ns.pods {
			family := familyOf(pod)
			ns.byFamily[family] = append(ns.byFamily[family], pod)
		}
	}
	return ns.byFamily[of]
}

// placed yields the pods on nodes that a selector matches.
func (ns *namespace) placed(selector labels.Selector) iter.Seq[*Pod] {
	if ns.byLabel == nil {
		ns.byLabel = map[label][]*Pod{}
		for _, pod := range ns.pods {
			for key, value := range pod.Labels {
				ns.byLabel[label{key, value}] = append(ns.byLabel[label{key, value}], pod)
			}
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
