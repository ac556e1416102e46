package controller

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"kubesnap/analyze/internal/simulate/cluster"
)

// Rollout replaces a workload's pods step by step, under its own strategy.
type Rollout struct {
	*ReplicaMaker
	// before makes pods of the live template.
	before *ReplicaMaker
}

// Stall is a rollout that does not end.
type Stall struct {
	cluster.Workload
	// Updated counts the new replicas that run, of Replicas.
	Updated, Replicas int
}

// RollsOut reports whether the workload has pods to replace step by step.
func (w *Workload) RollsOut() bool {
	return len(w.pods) > 0 && w.TemplateChange() != Unchanged && w.object.Spec.Strategy.Type != "Recreate" &&
		slices.Contains([]string{cluster.KindDeployment, cluster.KindStatefulSet, cluster.KindDaemonSet}, w.Kind)
}

// Waits reports whether a rollout is paused, or left to whoever deletes the pods.
func (w *Workload) Waits() bool {
	return w.object.Spec.Paused || w.object.Spec.UpdateStrategy.Type == "OnDelete"
}

// NewRollout takes the maker of the new replicas.
func NewRollout(m *ReplicaMaker) *Rollout {
	r := &Rollout{ReplicaMaker: m}
	live := *m.Workload
	live.object, live.applied, live.Resizes = live.live, false, nil
	if live.like != nil {
		r.before, _ = NewReplicaMaker(&live) // Without it, no further old pods are made.
	}
	return r
}

// progress is a rollout under way, in one order of scheduling.
type progress struct {
	*Rollout
	old, fresh []*cluster.Pod
	// toCreate are new pods that the controller has asked for, and refusal why the first is not there yet.
	toCreate []*cluster.Pod
	refusal  cluster.Refusal
	// total is how many new pods it ends with. oldWanted is the replicas of a Deployment's old ReplicaSets.
	total, oldWanted int
}

// RollOut runs rollouts side by side, until none can go on. Others are pods that wait for whatever room comes free.
func (cs *Controllers) RollOut(s *cluster.Scheduler, rollouts []*Rollout, others []*cluster.Pod) (result cluster.Attempt, stalls []Stall) {
	all := make([]*progress, len(rollouts))
	for i, r := range rollouts {
		all[i] = r.start(s)
	}
	cluster.Reorder(s, all)
	waitsNoMore := func(pod *cluster.Pod) bool { return pod.Bound() || pod.Deleted() }
	for moved := true; moved; {
		moved = false
		var waiting []*cluster.Pod
		for _, p := range all {
			moved = p.step() || moved
			waiting = append(waiting, slices.DeleteFunc(slices.Concat(p.old, p.fresh), waitsNoMore)...)
		}
		others = slices.DeleteFunc(slices.Clone(others), func(pod *cluster.Pod) bool { return waitsNoMore(pod) || slices.Contains(waiting, pod) })
		if waiting != nil {
			moved = len(s.Schedule(waiting, others).Placed) > 0 || moved
		}
	}
	for _, p := range all {
		running := slices.DeleteFunc(slices.Clone(p.fresh), func(pod *cluster.Pod) bool { return !waitsNoMore(pod) })
		if result.Placed = append(result.Placed, running...); len(running) == p.total {
			continue
		}
		stalls = append(stalls, Stall{p.Workload.Workload, len(running), p.total})
		// The replicas that were never created share the fate of the first that is stuck.
		stuck := slices.Concat(slices.DeleteFunc(p.fresh, waitsNoMore), p.toCreate, []*cluster.Pod{p.Make(0)})[0]
		if left := slices.Repeat([]*cluster.Pod{stuck}, p.total-len(running)); len(running) == len(p.fresh) && p.refusal.Refused() {
			result.Refused = append(result.Refused, cs.cluster.RefusedGroup(left, p.refusal))
		} else {
			result.Left = append(result.Left, left...)
		}
	}
	return result, stalls
}

func (r *Rollout) start(s *cluster.Scheduler) *progress {
	p := &progress{Rollout: r, old: slices.DeleteFunc(r.controllers.replicasOf(r.Workload.Workload), func(pod *cluster.Pod) bool {
		return pod.Spec == r.plain.Spec || r.cluster.WaitsForLostNode(pod) || r.Kind == cluster.KindStatefulSet && r.replicaOf(pod) < r.partition()
	})}
	switch p.total = len(p.old); r.Kind {
	case cluster.KindStatefulSet:
		slices.SortFunc(p.old, func(a, b *cluster.Pod) int { return r.replicaOf(b) - r.replicaOf(a) })
	case cluster.KindDaemonSet:
		cluster.Reorder(s, p.old)
	default:
		slices.Reverse(p.old)
		cluster.Reorder(s, p.old)
		// The controller scales the old ReplicaSet before it starts on the new one.
		p.total, p.oldWanted = r.Replicas, r.Replicas
		p.shrinkOld()
		for r.before != nil && len(p.old) < p.oldWanted {
			pod := r.before.Make(len(p.old))
			if r.controllers.Admit(pod).Refused() {
				break
			}
			p.old = append(p.old, pod)
		}
	}
	return p
}

