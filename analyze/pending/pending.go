// Package pending says why pods have no node, by replaying the scheduler's filters.
package pending

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"kubesnap/analyze"
	"kubesnap/analyze/internal/clusterstate"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/hint"
	"kubesnap/internal/simulate/autoscaler"
	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/controller"
	"kubesnap/internal/simulate/fact"
	"kubesnap/schema"
)

// Options says which pods to explain.
type Options struct {
	// Subject is a pod or a workload, as ParseSubject gives it, or zero for every pod.
	Subject cluster.Workload
	// Loaded, if set, is the snapshot as clusterstate.LoadInput gives it. Any earlier simulation of it ends.
	Loaded *cluster.Input
}

// ParseSubject reads POD or KIND/NAME.
func ParseSubject(text string) (cluster.Workload, error) { return clusterstate.ParseName(text) }

// Result is why the pods of a snapshot are pending.
type Result struct {
	Options
	Namespaces []string
	// SubjectIsPod is set if Subject names a single pod.
	SubjectIsPod bool
	Groups       []cluster.Pending
	// ScaleUps has what the autoscalers would do for each group that does not fit, under its first pod.
	ScaleUps map[*cluster.Pod]autoscaler.Plan
	// Unstarted are pods whose phase is Pending although they have a node.
	Unstarted []UnstartedPod
	// Nearest is the nearest snapshot in which such pods are pending, if this one has none.
	Nearest snapshot.Found
	Notices snapshot.Notices
}

// NotFoundError says that the snapshot lacks the subject, which is pending in another one.
type NotFoundError struct {
	error
	Nearest snapshot.Found
}

// UnstartedPod is a pod in the phase Pending.
type UnstartedPod struct {
	Namespace, Name, UID, NodeName, Status, SchedulerMessage string
	AwaitsNode                                               bool
}

// Compute replays the scheduler's filters for the pods of the session's current snapshot that await a node.
func Compute(ctx context.Context, session *analyze.Session, options Options) (*Result, error) {
	return analyze.Ask(session, func(q *analyze.Question) (*Result, error) {
		m, err := q.OneSnapshot(ctx)
		if err != nil {
			return nil, err
		}
		nearest := func() snapshot.Found {
			search := measure.PodSearch{Pending: true, Namespaces: q.Namespaces, Name: options.Subject.Name}
			return search.Nearest(ctx, q.Engine, m, func(*archive.Manifest) bool { return true })
		}
		r, err := Explain(ctx, q.Engine, m, options, q.Namespaces)
		if errors.Is(err, clusterstate.ErrNotFound) { // A pod's name is often that of one which has since been replaced.
			return nil, &NotFoundError{err, nearest()}
		} else if err != nil {
			return nil, err
		}
		if len(r.Groups) == 0 {
			r.Nearest = nearest()
		}
		r.Notices = q.Notices
		return r, nil
	})
}

// SQL returns the query that finds pending pods, and a start on the room for those named.
func SQL(ctx context.Context, session *analyze.Session, options Options) (*analyze.SQL, error) {
	return analyze.Ask(session, func(q *analyze.Question) (*analyze.SQL, error) {
		m, err := q.OneSnapshot(ctx)
		if err != nil {
			return nil, err
		}
		return q.SQL(engine.At(m).Statement("unstarted_pods", q.Selection), engine.At(m).Statement("scheduling_room", options.Subject))
	})
}

// Explain fails with a snapshot.NotCollectedError if the snapshot has no pods to tell of.
func Explain(ctx context.Context, e *engine.Engine, m *archive.Manifest, options Options, namespaces []string) (*Result, error) {
	_, notices, err := snapshot.Covering(schema.TableNamed("pods"), []*archive.Manifest{m}, snapshot.Current, namespaces)
	if err != nil {
		return nil, hint.ChooseSnapshot.Add(err)
	}
	e.Notice(notices...)
	r := &Result{Options: options, Namespaces: namespaces}
	if r.Unstarted, err = engine.Select[UnstartedPod](ctx, e, engine.At(m).Statement("unstarted_pods", r)); err != nil {
		return nil, err
	}
	awaitsNode := func(pod UnstartedPod) bool { return pod.AwaitsNode }
	if options.Subject.Name != "" || slices.ContainsFunc(r.Unstarted, awaitsNode) {
		if err := r.replayFilters(ctx, e, m); err != nil {
			return nil, err
		}
	}
	r.Loaded, r.Unstarted = nil, slices.DeleteFunc(r.Unstarted, awaitsNode)
	if len(r.Groups) == 0 {
		err = clusterstate.CheckNamespaces(ctx, e, m, namespaces)
	}
	return r, err
}

func (r *Result) replayFilters(ctx context.Context, e *engine.Engine, m *archive.Manifest) error {
	c, err := r.load(ctx, e, m)
	if err != nil {
		return err
	}
	wanted := func(pod *cluster.Pod) bool { return snapshot.Among(r.Namespaces, pod.Namespace) }
	if r.Subject.Name != "" {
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
	return cmp.Or(err, r.askAutoscalers(ctx, c))
}

// load reads the controllers only for an autoscaler, which needs the DaemonSets.
func (o Options) load(ctx context.Context, e *engine.Engine, m *archive.Manifest) (*cluster.Cluster, error) {
	if o.Loaded != nil {
		return cluster.New(*o.Loaded), nil
	}
	mayAutoscale, err := clusterstate.MayAutoscale(ctx, e, m)
	if err != nil {
		return nil, err
	} else if !mayAutoscale {
		return clusterstate.Load(ctx, e, m)
	}
	in, err := clusterstate.LoadInput(ctx, e, m)
	return cluster.New(in), err
}

// askAutoscalers takes each group as if it were the only one, as the rest of the answer does.
func (r *Result) askAutoscalers(ctx context.Context, c *cluster.Cluster) error {
	autoscalers := autoscaler.New(c, func() []*cluster.Pod { return controller.New(c, &fact.Caveats{}).Daemons() })
	r.ScaleUps = map[*cluster.Pod]autoscaler.Plan{}
	for _, group := range r.Groups {
		if group.Feasible == 0 && group.Cause.LacksNode() && !autoscalers.Empty() && ctx.Err() == nil {
			r.ScaleUps[group.Pods[0]] = autoscalers.Ask(group.Pods...)
		}
	}
	return ctx.Err()
}
