// Package decode reads stored pods and nodes into what a simulation needs of them.
package decode

import (
	"slices"
	"strings"
	"sync"

	"github.com/valyala/fastjson"
	corev1 "k8s.io/api/core/v1"

	"kubesnap/analyze/internal/jsonfield"
	"kubesnap/analyze/internal/simulate/cluster"
	"kubesnap/schema"
)

// Decoder reads pods and nodes. Replicas have the same scheduling fields, so it
// picks those out as text and decodes each distinct text once. It is safe for
// concurrent use, and its zero value is ready.
type Decoder struct {
	specs   interned[*cluster.Spec]
	labels  interned[map[string]string]
	scratch sync.Pool
}

type scratch struct {
	parser fastjson.Parser
	text   []byte
}

// sharedFields is all that a spec is made from. Nothing in it may differ among
// replicas as a matter of course, or each would be decoded.
var sharedFields = sync.OnceValue(func() *picker {
	containers := slices.Concat(copying("name", "resources", "restartPolicy"), within("ports", copying("containerPort", "hostPort", "hostIP", "protocol")))
	statuses := copying("name", "resources", "allocatedResources")
	required := copying("requiredDuringSchedulingIgnoredDuringExecution")
	sources := []string{"ephemeral", "gcePersistentDisk", "awsElasticBlockStore", "iscsi", "rbd"}
	return &picker{members: slices.Concat(
		within("metadata", within("annotations",
			copying("scheduler.alpha.kubernetes.io/tolerations", "scheduler.alpha.kubernetes.io/affinity", "pod.beta.kubernetes.io/init-containers"))),
		within("spec",
			copying("nodeSelector", "tolerations", "topologySpreadConstraints", "resources", "overhead", "priority", "priorityClassName", "preemptionPolicy",
				"activeDeadlineSeconds", "schedulerName", "schedulingGates", "schedulingGroup", "resourceClaims", "hostNetwork"),
			within("containers", containers), within("initContainers", containers),
			within("affinity", within("nodeAffinity", required), within("podAffinity", required), within("podAntiAffinity", required)),
			where(func(volume *fastjson.Value) bool {
				return slices.ContainsFunc(sources, func(source string) bool { return volume.Exists(source) })
			}, within("volumes", copying("name"), copying(sources...)))),
		within("status",
			copying("resources", "allocatedResources", "resize"), within("containerStatuses", statuses), within("initContainerStatuses", statuses),
			where(func(condition *fastjson.Value) bool {
				return string(condition.GetStringBytes("type")) == string(corev1.PodResizePending)
			}, within("conditions", copying("type", "reason")))),
	)}
})

var nodeFields = sync.OnceValue(func() *picker {
	return &picker{members: slices.Concat(
		within("metadata", copying("name", "labels"), within("annotations", copying("scheduler.alpha.kubernetes.io/taints", cluster.ScaleDownDisabled, cluster.DoNotDisruptAnnotation))),
		copying("spec"),
		within("status", copying("capacity", "allocatable"), within("conditions", copying("type", "status"))),
	)}
})

func (d *Decoder) borrow() *scratch {
	if s, ok := d.scratch.Get().(*scratch); ok {
		return s
	}
	return &scratch{}
}

// Node decodes a node, without the images that are most of its bulk.
func (d *Decoder) Node(object []byte) (*corev1.Node, error) {
	s := d.borrow()
	defer d.scratch.Put(s)
	root, err := s.parser.ParseBytes(object)
	if err != nil {
		return nil, err
	}
	s.text = nodeFields().appendTo(s.text[:0], root)
	return schema.DecodeNode(s.text)
}

// Pod decodes a pod, which is its own workload until the caller says otherwise.
func (d *Decoder) Pod(object []byte) (*cluster.Pod, error) {
	s := d.borrow()
	defer d.scratch.Put(s)
	root, err := s.parser.ParseBytes(object)
	if err != nil {
		return nil, err
	}
	pod := identityOf(root)
	if pod.Controller == cluster.KindDaemonSet && pod.NodeName != "" {
		root.Get("spec", "affinity").Del("nodeAffinity") // It only names the pod's node.
	}
	s.text = sharedFields().appendTo(s.text[:0], root)
	if pod.Spec, err = d.specs.get(s.text, decodeSpec); err != nil {
		return nil, err
	}
	if labels := root.Get("metadata", "labels"); labels != nil {
		s.text = labels.MarshalTo(s.text[:0])
		pod.Labels, err = d.labels.get(s.text, func([]byte) (map[string]string, error) {
			byKey := map[string]string{}
			labels.GetObject().Visit(func(key []byte, value *fastjson.Value) { byKey[string(key)] = jsonfield.Text(value) })
			return byKey, nil
		})
	}
	return pod, err
}

