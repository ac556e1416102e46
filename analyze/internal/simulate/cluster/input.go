package cluster

import (
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"

	"kubesnap/schema"
)

// Input is a snapshot's objects.
type Input struct {
	Nodes          []Node
	Pods           []*Pod
	Namespaces     []*corev1.Namespace
	Claims         []*corev1.PersistentVolumeClaim
	Volumes        []*corev1.PersistentVolume
	StorageClasses []*storagev1.StorageClass
	CSINodes       []*storagev1.CSINode

	// The rest matters only to scenarios that name a workload.
	Controllers     []*Controller
	Quotas          []*corev1.ResourceQuota
	LimitRanges     []*corev1.LimitRange
	RuntimeClasses  []*nodev1.RuntimeClass
	PriorityClasses []*schedulingv1.PriorityClass

	// Missing holds the kinds, such as StorageClass, of which the snapshot may
	// lack objects. An object of such a kind that is not here may still exist.
	Missing map[string]bool
}

// Node is a node with the groups that a scenario can lose it by.
type Node struct {
	*corev1.Node
	Pool, Zone string
	Spot       bool
}

// The kinds that Input.Missing is asked about, besides Pod and Node.
const (
	kindNamespace    = "Namespace"
	kindClaim        = "PersistentVolumeClaim"
	kindVolume       = "PersistentVolume"
	kindStorageClass = "StorageClass"
	kindCSINode      = "CSINode"
	KindQuota        = "ResourceQuota"
)

// Controller is an object that makes pods from a template, left undecoded until it is needed.
type Controller struct {
	Workload
	// Object is needed only if the name begins with that of a workload in the scenario.
	Object []byte
}

// ControllerKinds are the kinds that Input.Controllers takes.
var ControllerKinds = []schema.Kind{
	{Group: "apps", Name: KindDeployment}, {Group: "apps", Name: KindStatefulSet}, {Group: "apps", Name: KindDaemonSet},
	{Group: "apps", Name: KindReplicaSet}, {Group: "batch", Name: "Job"}, {Group: "batch", Name: "CronJob"},
}
