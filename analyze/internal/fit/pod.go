// Package fit replays kube-scheduler's filters on a saved cluster: it explains
// why pods are pending, and places pods after a change. It does no I/O.
package fit

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	helpers "k8s.io/component-helpers/resource"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
)

// Workload names the top-level owner of pods. A bare pod is its own, of kind Pod.
type Workload struct {
	Kind, Namespace, Name string
}

// String returns namespace/name.
func (w Workload) String() string { return w.Namespace + "/" + w.Name }

// The kinds whose pods need treatment of their own.
const (
	kindPod         = "Pod"
	kindDaemonSet   = "DaemonSet"
	kindDeployment  = "Deployment"
	kindStatefulSet = "StatefulSet"
	kindNode        = "Node"
)

// Pod is what scheduling needs of a pod. A Cluster takes over the pods it is given.
type Pod struct {
	Namespace, Name, UID string
	Workload             Workload
	// Message is the scheduler's last word on a pod that it could not place.
	Message string

	spec   *spec
	labels map[string]string
	// claims names the pod's volume claims that exist or should.
	claims []string
	// freshClaims would be created along with the pod.
	freshClaims []*corev1.PersistentVolumeClaim
	// controller is the kind of the direct owner: Node for a static pod, "" for a bare one.
	controller string
	owner      string
	created    int64
	nodeName   string
	nominated  string
	// only is the one node that a new DaemonSet pod is meant for.
	only        string
	finished    bool
	terminating bool

	on      *node
	holds   Amounts
	indexed bool
	deleted bool
}

// awaitsNode reports whether the pod was waiting to be scheduled in the snapshot.
func (p *Pod) awaitsNode() bool { return p.nodeName == "" && !p.finished && !p.terminating }

// followsNode reports whether the pod exists for its node's sake, and ends with it.
func (p *Pod) followsNode() bool { return p.controller == kindDaemonSet || p.controller == kindNode }

// successor returns the pod that p's controller would create in its place.
func (p *Pod) successor() *Pod {
	next := &Pod{
		Namespace: p.Namespace, Name: p.Name, Workload: p.Workload,
		spec: p.spec, labels: p.labels, controller: p.controller, only: p.only,
		claims: slices.Clone(p.claims), freshClaims: slices.Clone(p.freshClaims),
	}
	if p.followsNode() && p.on != nil {
		next.only = p.on.Name
	}
	// An ephemeral volume ends with its pod.
	for _, volume := range p.spec.Volumes {
		if i := slices.Index(next.claims, ephemeralClaimName(p.Name, volume.Name)); i >= 0 && volume.Ephemeral != nil {
			next.claims = slices.Delete(next.claims, i, i+1)
			if template := volume.Ephemeral.VolumeClaimTemplate; template != nil {
				next.freshClaims = append(next.freshClaims, &corev1.PersistentVolumeClaim{ObjectMeta: template.ObjectMeta, Spec: template.Spec})
			}
		}
	}
	return next
}

func ephemeralClaimName(pod, volume string) string { return pod + "-" + volume }

// spec is the part of a pod that replicas share, with what follows from it.
type spec struct {
	corev1.PodSpec
	priority int32
	// requests is what the pod asks of a new node; held is what it has where it
	// runs, which differs during a resize. Both begin with one pod slot.
	requests, held Amounts
	ports          []hostPort
	disks          []disk
	attracted      []podTerm
	repelled       []podTerm
	// ruleKey is the same for specs that choose among nodes in the same way.
	ruleKey string
}

func newSpec(pod *corev1.Pod) *spec {
	s := &spec{
		PodSpec:  pod.Spec,
		priority: scheduling.PodPriority(pod),
		requests: podAmounts(helpers.PodRequests(pod, helpers.PodResourcesOptions{})),
		held: podAmounts(helpers.PodRequests(pod, helpers.PodResourcesOptions{
			UseStatusResources: true, InPlacePodLevelResourcesVerticalScalingEnabled: true,
		})),
		ports:   hostPortsOf(&pod.Spec),
		disks:   disksOf(&pod.Spec),
		ruleKey: ruleKeyOf(&pod.Spec),
	}
	if affinity := pod.Spec.Affinity; affinity != nil {
		if affinity.PodAffinity != nil {
			s.attracted = newPodTerms(affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
		}
		if affinity.PodAntiAffinity != nil {
			s.repelled = newPodTerms(affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
		}
	}
	return s
}

// asPod returns a copy of the spec, to be edited or passed to Kubernetes' helpers.
func (s *spec) asPod() *corev1.Pod { return &corev1.Pod{Spec: *s.DeepCopy()} }

// gainsFromCompany reports whether placing other pods can open a node to this one.
func (s *spec) gainsFromCompany() bool {
	return len(s.attracted) > 0 || slices.ContainsFunc(s.TopologySpreadConstraints, isHardSpread)
}

// extras names what the pod pays for besides its containers.
func (s *spec) extras() string {
	var parts []string
	add := func(part string, applies bool) {
		if applies && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	for _, container := range s.InitContainers {
		add("init container", !isSidecar(container) && len(container.Resources.Requests) > 0)
	}
	for _, container := range s.InitContainers {
		add("sidecar", isSidecar(container) && len(container.Resources.Requests) > 0)
	}
	add("pod-level request", s.Resources != nil && len(s.Resources.Requests) > 0)
	add("overhead", len(s.Overhead) > 0)
	return And(parts)
}

func isSidecar(container corev1.Container) bool {
	return container.RestartPolicy != nil && *container.RestartPolicy == corev1.ContainerRestartPolicyAlways
}

// And joins words as a sentence does: "a, b and c".
func And(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}
