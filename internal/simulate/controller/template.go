package controller

import (
	"fmt"
	"slices"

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
	admitter, own := cs.Admitter(w.Namespace), pod.Spec.DeepCopy()
	admitter.SelectNodes(&pod.Spec)
	running := w.running(pod)
	w.inject(pod, running)
	running.addTo(pod)
	cs.adjustRequests(pod, running)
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
	admitter.Mutate(pod, w.like)
	running.fillRequests(pod)
	model := &cluster.Pod{
		Lineage: &cluster.Lineage{Namespace: w.Namespace, Workload: w.Workload, Controller: w.Kind, Owner: w.Name}, Situation: cluster.JustCreated,
		Name: w.Name, Spec: cluster.NewSpec(pod), Labels: pod.Labels, Only: pod.Spec.NodeName,
	}
	w.judgeSecurity(model.Spec, own)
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
	if cluster.OwnsReplicaSets(w.Kind) {
		key = appsv1.DefaultDeploymentUniqueLabelKey
	}
	if _, revision, _ := w.currentRevision(); w.like == nil && !w.applied && revision != "" {
		metav1.SetMetaDataLabel(&pod.ObjectMeta, key, revision)
	} else if w.Kind != cluster.KindPod && (w.like == nil || w.TemplateChange() == Changed) {
		metav1.SetMetaDataLabel(&pod.ObjectMeta, key, "new")
	}
}
