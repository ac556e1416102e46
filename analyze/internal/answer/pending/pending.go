// Package pending says why pods have no node, by replaying the scheduler's filters.
package pending

import (
	"context"
	"slices"

	"kubesnap/analyze/internal/answer/clusterstate"
	"kubesnap/analyze/internal/answer/measure"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/simulate/cluster"
	"kubesnap/analyze/internal/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/hint"
	"kubesnap/schema"
)

// Options says which pods to explain.
type Options struct {
	// Subject is a pod or a workload, as clusterstate.ParseName gives it, or zero for every pod.
	Subject    cluster.Workload
	Namespaces []string
}

// Report is why the pods of a snapshot are pending.
type Report struct {
	Options
	// SubjectIsPod is set if Subject names a single pod.
	SubjectIsPod bool
	Groups       []cluster.Pending
	// Unstarted are pods whose phase is Pending although they have a node.
	Unstarted []UnstartedPod
	// Nearest is set by the caller, from Options.Nearest.
	Nearest snapshot.Found
	Notices snapshot.Notices
}

// UnstartedPod is a pod in the phase Pending.
type UnstartedPod struct {
	Namespace, Name, UID, NodeName, Status, SchedulerMessage string
	AwaitsNode                                               bool
}

// Statements returns the SQL that finds pending pods, and a start on the room for those named.
func (o Options) Statements(m *archive.Manifest) []engine.Statement {
	return []engine.Statement{engine.At(m).Statement("unstarted_pods", o), engine.At(m).Statement("scheduling_room", o.Subject)}
}

// Nearest returns the snapshot nearest to m in which the subject had pending pods.
func (o Options) Nearest(ctx context.Context, e *engine.Engine, m *archive.Manifest) (snapshot.Found, snapshot.Notices) {
	return measure.PodSearch{Pending: true, Namespaces: o.Namespaces, Name: o.Subject.Name}.Nearest(ctx, e, m, func(*archive.Manifest) bool { return true })
}

// Compute fails with a snapshot.NotCollectedError if the snapshot has no pods to tell of.
func Compute(ctx context.Context, e *engine.Engine, m *archive.Manifest, options Options) (r *Report, err error) {
	r = &Report{Options: options}
	if _, r.Notices, err = snapshot.Covering(schema.TableNamed("pods"), []*archive.Manifest{m}, snapshot.Current, options.Namespaces); err != nil {
		return nil, hint.ChooseSnapshot.Add(err)
	}
	if r.Unstarted, err = engine.Select[UnstartedPod](ctx, e, options.Statements(m)[0]); err != nil {
		return nil, err
	}
	awaitsNode := func(pod UnstartedPod) bool { return pod.AwaitsNode }
	if options.Subject.Name != "" || slices.ContainsFunc(r.Unstarted, awaitsNode) {
		if err := r.explain(ctx, e, m); err != nil {
			return nil, err
		}
	}
	if r.Unstarted = slices.DeleteFunc(r.Unstarted, awaitsNode); len(r.Groups) == 0 {
		err = clusterstate.CheckNamespaces(ctx, e, m, options.Namespaces)
	}
	r.Notices.Add(e.TakeNotices()...)
	return r, err
}

func (r *Report) explain(ctx context.Context, e *engine.Engine, m *archive.Manifest) error {
	var named []*cluster.Workload
	if r.Subject.Name != "" {
		named = append(named, &r.Subject)
	}
	c, notices, err := clusterstate.Load(ctx, e, m)
	if err != nil {
		return err
	}
	r.Notices.Add(notices...)
	wanted := func(pod *cluster.Pod) bool {
		return len(r.Namespaces) == 0 || slices.Contains(r.Namespaces, pod.Namespace)
	}
	if named != nil {
		subject, err := clusterstate.Resolve(r.Subject, r.Namespaces, c.Input.Workloads())
		if err != nil {
			return err
		}
		r.SubjectIsPod, wanted = subject.Kind == cluster.KindPod, func(pod *cluster.Pod) bool { return pod.BelongsTo(subject) }
		uids := map[string]bool{}
		for _, pod := range c.PodsIn(subject.Namespace) {
			uids[pod.UID] = wanted(pod)
		}
		r.Unstarted = slices.DeleteFunc(r.Unstarted, func(pod UnstartedPod) bool { return !uids[pod.UID] })
	}
	r.Groups, err = c.WhyPending(ctx, wanted)
	return err
}
