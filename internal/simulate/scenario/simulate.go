package scenario

import (
	"cmp"
	"context"
	"slices"

	"kubesnap/internal/simulate/autoscaler"
	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/controller"
	"kubesnap/internal/simulate/fact"
)

type simulation struct {
	*cluster.Cluster
	controllers *controller.Controllers
	autoscalers *autoscaler.Set
	scenario    *Scenario
	outcome     *Outcome
	models      *Models
	// original has the snapshot's nodes: a name or a group never means an added one, which can so stand in for a lost one.
	original []cluster.Node
	groups   map[GroupBy]map[string][]cluster.Node
	// queue holds the pods asked about. Unadmitted has those that may not be created as yet, and refused those whose workload may not.
	queue                      []*cluster.Pod
	asked                      map[*cluster.Pod]bool
	unadmitted, refused        []cluster.Group
	rollouts, possibleRollouts []*controller.Rollout
	racesForQuota              bool
	// refusedObjects has the manifests' new workloads and claims that the API server refuses.
	refusedObjects map[cluster.Workload]cluster.Refusal
	// addedDaemons stand for the DaemonSets' pods on added nodes, which quotas count too.
	addedDaemons []*cluster.Pod
	// changedDaemons make the pods of the DaemonSets that the scenario changes.
	changedDaemons map[cluster.Workload]*controller.ReplicaMaker
	// shrinking has the workloads whose surplus replicas each order chooses anew.
	shrinking []*controller.Workload
	// hooks are Helm's, in their order.
	hooks []*controller.ReplicaMaker
	// neverGone has, by node, the pods that a drain would wait for without end.
	neverGone map[string][]Blocker
}

// simulate takes a scenario whose manifests have been merged with the cluster's objects.
func simulate(ctx context.Context, in cluster.Input, scenario *Scenario) (*Outcome, error) {
	if scenario.Apply != nil {
		in = scenario.Apply.MergeInto(in)
	}
	in.NoAutoscaling = in.NoAutoscaling || scenario.NoAutoscaling
	lead := cluster.NewCrew(func(own cluster.Input, helper *cluster.Member) {
		_, _ = simulateAs(ctx, helper, own, scenario) // The lead comes to the same end.
	})
	defer lead.Dismiss()
	return simulateAs(ctx, lead, in, scenario)
}

func simulateAs(ctx context.Context, member *cluster.Member, in cluster.Input, scenario *Scenario) (*Outcome, error) {
	c := cluster.New(in)
	c.TaintUnready()
	o := &Outcome{Caveats: c.Gaps(), Cluster: c}
	s := &simulation{
		Cluster: c, controllers: controller.New(c, &o.Caveats), scenario: scenario, outcome: o,
		original: c.Nodes(), groups: map[GroupBy]map[string][]cluster.Node{}, asked: map[*cluster.Pod]bool{},
		changedDaemons: map[cluster.Workload]*controller.ReplicaMaker{},
	}
	c.Policy = cluster.Policy{Preempt: !scenario.NoPreemption, Evict: s.controllers.Preempt, VerdictOnly: scenario.VerdictOnly, MostTrials: scenario.MostTrials, Done: ctx.Done()}
	c.Policy.Member, member.Caveats = member, &o.Caveats
	s.startAutoscalers()
	if err := s.run(ctx); err != nil {
		return nil, err
	}
	s.noteAssumptions()
	s.doubt(&o.Caveats, &o.Placement)
	o.Fits = s.answer(o.mayWork(), o.Caveats)
	return o, nil
}

