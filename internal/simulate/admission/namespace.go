package admission

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/fact"
)

// nodeSelector returns that of the namespace, as OpenShift or the PodNodeSelector plugin reads it.
func (a *Admitter) nodeSelector() labels.Set {
	annotations := a.namespace.Annotations
	selector, _ := labels.ConvertSelectorToLabelsMap(cmp.Or(annotations["openshift.io/node-selector"], annotations["scheduler.alpha.kubernetes.io/node-selector"]))
	return selector
}

// SelectNodes adds the namespace's node selector to a pod's. It leaves a conflict, for which the pod is refused.
func (a *Admitter) SelectNodes(pod *corev1.PodSpec) {
	pod.NodeSelector = WithDefaults(pod.NodeSelector, a.nodeSelector())
}

func (a *Admitter) checkSelector(pod *corev1.PodSpec) cluster.Refusal {
	if selector := a.nodeSelector(); labels.Conflicts(selector, pod.NodeSelector) {
		return cluster.Refuse(cluster.Invalid, fact.SelectorConflict.Of(selector.String()))
	}
	return cluster.Refusal{}
}

const defaultAccount = "default"

func (a *Admitter) checkAccount(pod *corev1.PodSpec) cluster.Refusal {
	others, neighbours := a.cluster.Input.Others, a.cluster.PodsIn(a.namespace.Name)
	account := func(name string) cluster.ObjectName {
		return cluster.ObjectName{Kind: cluster.AccountKind, Namespace: a.namespace.Name, Name: name}
	}
	name := cmp.Or(pod.ServiceAccountName, pod.DeprecatedServiceAccount, defaultAccount)
	switch {
	case name == defaultAccount || others.Find(account(name)) != nil:
	// Every namespace has a default account, so a dump without it does not cover the namespace, unless that is new.
	case others.Listed[cluster.AccountKind] && (others.Live[account(defaultAccount)] != nil || len(neighbours) == 0 && a.isNew()):
		return cluster.Refuse(cluster.Invalid, fact.AccountMissing.Of(account(name).Path()))
	case !a.isInUse(name):
		a.caveats.Note(fact.AccountAssumed.Of(account(name).Path()))
	}
	return cluster.Refusal{}
}

// isInUse reports whether a pod of the snapshot runs as a ServiceAccount.
func (a *Admitter) isInUse(account string) bool {
	if a.accountsInUse == nil {
		a.accountsInUse = map[string]bool{}
		for _, pod := range a.cluster.PodsIn(a.namespace.Name) {
			a.accountsInUse[pod.Spec.ServiceAccountName] = true
		}
	}
	return a.accountsInUse[account]
}

// isNew reports whether the cluster is known not to have the namespace yet.
func (a *Admitter) isNew() bool {
	return !a.cluster.Input.Missing["Namespace"] && a.namespace.UID == "" && a.namespace.CreationTimestamp.IsZero()
}
