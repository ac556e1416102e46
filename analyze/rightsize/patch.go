package rightsize

import (
	"slices"

	"github.com/go-json-experiment/json"
	corev1 "k8s.io/api/core/v1"

	"kubesnap/internal/simulate/cluster"
)

// workloadPatch has the path to the containers of a workload, or of a patch for one.
type workloadPatch struct {
	Spec struct {
		Template struct {
			Spec podPatch `json:"spec"`
		} `json:"template,omitzero"`
		JobTemplate *workloadPatch `json:"jobTemplate,omitzero"`
	} `json:"spec"`
}

type podPatch struct {
	InitContainers []containerPatch `json:"initContainers,omitzero"`
	Containers     []containerPatch `json:"containers,omitzero"`
}

type containerPatch struct {
	Name      string `json:"name"`
	Resources struct {
		Requests corev1.ResourceList `json:"requests,omitempty"`
		Limits   corev1.ResourceList `json:"limits,omitempty"`
	} `json:"resources"`
}

// patchableContainers names those of the template. To patch another would add it, without an image.
func patchableContainers(kind string, object []byte) (names []string) {
	decoded := &workloadPatch{}
	if !slices.Contains([]string{cluster.KindDeployment, cluster.KindStatefulSet, cluster.KindDaemonSet, cluster.KindCronJob}, kind) || json.Unmarshal(object, decoded) != nil {
		return nil
	}
	if decoded.Spec.JobTemplate != nil {
		decoded = decoded.Spec.JobTemplate
	}
	for _, container := range slices.Concat(decoded.Spec.Template.Spec.Containers, decoded.Spec.Template.Spec.InitContainers) {
		names = append(names, container.Name)
	}
	return names
}

// Patch returns the advice as a strategic merge patch, or nil if there is nothing to patch.
func (w *Workload) Patch() ([]byte, error) {
	patch := &workloadPatch{}
	pod := &patch.Spec.Template.Spec
	for _, c := range w.Containers {
		if !c.Patchable || !c.Changes() {
			continue
		}
		container := containerPatch{Name: c.Name}
		container.Resources.Requests, container.Resources.Limits = c.recommended(Advice.Changes), c.recommended(Advice.RaisesLimit)
		if c.Sidecar {
			pod.InitContainers = append(pod.InitContainers, container)
		} else {
			pod.Containers = append(pod.Containers, container)
		}
	}
	if pod.Containers == nil && pod.InitContainers == nil {
		return nil, nil
	}
	if job := patch; w.Kind == cluster.KindCronJob {
		patch = &workloadPatch{}
		patch.Spec.JobTemplate = job
	}
	return json.Marshal(patch, json.Deterministic(true))
}

func (c Container) recommended(applies func(Advice) bool) corev1.ResourceList {
	list := corev1.ResourceList{}
	for _, advice := range []Advice{c.CPU, c.Memory} {
		if applies(advice) {
			list[advice.Resource] = advice.Quantity()
		}
	}
	return list
}
