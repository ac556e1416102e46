// Package scenario tries changes to a cluster's nodes and workloads together.
package scenario

import (
	"slices"

	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/controller"
	"kubesnap/internal/simulate/fact"
	"kubesnap/internal/simulate/manifest"
)

// Scenario is a set of changes.
type Scenario struct {
	Lose []NodeGroup
	// LoseEach asks to lose every zone, pool or node in turn, after the other changes.
	LoseEach GroupBy
	Drain    []NodeGroup
	Uncordon []string
	Add      []Addition
	Shapes   []Shape
	// Apply is nil if there are no manifests.
	Apply *manifest.Set
	// Growth is nil if workloads are not grown.
	Growth *Growth
	Scale  []Scale
	Resize []Resize
	// Max asks how many more replicas of a workload fit, after the other changes.
	Max *cluster.Workload
	// NoPreemption keeps pods from preempting. Strict takes no assumption for a yes.
	NoPreemption, Strict bool
	// VerdictOnly stops at the first trial that fails, so that Chance and the counts of pods mean little.
	VerdictOnly bool
	// MostTrials, if set, gives a quick guess in place of a verdict.
	MostTrials int
	// MostPods, if set, refuses a scenario whose changed workloads would have more pods than that.
	MostPods int
	// Counts, if set, decides whether it fails a trial that a pod has no node. Otherwise that goes by whether the pod is asked about.
	// It may be called on several goroutines, with copies of the pods.
	Counts func(pod *cluster.Pod, asked bool) bool
	// NoAutoscaling treats every pool as fixed.
	NoAutoscaling bool
}

// Growth multiplies the replicas of every scalable workload in some namespaces, or in all.
type Growth struct {
	Percent    float64
	Namespaces []string
	// Forecast, if set, gives the replicas that are multiplied.
	Forecast *Forecast
}

// Clone returns a scenario whose lists can be changed without changing s.
func (s *Scenario) Clone() *Scenario {
	clone := *s
	clone.Lose, clone.Shapes, clone.Scale, clone.Resize = slices.Clone(s.Lose), slices.Clone(s.Shapes), slices.Clone(s.Scale), slices.Clone(s.Resize)
	if s.Max != nil {
		clone.Max = new(*s.Max)
	}
	return &clone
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

// Workloads returns those that the scenario names, to be read or set.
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
	return len(s.Workloads())+len(s.Lose)+len(s.Drain) == 0 && s.LoseEach == "" && s.Apply == nil && s.Growth == nil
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
	Autoscaling
	// NotRecreated names displaced pods that have no controller. Room is found for them all the same.
	NotRecreated []string
	// Headroom answers Scenario.Max.
	Headroom *cluster.Headroom
	// AtLeast is set if the autoscalers would make room for more than that.
	AtLeast *OpenHeadroom
	// Losses answers Scenario.LoseEach, the worst first.
	Losses   []Loss
	LoseEach GroupBy
	// Refusals make the answer a no although no pod is left pending, as when the API server refuses an object.
	Refusals []fact.Fact
	// Stalled has the rollouts that do not end.
	Stalled []controller.Stall
	// Drain is nil if no node was drained.
	Drain *Drain
	// WouldBlockDrain has what would stop a drain of the lost nodes.
	WouldBlockDrain []Blocker
	// PreemptionWouldHelp has the workloads with pods left pending that could preempt.
	PreemptionWouldHelp []cluster.Workload
	fact.Caveats
	// Cluster is as the scenario left it.
	Cluster *cluster.Cluster
	// hooksRun counts the Helm hooks that ran and ended, and hooksStuck those that could not.
	hooksRun, hooksStuck int
}

// Chance returns the share of trials in which everything works, with the loss that is least often survived.
func (o *Outcome) Chance() float64 {
	if len(o.Refusals) > 0 || o.Headroom != nil && o.Headroom.Count == 0 {
		return 0
	}
	survived := 1.0
	for _, loss := range o.Losses {
		survived = min(survived, loss.Chance())
	}
	return o.Placement.Chance() * survived
}

// LeftPending counts the pods that the changes leave without a node, and those that the worst loss then does.
func (o *Outcome) LeftPending() int {
	if len(o.Losses) == 0 {
		return o.Unplaced
	}
	return o.Unplaced + o.Losses[0].Unplaced
}

// Change is one part of a scenario, as it was carried out.
type Change struct {
	Lost       *NodeGroup
	Drained    *NodeGroup
	Shaped     *Shape
	Applied    *manifest.Set
	Grown      *Growth
	Uncordoned string
	Added      *Addition
	Scaled     *Scale
	Resized    *Resize
	// Count is the nodes lost or drained, the daemon pods on each added node, the workloads grown, the harmless objects applied, or the replicas before scaling.
	Count int
}

// Loss is what losing one zone, pool or node comes to.
type Loss struct {
	Name  string
	Nodes int
	Fits  cluster.Answer
	cluster.Placement
	Autoscaling
}
