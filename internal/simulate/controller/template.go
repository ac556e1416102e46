package controller

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubesnap/internal/simulate/admission"
	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/fact"
	"kubesnap/schema"
)

// model returns a new replica: made from the template, given what webhooks gave its
// like, and admitted under today's policies. Without a template it is a copy of a pod.
func (w *Workload) model() (*cluster.Pod, error) {
	cs := w.controllers
	if w.object.template() == nil {
		return w.copyOfPod()
	}
	pod, err := schema.DecodePod(w.object.template())
	if err != nil {
		return nil, fmt.Errorf("reading the template of %s %s: %w", w.Kind, w.Workload, err)
	}
	var added *additions
	switch {
	case w.like != nil && w.live.template() != nil:
		added = w.additionsTo(pod)
	case declinesInjection(pod):
		added = &additions{}
	default:
		added = cs.sidecarsIn(w.Namespace)
	}
	for _, name := range added.addTo(pod) {
		if w.like == nil {
			cs.caveats.Note(fact.SidecarAssumed.Of(name, w.String()))
		}
	}
	if w.like == nil && !w.applied && w.Kind != cluster.KindDaemonSet {
		cs.caveats.Note(fact.TemplateUsed.Of(w.String()))
	}
	w.label(pod)
	if err := w.resize(pod); err != nil {
		return nil, err
	}
	if w.Kind == cluster.KindDaemonSet {
		admission.Tolerate(&pod.Spec, corev1.TaintEffectNoSchedule, corev1.TaintNodeUnschedulable, corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure)
		if pod.Spec.HostNetwork {
			admission.Tolerate(&pod.Spec, corev1.TaintEffectNoSchedule, corev1.TaintNodeNetworkUnavailable)
		}
	}
	cs.Admitter(w.Namespace).Mutate(pod, w.like, cs.caveats)
	added.fillRequests(pod)
	model := &cluster.Pod{
		Namespace: w.Namespace, Name: w.Name, Workload: w.Workload, Spec: cluster.NewSpec(pod), Labels: pod.Labels,
		Controller: w.Kind, Owner: w.Name, Only: pod.Spec.NodeName,
	}
	if w.Kind == cluster.KindPod {
		model.Controller, model.Owner = "", ""
	}
	if w.like != nil {
		model.Workload, model.Traits = w.like.Workload, w.like.Traits
	}
	for _, volume := range pod.Spec.Volumes {
		isOwn := func(claim *corev1.PersistentVolumeClaim) bool { return claim.Name == volume.Name }
		if volume.PersistentVolumeClaim != nil && !slices.ContainsFunc(w.object.Spec.ClaimTemplates, isOwn) {
			model.Claims = append(model.Claims, volume.PersistentVolumeClaim.ClaimName)
		} else if volume.Ephemeral != nil {
			model.Claims = append(model.Claims, cluster.EphemeralClaimName(model.Name, volume.Name))
		}
	}
	return model, nil
}

func (w *Workload) copyOfPod() (*cluster.Pod, error) {
	if w.like == nil {
		return nil, fmt.Errorf("%s %s has neither a pod nor a template in this snapshot", w.Kind, w.Workload)
	}
	model := w.like.Replacement()
	if len(w.Resizes) == 0 {
		return model, nil
	}
	pod := model.Spec.AsPod()
	err := w.resize(pod)
	model.Spec = cluster.NewSpec(pod)
	return model, err
}

// label adds the labels that the controller and webhooks would. A changed template is a new revision.
func (w *Workload) label(pod *corev1.Pod) {
	if w.like != nil {
		pod.Labels = admission.WithDefaults(pod.Labels, w.like.Labels)
	}
	key := appsv1.ControllerRevisionHashLabelKey
	if w.Kind == cluster.KindDeployment {
		key = appsv1.DefaultDeploymentUniqueLabelKey
	}
	if _, revision, _ := w.currentRevision(); w.like == nil && !w.applied && revision != "" {
		metav1.SetMetaDataLabel(&pod.ObjectMeta, key, revision)
	} else if w.Kind != cluster.KindPod && (w.like == nil || w.TemplateChange() == Changed) {
		metav1.SetMetaDataLabel(&pod.ObjectMeta, key, "new")
	}
}

// additions are what webhooks gave a pod beyond its template.
type additions struct {
	corev1.PodSpec
	// requestsOf is the pod, unless a LimitRange explains what it asks for beyond its template.
	requestsOf *cluster.Pod
}

