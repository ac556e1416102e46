// Package cluster is the scheduler's view of a snapshot, with its filters: it
// explains why pods are pending, and places pods. It does no I/O.
package cluster

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	helpers "k8s.io/component-helpers/resource"

	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/utils/ptr"

	"kubesnap/internal/simulate/fact"
)

// Workload names the top-level owner of pods. A bare pod is its own, of kind Pod.
type Workload struct {
	Kind, Namespace, Name string
}

// String returns namespace/name.
func (w Workload) String() string { return w.Namespace + "/" + w.Name }

// Compare orders workloads by namespace/name.
func (w Workload) Compare(other Workload) int { return cmp.Compare(w.String(), other.String()) }

// The kinds whose pods need treatment of their own.
const (
	KindPod                   = "Pod"
	KindDaemonSet             = "DaemonSet"
	KindDeployment            = "Deployment"
	KindStatefulSet           = "StatefulSet"
	KindReplicaSet            = "ReplicaSet"
	KindRollout               = "Rollout"
	KindNode                  = "Node"
	KindJob                   = "Job"
	KindCronJob               = "CronJob"
	KindReplicationController = "ReplicationController"
)

// OwnsReplicaSets reports whether a kind of workload keeps its pods in a ReplicaSet for each revision.
func OwnsReplicaSets(kind string) bool { return kind == KindDeployment || kind == KindRollout }

// Pod is what scheduling needs of a pod. A Cluster takes over the pods it is given.
type Pod struct {
	Namespace, Name, UID string
	Workload             Workload
	// Message is the scheduler's last word on a pod that it could not place.
	Message string

	Spec   *Spec
	Labels map[string]string
	// Claims names the pod's volume claims that exist or should.
	Claims []string
	// FreshClaims would be created along with the pod.
	FreshClaims []*corev1.PersistentVolumeClaim
	// Controller is the kind of the direct owner: Node for a static pod, "" for a bare one.
	Controller string
	Owner      string
	// Started is the kubelet's start time, and PastGraceAt when quotas stop charging a pod that is being deleted.
	Created, Started, PastGraceAt int64
	NodeName                      string
	Nominated                     string
	// Only is the one node that a new DaemonSet pod is meant for.
	Only string
	// VPAUpdates is the annotation in which a VerticalPodAutoscaler says what it set.
	VPAUpdates string
	// Withheld, if set, says why the controller has not created the pod yet. Once it would have, the fact is zero.
	Withheld func() fact.Fact
	// DeviceClaims has the ResourceClaims that were made for the pod, by their entry in its spec.
	DeviceClaims map[string]string

	// PerNode is set if its controller, of whatever kind, runs one pod on each node.
	PerNode, Finished, Terminating bool
	// Ready counts toward disruption budgets. Unstarted is set in the phase Pending.
	Ready, Unstarted bool
	// MayStayUnready marks the replacement of a pod that ran without being ready. It counts as Ready, but may have the same fault.
	MayStayUnready bool
	Traits         Trait
	// ProtectedFor is for how many seconds from its start DoNotDisrupt holds, or 0 if it has no end.
	ProtectedFor int32

	indexed, deleted bool
	devices          []*deviceClaim
	on               *node
	holds            Amounts
	// class is valid only in the pod that classified points to, since pods are copied and then changed.
	class      *class
	classified *Pod
}

// Trait is a set of things that a pod's volumes and annotations say of it.
type Trait uint16

// The traits.
const (
	HasEmptyDir  Trait = 1 << iota
	HasLocalDisk       // a hostPath, or an emptyDir that is not in memory
	SafeToEvict        // by the cluster autoscaler's annotation
	NotSafeToEvict
	DoNotDisrupt     // by Karpenter's annotation
	RequestsAdjusted // by a vertical autoscaler or Autopilot, when the pod was created
	AutopilotAdjusted
	LimitRangeDefaults // gave it some of its requests or limits
	HasFinalizer       // that is not known to be removed once the pod has stopped
)

// Has reports whether the pod has a trait.
func (p *Pod) Has(trait Trait) bool { return p.Traits&trait != 0 }

// Node returns the name of the node that the pod is on now, or "".
func (p *Pod) Node() string {
	if p.on == nil {
		return ""
	}
	return p.on.Name
}

// Path returns namespace/name.
func (p *Pod) Path() string { return p.Namespace + "/" + p.Name }

// ByPath orders pods by namespace and name. New is quickest with an input in that order.
func ByPath(a, b *Pod) int {
	if a.Namespace != b.Namespace {
		return strings.Compare(a.Namespace, b.Namespace)
	}
	return strings.Compare(a.Name, b.Name)
}

// Bound reports whether the pod is on a node now.
func (p *Pod) Bound() bool { return p.on != nil }

// Deleted reports whether a simulation has ended the pod.
func (p *Pod) Deleted() bool { return p.deleted }

// NeedsNode reports whether the pod has no node now, and has not been ended.
func (p *Pod) NeedsNode() bool { return p.on == nil && !p.deleted }

func (p *Pod) isWithheld() bool { return p.Withheld != nil && p.Withheld().Kind != 0 }

// AwaitsNode reports whether the pod was waiting to be scheduled in the snapshot.
func (p *Pod) AwaitsNode() bool { return p.NodeName == "" && !p.Finished && !p.Terminating }

// IsDaemon reports whether the pod exists for its node's sake, and ends with it.
func (p *Pod) IsDaemon() bool {
	return p.PerNode || p.Controller == KindDaemonSet || p.Controller == KindNode
}

// Replacement returns the pod that p's controller would create in its place.
func (p *Pod) Replacement() *Pod {
	next := &Pod{
		Namespace: p.Namespace, Name: p.Name, Workload: p.Workload,
		Spec: p.Spec, Labels: p.Labels, Controller: p.Controller, Owner: p.Owner, PerNode: p.PerNode, Only: p.Only, Traits: p.Traits,
		Ready: true, MayStayUnready: p.MayStayUnready || !p.Ready && !p.Unstarted && p.on != nil,
		Claims: slices.Clone(p.Claims), FreshClaims: slices.Clone(p.FreshClaims),
	}
	if p.IsDaemon() && p.on != nil {
		next.Only = p.on.Name
	}
	// An ephemeral volume ends with its pod.
	for _, volume := range p.Spec.Volumes {
		if i := slices.Index(next.Claims, EphemeralClaimName(p.Name, volume.Name)); i >= 0 && volume.Ephemeral != nil {
			next.Claims = slices.Delete(next.Claims, i, i+1)
			if template := volume.Ephemeral.VolumeClaimTemplate; template != nil {
				next.FreshClaims = append(next.FreshClaims, &corev1.PersistentVolumeClaim{ObjectMeta: template.ObjectMeta, Spec: template.Spec})
			}
		}
	}
	return next
}

// EphemeralClaimName is the name that Kubernetes gives the claim of an ephemeral volume.
func EphemeralClaimName(pod, volume string) string { return pod + "-" + volume }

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
