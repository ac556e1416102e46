package activity

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/tablefile"
	"kubesnap/schema"
)

var (
	deploymentKind = schema.Kind{Group: "apps", Name: "Deployment"}
	replicaSetKind = schema.Kind{Group: "apps", Name: "ReplicaSet"}
	jobKind        = schema.Kind{Group: "batch", Name: "Job"}
	eventKind      = schema.Kind{Name: "Event"}
	// kinds has causes before their effects, which orders the entries of one second.
	kinds = []schema.Kind{
		snapshot.NodeKind, deploymentKind, {Group: "apps", Name: "StatefulSet"}, {Group: "apps", Name: "DaemonSet"}, {Group: "batch", Name: "CronJob"},
		{Group: "argoproj.io", Name: "Rollout"}, replicaSetKind, jobKind, snapshot.PodKind, eventKind,
	}
)

// replay is the cluster as it is known so far.
type replay struct {
	Options
	archive    *archive.Archive
	report     *Report
	summarizer *summarizer
	// objects keeps one that is deleted for a while, since events about it may follow.
	objects     map[key]*object
	replicaSets map[Subject]map[string]*object
	// pods is keyed by uid.
	pods map[string]*object
	// base is the last snapshot, and compared the time of the last that was compared for each kind.
	base     *archive.Manifest
	compared map[schema.Kind]int64
	// recent entries wait for other accounts of the same thing.
	recent []Entry
	folds  map[Subject]map[likeness]int
}

func newReplay(a *archive.Archive, report *Report, options Options) *replay {
	return &replay{
		Options: options, archive: a, report: report, summarizer: &summarizer{poolLabels: options.PoolLabels}, base: &archive.Manifest{},
		objects: map[key]*object{}, replicaSets: map[Subject]map[string]*object{}, pods: map[string]*object{},
		compared: map[schema.Kind]int64{}, folds: map[Subject]map[likeness]int{},
	}
}

func (r *replay) run(ctx context.Context) error {
	var next int64
	for i, m := range r.report.Snapshots {
		if i > 0 || m.Time >= r.report.Since {
			if err := r.applyChanges(ctx, Stretch{next, m.Time - 1}); err != nil {
				return err
			}
		}
		if err := r.applySnapshot(ctx, m); err != nil {
			return err
		}
		next = m.Time
	}
	err := r.applyChanges(ctx, Stretch{next, r.report.Until})
	r.publish(math.MaxInt64)
	return err
}

// search goes by names where there is one subject, since controllers name what they make after its owner, and events after their object.
func (r *replay) search(kinds []schema.Kind) snapshot.Search {
	const longestPrefix = 40 // Generated names cut a long one.
	prefix := r.Name[:min(len(r.Name), longestPrefix)]
	return snapshot.Search{Kinds: kinds, Parallel: true, Keep: func(o snapshot.Object) bool {
		isOfNode := o.Namespace == "" || o.Kind == eventKind && o.Namespace == "default"
		return strings.HasPrefix(o.Name, prefix) && (isOfNode || r.wants(o.Namespace))
	}}
}

func (r *replay) wants(namespace string) bool {
	return namespace == "" || len(r.Namespaces) == 0 || slices.Contains(r.Namespaces, namespace)
}

func (r *replay) applyChanges(ctx context.Context, seconds Stretch) error {
	published := seconds.Start
	return EachChange(ctx, r.archive, r.report.Recording, seconds, r.search(kinds),
		func(c tablefile.Change) *object { return r.summarizer.summarize(c.Object) },
		func(c tablefile.Change, now *object) {
			was, when := r.objects[now.key], r.report.Recording.When(c.Kind, c.Time)
			// Listing takes time, so a snapshot may be ahead of the changes of its first seconds.
			if was != nil && was.isListed && was.uid == now.uid && 0 < now.version && now.version < was.version {
				return
			}
			if was == nil && c.Type != schema.Added { // The recording has lost its start.
				when = When{Time: c.Time, Bounded: true, Source: FromComparison}
			} else if was != nil && when.Bounded {
				when.After = max(when.After, was.seen)
			}
			now.seen, now.redaction = c.Time, r.base.Redaction
			r.store(now)
			r.compare(was, now, when)
			if c.Type == schema.Deleted {
				r.remove(now, when)
			}
			if c.Time-published > 2*closeBy {
				published = c.Time
				r.publish(c.Time - closeBy)
			}
		})
}

// recordsAllOf reports whether the recording that holds a second covers a kind in every namespace that a snapshot does.
func (r *replay) recordsAllOf(m *archive.Manifest, kind schema.Kind, second int64) bool {
	segment := r.report.Recording.at(second)
	return segment != nil && slices.ContainsFunc(r.report.Snapshots, func(base *archive.Manifest) bool {
		return base.Time == segment.Segment.Base && snapshot.Cover(base, kind, m.Namespaces).Complete()
	})
}

// isRecorded reports whether the changes so far have said all that a snapshot would about a kind.
func (r *replay) isRecorded(kind schema.Kind, m *archive.Manifest) bool {
	recording := r.report.Recording
	if recording.LastWatched(kind, m.Time) < m.Time || !r.recordsAllOf(m, kind, m.Time) {
		return false
	}
	began := recording.at(m.Time).Segment.Began
	first := slices.IndexFunc(recording.Segments, func(s *archive.Manifest) bool { return s.Segment.Began == began })
	return r.compared[kind] >= recording.Segments[first].Segment.Base
}

