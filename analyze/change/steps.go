package change

import (
	"regexp"
	"slices"

	"kubesnap/analyze/measure"
)

// Step is one difference between two versions of a container.
type Step struct {
	Kind      StepKind
	Container string
	// Main is set for the container that people mean when they name none.
	Main bool
	// The images are for Image. The amounts are for Request and Limit, and unknown where not set.
	WasImage, Image string
	Resource        measure.Resource
	Was, Now        measure.Amount
}

// StepKind is a kind of step.
type StepKind int

// The kinds.
const (
	ContainerAdded StepKind = iota + 1
	ContainerRemoved
	Image
	Request
	Limit
)

// settings lists the three requests and then the two limits, as steps from nothing.
func (c Container) settings(all []Container) []Step {
	main := slices.IndexFunc(all, func(c Container) bool { return !c.Init && (c.Name == "main" || c.Name == "app") })
	of := func(kind StepKind, resource measure.Resource, amount measure.Amount) Step {
		return Step{Kind: kind, Container: c.Name, Main: c.Name == all[max(0, main)].Name, Resource: resource, Now: amount}
	}
	return []Step{
		of(Request, measure.CPU, c.CPUReq), of(Request, measure.Memory, c.MemReq), of(Request, measure.GPU, c.GPUReq),
		of(Limit, measure.CPU, c.CPULim), of(Limit, measure.Memory, c.MemLim),
	}
}

const firstLimit = 3

// Describe gives the main container's image and requests, as steps from nothing.
func Describe(containers []Container) (steps []Step) {
	for _, c := range containers {
		requests := c.settings(containers)[:firstLimit]
		if !requests[0].Main {
			continue
		}
		if c.Image != "" {
			steps = append(steps, Step{Kind: Image, Image: c.Image})
		}
		steps = append(steps, slices.DeleteFunc(requests, func(s Step) bool { return !s.Now.Known() })...)
	}
	return steps
}

// Steps compares containers by name. With none on a side, nothing is known.
func Steps(before, after []Container) (steps []Step) {
	if len(before) == 0 || len(after) == 0 {
		return nil
	}
	named := func(all []Container, name string) int {
		return slices.IndexFunc(all, func(c Container) bool { return c.Name == name })
	}
	for _, now := range after {
		at := named(before, now.Name)
		if at < 0 {
			steps = append(steps, Step{Kind: ContainerAdded, Container: now.Name})
			continue
		}
		if was := before[at].Image; was != now.Image {
			steps = append(steps, Step{Kind: Image, WasImage: was, Image: now.Image})
		}
		old, current := before[at].settings(before), now.settings(after)
		for i, step := range current {
			differs := step.Resource.Differs
			// A limit that moved with its request is not worth a second mention.
			follows := i >= firstLimit && !differs(old[i].Now, old[i-firstLimit].Now) && !differs(step.Now, current[i-firstLimit].Now)
			if step.Was = old[i].Now; differs(step.Was, step.Now) && !follows {
				steps = append(steps, step)
			}
		}
	}
	for _, was := range before {
		if named(after, was.Name) < 0 {
			steps = append(steps, Step{Kind: ContainerRemoved, Container: was.Name})
		}
	}
	return steps
}

var stepPath = regexp.MustCompile(`[cC]ontainers\[[^]]*\](\.image|\.resources\.(requests|limits)\.(cpu|memory|nvidia\.com/gpu))?$`)

// IsStep reports whether Steps tells of the field.
func (f Field) IsStep() bool { return stepPath.MatchString(f.Path) }
