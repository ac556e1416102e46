package change

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"kubesnap/analyze/measure"
	"kubesnap/schema"
)

// Container is what matters of one to capacity. An amount that is not set is unknown.
type Container struct {
	Name, Image            string
	Init                   bool
	CPUReq, MemReq, GPUReq measure.Amount
	CPULim, MemLim         measure.Amount
}

// Containers reads the spec of a pod, or of anything that has a pod template.
// Regular containers come first.
func Containers(spec []byte) []Container {
	var outer struct {
		Template    json.RawMessage
		JobTemplate struct{ Spec json.RawMessage }
	}
	if json.Unmarshal(spec, &outer) != nil {
		return nil
	}
	if outer.JobTemplate.Spec != nil {
		return Containers(outer.JobTemplate.Spec)
	}
	if outer.Template == nil {
		outer.Template = slices.Concat([]byte(`{"spec":`), spec, []byte("}"))
	}
	pod, err := schema.DecodePod(outer.Template)
	if err != nil {
		return nil
	}
	schema.DefaultResources(&pod.Spec)
	var containers []Container
	for i, c := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		requests, limits := c.Resources.Requests, c.Resources.Limits
		containers = append(containers, Container{
			Name: c.Name, Image: c.Image, Init: i >= len(pod.Spec.Containers),
			CPUReq: amount(requests, corev1.ResourceCPU), MemReq: amount(requests, corev1.ResourceMemory), GPUReq: amount(requests, measure.NvidiaGPU),
			CPULim: amount(limits, corev1.ResourceCPU), MemLim: amount(limits, corev1.ResourceMemory),
		})
	}
	return containers
}

func amount(list corev1.ResourceList, name corev1.ResourceName) measure.Amount {
	if quantity, set := list[name]; set {
		return measure.Amount(quantity.AsApproximateFloat64())
	}
	return measure.Unknown
}
