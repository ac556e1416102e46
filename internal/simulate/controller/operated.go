package controller

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubesnap/internal/simulate/admission"
	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/operator"
)

// Operate ends those of an operator's pods that are not as a set describes them. It returns
// their replacements, which keep their claims, and the pods that the set has beyond them.
func (cs *Controllers) Operate(namespace string, set operator.PodSet) (replacements, added []*cluster.Pod) {
	owner := set.Owner.In(namespace)
	pods := cs.replicasOf(owner)
	slices.SortFunc(pods, func(a, b *cluster.Pod) int { return cmp.Or(len(a.Name)-len(b.Name), cmp.Compare(a.Name, b.Name)) })
	for i, pod := range pods {
		next := cs.operated(pod, set)
		if i < set.Replicas && cs.runsAs(pod, next) {
			continue
		}
		cs.End(pod)
		if i < set.Replicas {
			replacements = append(replacements, next)
		}
	}
	if len(pods) >= set.Replicas {
		return replacements, nil
	}
	like := &cluster.Pod{Lineage: &cluster.Lineage{Namespace: namespace, Workload: owner, Controller: owner.Kind, Owner: owner.Name}, Situation: cluster.JustCreated, Spec: &cluster.Spec{}}
	if len(pods) > 0 {
		like = pods[0]
	}
	model := cs.operated(like, set)
	model.Claims, model.FreshClaims = nil, nil
	for i, spec := range set.Claims {
		if spec.AccessModes == nil {
			spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
		}
		model.FreshClaims = append(model.FreshClaims, &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "data-" + strconv.Itoa(i)}, Spec: spec})
	}
	for ordinal := 0; len(pods)+len(added) < set.Replicas; ordinal++ {
		pod := *model
		pod.Name = owner.Name + "-" + strconv.Itoa(ordinal)
		if !slices.ContainsFunc(pods, func(other *cluster.Pod) bool { return other.Name == pod.Name }) {
			added = append(added, &pod)
		}
	}
	return replacements, added
}

// operated returns the pod that an operator would make in place of another, which has no containers if it is the first.
// What the set leaves unsaid stays as it is, since the operator or a webhook may have given it.
func (cs *Controllers) operated(like *cluster.Pod, set operator.PodSet) *cluster.Pod {
	next, pod, wanted, isFirst := like.Replacement(), like.Spec.AsPod(), set.Spec.DeepCopy(), like.Spec.Containers == nil
	spec, admitter := &pod.Spec, cs.Admitter(like.Namespace)
	pod.Labels = admission.WithDefaults(like.Labels, set.Labels)
	containers := set.Containers
	if isFirst {
		containers = slices.Concat(set.Supplied, containers)
	} else if len(containers) > 0 && containerNamed(spec, containers[0].Name) == nil {
		spec.Containers[0].Name = containers[0].Name
	}
	amend(spec, &spec.Containers, containers)
	amend(spec, &spec.InitContainers, wanted.InitContainers)
	if !isFirst {
		cs.adjustRequests(pod, &sample{like, pod.DeepCopy()})
	}
	setUnlessMet(&spec.NodeSelector, wanted.NodeSelector)
	setUnlessMet(&spec.Affinity, wanted.Affinity)
	setUnlessMet(&spec.TopologySpreadConstraints, wanted.TopologySpreadConstraints)
	setUnlessMet(&spec.SchedulerName, wanted.SchedulerName)
	setUnlessMet(&spec.ServiceAccountName, wanted.ServiceAccountName)
	if wanted.PriorityClassName != "" && wanted.PriorityClassName != spec.PriorityClassName {
		spec.PriorityClassName, spec.Priority = wanted.PriorityClassName, nil
	}
	// The API server adds the tolerations for a node's conditions, and for the extended resources that a pod requests.
	spec.Tolerations = slices.Concat(wanted.Tolerations, slices.DeleteFunc(spec.Tolerations, func(t corev1.Toleration) bool {
		return !strings.HasPrefix(t.Key, "node.kubernetes.io/") && like.Spec.Requests.Of(corev1.ResourceName(t.Key)) == 0
	}))
	admitter.Mutate(pod, like)
	next.Spec, next.Labels = cluster.NewSpec(pod), pod.Labels
	if isFirst {
		admitter.JudgeSecurityBy(next.Spec, nil)
	}
	return next
}

// amend adds containers to one of a pod's lists, or sizes those that the pod has.
func amend(pod *corev1.PodSpec, list *[]corev1.Container, containers []corev1.Container) {
	for _, container := range containers {
		if existing := containerNamed(pod, container.Name); existing == nil {
			*list = append(*list, *container.DeepCopy())
		} else if len(container.Resources.Requests)+len(container.Resources.Limits) > 0 {
			existing.Resources = *container.Resources.DeepCopy()
		}
	}
}

// setUnlessMet leaves a field that has all that is wanted, and perhaps more.
func setUnlessMet[T any](field *T, wanted T) {
	if !equality.Semantic.DeepDerivative(wanted, *field) {
		*field = wanted
	}
}

// runsAs reports whether a pod has a node, and would ask no more and no less of it as another.
func (cs *Controllers) runsAs(pod, next *cluster.Pod) bool {
	rules := func(s *cluster.Spec) corev1.PodSpec {
		return corev1.PodSpec{
			NodeSelector: s.NodeSelector, Affinity: s.Affinity, TopologySpreadConstraints: s.TopologySpreadConstraints,
			PriorityClassName: s.PriorityClassName, ServiceAccountName: s.ServiceAccountName,
		}
	}
	if !pod.Bound() || !slices.Equal(pod.Spec.Requests, next.Spec.Requests) || !equality.Semantic.DeepEqual(rules(pod.Spec), rules(next.Spec)) {
		return false
	}
	node := cs.cluster.Node(pod.Node()).Node
	return cs.cluster.Admits(node, next) || !cs.cluster.Admits(node, pod)
}
