package schema

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	k8sresource "k8s.io/component-helpers/resource"
)

// DefaultResources does to a spec what the API server does when it admits a
// pod: missing requests default to limits, and quantities round up to
// thousandths. Templates and manifests have not been through that.
func DefaultResources(spec *corev1.PodSpec) {
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			defaultRequests(&containers[i].Resources, nil)
		}
	}
	roundUp(spec.Overhead)
	if spec.Resources != nil {
		ofContainers := k8sresource.AggregateContainerRequests(&corev1.Pod{Spec: *spec}, k8sresource.PodResourcesOptions{})
		defaultRequests(spec.Resources, ofContainers)
	}
}

// defaultRequests gives each limit without a request one: the preferred, if
// there is such, else the limit itself.
func defaultRequests(asked *corev1.ResourceRequirements, preferred corev1.ResourceList) {
	for name, limit := range asked.Limits {
		if _, set := asked.Requests[name]; set {
			continue
		}
		if asked.Requests == nil {
			asked.Requests = corev1.ResourceList{}
		}
		if request, ok := preferred[name]; ok && (name == corev1.ResourceCPU || name == corev1.ResourceMemory) {
			limit = request
		}
		asked.Requests[name] = limit.DeepCopy()
	}
	roundUp(asked.Requests)
	roundUp(asked.Limits)
}

func roundUp(list corev1.ResourceList) {
	for name, quantity := range list {
		if !quantity.RoundUp(resource.Milli) {
			list[name] = quantity
		}
	}
}
