package scenario

import (
	"slices"

	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/controller"
	"kubesnap/internal/simulate/fact"
)

// attempt is one order in which all the steps of a scenario could happen.
type attempt struct {
	*simulation
	scheduler      *cluster.Scheduler
	alreadyPending []*cluster.Pod
	// rolled has the pods that rollouts make, and others all the rest.
	others, rolled cluster.Attempt
	stalls         []controller.Stall
	// uncertain has the stalls of rollouts that may not be needed at all.
	uncertain []controller.Stall
	evicted   int
}

// placeInSteps tries each order on all the steps together, since where one step puts a pod may be what stops the next.
func (s *simulation) placeInSteps(alreadyPending []*cluster.Pod, drained []cluster.Node) {
	o, work := s.outcome, cluster.Work{Pods: len(s.queue) + len(s.shrinking), MayPack: len(s.rollouts) == 0}
	for _, group := range s.unadmitted {
		work.Pods += len(group.Pods)
	}
	for _, r := range s.rollouts {
		work.Pods += max(1, r.Replicas)
	}
	for _, node := range drained {
		work.Pods += len(s.PodsOn(node.Name))
	}
	var a *attempt
	o.Placement = s.InEachOrder(work, &o.Caveats, func(scheduler *cluster.Scheduler) cluster.Attempt {
		a = &attempt{simulation: s, scheduler: scheduler, alreadyPending: alreadyPending, others: cluster.Attempt{Left: s.queue, Refused: s.unadmitted}}
		return a.play(drained)
	})
	o.CountAlreadyPending(alreadyPending)
	o.Displaced, o.Replaced, o.Stalled = o.Displaced+a.evicted, o.Replaced+a.rolled.Count(), a.stalls
	for _, stall := range a.uncertain {
		o.CannotEvaluate(fact.RolloutUncertain.Of(stall.String()))
	}
}

func (a *attempt) play(drained []cluster.Node) cluster.Attempt {
	for _, w := range a.shrinking {
		w.ScaleDown(a.scheduler)
	}
	// The other pods may come before the rollouts' own, or among them.
	steps := []func(){a.placeOthers, func() { a.rollOut(controller.Changed) }}
	cluster.Reorder(a.scheduler, steps)
	for _, step := range steps {
		step()
	}
	if len(a.rollouts) > 0 {
		a.placeOthers()
		a.rollOut(controller.MaybeChanged)
		a.placeOthers()
	}
	before := a.others.Count()
	a.drain(a.scheduler, drained, &a.others)
	a.evicted = a.others.Count() - before

	// A rollout that stalls counts its old pods among those that it fails to replace.
	isStalled := func(pod *cluster.Pod) bool {
		return slices.ContainsFunc(a.rollouts, func(r *controller.Rollout) bool {
			return r.Replaces(pod) && slices.ContainsFunc(a.stalls, func(stall controller.Stall) bool { return stall.Workload == r.Workload.Workload })
		})
	}
	return cluster.Attempt{
		Placed:  append(a.others.Placed, a.rolled.Placed...),
		Left:    append(slices.DeleteFunc(a.others.Left, isStalled), a.rolled.Left...),
		Refused: append(slices.DeleteFunc(a.others.Refused, func(group cluster.Group) bool { return isStalled(group.Pods[0]) }), a.rolled.Refused...),
		Blocked: a.others.Blocked,
	}
}

// placeOthers gives them whatever room has come free, on nodes and under quotas.
func (a *attempt) placeOthers() {
	var unadmitted, waiting []*cluster.Pod
	for _, group := range a.others.Refused {
		unadmitted = append(unadmitted, group.Pods...)
	}
	cluster.Reorder(a.scheduler, unadmitted)
	// A rollout makes up for its own missing pods.
	waiting, a.others.Refused = a.controllers.AdmitAll(slices.DeleteFunc(unadmitted, func(pod *cluster.Pod) bool {
		return slices.ContainsFunc(a.rollouts, func(r *controller.Rollout) bool { return r.Kind != cluster.KindDaemonSet && r.Replaces(pod) })
	}))
	for _, pod := range a.others.Left {
		if pod.NeedsNode() {
			waiting = append(waiting, pod)
		} else if pod.Bound() {
			a.others.Placed = append(a.others.Placed, pod)
		}
	}
	step := a.scheduler.Schedule(waiting, slices.DeleteFunc(slices.Clone(a.alreadyPending), func(pod *cluster.Pod) bool { return !pod.NeedsNode() }))
	a.others.Placed, a.others.Left = append(a.others.Placed, step.Placed...), step.Left
}

// rollOut runs the rollouts of one certainty. One that may not be needed at all cannot make the answer a no.
func (a *attempt) rollOut(change controller.Difference) {
	rollouts := slices.DeleteFunc(slices.Clone(a.rollouts), func(r *controller.Rollout) bool { return r.TemplateChange() != change })
	if len(rollouts) == 0 {
		return
	}
	rollback := a.Checkpoint()
	step, stalls := a.controllers.RollOut(a.scheduler, rollouts, a.others.Left, a.alreadyPending)
	if change == controller.MaybeChanged && stalls != nil {
		rollback()
		a.uncertain, a.outcome.Chancy = stalls, true
		return
	}
	a.rolled = cluster.Attempt{Placed: append(a.rolled.Placed, step.Placed...), Left: append(a.rolled.Left, step.Left...), Refused: append(a.rolled.Refused, step.Refused...)}
	a.stalls = append(a.stalls, stalls...)
}
