// Package compare turns successive states of a cluster's objects into changes, with one rule for each type of change.
// The states come from snapshots and from the journal between them. Diff and timeline are views of what it finds.
package compare

import (
	"context"
	"maps"
	"strings"

	"kubesnap/analyze/change"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/schema"
)

// Options narrows a comparison.
type Options struct {
	// Namespaces narrows all but the objects that have none.
	Namespaces []string
	// Kind and Name, if set, keep only that object and what it owns.
	Kind schema.Kind
	Name string
	// NetOnly leaves out the pods that began and ceased to be pending between two snapshots.
	// To find those, every new pod must be parsed. Without them, only troubled pods and those with events need to be known.
	NetOnly bool
	// editsOnly leaves out pods and events.
	editsOnly bool
}

// Follows reports whether the options name that object.
func (o Options) Follows(key change.Subject) bool {
	return key.Name == o.Name && key.Kind == o.Kind.Name
}

// MayOwnPods reports whether pods may name the followed kind as their workload.
func (o Options) MayOwnPods() bool { return o.Kind.Group != "" }

// NamePrefix starts the names of the followed object, of what it owns and of their events.
func (o Options) NamePrefix() string {
	const longest = 40 // Generated names cut a longer one.
	return o.Name[:min(len(o.Name), longest)]
}

func (o Options) wants(namespace string) bool {
	return namespace == "" || snapshot.Among(o.Namespaces, namespace)
}

func (o Options) search(kinds []schema.Kind) snapshot.Search {
	return snapshot.Search{Kinds: kinds, Parallel: true, Keep: func(object snapshot.Object) bool {
		if object.Kind.Name == "Namespace" && o.Name == "" {
			return o.wants(object.Name)
		}
		mayBeAboutNode := object.Kind == eventKind && object.Namespace == "default"
		return strings.HasPrefix(object.Name, o.NamePrefix()) && (mayBeAboutNode || o.wants(object.Namespace))
	}}
}

// Cluster is what is known of a cluster at one time.
type Cluster struct {
	// Objects keeps a deleted one for a while, since events about it may follow.
	Objects map[change.Subject]*State
	// Pods has the sums of each workload, from the last snapshot that listed its pods.
	Pods map[change.Subject]*Pods
}

// View receives what a comparison finds.
type View interface {
	// OnChange is called for each change. An object may remember one from long before, and several sources may report the same.
	OnChange(change.Change)
	// OnSnapshot is called after the changes that a snapshot shows. The map of objects changes after the call.
	OnSnapshot(*archive.Manifest, Cluster)
	// OnRecorded is called after the changes that one record of the journal shows. The earlier state may be nil.
	OnRecorded(was, now *State, when change.When)
}

// CloseBy is how many seconds may lie between two reports of the same thing.
const CloseBy = 600

type comparer struct {
	Options
	Cluster
	engine *engine.Engine
	period Period
	view   View
	kinds  []schema.Kind
	// qualified has the kinds that are named with their group, and ranks the place in kinds of each name.
	qualified map[schema.Kind]bool
	ranks     map[string]int
	// base is the last snapshot, and listedIn has the last that listed all objects of each kind.
	base        *archive.Manifest
	listedIn    map[schema.Kind]*archive.Manifest
	replicaSets map[change.Subject]map[string]*State
	podsByUID   map[string]*State
	// previous is the snapshot before base, while base is being compared.
	previous *archive.Manifest
	// reported has the types of change that each workload has had in the snapshot that is being compared.
	reported map[change.Subject][]change.Type
	// recordedNodes describes each state of a node in the journal, by its sequence number.
	recordedNodes map[int64]*Node
	// watch is nil where no recording is being followed.
	watch *watch
}

