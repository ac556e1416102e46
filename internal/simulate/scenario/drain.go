package scenario

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/utils/ptr"

	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/controller"
	"kubesnap/internal/simulate/fact"
)

// Drain is what draining some nodes comes to.
type Drain struct {
	Nodes    []cluster.Node
	Ends     bool
	Blockers []Blocker
	// LocalData names the evicted pods whose emptyDir volumes go with them.
	LocalData []string
}

// Remaining returns the nodes that there are in the end, once those that were drained are deleted.
func (o *Outcome) Remaining() []cluster.Node {
	drained := map[string]bool{}
	for _, node := range cmp.Or(o.Drain, &Drain{}).Nodes {
		drained[node.Name] = true
	}
	return slices.DeleteFunc(o.Cluster.Nodes(), func(node cluster.Node) bool { return drained[node.Name] })
}

// Blocker keeps a node from being drained or removed.
type Blocker struct {
	Node string
	fact.Fact
}

// refusalOf returns what makes kubectl refuse a node before it evicts anything.
func refusalOf(c *cluster.Cluster, controllers *controller.Controllers, pod *cluster.Pod) fact.Fact {
	switch {
	case pod.Controller == "":
		return fact.BarePod.Of(pod.Path())
	case pod.Controller == cluster.KindDaemonSet && pod.UID != "" && pod.Workload.Kind == cluster.KindDaemonSet &&
		!c.Input.Missing[cluster.KindDaemonSet] && !controllers.Exists(pod.Owners()[1]):
		return fact.OrphanedDaemon.Of(pod.Path())
	}
	return fact.Fact{}
}

// evictor is the eviction API.
type evictor struct {
	cluster *cluster.Cluster
	// mustStay has each budget's desiredHealthy, and healthy its currentHealthy since the last placement.
	mustStay, healthy map[*cluster.Budget]int
	// used marks the budgets that have allowed an eviction.
	used map[*cluster.Budget]bool
}

func newEvictor(c *cluster.Cluster) *evictor {
	return &evictor{c, map[*cluster.Budget]int{}, map[*cluster.Budget]int{}, map[*cluster.Budget]bool{}}
}

