package timeline

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"kubesnap/analyze/change"
	"kubesnap/analyze/measure"
)

// Fact is one part of a subject's state. Its Kind says which other fields are set.
type Fact struct {
	Kind      FactKind
	Text      string
	Count, Of int64
	// Names is a list, with commas, so that facts can be compared.
	Names    string
	Resource measure.Resource
	Amount   measure.Amount
	Step     *change.Step
}

// FactKind is a kind of fact. The comment on each names the fields that it sets.
type FactKind int

// The kinds.
const (
	Plain         FactKind = iota + 1 // Text is a status, a zone or an instance type
	FailedJob                         // Text is the reason
	OnNodes                           // Names
	Revision                          // Text
	ReadyCount                        // Count of Of
	Restarts                          // Count
	Succeeded                         // Count
	Failed                            // Count
	PendingPods                       // Count
	NodeReady                         // Count is 1 or 0
	NodeCordoned                      // Count is 1 or 0
	InPool                            // Text
	Spot                              //
	Allocatable                       // Resource, Amount
	ContainerStep                     // Step
	FactKindCount
)

// isUsual reports whether a fact goes without saying, until it becomes true again.
func (f Fact) isUsual() bool {
	return f.Count == 0 && slices.Contains([]FactKind{0, NodeCordoned, Restarts, Failed, Succeeded, PendingPods}, f.Kind)
}

// state is a row of timeline_states.sql, which has the columns of one table.
type state struct {
	Place
	Status, NodeName, Ready, Reason, Revision, Pool, Zone, InstanceType string
	IsSpot                                                              bool
	CPUAlloc, MemAlloc, GPUAlloc                                        measure.Amount
	IsReady, IsCordoned, Restarts, SucceededPods, FailedPods            *int64
	ReadyReplicas, DesiredReplicas                                      *int64
}

// facts has the leading fact first. One that is unknown is the zero Fact.
func (s state) facts(table string) []Fact {
	known := func(is bool, fact Fact) Fact {
		if !is {
			return Fact{}
		}
		return fact
	}
	count := func(kind FactKind, n *int64) Fact { return known(n != nil, Fact{Kind: kind, Count: ptr.Deref(n, 0)}) }
	text := func(kind FactKind, text string) Fact { return known(text != "", Fact{Kind: kind, Text: text}) }
	offers := func(resource measure.Resource, amount measure.Amount) Fact {
		return known(amount > 0, Fact{Kind: Allocatable, Resource: resource, Amount: amount})
	}
	switch table {
	case "pods":
		ready := Fact{Kind: ReadyCount}
		_, err := fmt.Sscanf(s.Ready, "%d/%d", &ready.Count, &ready.Of)
		return []Fact{text(Plain, s.Status), {Kind: OnNodes, Names: s.NodeName}, known(err == nil, ready), count(Restarts, s.Restarts)}
	case "nodes":
		return []Fact{
			count(NodeReady, s.IsReady), count(NodeCordoned, s.IsCordoned), text(InPool, s.Pool), text(Plain, s.Zone), text(Plain, s.InstanceType),
			known(s.IsSpot, Fact{Kind: Spot}), offers(measure.CPU, s.CPUAlloc), offers(measure.Memory, s.MemAlloc), offers(measure.GPU, s.GPUAlloc),
		}
	case "jobs":
		status := cmp.Or(known(s.Status == "Failed", text(FailedJob, s.Reason)), text(Plain, s.Status))
		return []Fact{status, count(Succeeded, s.SucceededPods), count(Failed, s.FailedPods)}
	}
	ready := Fact{Kind: ReadyCount, Count: ptr.Deref(s.ReadyReplicas, 0), Of: ptr.Deref(s.DesiredReplicas, 0)}
	return []Fact{text(Revision, s.Revision), known(s.ReadyReplicas != nil && s.DesiredReplicas != nil, ready)}
}

// facts returns what comes before the containers, and what after.
func (s *sighting) facts() (opening, closing []Fact) {
	if len(s.state) > 0 {
		opening, closing = s.state[:1], slices.Clone(s.state[1:])
	}
	if s.pods == nil {
		return opening, closing
	}
	if len(s.state) == 0 {
		closing = append(closing, Fact{Kind: ReadyCount, Count: s.pods.Ready, Of: s.pods.Pods})
	}
	closing = append(closing, Fact{Kind: PendingPods, Count: s.pods.Pending})
	if s.pods.OnNodes != "" {
		closing = append(closing, Fact{Kind: OnNodes, Names: s.pods.OnNodes})
	}
	return opening, closing
}

func (s *sighting) withSteps(steps []change.Step) []Fact {
	opening, closing := s.facts()
	facts := slices.Clone(opening)
	for _, step := range steps {
		facts = append(facts, Fact{Kind: ContainerStep, Step: &step})
	}
	return append(facts, closing...)
}

func (s *sighting) describe() []Fact {
	return slices.DeleteFunc(s.withSteps(change.Describe(s.containers)), Fact.isUsual)
}

func (s *sighting) changesSince(last *sighting) []Fact {
	before := append(last.withSteps(nil), Fact{})
	if last.declared != nil && last.object == nil {
		opening, _ := last.declared.facts()
		before = append(before, opening...)
	}
	if last.pods == nil {
		before = append(before, Fact{Kind: PendingPods})
	}
	return slices.DeleteFunc(s.withSteps(change.Steps(last.containers, s.containers)), func(fact Fact) bool { return slices.Contains(before, fact) })
}
