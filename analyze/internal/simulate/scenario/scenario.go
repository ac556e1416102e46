// Package scenario tries changes to a cluster's nodes and workloads together.
package scenario

import (
	"kubesnap/analyze/internal/simulate/cluster"
	"kubesnap/analyze/internal/simulate/controller"
	"kubesnap/analyze/internal/simulate/fact"
)

// Scenario is a set of changes.
type Scenario struct {
	Lose []NodeGroup
	// LoseEach asks to lose every zone, pool or node in turn, after the other changes.
	LoseEach GroupBy
	Uncordon []string
	Add      []Addition
	Scale    []Scale
	Resize   []Resize
	// Max asks how many more replicas of a workload fit, after the other changes.
	Max *cluster.Workload
}

// GroupBy is a way to group nodes.
type GroupBy string

// The ways.
const (
	ByNode GroupBy = "node"
	ByZone GroupBy = "zone"
	ByPool GroupBy = "pool"
	BySpot GroupBy = "spot"
)

// NodeGroup is some nodes. The spot nodes have no Name.
type NodeGroup struct {
	By   GroupBy
	Name string
}

// Addition is Count more nodes like one that exists.
type Addition struct {
	Like  string
	Count int
}

// Scale gives a workload a number of replicas.
type Scale struct {
	cluster.Workload
	Replicas int
}

// Resize gives a workload's container new requests.
type Resize struct {
	cluster.Workload
	controller.Resize
}

// The largest counts that a scenario takes: beyond any cluster, and within memory.
const (
	MostReplicas   = 1_000_000
	MostAddedNodes = 10_000
)

// Workloads returns those that the scenario names, to be read or set. Without any,
// it does not need Input.Controllers or what follows it.
func (s *Scenario) Workloads() (all []*cluster.Workload) {
	for i := range s.Scale {
		all = append(all, &s.Scale[i].Workload)
	}
	for i := range s.Resize {
		all = append(all, &s.Resize[i].Workload)
	}
	if s.Max != nil {
		all = append(all, s.Max)
	}
	return all
}

// OnlyAddsRoom reports whether the scenario gives no pod a need for a node.
func (s *Scenario) OnlyAddsRoom() bool {
	return len(s.Workloads())+len(s.Lose) == 0 && s.LoseEach == ""
}

// Outcome is what a scenario comes to.
type Outcome struct {
	Fits cluster.Answer
	// Changes restates the scenario, with what each part of it touched.
	Changes []Change
	// Displaced, Replaced, New and Pending count the pods asked about: from lost
	// nodes, resized, added by scaling, and waiting in the snapshot already.
	Displaced, Replaced, New, Pending int
	cluster.Placement
	// NotRecreated names displaced pods that have no controller. Room is found for them all the same.
	NotRecreated []string
	// Headroom answers Scenario.Max.
	Headroom *cluster.Headroom
	// Losses answers Scenario.LoseEach, the worst first.
	Losses   []Loss
	LoseEach GroupBy
	fact.Caveats
}

// Change is one part of a scenario, as it was carried out.
type Change struct {
	Lost       *NodeGroup
	Uncordoned string
	Added      *Addition
	Scaled     *Scale
	Resized    *Resize
	// Count is the nodes lost, the daemon pods on each added node, or the replicas before scaling.
	Count int
}

// Loss is what losing one zone, pool or node comes to.
type Loss struct {
	Name  string
	Nodes int
	Fits  cluster.Answer
	cluster.Placement
}
