package scenario

import (
	"fmt"
	"strings"

	"kubesnap/analyze/internal/simulate/admission"
	"kubesnap/analyze/internal/simulate/cluster"
	"kubesnap/analyze/internal/simulate/controller"
	"kubesnap/analyze/internal/simulate/fact"
	"kubesnap/internal/hint"
)

// change is a workload as a scenario would have it.
type change struct {
	*controller.Workload
	scaled bool
}

// changeWorkloads scales and resizes workloads, and returns the maker for Scenario.Max, if any.
func (s *simulation) changeWorkloads() (grown *controller.ReplicaMaker, err error) {
	changes, err := s.loadWorkloads()
	if err != nil {
		return nil, err
	}
	var created [][]*cluster.Pod
	// Everything that ends makes room under the quotas before anything is created.
	for _, w := range changes {
		maker, err := controller.NewReplicaMaker(w.Workload)
		if err != nil {
			return nil, err
		}
		if s.scenario.Max != nil && *s.scenario.Max == w.Workload.Workload {
			grown = maker
		}
		if name := maker.SharedDisk(); name != "" && (maker == grown || w.Replicas > 1) {
			s.outcome.CannotEvaluate(fact.SharedDisk.Of(name, w.String()))
		}
		if w.scaled || len(w.Resizes) > 0 {
			pods, err := s.apply(maker, w.scaled)
			if err != nil {
				return nil, err
			}
			created = append(created, pods)
		}
	}
	for _, pods := range created {
		s.create(pods)
	}
	return grown, nil
}

func (s *simulation) loadWorkloads() (all []*change, err error) {
	byName := map[cluster.Workload]*change{}
	for _, name := range s.scenario.Workloads() {
		if s.admitters[name.Namespace] == nil {
			s.admitters[name.Namespace] = admission.New(s.Cluster, name.Namespace)
		}
		if byName[*name] != nil {
			continue
		}
		w, err := controller.Load(s.Cluster, *name, s.admitters[name.Namespace], &s.outcome.Caveats)
		if err != nil {
			return nil, err
		}
		byName[*name] = &change{Workload: w}
		all = append(all, byName[*name])
	}
	for _, scale := range s.scenario.Scale {
		w := byName[scale.Workload]
		s.record(Change{Scaled: &scale, Count: w.Replicas})
		w.Replicas, w.scaled = scale.Replicas, true
	}
	for _, resize := range s.scenario.Resize {
		s.record(Change{Resized: &resize})
		byName[resize.Workload].Resizes = append(byName[resize.Workload].Resizes, resize.Resize)
	}
	if len(all) > 0 && s.Input.Missing[cluster.KindQuota] {
		s.outcome.Note(fact.QuotasAssumed.Of())
	}
	return all, nil
}

// apply ends the replicas that a change does away with, and returns those to be created.
func (s *simulation) apply(m *controller.ReplicaMaker, scaled bool) ([]*cluster.Pod, error) {
	resized := len(m.Resizes) > 0
	if resized && m.Replicas == 0 && !scaled {
		if m.DeclaresReplicas() {
			return nil, hint.GiveReplicas.Add(fmt.Errorf("%s has no replicas to resize", m), strings.ToLower(m.Kind)+"/"+m.Name)
		}
		m.Replicas = 1 // A Job between runs.
	}
	kept, ended, created, err := m.Plan()
	if err != nil {
		return nil, err
	}
	if resized && m.NeedsSurge() && !s.HasNodeFor(m.Make(0)) {
		s.outcome.Note(fact.RolloutStalls.Of(m.String()))
	}
	for _, pod := range ended {
		s.admitters[m.Namespace].Release(pod)
		s.Delete(pod)
	}
	for _, pod := range kept {
		if pod.AwaitsNode() {
			s.queue = append(s.queue, pod)
			s.outcome.Pending++
		}
	}
	if resized {
		s.outcome.Replaced += len(created)
	} else {
		s.outcome.New += len(created)
	}
	return created, nil
}

// create queues a workload's new pods, until the API server would refuse one.
func (s *simulation) create(pods []*cluster.Pod) {
	for i, pod := range pods {
		if r := s.admitters[pod.Namespace].Admit(pod); r.Refused() {
			s.refused = append(s.refused, s.RefusedGroup(pods[i:], r))
			return
		}
		s.queue = append(s.queue, pod)
	}
}

// grow adds replicas until one does not fit.
func (s *simulation) grow(m *controller.ReplicaMaker) *cluster.Headroom {
	return s.Fill(func(i int) *cluster.Pod { return m.Make(m.Replicas + i) }, func(i int, pod *cluster.Pod) cluster.Refusal {
		if i == MostReplicas {
			return cluster.Refuse(cluster.OverQuota, fact.TooManyReplicas.Of().Counting(i))
		}
		return s.admitters[m.Namespace].Admit(pod)
	}, &s.outcome.Caveats)
}
