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

func (a *Admitter) checkRanges(pod *corev1.Pod, podLimits corev1.ResourceList) cluster.Refusal {
	for _, item := range a.limits {
		var all []corev1.ResourceRequirements
		switch item.Type {
		case corev1.LimitTypePod:
			all = append(all, corev1.ResourceRequirements{Requests: helpers.PodRequests(pod, helpers.PodResourcesOptions{}), Limits: podLimits})
		case corev1.LimitTypeContainer:
			for _, container := range Containers(&pod.Spec) {
				all = append(all, container.Resources)
			}
		}
		for _, asked := range all {
			if rule := brokenRule(item, asked); rule.Kind != 0 {
				rule.Name = strings.ToLower(string(item.Type))
				return cluster.Refuse(cluster.OutsideLimitRange, rule)
			}
		}
	}
	return cluster.Refusal{}
}

func brokenRule(item corev1.LimitRangeItem, asked corev1.ResourceRequirements) fact.Fact {
	for _, name := range slices.Sorted(maps.Keys(asked.Requests)) {
		request, limit := asked.Requests[name], asked.Limits[name]
		if least, has := item.Min[name]; has && request.Cmp(least) < 0 {
			return fact.Fact{Kind: fact.BelowLimitRange, Resource: name, Limit: cluster.AmountOf(name, least).Value}
		}
		if most, has := item.Max[name]; has && (request.Cmp(most) > 0 || limit.Cmp(most) > 0) {
			return fact.Fact{Kind: fact.AboveLimitRange, Resource: name, Limit: cluster.AmountOf(name, most).Value}
		}
		if ratio, has := item.MaxLimitRequestRatio[name]; has && limit.AsApproximateFloat64() > ratio.AsApproximateFloat64()*request.AsApproximateFloat64()*(1+1e-9) {
			return fact.Fact{Kind: fact.AboveLimitRatio, Resource: name, Other: ratio.String()}
		}
	}
	return fact.Fact{}
}
