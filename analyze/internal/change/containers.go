package change

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"kubesnap/analyze/internal/measure"
	"kubesnap/schema"
)

// Container is what matters of one to capacity. An amount that is not set is nil.
type Container struct {
	Name, Image            string
	Init                   bool
	CPUReq, MemReq, GPUReq *float64
	CPULim, MemLim         *float64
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
			CPUReq: amount(requests, corev1.ResourceCPU), MemReq: amount(requests, corev1.ResourceMemory), GPUReq: amount(requests, "nvidia.com/gpu"),
			CPULim: amount(limits, corev1.ResourceCPU), MemLim: amount(limits, corev1.ResourceMemory),
		})
	}
	return containers
}

func amount(list corev1.ResourceList, name corev1.ResourceName) *float64 {
	if quantity, set := list[name]; set {
		return new(quantity.AsApproximateFloat64())
	}
	return nil
}

// setting is a request or a limit, in words.
type setting struct{ name, value string }

const unset = "none"

// settings lists the three requests and then the two limits.
func (c Container) settings() []setting {
	of := func(resource measure.Resource, suffix string, value *float64) setting {
		if value == nil {
			return setting{resource.Title() + suffix, unset}
		}
		return setting{resource.Title() + suffix, resource.Format(measure.Amount(*value))}
	}
	return []setting{
		of(measure.CPU, "", c.CPUReq), of(measure.Memory, "", c.MemReq), of(measure.GPU, "", c.GPUReq),
		of(measure.CPU, " limit", c.CPULim), of(measure.Memory, " limit", c.MemLim),
	}
}

const firstLimit = 3

// prefix names any container but the main one.
func (c Container) prefix(all []Container) string {
	main := slices.IndexFunc(all, func(c Container) bool { return !c.Init && (c.Name == "main" || c.Name == "app") })
	if c.Name == all[max(0, main)].Name {
		return ""
	}
	return c.Name + " "
}

// Describe gives the main container's image and requests.
func Describe(containers []Container) []string {
	var facts []string
	for _, c := range containers {
		if c.prefix(containers) != "" {
			continue
		}
		if c.Image != "" {
			facts = append(facts, shortImage(c.Image, ""))
		}
		for _, request := range c.settings()[:firstLimit] {
			if request.value != unset {
				facts = append(facts, request.name+" "+request.value)
			}
		}
	}
	return facts
}

// Step is one difference between containers: "memory", "4Gi", "12Gi".
type Step struct{ What, Before, After string }

// String gives both sides.
func (s Step) String() string {
	if s.Before == "" {
		return s.Outcome()
	}
	return strings.TrimSpace(s.What + " " + s.Before + " -> " + s.After)
}

// Outcome gives only the new side.
func (s Step) Outcome() string { return strings.TrimSpace(s.What + " " + s.After) }

// Steps compares containers by name. With none on a side, nothing is known.
func Steps(before, after []Container) []Step {
	if len(before) == 0 || len(after) == 0 {
		return nil
	}
	var steps []Step
	named := func(all []Container, name string) int {
		return slices.IndexFunc(all, func(c Container) bool { return c.Name == name })
	}
	for _, now := range after {
		at := named(before, now.Name)
		if at < 0 {
			steps = append(steps, Step{What: "container " + now.Name, After: "added"})
			continue
		}
		was, prefix := before[at], now.prefix(after)
		if was.Image != now.Image {
			steps = append(steps, Step{"", shortImage(was.Image, now.Image), shortImage(now.Image, was.Image)})
		}
		old, current := was.settings(), now.settings()
		for i := range current {
			// A limit that moved with its request is not worth a second mention.
			follows := i >= firstLimit && old[i].value == old[i-firstLimit].value && current[i].value == current[i-firstLimit].value
			if old[i] != current[i] && !follows {
				steps = append(steps, Step{prefix + current[i].name, old[i].value, current[i].value})
			}
		}
	}
	for _, was := range before {
		if named(after, was.Name) < 0 {
			steps = append(steps, Step{What: "container " + was.Name, After: "removed"})
		}
	}
	return steps
}

var (
	longDigest = regexp.MustCompile(`(@sha256:[0-9a-f]{12})[0-9a-f]+$`)
	stepPath   = regexp.MustCompile(`[cC]ontainers\[[^]]*\](\.image|\.resources\.(requests|limits)\.(cpu|memory|nvidia\.com/gpu))?$`)
)

// shortImage drops the registry and folders, unless the other image's differ.
func shortImage(image, other string) string {
	folder := func(image string) string { return image[:strings.LastIndexByte(image, '/')+1] }
	if other == "" || folder(image) == folder(other) {
		image = strings.TrimPrefix(image, folder(image))
	}
	return longDigest.ReplaceAllString(image, "$1")
}

// IsStep reports whether Steps tells of the field.
func (f Field) IsStep() bool { return stepPath.MatchString(f.Path) }