// Run reads a period's snapshots and journal once, in order.
func Run(ctx context.Context, e *engine.Engine, period Period, options Options, view View) error {
	c := &comparer{
		Options: options, engine: e, period: period, view: view, Cluster: Cluster{Objects: map[change.Subject]*State{}},
		base: period.Snapshots[0], listedIn: map[schema.Kind]*archive.Manifest{},
		replicaSets: map[change.Subject]map[string]*State{}, podsByUID: map[string]*State{},
	}
	c.chooseKinds()
	if err := c.describeRecordedNodes(ctx); err != nil {
		return err
	}
	next := min(period.Since, c.base.Time) // A recording may have outlived the snapshot that it began with.
	const task = "Comparing snapshots"
	done, total := 0, len(period.Snapshots)
	defer e.Progress(task, total, total)
	for batch, err := range c.readAhead(ctx) {
		if err != nil {
			return err
		}
		for _, m := range batch.snapshots {
			e.Progress(task, done, total)
			if err := c.applyJournal(ctx, next, m.Time-1); err != nil {
				return err
			}
			if err := c.applySnapshot(ctx, m, batch.tables[m.Time]); err != nil {
				return err
			}
			next, done = m.Time, done+1
		}
	}
	err := c.applyJournal(ctx, next, period.Until)
	c.stopWatch(max(next, period.Until))
	return err
}

func (c *comparer) store(now *State) {
	c.Objects[now.Key] = now
	switch {
	case now.pod != nil:
		c.podsByUID[now.UID] = now
	case now.replicaSet != nil:
		if c.replicaSets[now.Subject] == nil {
			c.replicaSets[now.Subject] = map[string]*State{}
		}
		c.replicaSets[now.Subject][now.Key.Name] = now
	}
}

// forget drops the objects that were deleted before some second.
func (c *comparer) forget(before int64) {
	isGone := func(s *State) bool { return s.Deleted != 0 && s.Deleted < before }
	maps.DeleteFunc(c.Objects, func(_ change.Subject, s *State) bool { return isGone(s) })
	maps.DeleteFunc(c.podsByUID, func(_ string, s *State) bool { return c.Objects[s.Key] != s })
	maps.DeleteFunc(c.replicaSets, func(_ change.Subject, sets map[string]*State) bool {
		maps.DeleteFunc(sets, func(_ string, s *State) bool { return isGone(s) })
		return len(sets) == 0
	})
}

// compare reports what an object shows that its earlier state did not. Without one, that is all that it remembers of its past.
func (c *comparer) compare(was, now *State, when change.When) {
	if was != nil && !was.IsSameObject(now) && was.Deleted == 0 {
		c.remove(was, when.NoLaterThan(now.Created))
	}
	if was != nil && was.Deleted != 0 {
		was = nil
	}
	if when.Bounded {
		when.After = min(when.Time, max(when.After, now.Created))
	}
	c.observe(now, when)
	switch {
	case now.node != nil:
		c.compareNode(was, now, when)
	case now.workload != nil:
		c.compareWorkload(was, now, when)
	case now.replicaSet != nil:
		c.compareReplicaSet(was, now, when)
	case now.job != nil:
		c.compareJob(was, now, when)
	case now.pod != nil:
		c.comparePod(was, now, when)
	case now.Event != nil:
		c.compareEvent(was, now, when)
	case now.other != nil:
		c.compareOther(was, now, when)
	}
}

func (c *comparer) remove(was *State, when change.When) {
	was.Deleted = when.Time
	c.observeRemoval(was, when)
	switch {
	case was.node != nil:
		c.report(was, change.Change{When: when, Type: change.NodeRemoved, By: was.Deleters()})
	case was.workload != nil, was.job != nil && was.isStandaloneJob(when) && !was.job.isFinished:
		c.report(was, change.Change{When: when, Type: change.Deleted, By: was.Deleters()})
	case was.other != nil:
		c.removeOther(was, when)
	}
}

// report passes on a change to an object.
func (c *comparer) report(s *State, found change.Change) {
	if s.Subject.IsPool() || s.Key.Kind == snapshot.PodKind.Name || s.Key.Kind == jobKind.Name {
		found.Objects = []string{s.Key.Name}
	}
	found.IsByUser = found.IsByUser || len(found.By) == 1 && (found.By[0] == s.user || found.By[0] == s.deleter)
	if c.Name == "" || c.Follows(s.Key) || c.Follows(s.Subject) && !s.Subject.IsPool() {
		c.reportOn(s.Subject, found)
	}
}

// reportOn passes on a change to a workload or a pool.
func (c *comparer) reportOn(subject change.Subject, found change.Change) {
	if !c.keepKnown(&found) {
		return
	}
	found.Subject, found.Count, found.Last = subject, 1, found.Time
	if c.reported != nil {
		c.reported[subject] = append(c.reported[subject], found.Type)
	}
	if c.wants(subject.Namespace) {
		c.view.OnChange(found)
	}
}
