package sizing

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync/atomic"

	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/scenario"
)

// selection is some nodes to add, and some to remove by their names.
type selection struct {
	added   map[*kind]int
	removed map[string]*candidate
}

func (s selection) clone() selection { return selection{maps.Clone(s.added), maps.Clone(s.removed)} }

func (s selection) equal(other selection) bool {
	return maps.Equal(s.added, other.added) && maps.Equal(s.removed, other.removed)
}

// bought counts the added nodes.
func (s selection) bought() (count int) {
	for _, added := range s.added {
		count += added
	}
	return count
}

// cost is what a selection adds to the bill. It is summed in one order, so that a snapshot always gives the same plan.
func (s *search) cost(chosen selection) (cost float64) {
	for _, p := range s.pools {
		for _, k := range p.offers {
			cost += float64(chosen.added[k]) * k.monthly
		}
		for _, node := range p.candidates {
			if chosen.removed[node.name] != nil {
				cost -= node.monthly
			}
		}
	}
	return cost
}

// trial is what a selection came to.
type trial struct {
	selection
	outcome   *scenario.Outcome
	shortfall shortfall
	// losable counts the nodes of all the losses.
	losable int
	// verdictWork is what it would take to play all the trials that no proof spares.
	verdictWork int
	// isWhatIf is set if what-if would give the same verdict.
	isWhatIf bool
}

// shortfall measures how far a trial is from passing. It need not reach zero: a plan still sizes
// the cluster for the other pods when some cannot be helped.
type shortfall struct {
	// always and inLosses count the pods left pending at worst, and the rollouts and evictions that are stuck.
	always, inLosses int
	notEvaluated     int
}

func (s shortfall) pods() int { return s.always + s.inLosses }

// improvesOn puts the losses second, since each pod that gets a node is one more for them to displace.
func (s shortfall) improvesOn(other shortfall) bool {
	return s.always < other.always || s.always == other.always && s.inLosses < other.inLosses
}

func (s shortfall) noWorseThan(other shortfall) bool {
	return s.always <= other.always && s.inLosses <= other.inLosses && s.notEvaluated <= other.notEvaluated
}

// changesFor drains the nodes with the largest pods first, while there is still room for those.
func (s *search) changesFor(chosen selection) (add []scenario.Shape, remove []scenario.NodeGroup) {
	var removed []*candidate
	for _, p := range s.pools {
		for _, k := range p.offers {
			if shape := *k.shape; chosen.added[k] > 0 {
				shape.Count = chosen.added[k]
				add = append(add, shape)
			}
		}
		removed = append(removed, slices.DeleteFunc(slices.Clone(p.candidates), func(node *candidate) bool { return chosen.removed[node.name] == nil })...)
	}
	slices.SortStableFunc(removed, func(a, b *candidate) int { return cmp.Compare(b.largest, a.largest) })
	for _, node := range removed {
		remove = append(remove, scenario.NodeGroup{By: scenario.ByNode, Name: node.name})
	}
	return add, remove
}

func (s *search) budgetsUnknown() bool {
	return s.input.Refused[cluster.KindBudget] || s.input.Missing[cluster.KindBudget] && len(s.input.Budgets) == 0
}

// scenarioFor returns what the command that proves a selection asks. Autoscalers are off, or they would buy back whatever is removed.
func (s *search) scenarioFor(chosen selection) *scenario.Scenario {
	changes := s.Changes.Clone()
	add, remove := s.changesFor(chosen)
	changes.Strict, changes.NoAutoscaling, changes.Shapes = true, true, append(changes.Shapes, add...)
	if s.SurviveSpot {
		changes.Lose = append(changes.Lose, scenario.NodeGroup{By: scenario.BySpot})
	}
	if s.budgetsUnknown() {
		changes.Lose = append(changes.Lose, remove...)
	} else {
		changes.Drain = slices.Concat(changes.Drain, remove)
	}
	return changes
}

