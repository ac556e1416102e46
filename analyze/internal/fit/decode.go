package fit

import (
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"

	"kubesnap/schema"
)

// Decoder reads pods. Replicas have the same scheduling fields, so it picks
// those out as text and decodes each distinct text once. It is safe for
// concurrent use, and its zero value is ready.
type Decoder struct {
	specs  interned[*spec]
	labels interned[map[string]string]
}

// Pod decodes a pod, which is its own workload until the caller says otherwise.
func (d *Decoder) Pod(object []byte) (*Pod, error) {
	var slim slimPod
	if json.Unmarshal(object, &slim, jsontext.AllowDuplicateNames(true)) != nil {
		if err := slim.fromOddPod(object); err != nil {
			return nil, err
		}
	}
	pod := slim.identity()
	slim.keepShared(pod)
	shared, err := json.Marshal(&slim, json.OmitZeroStructFields(true))
	if err != nil {
		return nil, err
	}
	pod.spec, err = d.specs.get(shared, func() (*spec, error) {
		full, err := schema.DecodePod(shared)
		if err != nil {
			return nil, err
		}
		schema.DefaultResources(&full.Spec)
		return newSpec(full), nil
	})
	if err != nil {
		return nil, err
	}
	pod.labels, err = d.labels.get(slim.labels, func() (map[string]string, error) {
		var labels map[string]string
		if len(slim.labels) == 0 || json.Unmarshal(slim.labels, &labels) == nil {
			return labels, nil
		}
		full, err := schema.DecodePod(object)
		if err != nil {
			return nil, err
		}
		return full.Labels, nil
	})
	return pod, err
}

type interned[T any] struct {
	lock   sync.RWMutex
	byText map[string]T
}

