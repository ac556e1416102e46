package activity

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/valyala/fastjson"

	"kubesnap/analyze/change"
)

type replicaSet struct {
	// revisions has the one that it was made for, then one for each rollback to it.
	revisions  []int64
	cause      string
	containers []change.Container
}

func readRevision(document *fastjson.Value) int64 {
	annotations := document.Get("metadata", "annotations")
	return cmp.Or(number(annotations, "deployment.kubernetes.io/revision"), number(annotations, "rollout.argoproj.io/revision"))
}

func readReplicaSet(document *fastjson.Value) *replicaSet {
	annotations := document.Get("metadata", "annotations")
	set := &replicaSet{cause: text(annotations, changeCause), containers: containersOf(encoded(document, "spec", "template"))}
	history := cmp.Or(text(annotations, "deployment.kubernetes.io/revision-history"), text(annotations, "rollout.argoproj.io/revision-history"))
	for earlier := range strings.SplitSeq(history, ",") {
		if revision, err := strconv.ParseInt(earlier, 10, 64); err == nil {
			set.revisions = append(set.revisions, revision)
		}
	}
	set.revisions = append(set.revisions, readRevision(document))
	return set
}

func (o *object) revision() int64 {
	if o.replicaSet == nil {
		return 0
	}
	return slices.Max(o.replicaSet.revisions)
}

// holderOf returns the ReplicaSet of a workload's revision, or nil.
func (r *replay) holderOf(workload Subject, revision int64) (holder *object) {
	for _, set := range r.replicaSets[workload] {
		if slices.Contains(set.replicaSet.revisions, revision) && (holder == nil || set.created > holder.created) {
			holder = set
		}
	}
	return holder
}

func (r *replay) compareReplicaSet(earlier, o *object, when When) {
	now := o.replicaSet
	var told int64
	if earlier != nil {
		// Strict redaction drops the history.
		told, now.revisions = earlier.revision(), slices.Compact(slices.Sorted(slices.Values(slices.Concat(earlier.replicaSet.revisions, now.revisions))))
	}
	for i, revision := range now.revisions {
		if revision <= max(told, 1) {
			continue
		}
		e := Entry{When: when.stated(o.created), Type: Rollout, Revision: revision, Message: now.cause}
		previous := r.holderOf(o.subject, revision-1)
		if previous != nil {
			e.Steps = change.Steps(previous.replicaSet.containers, now.containers)
		}
		// A cause is inherited by every later revision until someone changes it.
		if previous != nil && previous.replicaSet.cause == now.cause {
			e.Message = ""
		}
		if i > 0 || previous != nil && previous.created > o.created {
			e.Type, e.When, e.Message = Rollback, r.boundRollback(o, revision, when), ""
			if i > 0 {
				e.Restored = now.revisions[i-1]
			}
			if i <= 1 {
				e.ReplicaSet = o.name
			}
		}
		if e.Source != FromRecording {
			e.Source = FromReplicaSet
		}
		r.attribute(&e, o)
		r.add(o, e)
	}
}

// boundRollback places a rollback, which no object dates, between the rollouts on each side of it.
func (r *replay) boundRollback(o *object, revision int64, when When) When {
	if !when.Bounded {
		return when
	}
	for _, set := range r.replicaSets[o.subject] {
		if set.replicaSet.revisions[0] < revision {
			when.After = min(when.Time, max(when.After, set.created))
		}
	}
	for _, set := range r.replicaSets[o.subject] {
		if set != o && set.replicaSet.revisions[0] > revision {
			when = when.by(set.created)
		}
	}
	return when
}

// attribute looks to the Deployment for who made a revision.
func (r *replay) attribute(e *Entry, set *object) {
	owner := r.objects[key{deploymentKind, set.namespace, set.subject.Name}]
	if owner == nil || set.subject.Kind != deploymentKind.Name {
		return
	}
	deployment := owner.workload
	switch {
	case !e.Bounded:
		// The controller acts within a second or so of the write.
		const delay = 2
		for _, writer := range deployment.writers {
			if e.Time-delay <= writer.Time && writer.Time <= e.Time && writer.Time > owner.created {
				e.By = []string{writer.Manager}
			}
		}
	case deployment.revision == e.Revision:
		var latest int64
		e.By, latest = authors(nil, deployment.writers, e.When)
		e.When = e.by(latest).by(deployment.stalled.updated)
	}
}
