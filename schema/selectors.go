package schema

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// podSelector says which pods of its namespace a service or a disruption budget selects.
type podSelector struct {
	// table gets a row for each of them.
	table *Table
	uid   string
	// matchLabels holds keys and values in turn.
	matchLabels []string
	expressions labels.Requirements
}

func (o *object) serviceSelector() *podSelector {
	if o.at("spec", "type").equals("ExternalName") {
		return nil
	}
	if pairs := o.at("spec", "selector").pairs(); len(pairs) > 0 {
		return &podSelector{table: servicePodsTable, uid: o.UID, matchLabels: pairs}
	}
	return nil
}

// budgetSelector is nil for a selector that is absent or not valid, which selects nothing.
func (o *object) budgetSelector() *podSelector {
	earlier := o.fault
	defer func() { o.fault = earlier }() // See Table.lenient.
	written := o.at("spec", "selector")
	var selector metav1.LabelSelector
	for e := range written.at("matchExpressions").items() {
		selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{
			Key: e.at("key").string(), Operator: metav1.LabelSelectorOperator(e.at("operator").string()), Values: e.at("values").strings(),
		})
	}
	pairs := written.at("matchLabels").pairs()
	selector.MatchLabels = written.at("matchLabels").stringMap()
	expressions, selectsSome := BudgetSelector(o.APIVersion, &selector).Requirements()
	if !written.present() || o.fault != nil || !selectsSome {
		return nil
	}
	return &podSelector{disruptionBudgetPodsTable, o.UID, pairs, expressions}
}

// BudgetSelector returns which pods a PodDisruptionBudget of that API version selects. A selector that is absent
// or not valid selects none, and so did an empty one before policy/v1.
func BudgetSelector(apiVersion string, selector *metav1.LabelSelector) labels.Selector {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil || parsed.Empty() && apiVersion != "policy/v1" {
		return labels.Nothing()
	}
	return parsed
}

func (s *podSelector) selects(podLabels []string) bool {
	for i := 0; i < len(s.matchLabels); i += 2 {
		if value, ok := lookup(podLabels, s.matchLabels[i]); !ok || value != s.matchLabels[i+1] {
			return false
		}
	}
	for _, expression := range s.expressions {
		label := labels.Set{}
		if value, ok := lookup(podLabels, expression.Key()); ok {
			label[expression.Key()] = value
		}
		if !expression.Matches(label) {
			return false
		}
	}
	return true
}

// selectorIndex files each selector under one label that its pods must have, or else under its namespace alone.
type selectorIndex map[namespacedLabel][]*podSelector

type namespacedLabel struct{ namespace, key, value string }

// add picks the label that the fewest selectors are filed under, so a label that
// all of them share does not make matching quadratic.
func (ix selectorIndex) add(namespace string, s *podSelector) {
	rarest := namespacedLabel{namespace: namespace}
	for i := 0; i < len(s.matchLabels); i += 2 {
		label := namespacedLabel{namespace, s.matchLabels[i], s.matchLabels[i+1]}
		if i == 0 || len(ix[label]) < len(ix[rarest]) {
			rarest = label
		}
	}
	ix[rarest] = append(ix[rarest], s)
}

// emitMatches emits a row for each selector that selects a pod.
func (ix selectorIndex) emitMatches(namespace, podUID string, podLabels []string, emit Emit) {
	match := func(label namespacedLabel) {
		for _, s := range ix[label] {
			if s.selects(podLabels) {
				emit(s.table, Row{text(s.uid), text(podUID)})
			}
		}
	}
	match(namespacedLabel{namespace: namespace})
	for i := 0; i < len(podLabels); i += 2 {
		match(namespacedLabel{namespace, podLabels[i], podLabels[i+1]})
	}
}
