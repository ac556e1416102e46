package activity

import (
	"cmp"
	"slices"
	"strings"
)

// closeBy is within how many seconds two accounts may be of one thing, and like things share an entry.
const closeBy = 600

// publish moves the entries from before some second into the report. Later ones may yet get a second account.
func (r *replay) publish(before int64) {
	entries := merge(r.recent)
	slices.SortStableFunc(entries, byTime)
	r.recent = nil
	for _, e := range entries {
		switch {
		case e.Time >= before:
			r.recent = append(r.recent, e)
		case r.report.holds(e.When):
			r.fold(e)
		case e.Time < r.report.Since:
			r.report.Earlier++
		}
	}
	r.forget(before)
}

// topic is what two accounts of one thing have in common.
type topic struct {
	what                    Type
	kind, namespace, object string
}

func (e *Entry) topic(what Type) topic {
	if what == Rollback {
		what = Rollout
	}
	if len(e.Objects) > 0 {
		return topic{what: what, namespace: e.Namespace, object: e.Objects[0]}
	}
	return topic{what, e.Kind, e.Namespace, e.Name}
}

// distance is how many seconds lie between two times at least.
func distance(a, b When) int64 { return max(0, a.earliest()-b.Time, b.earliest()-a.Time) }

// merge drops each secondary entry that repeats another, which takes from it what is more exact.
func merge(entries []Entry) (kept []Entry) {
	topics := map[topic][]*Entry{}
	for i := range entries {
		if e := &entries[i]; !e.secondary || e.Type == Rollout || e.Type == Rollback {
			topics[e.topic(e.Type)] = append(topics[e.topic(e.Type)], e)
		}
	}
	dropped := map[*Entry]bool{}
	for i := range entries {
		e := &entries[i]
		if !e.secondary {
			continue
		}
		if same := e.sameAmong(topics[e.topic(e.Type)]); same != nil {
			same.absorb(e)
			dropped[e] = true
		} else if e.Type == Scaled {
			for _, rollback := range topics[e.topic(Rollback)] {
				if rollback.ReplicaSet == e.ReplicaSet && e.Was == 0 && e.Time > rollback.After {
					rollback.When = rollback.by(e.Time)
				}
			}
			// A rollout scales its ReplicaSets step by step.
			dropped[e] = slices.ContainsFunc(slices.Concat(topics[e.topic(Rollout)], topics[e.topic(Created)]), func(cause *Entry) bool {
				return distance(cause.When, e.When) <= closeBy
			})
		} else if e.Type == Pending || e.Type == Preempted || e.Type == Evicted {
			// Several events may tell of it.
			e.secondary, topics[e.topic(e.Type)] = false, append(topics[e.topic(e.Type)], e)
		}
	}
	for i := range entries {
		if !dropped[&entries[i]] {
			kept = append(kept, entries[i])
		}
	}
	return kept
}

// sameAmong returns the nearest in time of the entries that may tell of the same thing, or nil.
func (e *Entry) sameAmong(others []*Entry) (same *Entry) {
	apart := func(other *Entry) int64 { return max(other.Time-e.Time, e.Time-other.Time) }
	for _, other := range others {
		switch {
		case other.secondary || distance(other.When, e.When) > closeBy && e.Type != Pending:
		case e.Type == Scaled && (other.Was != e.Was || other.Now != e.Now):
		case (e.Type == Rollout || e.Type == Rollback) && (other.merged || e.Revision != 0 && other.Revision != e.Revision):
		case same == nil || apart(other) < apart(same):
			same = other
		}
	}
	return same
}

func (e *Entry) absorb(other *Entry) {
	isWithin := e.Bounded && e.After <= other.Time && other.Time <= e.Time
	if !other.Bounded && (isWithin || other.Source == FromRecording && other.Time < e.Time) {
		e.When = other.When
	}
	// Between two snapshots there may have been several rollouts, and the comparison has their sum.
	if other.Source == FromRecording || len(e.Steps)+len(other.Steps) == 0 {
		e.Fields = other.Fields
	}
	if len(e.Steps) == 0 && e.Fields != nil || other.Source == FromRecording {
		e.Steps = other.Steps
	}
	if len(other.By) > 0 && (len(e.By) == 0 || other.Source == FromRecording) {
		e.By = other.By
	}
	e.Preemptor, e.merged = cmp.Or(e.Preemptor, other.Preemptor), true
}

// likeness is what the things in one entry have in common, besides their subject.
type likeness struct {
	what                              Type
	container, reason, replicaSet, by string
	preemptor                         Subject
	isBounded                         bool
}

func (r *replay) fold(e Entry) {
	e.Last = e.Time
	if e.Type == Rollout || e.Type == Rollback || e.Type == Created || e.Type == Deleted {
		delete(r.folds, e.Subject) // What follows is another story.
		r.report.Entries = append(r.report.Entries, e)
		return
	}
	like := likeness{e.Type, e.Container, e.Reason, e.ReplicaSet, strings.Join(e.By, ","), e.Preemptor, e.Bounded}
	if at, found := r.folds[e.Subject][like]; found && r.report.Entries[at].extend(e) {
		return
	}
	if r.folds[e.Subject] == nil {
		r.folds[e.Subject] = map[likeness]int{}
	}
	r.folds[e.Subject][like], r.report.Entries = len(r.report.Entries), append(r.report.Entries, e)
}

// extend takes in the next like entry, unless that would hide a change back: a second cordon of a node, or scaling down after up.
func (e *Entry) extend(next Entry) bool {
	isNew := len(next.Objects) > 0 && !slices.Contains(e.Objects, next.Objects[0])
	switch {
	case next.Time < e.Time || next.Time-e.Last > closeBy:
		return false
	case e.Type == Scaled:
		if next.Was != e.Now || (next.Now > next.Was) != (e.Now > e.Was) {
			return false
		}
		e.Now = next.Now
	case e.Type == OOMKilled && e.MemLim != next.MemLim && (e.MemLim.Known() || next.MemLim.Known()), e.ExitCode != next.ExitCode:
		return false
	case isNew:
		e.Objects = append(e.Objects, next.Objects...)
	case e.Type != OOMKilled && e.Type != Crashed && e.Type != Refused:
		return false
	}
	e.Count, e.Last, e.After = e.Count+1, max(e.Last, next.Time), min(e.After, next.After)
	e.Waited, e.Message = max(e.Waited, next.Waited), cmp.Or(e.Message, next.Message)
	return true
}
