package activity

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kubesnap/analyze/measure"
	"kubesnap/analyze/snapshot"
	"kubesnap/schema"
)

type event struct {
	what            Type
	about           key
	uid             string
	reason, message string
	first, last     int64
}

// eventTypes is keyed by the kind that an event is about, and its reason.
var eventTypes = map[string]Type{
	"Pod Preempted": Preempted, "Pod Evicted": Evicted, "Pod FailedScheduling": Pending,
	"Node NodeNotReady": NotReady, "Node NodeNotSchedulable": Cordoned, "Node NodeSchedulable": Uncordoned, "Node RemovingNode": NodeRemoved,
	"Deployment ScalingReplicaSet": Scaled,
	"ReplicaSet FailedCreate":      Refused, "StatefulSet FailedCreate": Refused, "DaemonSet FailedCreate": Refused, "Job FailedCreate": Refused,
}

// readEvent returns nil for one that tells of no Type.
func readEvent(stored []byte) *event {
	column := RowOf("events", stored)
	kind, reason := column("object_kind").Text, column("reason").Text
	what, isTold := eventTypes[kind+" "+reason]
	if !isTold {
		return nil
	}
	about := key{kinds[slices.IndexFunc(kinds, func(k schema.Kind) bool { return k.Name == kind })], column("object_namespace").Text, column("object_name").Text}
	if about.kind == snapshot.NodeKind {
		about.namespace = ""
	}
	return &event{what, about, column("object_uid").Text, reason, column("message").Text, column("first_seen_ts").Int, column("last_seen_ts").Int}
}

var (
	preemptor                = regexp.MustCompile(`^Preempted by (?:pod )?(\S+) on node`)
	scaledSet                = regexp.MustCompile(`^Scaled \w+ replica set (\S+)`)
	scaledFrom, scaledTarget = regexp.MustCompile(` from (\d+)`), regexp.MustCompile(` to (\d+)`)
)

func captured(pattern *regexp.Regexp, message string) string {
	if match := pattern.FindStringSubmatch(message); match != nil {
		return match[1]
	}
	return ""
}

func capturedCount(pattern *regexp.Regexp, message string) measure.Amount {
	count, err := strconv.Atoi(captured(pattern, message))
	return measure.Amount(count).If(err == nil)
}

// compareEvent tells of an event's first occurrence and its latest, since those between have left no time.
func (r *replay) compareEvent(earlier, o *object, when When) {
	now := o.event
	about, isKnown := r.objects[now.about]
	if !isKnown {
		about = r.standIn(now.about)
	}
	e := Entry{Type: now.what, secondary: true}
	switch now.what {
	case Pending:
		// A pod tells of its own wait, and repeats of this event add nothing.
		if earlier != nil || isKnown && cmp.Or(now.uid, about.uid) == about.uid {
			return
		}
		e.Message = now.message
	case Scaled:
		if when.Source == FromRecording {
			return
		}
		e.ReplicaSet, e.Was, e.Now = captured(scaledSet, now.message), capturedCount(scaledFrom, now.message), capturedCount(scaledTarget, now.message)
	case Preempted:
		name := captured(preemptor, now.message)
		namespace, podName, _ := strings.Cut(name, "/") // Older schedulers give the name, and newer ones the uid.
		if by := cmp.Or(r.pods[name], r.objects[key{snapshot.PodKind, namespace, podName}]); by != nil {
			e.Preemptor = by.subject
		}
	case Evicted, Refused:
		e.Reason, e.Message = now.reason, now.message
	}
	at := func(second int64) {
		if e.When = when.stated(second); second > 0 {
			e.Source = FromEvent
		}
		r.add(about, e)
	}
	told := now.first
	if earlier != nil && earlier.event != nil {
		told = earlier.event.last
	} else {
		at(now.first)
	}
	if now.last > told && now.what != Pending {
		at(now.last)
	}
}

// standIn is for an object that came and went unseen. A pod's name starts with that of its controller.
func (r *replay) standIn(gone key) *object {
	o := &object{key: gone, subject: Subject{gone.kind.Name, gone.namespace, gone.name}}
	switch gone.kind {
	case snapshot.NodeKind:
		o.subject.Name = ""
	case snapshot.PodKind:
		stem := gone.name[:max(0, strings.LastIndexByte(gone.name, '-'))]
		for _, kind := range kinds {
			if owner := r.objects[key{kind, gone.namespace, stem}]; owner != nil && owner.pod == nil && kind != eventKind && kind != deploymentKind {
				o.subject = owner.subject
			}
		}
	default:
		o.workload = &workload{}
	}
	return o
}
