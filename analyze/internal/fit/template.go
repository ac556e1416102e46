package fit

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubesnap/schema"
)

// podFromTemplate does to a template what its controller and the API server's
// own admission plugins would.
func (c *Cluster) podFromTemplate(w *workload, template []byte, revision label, caveats *Caveats) (*Pod, error) {
	pod, err := schema.DecodePod(template)
	if err != nil {
		return nil, err
	}
	if revision != (label{}) {
		metav1.SetMetaDataLabel(&pod.ObjectMeta, revision.key, revision.value)
	}
	caveats.note("No pod of " + w.String() + " was there to copy, so its template was used, without what admission webhooks would add.")
	schema.DefaultResources(&pod.Spec)
	c.applyLimitRanges(&pod.Spec, w.Namespace)
	c.applyPriority(&pod.Spec)
	if !c.applyRuntimeClass(&pod.Spec) {
		caveats.doubt("RuntimeClass " + *pod.Spec.RuntimeClassName + ", which is not in the snapshot")
	}
	for _, key := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute})
	}
	applyLabelKeys(pod)
	model := &Pod{Namespace: w.Namespace, Name: w.Name, Workload: w.Workload, spec: newSpec(pod), labels: pod.Labels, controller: w.Kind, only: pod.Spec.NodeName}
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			model.claims = append(model.claims, volume.PersistentVolumeClaim.ClaimName)
		} else if volume.Ephemeral != nil {
			model.claims = append(model.claims, ephemeralClaimName(model.Name, volume.Name))
		}
	}
	return model, nil
}

// containersOf returns every container of a spec, to be changed in place.
func containersOf(pod *corev1.PodSpec) []*corev1.Container {
	var all []*corev1.Container
	for _, list := range [][]corev1.Container{pod.Containers, pod.InitContainers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

func (c *Cluster) limitsIn(namespace string) []corev1.LimitRangeItem {
	var items []corev1.LimitRangeItem
	for _, limitRange := range c.input.LimitRanges {
		if limitRange.Namespace == namespace {
			items = append(items, limitRange.Spec.Limits...)
		}
	}
	return items
}

func (c *Cluster) applyLimitRanges(pod *corev1.PodSpec, namespace string) {
	for _, item := range c.limitsIn(namespace) {
		if item.Type != corev1.LimitTypeContainer {
			continue
		}
		for _, container := range containersOf(pod) {
			container.Resources.Limits = withDefaults(container.Resources.Limits, item.Default)
			container.Resources.Requests = withDefaults(container.Resources.Requests, item.DefaultRequest)
		}
	}
}

func withDefaults[M ~map[K]V, K comparable, V any](set, defaults M) M {
	merged := M{}
	maps.Copy(merged, defaults)
	maps.Copy(merged, set)
	return merged
}

func (c *Cluster) applyPriority(pod *corev1.PodSpec) {
	for _, class := range c.input.PriorityClasses {
		if class.Name == pod.PriorityClassName || (pod.PriorityClassName == "" && class.GlobalDefault) {
			pod.Priority, pod.PriorityClassName = &class.Value, class.Name
			return
		}
	}
}

// applyRuntimeClass returns false if the pod names a class that is not there.
func (c *Cluster) applyRuntimeClass(pod *corev1.PodSpec) bool {
	name := valueOr(pod.RuntimeClassName, "")
	for _, class := range c.input.RuntimeClasses {
		if class.Name != name {
			continue
		}
		if class.Overhead != nil {
			pod.Overhead = class.Overhead.PodFixed
		}
		if class.Scheduling != nil {
			pod.NodeSelector = withDefaults(pod.NodeSelector, class.Scheduling.NodeSelector)
			pod.Tolerations = append(pod.Tolerations, class.Scheduling.Tolerations...)
		}
		return true
	}
	return name == ""
}

// applyLabelKeys narrows affinity terms by the pod's own labels.
func applyLabelKeys(pod *corev1.Pod) {
	affinity := valueOr(pod.Spec.Affinity, corev1.Affinity{})
	for _, terms := range [][]corev1.PodAffinityTerm{
		valueOr(affinity.PodAffinity, corev1.PodAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution,
		valueOr(affinity.PodAntiAffinity, corev1.PodAntiAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution,
	} {
		for i, term := range slices.All(terms) {
			matching := narrowed(term.LabelSelector, pod.Labels, term.MatchLabelKeys, metav1.LabelSelectorOpIn)
			terms[i].LabelSelector = narrowed(matching, pod.Labels, term.MismatchLabelKeys, metav1.LabelSelectorOpNotIn)
		}
	}
}
