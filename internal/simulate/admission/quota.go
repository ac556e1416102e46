// Package admission does to new pods what the API server would: it fills in
// defaults, and refuses what quotas, limit ranges and the namespace's other policies forbid.
package admission

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	helpers "k8s.io/component-helpers/resource"

	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/fact"
)

// Admitter admits the new pods of one namespace.
type Admitter struct {
	cluster *cluster.Cluster
	// namespace has only its name if the snapshot lacks it.
	namespace metav1.ObjectMeta
	caveats   *fact.Caveats
	// secured has what Pod Security judges in place of a spec, where that is not the spec itself. For nil it judges nothing.
	secured   map[*cluster.Spec]*corev1.PodSpec
	quotas    []*quotaUsage
	limits    []corev1.LimitRangeItem
	podLimits map[*cluster.Spec]cluster.Amounts
	refusals  map[*cluster.Spec]cluster.Refusal
	// accountsInUse is nil until it is needed.
	accountsInUse map[string]bool
}

// New charges the namespace's present pods to its quotas.
func New(c *cluster.Cluster, namespace string, caveats *fact.Caveats) *Admitter {
	a := &Admitter{
		cluster: c, namespace: c.Input.Namespace(namespace).ObjectMeta, caveats: caveats,
		secured: map[*cluster.Spec]*corev1.PodSpec{}, podLimits: map[*cluster.Spec]cluster.Amounts{}, refusals: map[*cluster.Spec]cluster.Refusal{},
	}
	a.namespace.Name = namespace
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
	if a.quotas == nil {
		return a
	}
	for _, pod := range c.PodsIn(namespace) {
		a.charge(pod, 1)
	}
	for _, claim := range c.Input.Claims {
		if claim.Namespace == namespace {
			a.add(a.usageOfClaim(claim))
		}
	}
	// The quota's own figure also covers other objects, pods that the snapshot missed, and those that are ending and still charged.
	for _, quota := range a.quotas {
		for key, used := range quota.Status.Used {
			quota.used[key] = max(quota.used[key], cluster.AmountOf(resourceOfKey(key), used).Value)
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

func (a *Admitter) limitsOf(s *cluster.Spec) cluster.Amounts {
	if a.podLimits[s] == nil {
		a.podLimits[s] = cluster.PodAmounts(helpers.PodLimits(&corev1.Pod{Spec: s.PodSpec}, helpers.PodResourcesOptions{}))
	}
	return a.podLimits[s]
}

// refusalOf holds whatever the quotas have left.
func (a *Admitter) refusalOf(s *cluster.Spec) cluster.Refusal {
	if _, judged := a.refusals[s]; !judged {
		pod := &corev1.Pod{Spec: s.PodSpec}
		a.refusals[s] = cmp.Or(a.checkAccount(&pod.Spec), a.checkSelector(&pod.Spec), a.checkSecurity(s), a.checkPod(pod))
	}
	return a.refusals[s]
}

// usage returns how much of a quota's key a pod takes.
func (a *Admitter) usage(pod *cluster.Pod, key corev1.ResourceName) (total int64) {
	name := resourceOfKey(key)
	switch {
	case name == corev1.ResourceStorage || name == corev1.ResourcePersistentVolumeClaims:
		for _, claim := range pod.FreshClaims {
			total += a.usageOfClaim(claim)(key)
		}
		return total
	case strings.HasPrefix(string(key), "limits.") && !cluster.IsCommon(name):
		return 0
	case strings.HasPrefix(string(key), "limits."):
		return a.limitsOf(pod.Spec).Of(name)
	}
	return pod.Spec.Requests.Of(name)
}

func (a *Admitter) charge(pod *cluster.Pod, sign int64) {
	for _, quota := range a.quotas {
		if a.covers(quota, pod.Spec) {
			for _, key := range quota.keys {
				if _, counted := quota.Status.Used[key]; !pod.Terminating || !counted && pod.PastGraceAt >= a.cluster.Input.Time {
					quota.used[key] += sign * a.usage(pod, key)
				}
			}
		}
	}
}

// Release gives back what a pod that has ended took.
func (a *Admitter) Release(pod *cluster.Pod) { a.chargeUntilRollback(pod, -1) }

func (a *Admitter) chargeUntilRollback(pod *cluster.Pod, sign int64) {
	if a.quotas != nil {
		a.charge(pod, sign)
		a.cluster.OnRollback(func() { a.charge(pod, -sign) })
	}
}

func (quota *quotaUsage) check(key corev1.ResourceName, asked int64) cluster.Refusal {
	quantity, limited := quota.Spec.Hard[key]
	if hard := cluster.AmountOf(resourceOfKey(key), quantity); limited && asked > 0 && quota.used[key]+asked > hard.Value {
		return cluster.Refuse(cluster.OverQuota, fact.Fact{
			Kind: fact.QuotaExceeded, Name: quota.Name, Other: string(key), Resource: hard.Name, Limit: hard.Value, Amount: quota.used[key] + asked,
		})
	}
	return cluster.Refusal{}
}

// leavesUnset reports whether a quota on CPU or memory finds a container without that value.
func leavesUnset(s *cluster.Spec, key corev1.ResourceName) bool {
	name := resourceOfKey(key)
	if name != corev1.ResourceCPU && name != corev1.ResourceMemory || s.Resources != nil && len(s.Resources.Requests)+len(s.Resources.Limits) > 0 {
		return false
	}
	return slices.ContainsFunc(Containers(&s.PodSpec), func(container *corev1.Container) bool {
		list := container.Resources.Requests
		if strings.HasPrefix(string(key), "limits.") {
			list = container.Resources.Limits
		}
		_, set := list[name]
		return !set
	})
}

// Admit charges for a new pod, unless it is refused.
func (a *Admitter) Admit(pod *cluster.Pod) cluster.Refusal {
	if r := cmp.Or(a.refusalOf(pod.Spec), a.checkClaims(pod.FreshClaims)); r.Refused() {
		return r
	}
	for _, quota := range a.quotas {
		if !a.covers(quota, pod.Spec) {
			continue
		}
		for _, key := range quota.keys {
			if leavesUnset(pod.Spec, key) {
				return cluster.Refuse(cluster.OverQuota, fact.QuotaNeeds.Of(quota.Name, string(key)))
			}
			if r := quota.check(key, a.usage(pod, key)); r.Refused() {
				return r
			}
		}
	}
	a.chargeUntilRollback(pod, 1)
	return cluster.Refusal{}
}

func (a *Admitter) covers(quota *quotaUsage, s *cluster.Spec) bool {
	for _, scope := range quota.Spec.Scopes {
		if !a.inScope(corev1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: corev1.ScopeSelectorOpExists}, s) {
			return false
		}
	}
	return quota.Spec.ScopeSelector == nil ||
		!slices.ContainsFunc(quota.Spec.ScopeSelector.MatchExpressions, func(r corev1.ScopedResourceSelectorRequirement) bool { return !a.inScope(r, s) })
}

func (a *Admitter) inScope(r corev1.ScopedResourceSelectorRequirement, s *cluster.Spec) bool {
	switch r.ScopeName {
	case corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating:
		return (s.ActiveDeadlineSeconds != nil) == (r.ScopeName == corev1.ResourceQuotaScopeTerminating)
	case corev1.ResourceQuotaScopeBestEffort, corev1.ResourceQuotaScopeNotBestEffort:
		asks := func(of cluster.Amounts) bool { return of.Of(corev1.ResourceCPU)+of.Of(corev1.ResourceMemory) > 0 }
		return (asks(s.Requests) || asks(a.limitsOf(s))) == (r.ScopeName == corev1.ResourceQuotaScopeNotBestEffort)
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
