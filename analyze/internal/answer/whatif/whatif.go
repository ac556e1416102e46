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
	"kubesnap/analyze/internal/answer/price"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/simulate/cluster"
	"kubesnap/analyze/internal/simulate/manifest"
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
	Namespaces      []string
	Snapshot        *archive.Manifest
	Preempt, Strict bool
	// Tried has the verdict on each snapshot, if this report is of the worst among several.
	Tried []Trial
	// Age is set, in seconds, if a gate runs on an old snapshot. TooOld says that it is older than was allowed.
	Age    int64
	TooOld bool
	// Cost is that of the nodes, if prices were given.
	Cost    *price.Change
	Notices snapshot.Notices
}

// Passes reports whether a gate should let the change through.
func (r *Report) Passes() bool { return r.Fits == cluster.Yes && !r.TooOld && (!r.Strict || !r.Chancy) }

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

// Load reads what a scenario needs of a snapshot, and returns the scenario with its workloads found in the namespaces, or in all.
func Load(ctx context.Context, e *engine.Engine, m *archive.Manifest, s *scenario.Scenario, namespaces []string) (cluster.Input, *scenario.Scenario, snapshot.Notices, error) {
	for _, kind := range []schema.Kind{snapshot.NodeKind, snapshot.PodKind} {
		if covered := snapshot.Cover(m, kind, m.Namespaces); !covered.Some() {
			return cluster.Input{}, nil, nil, hint.ChooseSnapshotWithPods.Add(fmt.Errorf("a simulation needs nodes and pods, and %s", snapshot.Gaps{covered}))
		}
	}
	in, notices, err := clusterstate.LoadInput(ctx, e, m, s.Workloads()...)
	if err == nil && len(s.Workloads()) == 0 && s.Apply == nil {
		err = clusterstate.CheckNamespaces(ctx, e, m, namespaces)
	}
	if err == nil {
		s, err = Resolve(in, s, namespaces)
	}
	return in, s, append(notices, e.TakeNotices()...), err
}

// Compute tries a scenario on a snapshot.
func Compute(ctx context.Context, e *engine.Engine, m *archive.Manifest, s *scenario.Scenario, namespaces []string) (*Report, error) {
	in, s, notices, err := Load(ctx, e, m, s, namespaces)
	if err != nil {
		return nil, err
	}
	if s.Apply != nil { // They say where a manifest's objects go, which may name namespaces of their own.
		namespaces = nil
	}
	outcome, err := scenario.Simulate(ctx, in, s)
	return &Report{Outcome: outcome, Namespaces: namespaces, Snapshot: m, Preempt: s.Preempt, Strict: s.Strict, Notices: notices}, err
}

// Resolve returns the scenario with each workload that a user has named replaced by the one that has the replicas.
func Resolve(in cluster.Input, s *scenario.Scenario, namespaces []string) (*scenario.Scenario, error) {
	if s = s.Clone(); len(s.Workloads()) == 0 {
		return s, nil
	}
	known := in.Workloads()
	for _, w := range cmp.Or(s.Apply, &manifest.Set{}).Workloads {
		if !slices.Contains(known, w.Workload) {
			known = append(known, w.Workload)
		}
	}
	for _, w := range s.Workloads() {
		found, err := clusterstate.Resolve(*w, namespaces, known)
		if err == nil {
			found, err = managerOf(in, found)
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
	return s, nil
}

// managerOf returns, for an operator's resource, the Deployment, StatefulSet or DaemonSet below it.
func managerOf(in cluster.Input, w cluster.Workload) (cluster.Workload, error) {
	found, names := w, map[string]bool{}
	for _, pod := range in.Pods {
		manager := pod.Owners()[2]
		if pod.Workload == w && !pod.Finished && w.Kind != cluster.KindReplicaSet &&
			slices.Contains([]string{cluster.KindDeployment, cluster.KindStatefulSet, cluster.KindDaemonSet}, manager.Kind) {
			found, names[strings.ToLower(manager.Kind)+"/"+manager.Name] = manager, true
		}
	}
	if len(names) > 1 {
		return w, human.Usagef("%s %s runs pods of several workloads\nName one of them: %s", w.Kind, w, human.List(slices.Sorted(maps.Keys(names)), 8))
	}
	return found, nil
}
