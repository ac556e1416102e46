package compare

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"kubesnap/analyze/change"
	"kubesnap/analyze/measure"
	"kubesnap/schema"
)

// Differences compares the facts of two states.
func Differences(was, now []change.Fact) (differences []change.Difference) {
	if slices.Equal(was, now) {
		return nil
	}
	for _, fact := range now {
		if old := find(was, fact); old == nil || differs(*old, fact) {
			differences = append(differences, change.Difference{Was: old, Now: &fact})
		}
	}
	for _, fact := range was {
		if find(now, fact) == nil {
			differences = append(differences, change.Difference{Was: &fact})
		}
	}
	isContainer := func(f change.Fact) bool { return f.Aspect == change.Container }
	return slices.DeleteFunc(differences, func(d change.Difference) bool {
		fact := d.Fact()
		switch fact.Aspect {
		case change.Container: // If a side has none, they are unknown.
			return !slices.ContainsFunc(was, isContainer) || !slices.ContainsFunc(now, isContainer)
		case change.Image, change.Request, change.Limit:
			// A container that came or went is one difference. So is a limit that moved with its request.
			container := change.Fact{Aspect: change.Container, Name: fact.Name}
			return find(was, container) == nil || find(now, container) == nil ||
				fact.Aspect == change.Limit && limitEqualsRequest(was, fact) && limitEqualsRequest(now, fact)
		}
		return false
	})
}

// find returns the fact about the same part of the state, or nil.
func find(facts []change.Fact, like change.Fact) *change.Fact {
	for _, fact := range facts {
		if fact.Aspect == like.Aspect && fact.Name == like.Name && fact.Resource == like.Resource {
			return new(fact)
		}
	}
	return nil
}

func differs(a, b change.Fact) bool {
	return a.Text != b.Text || a.Total != b.Total || a.Amount != b.Amount && measure.ParseResource(a.Resource).Differs(a.Amount, b.Amount)
}

func limitEqualsRequest(facts []change.Fact, like change.Fact) bool {
	limit := find(facts, like)
	like.Aspect = change.Request
	request := find(facts, like)
	return limit == nil && request == nil || limit != nil && request != nil && limit.Amount == request.Amount
}

// Only returns the differences in some aspects.
func Only(differences []change.Difference, aspects ...change.Aspect) []change.Difference {
	return slices.DeleteFunc(slices.Clone(differences), func(d change.Difference) bool { return !slices.Contains(aspects, d.Fact().Aspect) })
}

// Without returns the differences in all other aspects.
func Without(differences []change.Difference, aspects ...change.Aspect) []change.Difference {
	return slices.DeleteFunc(slices.Clone(differences), func(d change.Difference) bool { return slices.Contains(aspects, d.Fact().Aspect) })
}

// ContainerAspects are those that a pod template decides.
var ContainerAspects = []change.Aspect{change.Container, change.Image, change.Request, change.Limit}

// textFact returns none for an empty text.
func textFact(aspect change.Aspect, text string) []change.Fact {
	if text == "" {
		return nil
	}
	return []change.Fact{{Aspect: aspect, Text: text}}
}

// containerFacts lists regular containers first, with the requests that the API server would fill in.
func containerFacts(spec podSpec) (facts []change.Fact) {
	var defaulted corev1.PodSpec
	for _, c := range slices.Concat(spec.Containers, spec.InitContainers) {
		resources := corev1.ResourceRequirements{Requests: c.Resources.Requests.parse(), Limits: c.Resources.Limits.parse()}
		defaulted.Containers = append(defaulted.Containers, corev1.Container{Name: string(c.Name), Image: string(c.Image), Resources: resources})
	}
	schema.DefaultResources(&defaulted)
	main := max(0, slices.IndexFunc(spec.Containers, func(c container) bool { return c.Name == "main" || c.Name == "app" }))
	for i, c := range defaulted.Containers {
		addAmounts := func(aspect change.Aspect, list corev1.ResourceList) {
			for _, name := range slices.Sorted(maps.Keys(list)) {
				amount := measure.Amount(new(list[name]).AsApproximateFloat64())
				facts = append(facts, change.Fact{Aspect: aspect, Name: c.Name, IsMain: i == main, Resource: string(name), Amount: amount})
			}
		}
		facts = append(facts, change.Fact{Aspect: change.Container, Name: c.Name}, change.Fact{Aspect: change.Image, Name: c.Name, IsMain: i == main, Text: c.Image})
		addAmounts(change.Request, c.Resources.Requests)
		addAmounts(change.Limit, c.Resources.Limits)
	}
	return facts
}

// Resources is what a node offers, or what a workload's pods request.
type Resources struct {
	CPU, Mem, GPU measure.Amount
	Accelerators  map[string]measure.Amount
}

func (r Resources) facts(aspect, ofAccelerators change.Aspect) []change.Fact {
	facts := []change.Fact{{Aspect: aspect, Resource: measure.CPU.Name, Amount: r.CPU}, {Aspect: aspect, Resource: measure.Memory.Name, Amount: r.Mem}}
	for _, name := range slices.Sorted(maps.Keys(r.Accelerators)) {
		facts = append(facts, change.Fact{Aspect: ofAccelerators, Resource: name, Amount: r.Accelerators[name]})
	}
	return facts
}
