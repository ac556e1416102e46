package admission

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	helpers "k8s.io/component-helpers/resource"

	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/fact"
)

// SetDefaults completes a new LimitRange as the API server would. So a container always has a limit where there is a maximum.
func SetDefaults(limitRange *corev1.LimitRange) {
	for i := range limitRange.Spec.Limits {
		if item := &limitRange.Spec.Limits[i]; item.Type == corev1.LimitTypeContainer {
			item.Default = WithDefaults(item.Default, item.Max)
			item.DefaultRequest = WithDefaults(WithDefaults(item.DefaultRequest, item.Default), item.Min)
		}
	}
}

func (a *Admitter) checkRanges(pod *corev1.Pod) cluster.Refusal {
	for _, item := range a.limits {
		var all []corev1.ResourceRequirements
		switch item.Type {
		case corev1.LimitTypePod:
			all = append(all, corev1.ResourceRequirements{Requests: helpers.PodRequests(pod, helpers.PodResourcesOptions{}), Limits: helpers.PodLimits(pod, helpers.PodResourcesOptions{})})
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

// Allows reports whether a rule of a LimitRange admits some requests and limits.
func Allows(item corev1.LimitRangeItem, asked corev1.ResourceRequirements) bool {
	return brokenRule(item, asked).Kind == 0
}

func brokenRule(item corev1.LimitRangeItem, asked corev1.ResourceRequirements) fact.Fact {
	for _, name := range slices.Sorted(maps.Keys(WithDefaults(WithDefaults(item.Min, item.Max), item.MaxLimitRequestRatio))) {
		request, hasRequest := asked.Requests[name]
		limit, hasLimit := asked.Limits[name]
		least, hasMin := item.Min[name]
		most, hasMax := item.Max[name]
		ratio, hasRatio := item.MaxLimitRequestRatio[name]
		switch {
		case hasMin && !hasRequest, hasRatio && request.IsZero():
			return fact.Fact{Kind: fact.LimitRangeNeeds, Resource: name, Other: "request"}
		case hasMax && !hasLimit && item.Type != corev1.LimitTypeContainer, hasRatio && limit.IsZero():
			return fact.Fact{Kind: fact.LimitRangeNeeds, Resource: name, Other: "limit"}
		case hasMin && (request.Cmp(least) < 0 || hasLimit && limit.Cmp(least) < 0):
			return fact.Fact{Kind: fact.BelowLimitRange, Resource: name, Limit: cluster.AmountOf(name, least).Value}
		case hasMax && (request.Cmp(most) > 0 || limit.Cmp(most) > 0):
			return fact.Fact{Kind: fact.AboveLimitRange, Resource: name, Limit: cluster.AmountOf(name, most).Value}
		case hasRatio && limit.AsApproximateFloat64() > ratio.AsApproximateFloat64()*request.AsApproximateFloat64()*(1+1e-9):
			return fact.Fact{Kind: fact.AboveLimitRatio, Resource: name, Other: ratio.String()}
		}
	}
	return fact.Fact{}
}

func (a *Admitter) checkClaims(claims []*corev1.PersistentVolumeClaim) cluster.Refusal {
	for _, claim := range claims {
		for _, item := range a.limits {
			asked := corev1.ResourceRequirements{Requests: claim.Spec.Resources.Requests, Limits: claim.Spec.Resources.Requests}
			if rule := brokenRule(item, asked); item.Type == corev1.LimitTypePersistentVolumeClaim && rule.Kind != 0 {
				rule.Name = "volume claim"
				return cluster.Refuse(cluster.OutsideLimitRange, rule)
			}
		}
	}
	return cluster.Refusal{}
}

// checkPod judges a pod's priority and resources.
func (a *Admitter) checkPod(pod *corev1.Pod) cluster.Refusal {
	if name := pod.Spec.PriorityClassName; name != "" && pod.Spec.Priority == nil && !a.cluster.Input.Missing[cluster.KindPriorityClass] {
		return cluster.Refuse(cluster.Invalid, fact.PriorityClassMissing.Of(name))
	}
	for _, container := range Containers(&pod.Spec) {
		for _, name := range slices.Sorted(maps.Keys(container.Resources.Limits)) {
			if limit := container.Resources.Limits[name]; limit.Cmp(container.Resources.Requests[name]) < 0 {
				return cluster.Refuse(cluster.Invalid, fact.Fact{Kind: fact.RequestAboveLimit, Name: container.Name, Resource: name, Limit: cluster.AmountOf(name, limit).Value})
			}
		}
	}
	return a.checkRanges(pod)
}
