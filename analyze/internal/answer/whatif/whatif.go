// Package whatif says whether the pods of a snapshot would still fit after some changes.
package whatif

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kubesnap/analyze/internal/answer/clusterstate"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/simulate/cluster"
	"kubesnap/analyze/internal/simulate/scenario"
	"kubesnap/analyze/internal/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/hint"
	"kubesnap/internal/human"
	"kubesnap/schema"
)

// Report is what a scenario would do to a snapshot.
type Report struct {
	*scenario.Outcome
	// Namespaces narrows the pods that are listed, never those that are counted.
	Namespaces []string
	Notices    snapshot.Notices
}

// Listed returns those of a placement's pending groups that are in the report's namespaces.
func (r *Report) Listed(placement *cluster.Placement) (groups []*cluster.Group) {
	for i, group := range placement.Left {
		if len(r.Namespaces) == 0 || slices.Contains(r.Namespaces, group.Workload.Namespace) {
			groups = append(groups, &placement.Left[i])
		}
	}
	return groups
}

// Statements returns the SQL that groups nodes, and a start on the room for the first workload named.
func Statements(m *archive.Manifest, s *scenario.Scenario) []engine.Statement {
	return []engine.Statement{engine.At(m).Statement("node_facts", nil), engine.At(m).Statement("scheduling_room", cmp.Or(append(s.Workloads(), &cluster.Workload{})...))}
}

// Compute tries a scenario on a snapshot. It looks for the scenario's workloads in the namespaces, or in all.
func Compute(ctx context.Context, e *engine.Engine, m *archive.Manifest, s *scenario.Scenario, namespaces []string) (*Report, error) {
	for _, kind := range []schema.Kind{snapshot.NodeKind, snapshot.PodKind} {
		if covered := snapshot.Cover(m, kind, m.Namespaces); !covered.Some() {
			return nil, hint.ChooseSnapshotWithPods.Add(fmt.Errorf("what-if needs nodes and pods, and %s", snapshot.Gaps{covered}))
		}
	}
	c, notices, err := clusterstate.Load(ctx, e, m, s.Workloads())
	if err != nil {
		return nil, err
	}
	if len(s.Workloads()) == 0 {
		if err := clusterstate.CheckNamespaces(ctx, e, m, namespaces); err != nil {
			return nil, err
		}
	}
	outcome, err := Simulate(ctx, c, s, namespaces)
	return &Report{outcome, namespaces, append(notices, e.TakeNotices()...)}, err
}

// Simulate replaces each workload that a user has named with the one that has the replicas, and tries the scenario.
func Simulate(ctx context.Context, c *cluster.Cluster, s *scenario.Scenario, namespaces []string) (*scenario.Outcome, error) {
	for _, w := range s.Workloads() {
		found, err := clusterstate.Resolve(*w, namespaces, c.Workloads())
		if err == nil {
			found, err = managerOf(c, found)
		}
		if err != nil {
			return nil, err
		}
		*w = found
	}
	counted := []*cluster.Workload{s.Max}
	for _, scale := range s.Scale {
		counted = append(counted, &scale.Workload)
	}
	for _, w := range counted {
		if w != nil && w.Kind == cluster.KindDaemonSet {
			return nil, hint.ChangeDaemonSet.Add(human.Usagef("%s is a DaemonSet: it has one pod on each node", w))
		}
	}
	return scenario.Simulate(ctx, c, s)
}

// managerOf returns, for an operator's resource, the Deployment, StatefulSet or DaemonSet below it.
func managerOf(c *cluster.Cluster, w cluster.Workload) (cluster.Workload, error) {
	found, names := w, map[string]bool{}
	for _, pod := range c.PodsIn(w.Namespace) {
		manager := pod.Owners()[2]
		if pod.Workload == w && w.Kind != cluster.KindReplicaSet &&
			slices.Contains([]string{cluster.KindDeployment, cluster.KindStatefulSet, cluster.KindDaemonSet}, manager.Kind) {
			found, names[strings.ToLower(manager.Kind)+"/"+manager.Name] = manager, true
		}
	}
	if len(names) > 1 {
		return w, human.Usagef("%s %s runs pods of several workloads\nName one of them: %s", w.Kind, w, human.List(slices.Sorted(maps.Keys(names)), 8))
	}
	return found, nil
}