func (r *Rollout) replicaOf(pod *cluster.Pod) int {
	ordinal, _ := strconv.Atoi(strings.TrimPrefix(pod.Name, r.Name+"-"))
	return ordinal - r.object.Spec.Ordinals.Start
}

func (r *Rollout) partition() int {
	if rolling := r.object.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		return rolling.Partition
	}
	return 0
}

func countAvailable(pods []*cluster.Pod) (count int) {
	for _, pod := range pods {
		if pod.Bound() && pod.Ready {
			count++
		}
	}
	return count
}

// step is one pass of the controller. It reports whether that changed anything.
func (p *progress) step() bool {
	before := [...]int{len(p.old), len(p.fresh), len(p.toCreate), p.oldWanted}
	if p.Kind == cluster.KindDeployment {
		p.stepDeployment()
	} else {
		p.stepOneByOne()
	}
	for p.refusal = (cluster.Refusal{}); len(p.toCreate) > 0; p.fresh, p.toCreate = append(p.fresh, p.toCreate[0]), p.toCreate[1:] {
		if p.refusal = p.controllers.Admit(p.toCreate[0]); p.refusal.Refused() {
			break
		}
	}
	return before != [...]int{len(p.old), len(p.fresh), len(p.toCreate), p.oldWanted}
}

func (p *progress) stepDeployment() {
	surge, unavailable := p.bounds(p.total)
	wanted := len(p.fresh) + len(p.toCreate)
	for ; wanted < p.total && wanted+p.oldWanted < p.total+surge; wanted++ {
		p.toCreate = append(p.toCreate, p.Make(wanted))
	}
	oldAvailable, newAvailable, mustBeAvailable := countAvailable(p.old), countAvailable(p.fresh), p.total-unavailable
	if most := p.oldWanted + newAvailable - mustBeAvailable; most > 0 {
		p.oldWanted -= min(most, p.oldWanted-oldAvailable)
		p.oldWanted -= min(p.oldWanted, max(0, oldAvailable+newAvailable-mustBeAvailable))
		p.shrinkOld()
	}
}

// shrinkOld ends first the pods without a node, then those that are not ready, then those on the nodes with the most replicas.
func (p *progress) shrinkOld() {
	surplus := len(p.old) - p.oldWanted
	if surplus <= 0 {
		return
	}
	together := map[string]int{}
	for _, pod := range slices.Concat(p.old, p.fresh) {
		together[pod.Node()]++
	}
	slices.SortStableFunc(p.old, func(a, b *cluster.Pod) int {
		return cmp.Or(cluster.TrueFirst(b.Bound(), a.Bound()), cluster.TrueFirst(b.Ready, a.Ready), together[b.Node()]-together[a.Node()])
	})
	for _, pod := range p.old[:surplus] {
		p.end(pod)
	}
	p.old = p.old[surplus:]
}

func (p *progress) end(pod *cluster.Pod) {
	if !pod.Deleted() { // It may have been preempted.
		p.controllers.End(pod)
	}
}

// stepOneByOne replaces a StatefulSet's pods, or a DaemonSet's, in the order of old. With a surge, an old pod ends once its successor runs.
func (p *progress) stepOneByOne() {
	surge, unavailable := p.bounds(p.total)
	for surge > 0 && len(p.old) > 0 && p.total-len(p.old) < len(p.fresh) && p.fresh[p.total-len(p.old)].Bound() {
		p.end(p.old[0])
		p.old = p.old[1:]
	}
	started := len(p.fresh) + len(p.toCreate)
	for ; started < p.total && started-countAvailable(p.fresh) < cmp.Or(surge, unavailable); started++ {
		pod := p.old[started-(p.total-len(p.old))]
		if p.Kind == cluster.KindDaemonSet {
			p.toCreate = append(p.toCreate, p.MakeFor(p.cluster.NodeOf(pod)))
		} else {
			p.toCreate = append(p.toCreate, p.Make(p.replicaOf(pod)))
		}
		if surge == 0 {
			p.end(pod)
			p.old = p.old[1:]
		}
	}
}