func (r *replay) applySnapshot(ctx context.Context, m *archive.Manifest) error {
	r.base = m
	wanted := slices.DeleteFunc(slices.Clone(kinds), func(kind schema.Kind) bool { return r.isRecorded(kind, m) })
	if len(wanted) == 0 {
		return nil
	}
	var listed []*object
	var lock sync.Mutex
	err := snapshot.Objects(ctx, r.archive, m, r.search(wanted), func(o snapshot.Object) error {
		now := r.summarizer.summarize(o)
		now.seen, now.isListed, now.redaction = m.Time, true, m.Redaction
		lock.Lock()
		defer lock.Unlock()
		listed = append(listed, now)
		return nil
	})
	if err != nil {
		return err
	}
	watched, listedBefore := map[schema.Kind]int64{}, maps.Clone(r.compared)
	for _, kind := range wanted {
		if last := r.report.Recording.LastWatched(kind, m.Time-1); r.recordsAllOf(m, kind, last) {
			watched[kind] = last
		}
		if snapshot.Listed(m, kind) {
			r.compared[kind] = m.Time
		}
	}
	since := func(was *object) When {
		when := When{Time: m.Time, Bounded: true, Source: FromComparison}
		if was != nil {
			when.After = max(was.seen, watched[was.kind])
		}
		return when
	}
	// All are stored before any is compared, so that each finds its owner and its siblings as they are now.
	slices.SortFunc(listed, inOrder)
	earlier := make([]*object, len(listed))
	for i, now := range listed {
		earlier[i] = r.objects[now.key]
		r.store(now)
	}
	var missing []*object
	for _, was := range r.objects {
		isCovered := was.namespace == "" || len(m.Namespaces) == 0 || slices.Contains(m.Namespaces, was.namespace)
		if was.seen < m.Time && was.deleted == 0 && isCovered && r.compared[was.kind] == m.Time {
			missing = append(missing, was)
		}
	}
	for _, was := range slices.SortedFunc(slices.Values(missing), inOrder) {
		r.remove(was, since(was))
	}
	for i, now := range listed {
		when := since(earlier[i])
		if earlier[i] == nil && now.namespace == "" {
			when.After = max(listedBefore[now.kind], watched[now.kind])
		}
		r.compare(earlier[i], now, when)
	}
	r.publish(m.Time - closeBy)
	return nil
}

func inOrder(a, b *object) int {
	if a.kind != b.kind {
		return slices.Index(kinds, a.kind) - slices.Index(kinds, b.kind)
	}
	return cmp.Or(cmp.Compare(a.revision(), b.revision()), cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
}

func (r *replay) store(now *object) {
	r.objects[now.key] = now
	r.report.EmptyNamespaces = slices.DeleteFunc(r.report.EmptyNamespaces, func(name string) bool { return name == now.namespace })
	switch now.kind {
	case snapshot.PodKind:
		r.pods[now.uid] = now
	case replicaSetKind:
		if r.replicaSets[now.subject] == nil {
			r.replicaSets[now.subject] = map[string]*object{}
		}
		r.replicaSets[now.subject][now.name] = now
	}
}

// forget drops the objects that were deleted before some second.
func (r *replay) forget(before int64) {
	isGone := func(o *object) bool { return o.deleted != 0 && o.deleted < before }
	maps.DeleteFunc(r.objects, func(_ key, o *object) bool { return isGone(o) })
	maps.DeleteFunc(r.pods, func(_ string, o *object) bool { return r.objects[o.key] != o })
	maps.DeleteFunc(r.replicaSets, func(_ Subject, sets map[string]*object) bool {
		maps.DeleteFunc(sets, func(_ string, o *object) bool { return isGone(o) })
		return len(sets) == 0
	})
	r.summarizer.workloads.Clear()
}

// compare tells what an object shows that its earlier state did not. With none, that is all that it knows of its past.
func (r *replay) compare(was, now *object, when When) {
	if was != nil && (was.uid != now.uid || was.deleted != 0) {
		if was.deleted == 0 {
			r.remove(was, when.by(now.created))
		}
		was = nil
	}
	if when.Bounded {
		when.After = min(when.Time, max(when.After, now.created))
	}
	switch {
	case now.node != nil:
		r.compareNode(was, now, when)
	case now.workload != nil:
		r.compareWorkload(was, now, when)
	case now.replicaSet != nil:
		r.compareReplicaSet(was, now, when)
	case now.pod != nil:
		r.comparePod(was, now, when)
	case now.event != nil:
		r.compareEvent(was, now, when)
	case now.jobFailure.holds && (was == nil || !was.jobFailure.holds):
		r.add(now, Entry{When: when.stated(now.jobFailure.since), Type: JobFailed, Reason: now.jobFailure.reason})
	}
}

func (r *replay) remove(was *object, when When) {
	was.deleted = when.Time
	switch {
	case was.node != nil:
		r.add(was, Entry{When: when, Type: NodeRemoved})
	case was.workload != nil:
		r.add(was, Entry{When: when, Type: Deleted})
	}
}

func (r *replay) add(o *object, e Entry) {
	e.Subject, e.Count = o.subject, 1
	if o.workload == nil && o.replicaSet == nil {
		e.Objects = []string{o.name}
	}
	isAsked := r.Name == "" || e.Kind == r.Kind.Name && (e.Name == r.Name && !e.IsPool() || e.IsPool() && o.name == r.Name)
	if isAsked && r.wants(e.Namespace) {
		r.recent = append(r.recent, e)
	}
}

// stated prefers the time that an object gives, if it gives one.
func (w When) stated(second int64) When {
	switch {
	case second <= 0:
		return w
	case w.Source == FromRecording:
		return When{Time: second, Source: FromRecording}
	}
	return When{Time: second, Source: FromObject}
}

// by narrows the bounds with a second by which it is known to have happened.
func (w When) by(second int64) When {
	if w.Bounded && w.After <= second && 0 < second && second < w.Time {
		w.Time = second
	}
	return w
}