// refusal returns why a pod may not be evicted now, and otherwise the budget that would pay for it, if any.
func (e *evictor) refusal(pod *cluster.Pod) (why fact.Fact, pays *cluster.Budget) {
	budgets := e.cluster.BudgetsOf(pod)
	if len(budgets) == 0 || pod.Terminating || pod.Unstarted && pod.NodeName != "" {
		return fact.Fact{}, nil
	}
	budget := budgets[0]
	if len(budgets) > 1 {
		return fact.SeveralBudgets.Of(pod.Path(), budget.Name+", "+budgets[1].Name), nil
	}
	if _, known := e.mustStay[budget]; !known {
		e.mustStay[budget] = e.cluster.MustStayHealthy(budget)
	}
	if _, known := e.healthy[budget]; !known {
		e.healthy[budget] = e.cluster.Healthy(budget)
	}
	spare := e.healthy[budget] - e.mustStay[budget]
	switch {
	case !pod.Ready && (ptr.Deref(budget.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow || spare >= 0 && e.mustStay[budget] > 0):
		return fact.Fact{}, nil
	case spare > 0:
		return fact.Fact{}, budget
	case e.used[budget]:
		return fact.BudgetNotRefilled.Of(pod.Path(), budget.Name), nil
	}
	return fact.BudgetAllowsNone.Of(pod.Path(), budget.Name), nil
}

// DrainBlockers returns what would stop a drain of each node even if every replacement found room.
func DrainBlockers(c *cluster.Cluster, controllers *controller.Controllers, nodes []cluster.Node) (blockers []Blocker) {
	e := newEvictor(c)
	for _, node := range nodes {
		for _, pod := range c.PodsOn(node.Name) {
			why := refusalOf(c, controllers, pod)
			if why.Kind == 0 && !pod.IsDaemon() {
				why, _ = e.refusal(pod)
			}
			if why.Kind != 0 {
				blockers = append(blockers, Blocker{node.Name, why})
			}
		}
	}
	return blockers
}

// awaitEnds has kubectl wait for the pods that it evicts, finished ones included. It returns, by node, those that would never be gone.
func (s *simulation) awaitEnds(nodes []cluster.Node) map[string][]Blocker {
	drained, blockers := map[string]cluster.Node{}, map[string][]Blocker{}
	for _, node := range nodes {
		drained[node.Name] = node
	}
	pods := slices.DeleteFunc(slices.Clone(s.Input.Pods), func(pod *cluster.Pod) bool {
		return drained[pod.NodeName].Node == nil || pod.IsDaemon() || s.controllers.Lost[pod.NodeName]
	})
	slices.SortFunc(pods, cluster.ByPath)
	for _, pod := range pods {
		node := drained[pod.NodeName]
		needsKubelet := !pod.Finished && !node.OutOfService()
		switch {
		case needsKubelet && node.Unreachable():
			blockers[node.Name] = append(blockers[node.Name], Blocker{node.Name, fact.NodeUnreachable.Of(pod.Path())})
		case s.Overdue(pod):
			blockers[node.Name] = append(blockers[node.Name], Blocker{node.Name, fact.PodStuck.Of(pod.Path())})
		case pod.Has(cluster.HasFinalizer):
			s.outcome.CannotEvaluate(fact.FinalizerPending.Of(pod.Path()))
		case needsKubelet && node.Readiness() != corev1.ConditionTrue:
			s.outcome.CannotEvaluate(fact.NodeNotReady.Of(node.Name))
		}
	}
	return blockers
}

// drain empties nodes that are cordoned already, one after another.
func (s *simulation) drain(scheduler *cluster.Scheduler, nodes []cluster.Node, attempt *cluster.Attempt) {
	if len(nodes) == 0 {
		return
	}
	o, e := s.outcome, newEvictor(s.Cluster)
	o.Drain = &Drain{Nodes: nodes}
	if s.neverGone == nil {
		s.neverGone = s.awaitEnds(nodes)
	}
	for _, node := range nodes {
		s.drainNode(scheduler, e, node.Name, attempt)
	}
	placeAfterEviction(scheduler, nil, attempt, true)
	o.Drain.Ends, attempt.Blocked = len(o.Drain.Blockers) == 0, len(o.Drain.Blockers)
	if s.Input.Refused[cluster.KindBudget] {
		o.CannotEvaluate(fact.BudgetsUnknown.Of())
	} else if s.Input.Missing[cluster.KindBudget] && len(s.Input.Budgets) == 0 {
		o.Note(fact.BudgetsAssumed.Of())
	}
}

// fewWaiting is up to how many pending pods get another try after every eviction. More wait until a budget needs them, or until the end.
const fewWaiting = 50

// placeAfterEviction may try again those that are left. They wait for no room that a drain could free, unless for other pods to come or go.
func placeAfterEviction(scheduler *cluster.Scheduler, replacements []*cluster.Pod, attempt *cluster.Attempt, tryAgain bool) {
	var waiting []*cluster.Pod
	if tryAgain {
		waiting = slices.DeleteFunc(slices.Clone(attempt.Left), func(pod *cluster.Pod) bool { return !pod.Spec.MindsOtherPods() })
		attempt.Left = slices.DeleteFunc(attempt.Left, func(pod *cluster.Pod) bool { return pod.Spec.MindsOtherPods() })
	}
	step := scheduler.Schedule(append(waiting, replacements...), nil)
	attempt.Placed, attempt.Left = append(attempt.Placed, step.Placed...), append(attempt.Left, step.Left...)
}

func (s *simulation) drainNode(scheduler *cluster.Scheduler, e *evictor, node string, attempt *cluster.Attempt) {
	drain, pods := s.outcome.Drain, s.PodsOn(node)
	before := len(drain.Blockers)
	for _, pod := range pods {
		if why := refusalOf(s.Cluster, s.controllers, pod); why.Kind != 0 {
			drain.Blockers = append(drain.Blockers, Blocker{node, why})
		}
	}
	if len(drain.Blockers) > before {
		return
	}
	drain.Blockers = append(drain.Blockers, s.neverGone[node]...)
	// Daemons stay, as with kubectl drain --ignore-daemonsets. A StatefulSet replaces a pod only once it is gone.
	pods = slices.DeleteFunc(pods, func(pod *cluster.Pod) bool {
		return pod.IsDaemon() || pod.Controller == cluster.KindStatefulSet && s.NeverEnds(pod)
	})
	cluster.Reorder(scheduler, pods)
	for remaining := len(pods) + 1; 0 < len(pods) && len(pods) < remaining; {
		var replacements []*cluster.Pod
		burst := scheduler.Burst(len(pods)) // A replacement may be placed before the next pod is evicted.
		remaining, pods = len(pods), slices.DeleteFunc(pods, func(pod *cluster.Pod) bool {
			why, pays := e.refusal(pod)
			if why.Kind != 0 || pod.Deleted() || burst == 0 {
				return pod.Deleted()
			}
			burst--
			if pays != nil {
				if e.healthy[pays]-e.mustStay[pays] <= s.MayStayUnready(pays) {
					s.outcome.Note(fact.ReadinessAssumed.Of(pays.Namespace + "/" + pays.Name))
				}
				e.healthy[pays], e.used[pays] = e.healthy[pays]-1, true
			}
			if pod.Has(cluster.HasEmptyDir) {
				drain.LocalData = append(drain.LocalData, pod.Path())
			}
			if next := s.controllers.Evict(pod); next != nil {
				replacements = append(replacements, next)
			}
			return true
		})
		admitted, refused := s.controllers.AdmitAll(replacements)
		placeAfterEviction(scheduler, admitted, attempt, len(pods) > 0 || len(attempt.Left) <= fewWaiting)
		attempt.Refused = append(attempt.Refused, refused...)
		clear(e.healthy)
	}
	for _, pod := range pods {
		why, _ := e.refusal(pod)
		drain.Blockers = append(drain.Blockers, Blocker{node, why})
	}
}
