// Package cluster is the scheduler's view of a snapshot, with its filters: it
// explains why pods are pending, and places pods. It does no I/O.
package cluster

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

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

// Lineage says whose a pod is. Replicas share one, since a large simulation is mostly pods, so never change it in place.
type Lineage struct {
	Namespace string
	Workload  Workload
	// Controller is the kind of the direct owner: Node for a static pod, "" for a bare one.
	Controller string
	Owner      string
	// PerNode is set if its controller, of whatever kind, runs one pod on each node.
	PerNode bool
}

// Situation is what has happened to a pod of the snapshot. Pods share it as they do a Lineage.
type Situation struct {
	// Message is the scheduler's last word on a pod that it could not place.
	Message   string
	Nominated string
	// VPAUpdates is the annotation in which a VerticalPodAutoscaler says what it set.
	VPAUpdates string
	// DeviceClaims has the ResourceClaims that were made for the pod, by their entry in its spec.
	DeviceClaims map[string]string
	// PastGraceAt is when quotas stop charging a pod that is being deleted.
	PastGraceAt int64
	// ProtectedFor is for how many seconds from its start DoNotDisrupt holds, or 0 if it has no end.
	ProtectedFor int32
}

// JustCreated is the situation of a pod to which nothing has happened.
var JustCreated = &Situation{}

// Pod is what scheduling needs of a pod. A Cluster takes over the pods it is given.
type Pod struct {
	*Lineage
	*Situation
	Name, UID string

	Spec   *Spec
	Labels map[string]string
	// Claims names the pod's volume claims that exist or should.
	Claims []string
	// FreshClaims would be created along with the pod.
	FreshClaims []*corev1.PersistentVolumeClaim
	// Started is the kubelet's start time.
	Created, Started int64
	NodeName         string
	// Only is the one node that a new DaemonSet pod is meant for.
	Only string
	// Withheld, if set, says why the controller has not created the pod yet. Once it would have, the fact is zero.
	Withheld func() fact.Fact

	Finished, Terminating bool
	// Ready counts toward disruption budgets. Unstarted is set in the phase Pending.
	Ready, Unstarted bool
	// MayStayUnready marks the replacement of a pod that ran without being ready. It counts as Ready, but may have the same fault.
	MayStayUnready bool
	Traits         Trait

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
		Lineage: p.Lineage, Situation: JustCreated, Name: p.Name, Spec: p.Spec, Labels: p.Labels, Only: p.Only, Traits: p.Traits,
		Ready: true, MayStayUnready: p.MayStayUnready || !p.Ready && !p.Unstarted && p.on != nil,
		Claims: slices.Clone(p.Claims), FreshClaims: slices.Clone(p.FreshClaims),
	}
	if p.IsDaemon() && p.on != nil {
		next.Only = p.on.Name
	}
	// An ephemeral volume ends with its pod.
	for _, volume := range p.Spec.Volumes {
		if volume.Ephemeral == nil {
			continue
		}
		if i := slices.Index(next.Claims, EphemeralClaimName(p.Name, volume.Name)); i >= 0 {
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
