package fit

import (
	"slices"
	"sync"
	"time"

	"kubesnap/analyze/internal/jsontext"

	"github.com/valyala/fastjson"
	corev1 "k8s.io/api/core/v1"

	"kubesnap/schema"
)

// Decoder reads pods and nodes. Replicas have the same scheduling fields, so it
// picks those out as text and decodes each distinct text once. It is safe for
// concurrent use, and its zero value is ready.
type Decoder struct {
	specs   interned[*spec]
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
	containers := slices.Concat(whole("name", "resources", "restartPolicy"), part("ports", whole("containerPort", "hostPort", "hostIP", "protocol")))
	statuses := whole("name", "resources", "allocatedResources")
	required := whole("requiredDuringSchedulingIgnoredDuringExecution")
	sources := []string{"ephemeral", "gcePersistentDisk", "awsElasticBlockStore", "iscsi", "rbd"}
	return &picker{members: slices.Concat(
		part("metadata", part("annotations",
			whole("scheduler.alpha.kubernetes.io/tolerations", "scheduler.alpha.kubernetes.io/affinity", "pod.beta.kubernetes.io/init-containers"))),
		part("spec",
			whole("nodeSelector", "tolerations", "topologySpreadConstraints", "resources", "overhead", "priority", "priorityClassName",
				"activeDeadlineSeconds", "schedulerName", "schedulingGates", "schedulingGroup", "resourceClaims", "hostNetwork"),
			part("containers", containers), part("initContainers", containers),
			part("affinity", part("nodeAffinity", required), part("podAffinity", required), part("podAntiAffinity", required)),
			where(func(volume *fastjson.Value) bool {
				return slices.ContainsFunc(sources, func(source string) bool { return volume.Exists(source) })
			}, part("volumes", whole("name"), whole(sources...)))),
		part("status",
			whole("resources", "allocatedResources", "resize"), part("containerStatuses", statuses), part("initContainerStatuses", statuses),
			where(func(condition *fastjson.Value) bool {
				return string(condition.GetStringBytes("type")) == string(corev1.PodResizePending)
			}, part("conditions", whole("type", "reason")))),
	)}
})

var nodeFields = sync.OnceValue(func() *picker {
	return &picker{members: slices.Concat(
		part("metadata", whole("name", "labels"), part("annotations", whole("scheduler.alpha.kubernetes.io/taints"))),
		whole("spec"),
		part("status", whole("capacity", "allocatable"), part("conditions", whole("type", "status"))),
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
func (d *Decoder) Pod(object []byte) (*Pod, error) {
	s := d.borrow()
	defer d.scratch.Put(s)
	root, err := s.parser.ParseBytes(object)
	if err != nil {
		return nil, err
	}
	pod := identityOf(root)
	if pod.controller == kindDaemonSet && pod.nodeName != "" {
		root.Get("spec", "affinity").Del("nodeAffinity") // It only names the pod's node.
	}
	s.text = sharedFields().appendTo(s.text[:0], root)
	if pod.spec, err = d.specs.get(s.text, decodeSpec); err != nil {
		return nil, err
	}
	if labels := root.Get("metadata", "labels"); labels != nil {
		s.text = labels.MarshalTo(s.text[:0])
		pod.labels, err = d.labels.get(s.text, func([]byte) (map[string]string, error) {
			byKey := map[string]string{}
			labels.GetObject().Visit(func(key []byte, value *fastjson.Value) { byKey[string(key)] = jsontext.Of(value) })
			return byKey, nil
		})
	}
	return pod, err
}

func decodeSpec(shared []byte) (*spec, error) {
	pod, err := schema.DecodePod(shared)
	if err != nil {
		return nil, err
	}
	schema.DefaultResources(&pod.Spec)
	if reason := pod.Status.Resize; reason != "" { // The condition's place before Kubernetes 1.33.
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: corev1.PodResizePending, Reason: string(reason)})
	}
	return newSpec(pod), nil
}

// identityOf returns a pod with the fields that set it apart from its replicas.
func identityOf(root *fastjson.Value) *Pod {
	meta, status := root.Get("metadata"), root.Get("status")
	phase := corev1.PodPhase(status.GetStringBytes("phase"))
	pod := &Pod{
		Namespace: jsontext.Of(meta.Get("namespace")), Name: jsontext.Of(meta.Get("name")),
		nodeName: jsontext.Of(root.Get("spec", "nodeName")), nominated: jsontext.Of(status.Get("nominatedNodeName")),
		terminating: len(meta.GetStringBytes("deletionTimestamp")) > 0,
		finished:    phase == corev1.PodSucceeded || phase == corev1.PodFailed,
	}
	pod.Workload = Workload{kindPod, pod.Namespace, pod.Name}
	if created, err := time.Parse(time.RFC3339, jsontext.Of(meta.Get("creationTimestamp"))); err == nil {
		pod.created = created.Unix()
	}
	for _, owner := range meta.GetArray("ownerReferences") {
		if owner.GetBool("controller") || pod.controller == "" {
			pod.controller, pod.owner = jsontext.Of(owner.Get("kind")), jsontext.Of(owner.Get("name"))
		}
	}
	source := jsontext.Of(meta.Get("annotations", "kubernetes.io/config.source"))
	if source == "file" || source == "http" || meta.Exists("annotations", corev1.MirrorPodAnnotationKey) {
		pod.controller = kindNode
	}
	for _, condition := range status.GetArray("conditions") {
		if pod.nodeName == "" && string(condition.GetStringBytes("type")) == string(corev1.PodScheduled) {
			pod.Message = jsontext.Of(condition.Get("message"))
		}
	}
	for _, volume := range root.GetArray("spec", "volumes") {
		if name := jsontext.Of(volume.Get("persistentVolumeClaim", "claimName")); name != "" {
			pod.claims = append(pod.claims, name)
		} else if volume.GetObject("ephemeral") != nil {
			pod.claims = append(pod.claims, ephemeralClaimName(pod.Name, jsontext.Of(volume.Get("name"))))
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