// additionsTo compares the workload's like with its live template. That is pod, unless a manifest was applied.
func (w *Workload) additionsTo(pod *corev1.Pod) *additions {
	if w.applied {
		live, err := schema.DecodePod(w.live.template())
		if err != nil {
			return &additions{}
		}
		pod = live
	}
	template, running, added := &pod.Spec, &w.like.Spec.PodSpec, &additions{}
	if !w.like.Has(cluster.LimitRangeDefaults) || w.like.Has(cluster.RequestsAdjusted) {
		added.requestsOf = w.like
	}
	isKnown := func(container corev1.Container) bool { return containerNamed(template, container.Name) != nil }
	added.Containers = slices.DeleteFunc(slices.Clone(running.Containers), isKnown)
	added.InitContainers = slices.DeleteFunc(slices.Clone(running.InitContainers), isKnown)
	added.Tolerations = slices.DeleteFunc(slices.Clone(running.Tolerations), func(t corev1.Toleration) bool {
		return slices.ContainsFunc(template.Tolerations, func(own corev1.Toleration) bool { return own.MatchToleration(&t) })
	})
	added.NodeSelector = maps.Clone(running.NodeSelector)
	maps.DeleteFunc(added.NodeSelector, func(key, _ string) bool { _, own := template.NodeSelector[key]; return own })
	if template.Affinity == nil && !w.like.IsDaemon() {
		added.Affinity = running.Affinity
	}
	if template.TopologySpreadConstraints == nil {
		added.TopologySpreadConstraints = running.TopologySpreadConstraints
	}
	if running.SchedulerName != cmp.Or(template.SchedulerName, corev1.DefaultSchedulerName) {
		added.SchedulerName = running.SchedulerName
	}
	return added
}

func containerNamed(spec *corev1.PodSpec, name string) *corev1.Container {
	for _, container := range admission.Containers(spec) {
		if container.Name == name {
			return container
		}
	}
	return nil
}

// addTo returns the names of the containers that it added, and that go on running.
func (a *additions) addTo(pod *corev1.Pod) (sidecars []string) {
	spec, copied := &pod.Spec, a.DeepCopy()
	for _, container := range copied.Containers {
		if containerNamed(spec, container.Name) == nil {
			spec.Containers, sidecars = append(spec.Containers, container), append(sidecars, container.Name)
		}
	}
	for _, container := range slices.Backward(copied.InitContainers) {
		if containerNamed(spec, container.Name) == nil {
			spec.InitContainers = slices.Insert(spec.InitContainers, 0, container)
			if container.RestartPolicy != nil {
				sidecars = append(sidecars, container.Name)
			}
		}
	}
	spec.Tolerations, spec.NodeSelector = append(spec.Tolerations, copied.Tolerations...), admission.WithDefaults(spec.NodeSelector, copied.NodeSelector)
	spec.Affinity, spec.SchedulerName = cmp.Or(spec.Affinity, copied.Affinity), cmp.Or(copied.SchedulerName, spec.SchedulerName)
	if spec.TopologySpreadConstraints == nil {
		spec.TopologySpreadConstraints = copied.TopologySpreadConstraints
	}
	if a.requestsOf != nil && a.requestsOf.Has(cluster.RequestsAdjusted) {
		for _, container := range admission.Containers(spec) {
			if running := containerNamed(&a.requestsOf.Spec.PodSpec, container.Name); running != nil {
				container.Resources = *running.Resources.DeepCopy()
			}
		}
	}
	return sidecars
}

// fillRequests takes from the running pod the requests that neither the template nor a LimitRange gives.
func (a *additions) fillRequests(pod *corev1.Pod) {
	if a.requestsOf == nil {
		return
	}
	for _, container := range admission.Containers(&pod.Spec) {
		if running := containerNamed(&a.requestsOf.Spec.PodSpec, container.Name); running != nil && len(container.Resources.Requests)+len(container.Resources.Limits) == 0 {
			container.Resources = *running.Resources.DeepCopy()
		}
	}
}

// sidecarsIn returns the containers that some pod of a namespace has beyond its owner's template.
func (cs *Controllers) sidecarsIn(namespace string) *additions {
	if cs.sidecars[namespace] != nil {
		return cs.sidecars[namespace]
	}
	all, seen := &corev1.Pod{}, map[cluster.Workload]bool{}
	for _, pod := range cs.cluster.PodsIn(namespace) {
		owners := pod.Owners()
		if seen[owners[1]] || len(pod.Spec.Containers)+len(pod.Spec.InitContainers) < 2 {
			continue
		}
		seen[owners[1]] = true
		for _, owner := range owners[1:3] {
			if live, err := cs.object(owner); err == nil && live.template() != nil {
				added := (&Workload{live: live, applied: true, like: pod}).additionsTo(nil)
				(&additions{PodSpec: corev1.PodSpec{Containers: added.Containers, InitContainers: added.InitContainers}}).addTo(all)
				break
			}
		}
	}
	cs.sidecars[namespace] = &additions{PodSpec: all.Spec}
	return cs.sidecars[namespace]
}

// declinesInjection knows the meshes' ways to opt out, such as sidecar.istio.io/inject: "false".
func declinesInjection(pod *corev1.Pod) bool {
	for key, value := range admission.WithDefaults(pod.Labels, pod.Annotations) {
		if strings.Contains(key, "inject") && (value == "false" || value == "disabled") {
			return true
		}
	}
	return false
}
