package cluster

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"kubesnap/schema"
)

// Owners returns what the pod can be named by: itself, its direct owner, the
// Deployment behind that, and its workload, which may be an operator's resource
// above them all. Some may be the same or empty.
func (p *Pod) Owners() [4]Workload {
	direct := Workload{p.Controller, p.Namespace, p.Owner}
	manager := direct
	if name := schema.DeploymentOf(p.Owner, p.Labels[appsv1.DefaultDeploymentUniqueLabelKey]); p.Controller == KindReplicaSet && name != "" {
		manager = Workload{KindDeployment, p.Namespace, name}
	}
	return [...]Workload{{KindPod, p.Namespace, p.Name}, direct, manager, p.Workload}
}

// BelongsTo reports whether w is one of the pod's Owners.
func (p *Pod) BelongsTo(w Workload) bool {
	if p.Namespace != w.Namespace {
		return false
	}
	owners := p.Owners()
	return slices.Contains(owners[:], w)
}

// Workloads returns all that a pod or a controller can be named by, in no order.
func (in Input) Workloads() []Workload {
	known := map[Workload]bool{}
	for _, pod := range in.Pods {
		for _, owner := range pod.Owners() {
			if owner.Name != "" {
				known[owner] = true
			}
		}
	}
	for _, controller := range in.Controllers {
		known[controller.Workload] = true
	}
	return slices.Collect(maps.Keys(known))
}