// try plays the same trials as what-if, or the first few of them. Unlike what-if, it counts the pods that are
// pending in the snapshot, and not those that the search has given up on.
func (s *search) try(ctx context.Context, chosen selection) (*trial, error) {
	changes, t := s.scenarioFor(chosen), &trial{selection: chosen}
	changes.MostTrials, changes.VerdictOnly = s.mostTrials, s.verdictOnly
	var countsOtherwise atomic.Bool
	changes.Counts = func(pod *cluster.Pod, asked bool) bool {
		counts := !s.isHopeless(pod) && (s.crowdedOut[pod.Workload] == nil || s.originOf(chosen, pod) != nil)
		// Which trial is the worst decides where losses start from.
		if counts != asked && (!counts || changes.LoseEach != "") {
			countsOtherwise.Store(true)
		}
		return counts
	}
	o, err := s.simulate(ctx, changes)
	if err != nil {
		return nil, err
	}
	t.outcome, t.shortfall = o, shortfall{always: o.Unplaced + len(o.Stranded()) + len(o.Stalled), notEvaluated: len(o.NotEvaluated)}
	if o.Drain != nil {
		t.shortfall.always += len(o.Drain.Blockers)
	}
	placed, unproved := o.Trials*(o.Placed+o.Unplaced+o.AlreadyPending), unprovedIn(&o.Placement)
	for _, loss := range o.Losses {
		t.shortfall.inLosses += loss.Unplaced + len(loss.Stranded())
		t.losable += loss.Nodes
		placed += loss.Trials * (loss.Placed + loss.Unplaced + 1)
		unproved += unprovedIn(&loss.Placement)
	}
	isVerdict := s.mostTrials == 0 || o.Proved && changes.LoseEach == ""
	t.isWhatIf = isVerdict && !countsOtherwise.Load() && t.shortfall.pods() == 0
	// A placement takes longer among more nodes, and each try first indexes the snapshot.
	nodes := len(s.input.Nodes) + chosen.bought()
	perPlacement := 2 + min(nodes, 2000)/100
	t.verdictWork = cluster.TrialsForYes * unproved * perPlacement
	s.work, s.tries, s.latest = s.work+placed*perPlacement+3*(len(s.input.Pods)+nodes), s.tries+1, t
	return t, nil
}

// simulate first lets go of the latest outcome, since two simulated clusters would take twice the memory.
func (s *search) simulate(ctx context.Context, changes *scenario.Scenario) (*scenario.Outcome, error) {
	if s.latest != nil {
		s.latest.outcome = nil
	}
	return scenario.Simulate(ctx, s.input, changes)
}

// unprovedIn counts the pods that a verdict would have to place again in every trial.
func unprovedIn(p *cluster.Placement) int {
	if p.Proved || !p.ByChance {
		return 0
	}
	return p.Placed + p.Unplaced
}

// originOf returns the removed node that a pod, or the one that it replaces, was on. It is nil if the selection does not move the pod.
func (s *search) originOf(chosen selection, pod *cluster.Pod) *candidate {
	if at, found := slices.BinarySearchFunc(s.origins, pod, func(o origin, pod *cluster.Pod) int { return cluster.ByPath(o.pod, pod) }); found {
		return chosen.removed[s.origins[at].node.name]
	}
	return nil
}

type origin struct {
	pod  *cluster.Pod
	node *candidate
}

// returnToBest gives the best trial its outcome again, which is no progress and so counts as no work.
func (s *search) returnToBest(ctx context.Context) (err error) {
	if work := s.work; s.best != s.latest {
		s.best, err = s.try(ctx, s.best.selection)
		s.work = work
	}
	return err
}

// lacks returns the pods that have no node after the changes themselves, and then after each loss that leaves some.
func (t *trial) lacks() (all []scenario.Loss) {
	for _, loss := range append([]scenario.Loss{{Placement: t.outcome.Placement}}, t.outcome.Losses...) {
		for _, victim := range loss.Stranded() {
			loss.Left = append(slices.Clip(loss.Left), cluster.Group{Workload: victim.Workload, Pods: []*cluster.Pod{victim.Pod}})
		}
		if len(loss.Left) > 0 {
			all = append(all, loss)
		}
	}
	return all
}
