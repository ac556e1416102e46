// Package admission does to new pods what the API server would: it fills in
// defaults, and refuses what quotas and limit ranges forbid.
package admission

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	helpers "k8s.io/component-helpers/resource"

	"kubesnap/analyze/internal/simulate/cluster"
	"kubesnap/analyze/internal/simulate/fact"
)

// Admitter admits the new pods of one namespace.
type Admitter struct {
	cluster *cluster.Cluster
	quotas  []*quotaUsage
	limits  []corev1.LimitRangeItem
	costs   map[*cluster.Spec]*cost
}

// New charges the namespace's present pods to its quotas.
func New(c *cluster.Cluster, namespace string) *Admitter {
	a := &Admitter{cluster: c, costs: map[*cluster.Spec]*cost{}}
	for _, limitRange := range c.Input.LimitRanges {
		if limitRange.Namespace == namespace {
			a.limits = append(a.limits, limitRange.Spec.Limits...)
		}
	}
	for _, quota := range c.Input.Quotas {
		if quota.Namespace == namespace {
			a.quotas = append(a.quotas, &quotaUsage{quota, slices.Sorted(maps.Keys(quota.Spec.Hard)), map[corev1.ResourceName]int64{}})
		}
	}
	slices.SortFunc(a.quotas, func(a, b *quotaUsage) int { return strings.Compare(a.Name, b.Name) })
	for _, pod := range c.PodsIn(namespace) {
		a.charge(pod, 1)
	}
	// The quota's own figure also covers claims, and pods that the snapshot missed.
	for _, l := range a.quotas {
		for key, used := range l.Status.Used {
			l.used[key] = max(l.used[key], cluster.AmountOf(resourceOfKey(key), used).Value)
		}
	}
	return a
}

type quotaUsage struct {
	*corev1.ResourceQuota
	// keys are those of Spec.Hard, in order.
	keys []corev1.ResourceName
	used map[corev1.ResourceName]int64
}

// cost is what a pod counts for in quotas.
type cost struct {
	requests, limits cluster.Amounts
	outOfRange       cluster.Refusal
}

const classSuffix = ".storageclass.storage.k8s.io/"

// resourceOfKey returns cpu for requests.cpu.
func resourceOfKey(key corev1.ResourceName) corev1.ResourceName {
	name := string(key)
	if _, ofClass, found := strings.Cut(name, classSuffix); found {
		name = ofClass
	}
	for _, prefix := range []string{"requests.", "limits.", "count/"} {
		name = strings.TrimPrefix(name, prefix)
	}
	return corev1.ResourceName(name)
}

func (a *Admitter) costOf(s *cluster.Spec) *cost {
	if a.costs[s] == nil {
		pod := s.AsPod()
		limits := helpers.PodLimits(pod, helpers.PodResourcesOptions{})
		a.costs[s] = &cost{s.Requests, cluster.PodAmounts(limits), a.checkRanges(pod, limits)}
	}
	return a.costs[s]
}

// usage returns how much of a quota's key a pod takes.
func (a *Admitter) usage(pod *cluster.Pod, key corev1.ResourceName) (total int64) {
	name := resourceOfKey(key)
	switch {
	case name == corev1.ResourceStorage || name == corev1.ResourcePersistentVolumeClaims:
		class, _, byClass := strings.Cut(string(key), classSuffix)
		for _, claim := range pod.FreshClaims {
			if byClass && class != cluster.ClassOf(claim, a.cluster.DefaultStorageClass()) {
				continue
			}
			if name == corev1.ResourceStorage {
				total += cluster.AmountOf(name, *claim.Spec.Resources.Requests.Storage()).Value
			} else {
				total++
			}
		}
		return total
	case strings.HasPrefix(string(key), "limits."):
		return a.costOf(pod.Spec).limits.Of(name)
	}
	return pod.Spec.Requests.Of(name)
}

func (a *Admitter) charge(pod *cluster.Pod, sign int64) {
	for _, l := range a.quotas {
		if a.covers(l, pod.Spec) {
			for _, key := range l.keys {
				l.used[key] += sign * a.usage(pod, key)
			}
		}
	}
}

// Release gives back what a pod that has ended took.
func (a *Admitter) Release(pod *cluster.Pod) { a.charge(pod, -1) }

// Admit charges for a new pod, unless it is refused.
func (a *Admitter) Admit(pod *cluster.Pod) cluster.Refusal {
	if r := a.costOf(pod.Spec).outOfRange; r.Refused() {
		return r
	}
	for _, l := range a.quotas {
		if !a.covers(l, pod.Spec) {
			continue
		}
		for _, key := range l.keys {
			hard := cluster.AmountOf(resourceOfKey(key), l.Spec.Hard[key])
			if asked := a.usage(pod, key); asked > 0 && l.used[key]+asked > hard.Value {
				return cluster.Refuse(cluster.OverQuota, fact.Fact{
					Kind: fact.QuotaExceeded, Name: l.Name, Other: string(key), Resource: hard.Name, Limit: hard.Value, Amount: l.used[key] + asked,
				})
			}
		}
	}
	a.charge(pod, 1)
	return cluster.Refusal{}
}

func (a *Admitter) covers(l *quotaUsage, s *cluster.Spec) bool {
	for _, scope := range l.Spec.Scopes {
		if !a.inScope(corev1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: corev1.ScopeSelectorOpExists}, s) {
			return false
		}
	}
	return l.Spec.ScopeSelector == nil ||
		!slices.ContainsFunc(l.Spec.ScopeSelector.MatchExpressions, func(r corev1.ScopedResourceSelectorRequirement) bool { return !a.inScope(r, s) })
}

func (a *Admitter) inScope(r corev1.ScopedResourceSelectorRequirement, s *cluster.Spec) bool {
	switch r.ScopeName {
	case corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating:
		return (s.ActiveDeadlineSeconds != nil) == (r.ScopeName == corev1.ResourceQuotaScopeTerminating)
	case corev1.ResourceQuotaScopeBestEffort, corev1.ResourceQuotaScopeNotBestEffort:
		asks := func(of cluster.Amounts) bool { return of.Of(corev1.ResourceCPU)+of.Of(corev1.ResourceMemory) > 0 }
		return (asks(s.Requests) || asks(a.costOf(s).limits)) == (r.ScopeName == corev1.ResourceQuotaScopeNotBestEffort)
	case corev1.ResourceQuotaScopeCrossNamespacePodAffinity:
		return s.HasCrossNamespaceAffinity()
	case corev1.ResourceQuotaScopePriorityClass:
		if r.Operator == corev1.ScopeSelectorOpExists || r.Operator == corev1.ScopeSelectorOpDoesNotExist {
			return (s.PriorityClassName != "") == (r.Operator == corev1.ScopeSelectorOpExists)
		}
		return slices.Contains(r.Values, s.PriorityClassName) == (r.Operator == corev1.ScopeSelectorOpIn)
	}
	return false
}
