package fit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kubesnap/internal/human"
)

// changeWorkloads scales and resizes workloads, and returns the maker for Scenario.Max, if any.
func (s *simulation) changeWorkloads() (*replicaMaker, error) {
	changed, grown, err := s.chooseWorkloads()
	if err != nil {
		return nil, err
	}
	var grower *replicaMaker
	var created [][]*Pod
	// Everything that ends makes room under the quotas before anything is created.
	for _, w := range changed {
		maker, err := s.newReplicaMaker(w)
		if err != nil {
			return nil, err
		}
		if name := maker.sharedDisk(); name != "" && (w == grown || w.replicas > 1) {
			s.outcome.doubt("attaching the ReadWriteOnce claim " + name + ", which all replicas of " + w.String() + " share")
		}
		if w == grown {
			grower = maker
		}
		if w.scaled || len(w.resizes) > 0 {
			pods, err := s.apply(maker)
			if err != nil {
				return nil, err
			}
			created = append(created, pods)
		}
	}
	for _, pods := range created {
		s.create(pods)
	}
	return grower, nil
}

func (s *simulation) chooseWorkloads() (all []*workload, grown *workload, err error) {
	if !s.scenario.namesWorkloads() {
		return nil, nil, nil
	}
	known := s.knownWorkloads()
	find := func(ref Ref, counted bool) (*workload, error) {
		name, err := resolve(ref, s.scenario.Namespaces, known)
		if err == nil {
			name, err = s.managerOf(name)
		}
		if err != nil {
			return nil, err
		}
		if counted && name.Kind == kindDaemonSet {
			return nil, human.Usagef("%s is a DaemonSet: it has one pod on each node\nTry --add-node-like, or --set.", ref)
		}
		if i := slices.IndexFunc(all, func(w *workload) bool { return w.Workload == name }); i >= 0 {
			return all[i], nil
		}
		if s.gates[name.Namespace] == nil {
			s.gates[name.Namespace] = s.newGate(name.Namespace)
		}
		w, err := s.loadWorkload(name, &s.outcome.Caveats)
		all = append(all, w)
		return w, err
	}
	for _, change := range s.scenario.scales {
		w, err := find(change.Ref, true)
		if err != nil {
			return nil, nil, err
		}
		s.changed("scale %s from %d to %d", w, w.replicas, change.replicas)
		w.replicas, w.scaled = change.replicas, true
	}
	for _, change := range s.scenario.resizes {
		w, err := find(change.Ref, false)
		if err != nil {
			return nil, nil, err
		}
		var requests []string
		for _, name := range slices.Sorted(maps.Keys(change.requests)) {
			requests = append(requests, amountOf(name, change.requests[name]).String())
		}
		s.changed("give container %s of %s %s", change.container, w, And(requests))
		w.resizes = append(w.resizes, change)
	}
	if s.scenario.max != nil {
		grown, err = find(*s.scenario.max, true)
	}
	if s.input.Missing[kindQuota] {
		s.outcome.note("Quotas are not in the snapshot, and are taken to allow the pods.")
	}
	return all, grown, err
}

// apply ends the replicas that a change does away with, and returns those to be created.
func (s *simulation) apply(m *replicaMaker) ([]*Pod, error) {
	if len(m.resizes) > 0 && m.replicas == 0 && !m.scaled {
		if m.Kind == kindDaemonSet || m.object.Spec.Replicas != nil {
			return nil, fmt.Errorf("%s has no replicas to resize\nAdd --scale %s/%s=N.", m.Workload, strings.ToLower(m.Kind), m.Name)
		}
		m.replicas = 1 // A Job between runs.
	}
	kept, ended, created, err := m.plan()
	if err != nil {
		return nil, err
	}
	if len(m.resizes) > 0 && m.needsSurge() && s.newProbe(m.make(0)).choose(false) == nil {
		s.outcome.note("The rollout of " + m.String() + " would stall: it may stop no old pod before a new one runs, and no node has room for one beside them.")
	}
	for _, pod := range ended {
		s.gates[m.Namespace].charge(pod, -1)
		s.delete(pod)
	}
	for _, pod := range kept {
		if pod.awaitsNode() {
			s.queue = append(s.queue, pod)
			s.outcome.Pending++
		}
	}
	if len(m.resizes) > 0 {
		s.outcome.Replaced += len(created)
	} else {
		s.outcome.New += len(created)
	}
	return created, nil
}

// create queues a workload's new pods, until the API server would refuse one.
func (s *simulation) create(pods []*Pod) {
	for i, pod := range pods {
		if r := s.gates[pod.Namespace].admit(pod); r.refused() {
			s.refused = append(s.refused, s.refusedGroup(pods[i:], r))
			return
		}
		s.queue = append(s.queue, pod)
	}
}

func (s *simulation) refusedGroup(pods []*Pod, r refusal) Group {
	return newGroup(pods, (&probe{cluster: s.Cluster, pod: pods[0], blocked: r}).explain(pods))
}

// grow adds replicas until one does not fit.
func (s *simulation) grow(m *replicaMaker) *Headroom {
	headroom := &Headroom{Onto: map[string]int{}}
	s.index.learn(m.plain.spec)
	var p *probe
	for ; ; headroom.Count++ {
		pod := m.make(m.replicas + headroom.Count)
		if p == nil || !slices.Equal(pod.claims, p.pod.claims) || s.index.selectedLabels(pod) != s.index.selectedLabels(p.pod) {
			p = s.newProbe(pod)
		}
		n := p.choose(false)
		if n == nil {
			headroom.Next = newGroup([]*Pod{pod}, s.newProbe(pod).explain([]*Pod{pod}))
			return headroom
		}
		r := s.gates[m.Namespace].admit(pod)
		if headroom.Count == mostReplicas {
			r = refusal{reason: overQuota, detail: "the simulation stops at " + human.Count(mostReplicas, "replica")}
		}
		if r.refused() {
			headroom.Next = s.refusedGroup([]*Pod{pod}, r)
			return headroom
		}
		p.place(pod, n)
		headroom.Onto[n.Name]++
		s.outcome.include(p.Caveats)
	}
}
