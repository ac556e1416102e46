// Package rightsize recommends requests from measured usage, and says what following the advice would save.
package rightsize

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"kubesnap/analyze/internal/answer/clusterstate"
	"kubesnap/analyze/internal/answer/price"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/simulate/cluster"
	"kubesnap/analyze/internal/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/hint"
)

// Options says what to advise on. The zero value is every namespace, over the two weeks before the snapshot, at the default rates.
type Options struct {
	Since      archive.Moment
	Namespaces []string
	Prices     *price.List
}

// Report is the advice for a snapshot's workloads.
type Report struct {
	Snapshot *archive.Manifest
	// Since is the start of the period whose usage counts.
	Since int64
	// Workloads has those whose requests change most first.
	Workloads []*Workload
	// UnownedSamples counts the readings of pods whose workload is not known.
	UnownedSamples int64
	// AutoscalersUnknown is set if the snapshot may be missing HPAs.
	AutoscalersUnknown bool
	// Savings is nil if the snapshot does not have all nodes and pods.
	Savings *Savings
	Notices snapshot.Notices
}

// Workload is the advice for the containers of one that go on running.
type Workload struct {
	cluster.Workload
	Replicas   int
	Containers []Container
	// Autoscaler is set if the advice changes a request that an HPA divides by.
	Autoscaler *Autoscaler
}

// Container is the advice for one, with its evidence.
type Container struct {
	Name string
	// Sidecar is set for one among the init containers. Patchable is set if it is in a template that kubectl can patch.
	Sidecar, Patchable bool
	Usage              Usage
	OOMKilled          bool
	// LeavesGuaranteed is set if the advice takes the pods out of that QoS class.
	LeavesGuaranteed bool
	CPU, Memory      Advice
}

// Changes reports whether a request should change.
func (c Container) Changes() bool { return c.CPU.Changes() || c.Memory.Changes() }

// Change returns the cores and bytes that the advice adds to the requests of all replicas.
func (w *Workload) Change() (cores, bytes float64) {
	for _, c := range w.Containers {
		cores, bytes = cores+c.CPU.Recommended-c.CPU.Request, bytes+c.Memory.Recommended-c.Memory.Request
	}
	return cores * float64(w.Replicas), bytes * float64(w.Replicas)
}

// Compute advises on a snapshot, and plans its nodes with and without the advice.
func Compute(ctx context.Context, e *engine.Engine, m *archive.Manifest, options Options) (*Report, error) {
	if covered := snapshot.Cover(m, snapshot.PodKind, options.Namespaces); !covered.Some() {
		return nil, hint.ChooseSnapshot.Add(fmt.Errorf("advice on requests needs pods, and %s", snapshot.Gaps{covered}))
	}
	if err := clusterstate.CheckNamespaces(ctx, e, m, options.Namespaces); err != nil {
		return nil, err
	}
	in, notices, err := clusterstate.LoadInput(ctx, e, m)
	if err != nil {
		return nil, err
	}
	r := &Report{Snapshot: m, Notices: append(notices, e.TakeNotices()...), AutoscalersUnknown: !snapshot.Cover(m, autoscalerKind, m.Namespaces).Listed()}
	known, err := readEvidence(ctx, e, m, options)
	if err != nil {
		return nil, err
	}
	r.Since, r.UnownedSamples = known.since, known.unownedSamples
	if r.Workloads, err = advise(in, known, options.Namespaces); err != nil {
		return nil, err
	}
	if err := addAutoscalers(ctx, e.Archive(), m, r.Workloads); err != nil {
		return nil, err
	}
	slices.SortFunc(r.Workloads, func(a, b *Workload) int {
		return cmp.Or(cmp.Compare(b.weight(), a.weight()), cmp.Compare(a.String(), b.String()), cmp.Compare(a.Kind, b.Kind))
	})
	if !in.Missing[cluster.KindNode] && !in.Missing[cluster.KindPod] {
		r.Savings, err = simulate(ctx, in, m, r.Workloads, options.Prices)
	}
	return r, err
}

// weight puts CPU and memory on one scale, by their default rates.
func (w *Workload) weight() (weight float64) {
	for _, c := range w.Containers {
		weight += math.Abs(c.CPU.Recommended-c.CPU.Request)*price.Defaults.Core + math.Abs(c.Memory.Recommended-c.Memory.Request)/(1<<30)*price.Defaults.GiB
	}
	return weight * float64(max(1, w.Replicas))
}
