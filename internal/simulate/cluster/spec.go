package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	helpers "k8s.io/component-helpers/resource"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/utils/ptr"
)

// Spec is the part of a pod that replicas share, with what follows from it.
type Spec struct {
	corev1.PodSpec
	priority int32
	// Requests is what the pod asks of a new node; held is what it has where it
	// runs, which differs during a resize. Both begin with one pod slot.
	Requests, held    Amounts
	ports             []hostPort
	disks             []disk
	affinityTerms     []podTerm
	antiAffinityTerms []podTerm
	// attractingTerms change the scores of other pods' nodes. They begin with the preferredTerms, which change the pod's own too.
	attractingTerms, preferredTerms []podTerm
	// padding is what scoring takes the containers without requests to need.
	padding cpuAndMemory
	// ruleKey is the same for specs that choose among nodes in the same way.
	ruleKey string
}

// NewSpec takes a pod as the API server would store it.
func NewSpec(pod *corev1.Pod) *Spec {
	s := &Spec{
		PodSpec:  pod.Spec,
		priority: scheduling.PodPriority(pod),
		Requests: PodAmounts(helpers.PodRequests(pod, helpers.PodResourcesOptions{})),
		ports:    hostPortsOf(&pod.Spec),
		disks:    disksOf(&pod.Spec),
		ruleKey:  ruleKeyOf(&pod.Spec),
	}
	status := &pod.Status
	s.held = s.Requests
	if len(status.ContainerStatuses)+len(status.InitContainerStatuses)+len(status.Conditions) > 0 || status.Resources != nil || status.AllocatedResources != nil {
		s.held = PodAmounts(helpers.PodRequests(pod, helpers.PodResourcesOptions{UseStatusResources: true, InPlacePodLevelResourcesVerticalScalingEnabled: true}))
	}
	s.padding = paddingOf(pod, s.Requests)
	if affinity := pod.Spec.Affinity; affinity != nil {
		with, against := ptr.Deref(affinity.PodAffinity, corev1.PodAffinity{}), ptr.Deref(affinity.PodAntiAffinity, corev1.PodAntiAffinity{})
		s.affinityTerms = newPodTerms(with.RequiredDuringSchedulingIgnoredDuringExecution)
		s.antiAffinityTerms = newPodTerms(against.RequiredDuringSchedulingIgnoredDuringExecution)
		s.preferredTerms = append(newWeightedTerms(with.PreferredDuringSchedulingIgnoredDuringExecution, 1), newWeightedTerms(against.PreferredDuringSchedulingIgnoredDuringExecution, -1)...)
		s.attractingTerms = slices.Clone(s.preferredTerms)
		for _, term := range s.affinityTerms {
			term.weight = hardPodAffinityWeight
			s.attractingTerms = append(s.attractingTerms, term)
		}
	}
	return s
}

// looksAtOtherPods reports whether the spec has any pod affinity, anti-affinity or spread constraint.
func (s *Spec) looksAtOtherPods() bool {
	return len(s.antiAffinityTerms)+len(s.attractingTerms)+len(s.TopologySpreadConstraints) > 0
}

// IsPlaceholder reports whether the pod is there to give way to others, as one of negative priority is.
func (s *Spec) IsPlaceholder() bool { return s.priority < 0 }

// AsPod returns a copy of the spec, to be edited or passed to Kubernetes' helpers.
func (s *Spec) AsPod() *corev1.Pod { return &corev1.Pod{Spec: *s.DeepCopy()} }

// dependsOnOtherPods reports whether placing other pods can open a node to this one.
func (s *Spec) dependsOnOtherPods() bool {
	return len(s.affinityTerms) > 0 || slices.ContainsFunc(s.TopologySpreadConstraints, IsHardSpread)
}

// MindsOtherPods reports whether other pods' coming or going elsewhere can open a node to this one.
func (s *Spec) MindsOtherPods() bool { return s.dependsOnOtherPods() || len(s.antiAffinityTerms) > 0 }

// Extras says what a pod's requests include besides its containers'.
type Extras struct{ InitContainer, Sidecar, PodLevel, Overhead bool }

func (s *Spec) extras() Extras {
	extras := Extras{PodLevel: s.Resources != nil && len(s.Resources.Requests) > 0, Overhead: len(s.Overhead) > 0}
	for _, container := range s.InitContainers {
		if len(container.Resources.Requests) > 0 {
			extras.Sidecar, extras.InitContainer = extras.Sidecar || IsSidecar(container), extras.InitContainer || !IsSidecar(container)
		}
	}
	return extras
}

// IsSidecar reports whether an init container goes on running.
func IsSidecar(container corev1.Container) bool {
	return ptr.Deref(container.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
}

// HasCrossNamespaceAffinity reports whether any pod affinity or anti-affinity term names namespaces.
func (s *Spec) HasCrossNamespaceAffinity() bool {
	leavesHome := func(term podTerm) bool { return !term.staysHome() }
	return slices.ContainsFunc(s.attractingTerms, leavesHome) || slices.ContainsFunc(s.antiAffinityTerms, leavesHome)
}