func decodeSpec(shared []byte) (*cluster.Spec, error) {
	pod, err := schema.DecodePod(shared)
	if err != nil {
		return nil, err
	}
	schema.DefaultResources(&pod.Spec)
	if reason := pod.Status.Resize; reason != "" { // The condition's place before Kubernetes 1.33.
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: corev1.PodResizePending, Reason: string(reason)})
	}
	return cluster.NewSpec(pod), nil
}

// identityOf returns a pod with the fields that set it apart from its replicas.
func identityOf(root *fastjson.Value) *cluster.Pod {
	meta, status := root.Get("metadata"), root.Get("status")
	phase := corev1.PodPhase(status.GetStringBytes("phase"))
	pod := &cluster.Pod{
		Namespace: jsonfield.Text(meta.Get("namespace")), Name: jsonfield.Text(meta.Get("name")),
		NodeName: jsonfield.Text(root.Get("spec", "nodeName")), Nominated: jsonfield.Text(status.Get("nominatedNodeName")),
		Terminating: len(meta.GetStringBytes("deletionTimestamp")) > 0,
		Finished:    phase == corev1.PodSucceeded || phase == corev1.PodFailed,
	}
	pod.Workload = cluster.Workload{Kind: cluster.KindPod, Namespace: pod.Namespace, Name: pod.Name}
	pod.Created, pod.Started, pod.Unstarted = seconds(meta.Get("creationTimestamp")), seconds(status.Get("startTime")), phase == corev1.PodPending
	if pod.Terminating {
		pod.PastGraceAt = seconds(meta.Get("deletionTimestamp")) + meta.GetInt64("deletionGracePeriodSeconds")
	}
	// A hand-written pod may have no conditions.
	pod.Ready, pod.Traits, pod.DeviceClaims = pod.NodeName != "" && !pod.Unstarted, traitsOf(root), deviceClaimsOf(status)
	for _, owner := range meta.GetArray("ownerReferences") {
		if owner.GetBool("controller") || pod.Controller == "" {
			pod.Controller, pod.Owner = jsonfield.Text(owner.Get("kind")), jsonfield.Text(owner.Get("name"))
		}
	}
	source := jsonfield.Text(meta.Get("annotations", "kubernetes.io/config.source"))
	if source == "file" || source == "http" || meta.Exists("annotations", corev1.MirrorPodAnnotationKey) {
		pod.Controller = cluster.KindNode
	}
	for _, condition := range status.GetArray("conditions") {
		if pod.NodeName == "" && string(condition.GetStringBytes("type")) == string(corev1.PodScheduled) {
			pod.Message = jsonfield.Text(condition.Get("message"))
		} else if string(condition.GetStringBytes("type")) == string(corev1.PodReady) {
			pod.Ready = strings.EqualFold(jsonfield.Text(condition.Get("status")), "true")
		}
	}
	for _, volume := range root.GetArray("spec", "volumes") {
		if name := jsonfield.Text(volume.Get("persistentVolumeClaim", "claimName")); name != "" {
			pod.Claims = append(pod.Claims, name)
		} else if volume.GetObject("ephemeral") != nil {
			pod.Claims = append(pod.Claims, cluster.EphemeralClaimName(pod.Name, jsonfield.Text(volume.Get("name"))))
		}
	}
	return pod
}

type interned[T any] struct {
	lock   sync.RWMutex
	byText map[string]T
}

func (i *interned[T]) get(text []byte, build func([]byte) (T, error)) (T, error) {
	i.lock.RLock()
	value, known := i.byText[string(text)]
	i.lock.RUnlock()
	if known {
		return value, nil
	}
	value, err := build(text)
	if err != nil {
		return value, err
	}
	i.lock.Lock()
	defer i.lock.Unlock()
	if first, raced := i.byText[string(text)]; raced {
		return first, nil
	}
	if i.byText == nil {
		i.byText = map[string]T{}
	}
	i.byText[string(text)] = value
	return value, nil
}
