package fit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	helpers "k8s.io/component-helpers/resource"
)

// gate refuses new pods as the API server would, by a namespace's quotas and limit ranges.
type gate struct {
	cluster *Cluster
	quotas  []*ledger
	limits  []corev1.LimitRangeItem
	costs   map[*spec]*cost
}

type ledger struct {
	*corev1.ResourceQuota
	// keys are those of Spec.Hard, in order.
	keys []corev1.ResourceName
	used map[corev1.ResourceName]int64
}

// cost is what a pod counts for in quotas.
type cost struct {
	requests, limits Amounts
	outOfRange       refusal
}

func (c *Cluster) newGate(namespace string) *gate {
	g := &gate{cluster: c, limits: c.limitsIn(namespace), costs: map[*spec]*cost{}}
	for _, quota := range c.input.Quotas {
		if quota.Namespace == namespace {
			g.quotas = append(g.quotas, &ledger{quota, slices.Sorted(maps.Keys(quota.Spec.Hard)), map[corev1.ResourceName]int64{}})
		}
	}
	slices.SortFunc(g.quotas, func(a, b *ledger) int { return strings.Compare(a.Name, b.Name) })
	for _, pod := range c.index.namespace(namespace).pods {
		g.charge(pod, 1)
	}
	// The quota's own figure also covers claims, and pods that the snapshot missed.
	for _, l := range g.quotas {
		for key, used := range l.Status.Used {
			l.used[key] = max(l.used[key], amountOf(resourceOfKey(key), used).Value)
		}
	}
	return g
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

func (g *gate) costOf(s *spec) *cost {
	if g.costs[s] == nil {
		pod := s.asPod()
		limits := helpers.PodLimits(pod, helpers.PodResourcesOptions{})
		g.costs[s] = &cost{s.requests, podAmounts(limits), g.checkRanges(pod, limits)}
	}
	return g.costs[s]
}

// usage returns how much of a quota's key a pod takes.
func (g *gate) usage(pod *Pod, key corev1.ResourceName) (total int64) {
	name := resourceOfKey(key)
	switch {
	case name == corev1.ResourceStorage || name == corev1.ResourcePersistentVolumeClaims:
		class, _, byClass := strings.Cut(string(key), classSuffix)
		for _, claim := range pod.freshClaims {
			if byClass && class != classOf(claim, g.cluster.storage.defaultClass) {
				continue
			}
			if name == corev1.ResourceStorage {
				total += amountOf(name, *claim.Spec.Resources.Requests.Storage()).Value
			} else {
				total++
			}
		}
		return total
	case strings.HasPrefix(string(key), "limits."):
		return g.costOf(pod.spec).limits.of(name)
	}
	return pod.spec.requests.of(name)
}

func (g *gate) charge(pod *Pod, sign int64) {
	for _, l := range g.quotas {
		if g.covers(l, pod.spec) {
			for _, key := range l.keys {
				l.used[key] += sign * g.usage(pod, key)
			}
		}
	}
}

// admit charges for a new pod, unless it is refused.
func (g *gate) admit(pod *Pod) refusal {
	if r := g.costOf(pod.spec).outOfRange; r.refused() {
		return r
	}
	for _, l := range g.quotas {
		if !g.covers(l, pod.spec) {
			continue
		}
		for _, key := range l.keys {
			hard := amountOf(resourceOfKey(key), l.Spec.Hard[key])
			if asked := g.usage(pod, key); asked > 0 && l.used[key]+asked > hard.Value {
				return refusal{reason: overQuota, detail: fmt.Sprintf("quota %s allows %s of %s, and %s would be in use",
					l.Name, hard.number(), key, Amount{hard.Name, l.used[key] + asked}.number())}
			}
		}
	}
	g.charge(pod, 1)
	return refusal{}
}

func (g *gate) covers(l *ledger, s *spec) bool {
	for _, scope := range l.Spec.Scopes {
		if !g.inScope(corev1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: corev1.ScopeSelectorOpExists}, s) {
			return false
		}
	}
	return l.Spec.ScopeSelector == nil ||
		!slices.ContainsFunc(l.Spec.ScopeSelector.MatchExpressions, func(r corev1.ScopedResourceSelectorRequirement) bool { return !g.inScope(r, s) })
}

func (g *gate) inScope(r corev1.ScopedResourceSelectorRequirement, s *spec) bool {
	switch r.ScopeName {
	case corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating:
		return (s.ActiveDeadlineSeconds != nil) == (r.ScopeName == corev1.ResourceQuotaScopeTerminating)
	case corev1.ResourceQuotaScopeBestEffort, corev1.ResourceQuotaScopeNotBestEffort:
		asks := func(a Amounts) bool { return a.of(corev1.ResourceCPU)+a.of(corev1.ResourceMemory) > 0 }
		return (asks(s.requests) || asks(g.costOf(s).limits)) == (r.ScopeName == corev1.ResourceQuotaScopeNotBestEffort)
	case corev1.ResourceQuotaScopeCrossNamespacePodAffinity:
		return slices.ContainsFunc(slices.Concat(s.attracted, s.repelled), func(t podTerm) bool { return t.namespaceSelector != nil || len(t.namespaces) > 0 })
	case corev1.ResourceQuotaScopePriorityClass:
		if r.Operator == corev1.ScopeSelectorOpExists || r.Operator == corev1.ScopeSelectorOpDoesNotExist {
			return (s.PriorityClassName != "") == (r.Operator == corev1.ScopeSelectorOpExists)
		}
		return slices.Contains(r.Values, s.PriorityClassName) == (r.Operator == corev1.ScopeSelectorOpIn)
	}
	return false
}

func (g *gate) checkRanges(pod *corev1.Pod, podLimits corev1.ResourceList) refusal {
	for _, item := range g.limits {
		var all []corev1.ResourceRequirements
		switch item.Type {
		case corev1.LimitTypePod:
			all = append(all, corev1.ResourceRequirements{Requests: helpers.PodRequests(pod, helpers.PodResourcesOptions{}), Limits: podLimits})
		case corev1.LimitTypeContainer:
			for _, container := range containersOf(&pod.Spec) {
				all = append(all, container.Resources)
			}
		}
		for _, asked := range all {
			if rule := brokenRule(item, asked); rule != "" {
				return refusal{reason: outsideLimitRange, detail: "a limit range allows a " + strings.ToLower(string(item.Type)) + " " + rule}
			}
		}
	}
	return refusal{}
}

func brokenRule(item corev1.LimitRangeItem, asked corev1.ResourceRequirements) string {
	for _, name := range slices.Sorted(maps.Keys(asked.Requests)) {
		request, limit := asked.Requests[name], asked.Limits[name]
		if least, has := item.Min[name]; has && request.Cmp(least) < 0 {
			return "at least " + amountOf(name, least).String()
		}
		if most, has := item.Max[name]; has && (request.Cmp(most) > 0 || limit.Cmp(most) > 0) {
			return "at most " + amountOf(name, most).String()
		}
		if ratio, has := item.MaxLimitRequestRatio[name]; has && limit.AsApproximateFloat64() > ratio.AsApproximateFloat64()*request.AsApproximateFloat64()*(1+1e-9) {
			return "a " + resourceWord(name) + " limit of at most " + ratio.String() + " times its request"
		}
	}
	return ""
}