func (s *simulation) run(ctx context.Context) error {
	o := s.outcome
	lost, lostErr := s.choose(s.scenario.Lose, func(group *NodeGroup) Change { return Change{Lost: group} })
	drained, drainedErr := s.choose(s.scenario.Drain, func(group *NodeGroup) Change { return Change{Drained: group} })
	if err := cmp.Or(lostErr, drainedErr, s.changeNodes()); err != nil {
		return err
	}
	o.WouldBlockDrain = DrainBlockers(s.Cluster, s.controllers, lost)
	s.controllers.EndLeavingPods()
	for _, node := range drained {
		s.Cordon(node.Name)
	}
	for _, node := range lost {
		s.controllers.Lost[node.Name] = true
	}
	if err := s.beginRelease(); err != nil {
		return err
	}
	created, grown, err := s.changeWorkloads()
	if err != nil {
		return err
	}
	displaced, _ := s.displace(lost)
	o.Displaced = len(displaced)
	// Everything that ends makes room under the quotas before anything is created.
	s.admitDaemons()
	s.create(slices.DeleteFunc(append(displaced, created...), s.WaitsForLostNode))
	redraw := s.placeQueue(drained)
	o.Autoscaling = s.autoscaling(0, &o.Placement, &o.Caveats)
	if grown != nil {
		s.fillAndBuy(grown)
	}
	for _, group := range o.Left {
		if s.scenario.NoPreemption && !slices.Contains([]cluster.Reason{cluster.OverQuota, cluster.OutsideLimitRange, cluster.Withheld}, group.Cause.Reason) &&
			!slices.Contains(o.PreemptionWouldHelp, group.Workload) && s.WouldPreempt(group.Pods[0]) != nil {
			o.PreemptionWouldHelp = append(o.PreemptionWouldHelp, group.Workload)
		}
	}
	if s.scenario.LoseEach == "" {
		return ctx.Err()
	}
	return s.loseEach(ctx, redraw)
}

// noteAssumptions speaks of the kinds that could refuse a new pod, if the snapshot is missing them.
func (s *simulation) noteAssumptions() {
	changesWorkloads := len(s.scenario.Workloads()) > 0 || s.scenario.Apply != nil || s.scenario.Growth != nil
	refused := s.Input.Refused[cluster.KindQuota] || s.Input.Refused[cluster.KindLimitRange]
	if changesWorkloads && s.Input.Missing[cluster.KindQuota] || refused && !s.scenario.OnlyAddsRoom() {
		s.outcome.Note(fact.QuotasAssumed.Of())
	}
	if refused && s.scenario.Strict {
		s.outcome.Doubt(fact.QuotasAssumed)
	}
}

func (s *simulation) doubt(caveats *fact.Caveats, placement *cluster.Placement) {
	if s.scenario.Strict {
		caveats.DoubtAssumptions()
	}
	if len(placement.Victims) > 0 {
		caveats.Doubt(fact.PriorityAssumed)
	}
}

func (s *simulation) answer(fits bool, caveats fact.Caveats) cluster.Answer {
	if (fits && len(caveats.NotEvaluated) > 0) || caveats.MayLiftRefusals() || s.Input.Missing[cluster.KindNode] {
		return cluster.Unknown
	}
	return cluster.AnswerOf(fits)
}

func (s *simulation) record(change Change) { s.outcome.Changes = append(s.outcome.Changes, change) }

// create queues the pods that the API server would not refuse. Which of them get the last of a quota is chance, so that is left to each trial.
func (s *simulation) create(pods []*cluster.Pod) {
	rollback := s.Checkpoint()
	admitted, unadmitted := s.controllers.AdmitAll(pods)
	s.racesForQuota = len(admitted) > 0 && len(unadmitted) > 0
	if s.racesForQuota {
		rollback()
		admitted, unadmitted = nil, []cluster.Group{{Pods: pods}}
	}
	s.queue, s.unadmitted = append(s.queue, admitted...), unadmitted
}

// placeQueue plays the trials. It returns a function that puts another of them in place of the worst.
func (s *simulation) placeQueue(drained []cluster.Node) (redraw func(seed uint64)) {
	o := s.outcome
	for _, pod := range s.queue {
		s.asked[pod] = true
	}
	alreadyPending := slices.DeleteFunc(s.PendingPods(), func(pod *cluster.Pod) bool { return s.asked[pod] || s.WaitsForLostNode(pod) })
	s.queue = slices.DeleteFunc(s.queue, s.WaitsForLostNode)
	// A scenario that only adds room asks about the pods that are waiting for some.
	if s.scenario.OnlyAddsRoom() {
		s.queue, alreadyPending, o.Pending = alreadyPending, nil, len(alreadyPending)
	}
	var work cluster.Work
	refused := s.refused
	if len(s.rollouts)+len(s.possibleRollouts)+len(s.hooks)+len(s.shrinking)+len(drained) > 0 || s.racesForQuota {
		work = s.inSteps(alreadyPending, drained)
	} else {
		work, refused = s.Placing(s.queue, alreadyPending), slices.Concat(refused, s.unadmitted)
	}
	rollback := s.Checkpoint()
	o.Placement = s.Trials(work.Counting(s.scenario.Counts, alreadyPending), &o.Caveats)
	o.CountAlreadyPending(alreadyPending)
	o.AddRefused(refused)
	return func(seed uint64) {
		rollback()
		work.Play(s.NewScheduler(seed))
	}
}