func (i *interned[T]) get(text []byte, build func() (T, error)) (T, error) {
	i.lock.RLock()
	value, known := i.byText[string(text)]
	i.lock.RUnlock()
	if known {
		return value, nil
	}
	value, err := build()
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

type slimPod struct {
	Metadata slimMetadata `json:"metadata"`
	Spec     slimSpec     `json:"spec"`
	Status   slimStatus   `json:"status"`
	labels   jsontext.Value
}

type slimMetadata struct {
	Name        string         `json:"name"`
	Namespace   string         `json:"namespace"`
	UID         string         `json:"uid"`
	Created     string         `json:"creationTimestamp"`
	Deleted     string         `json:"deletionTimestamp"`
	Labels      jsontext.Value `json:"labels"`
	Annotations struct {
		ConfigSource   string `json:"kubernetes.io/config.source"`
		Mirror         string `json:"kubernetes.io/config.mirror"`
		Tolerations    string `json:"scheduler.alpha.kubernetes.io/tolerations"`
		Affinity       string `json:"scheduler.alpha.kubernetes.io/affinity"`
		InitContainers string `json:"pod.beta.kubernetes.io/init-containers"`
	} `json:"annotations"`
	Owners []struct {
		Kind       string `json:"kind"`
		Name       string `json:"name"`
		Controller bool   `json:"controller"`
	} `json:"ownerReferences"`
}

type slimSpec struct {
	NodeName       string          `json:"nodeName"`
	Containers     []slimContainer `json:"containers"`
	InitContainers []slimContainer `json:"initContainers"`
	Volumes        []slimVolume    `json:"volumes"`
	Affinity       struct {
		Node slimRequired `json:"nodeAffinity"`
		Pod  slimRequired `json:"podAffinity"`
		Anti slimRequired `json:"podAntiAffinity"`
	} `json:"affinity"`
	NodeSelector    jsontext.Value `json:"nodeSelector"`
	Tolerations     jsontext.Value `json:"tolerations"`
	Spread          jsontext.Value `json:"topologySpreadConstraints"`
	Resources       jsontext.Value `json:"resources"`
	Overhead        jsontext.Value `json:"overhead"`
	Priority        jsontext.Value `json:"priority"`
	PriorityClass   jsontext.Value `json:"priorityClassName"`
	Deadline        jsontext.Value `json:"activeDeadlineSeconds"`
	SchedulerName   jsontext.Value `json:"schedulerName"`
	SchedulingGates jsontext.Value `json:"schedulingGates"`
	SchedulingGroup jsontext.Value `json:"schedulingGroup"`
	ResourceClaims  jsontext.Value `json:"resourceClaims"`
	HostNetwork     jsontext.Value `json:"hostNetwork"`
}

type slimRequired struct {
	Required jsontext.Value `json:"requiredDuringSchedulingIgnoredDuringExecution"`
}

// slimContainer serves for a container and for its status.
type slimContainer struct {
	Name          string         `json:"name"`
	Resources     jsontext.Value `json:"resources"`
	Allocated     jsontext.Value `json:"allocatedResources"`
	Ports         jsontext.Value `json:"ports"`
	RestartPolicy string         `json:"restartPolicy"`
}

type slimVolume struct {
	Name  string `json:"name"`
	Claim struct {
		Name string `json:"claimName"`
	} `json:"persistentVolumeClaim"`
	Ephemeral jsontext.Value `json:"ephemeral"`
	GCE       jsontext.Value `json:"gcePersistentDisk"`
	EBS       jsontext.Value `json:"awsElasticBlockStore"`
	ISCSI     jsontext.Value `json:"iscsi"`
	RBD       jsontext.Value `json:"rbd"`
}

type slimStatus struct {
	Phase          corev1.PodPhase `json:"phase"`
	Nominated      string          `json:"nominatedNodeName"`
	Conditions     []slimCondition `json:"conditions"`
	Containers     []slimContainer `json:"containerStatuses"`
	InitContainers []slimContainer `json:"initContainerStatuses"`
	Resources      jsontext.Value  `json:"resources"`
	Allocated      jsontext.Value  `json:"allocatedResources"`
	Resize         string          `json:"resize"`
}

type slimCondition struct {
	Type    corev1.PodConditionType `json:"type"`
	Reason  string                  `json:"reason"`
	Message string                  `json:"message"`
}

// fromOddPod reads a pod that only the lenient decoder understands.
func (s *slimPod) fromOddPod(object []byte) error {
	full, err := schema.DecodePod(object)
	if err != nil {
		return err
	}
	tidy, err := json.Marshal(full)
	if err != nil {
		return err
	}
	*s = slimPod{}
	return json.Unmarshal(tidy, s)
}

// identity returns a pod with the fields that set it apart from its replicas.
func (s *slimPod) identity() *Pod {
	meta := &s.Metadata
	pod := &Pod{
		Namespace: meta.Namespace, Name: meta.Name, UID: meta.UID,
		Workload: Workload{kindPod, meta.Namespace, meta.Name},
		nodeName: s.Spec.NodeName, nominated: s.Status.Nominated,
		terminating: meta.Deleted != "",
		finished:    s.Status.Phase == corev1.PodSucceeded || s.Status.Phase == corev1.PodFailed,
	}
	if created, err := time.Parse(time.RFC3339, meta.Created); err == nil {
		pod.created = created.Unix()
	}
	for _, owner := range meta.Owners {
		if owner.Controller || pod.controller == "" {
			pod.controller, pod.owner = owner.Kind, owner.Name
		}
	}
	if source := meta.Annotations.ConfigSource; meta.Annotations.Mirror != "" || source == "file" || source == "http" {
		pod.controller = kindNode
	}
	for _, condition := range s.Status.Conditions {
		if condition.Type == corev1.PodScheduled {
			pod.Message = condition.Message
		}
	}
	for _, volume := range s.Spec.Volumes {
		if volume.Claim.Name != "" {
			pod.claims = append(pod.claims, volume.Claim.Name)
		} else if len(volume.Ephemeral) > 0 {
			pod.claims = append(pod.claims, ephemeralClaimName(pod.Name, volume.Name))
		}
	}
	return pod
}

// keepShared clears what identity took, and whatever else varies among replicas.
func (s *slimPod) keepShared(pod *Pod) {
	s.labels = s.Metadata.Labels
	s.Metadata = slimMetadata{Annotations: s.Metadata.Annotations}
	s.Metadata.Annotations.Mirror = ""
	s.Spec.NodeName, s.Status.Phase, s.Status.Nominated = "", "", ""
	if pod.controller == kindDaemonSet && pod.nodeName != "" {
		s.Spec.Affinity.Node = slimRequired{} // It only names the pod's node.
	}
	s.Spec.Volumes = slices.DeleteFunc(s.Spec.Volumes, func(v slimVolume) bool {
		return len(v.Ephemeral)+len(v.GCE)+len(v.EBS)+len(v.ISCSI)+len(v.RBD) == 0
	})
	s.Status.Conditions = slices.DeleteFunc(s.Status.Conditions, func(c slimCondition) bool {
		return c.Type != corev1.PodResizePending
	})
	if s.Status.Resize != "" { // The condition's place before Kubernetes 1.33.
		s.Status.Conditions = append(s.Status.Conditions, slimCondition{Type: corev1.PodResizePending, Reason: s.Status.Resize})
	}
}
