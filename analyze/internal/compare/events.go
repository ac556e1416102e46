package compare

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"kubesnap/analyze/change"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/snapshot"
)

// Event is a row of the table of events. A time that it does not give is 0.
type Event struct {
	ObjectKind, ObjectNamespace, ObjectName, ObjectUID string
	Type, Reason, Message                              string
	Count, FirstSeenTS, LastSeenTS                     int64
}

func parseEvent(stored []byte) *Event {
	column, _ := extract("events", stored)
	return &Event{
		column("object_kind").Text, column("object_namespace").Text, column("object_name").Text, column("object_uid").Text,
		column("type").Text, column("reason").Text, column("message").Text, column("count").Int, column("first_seen_ts").Int, column("last_seen_ts").Int,
	}
}

// About names the object that the event is about.
func (e *Event) About() change.Subject {
	if e.ObjectKind == snapshot.NodeKind.Name {
		return change.Subject{Kind: e.ObjectKind, Name: e.ObjectName}
	}
	return change.Subject{Kind: e.ObjectKind, Namespace: e.ObjectNamespace, Name: e.ObjectName}
}

// eventTypes is keyed by the kind that an event is about, and its reason.
var eventTypes = map[string]change.Type{
	"Pod Preempted": change.Preempted, "Pod Evicted": change.Evicted, "Pod FailedScheduling": change.Pending,
	"Node NodeNotReady": change.NotReady, "Node RemovingNode": change.NodeRemoved,
	"Node NodeNotSchedulable": change.Cordoned, "Node NodeSchedulable": change.Uncordoned,
	"Deployment ScalingReplicaSet": change.Scaled, "ReplicaSet FailedCreate": change.Refused,
	"StatefulSet FailedCreate": change.Refused, "DaemonSet FailedCreate": change.Refused, "Job FailedCreate": change.Refused,
}

func reportedEvents() []string { return slices.Sorted(maps.Keys(eventTypes)) }

var (
	preemptor            = regexp.MustCompile(`^Preempted by (?:pod )?(\S+) on node`)
	scaledSet            = regexp.MustCompile(`^Scaled \w+ replica set (\S+)`)
	scaledFrom, scaledTo = regexp.MustCompile(` from (\d+)`), regexp.MustCompile(` to (\d+)`)
)

func captured(pattern *regexp.Regexp, message string) string {
	if match := pattern.FindStringSubmatch(message); match != nil {
		return match[1]
	}
	return ""
}

func capturedCount(pattern *regexp.Regexp, message string) measure.Amount {
	count := scalar(captured(pattern, message))
	return measure.Amount(count.number()).If(count != "")
}

// compareEvent reports an event's first occurrence and its latest. Kubernetes does not keep the times of those between.
func (c *comparer) compareEvent(was, now *State, when change.When) {
	event := now.Event
	about, isKnown := c.Objects[event.About()]
	if !isKnown {
		about = c.standInFor(event.About())
	}
	now.Subject = about.Subject
	found := change.Change{Type: eventTypes[event.ObjectKind+" "+event.Reason], IsSecondary: true}
	switch found.Type {
	case "":
		return
	case change.Pending:
		// A pod that is known reports its own wait, and repeats of this event add nothing.
		if was != nil || c.NetOnly || isKnown && cmp.Or(event.ObjectUID, about.UID) == about.UID {
			return
		}
		found.Message = event.Message
	case change.Scaled:
		if when.Source == change.FromRecording {
			return
		}
		found.ReplicaSet, found.Was, found.Now = captured(scaledSet, event.Message), capturedCount(scaledFrom, event.Message), capturedCount(scaledTo, event.Message)
	case change.Preempted:
		name := captured(preemptor, event.Message)
		namespace, podName, _ := strings.Cut(name, "/") // Older schedulers give the name, and newer ones the uid.
		if by := cmp.Or(c.podsByUID[name], c.Objects[change.Subject{Kind: snapshot.PodKind.Name, Namespace: namespace, Name: podName}]); by != nil {
			found.Preemptor = by.Subject
		}
	case change.Evicted, change.Refused:
		found.Reason, found.Message = event.Reason, event.Message
	}
	reportAt := func(second int64) {
		found.When = when.At(second)
		if second > 0 {
			found.Source = change.FromEvent
		}
		c.report(about, found)
	}
	lastReported := event.FirstSeenTS
	if was != nil {
		lastReported = was.Event.LastSeenTS
	} else {
		reportAt(event.FirstSeenTS)
	}
	if event.LastSeenTS > lastReported && found.Type != change.Pending {
		reportAt(event.LastSeenTS)
	}
}

// standInFor returns a state for an object that came and went unseen. A pod's name starts with that of its controller.
func (c *comparer) standInFor(key change.Subject) *State {
	s := &State{Key: key, Subject: key}
	switch key.Kind {
	case snapshot.NodeKind.Name:
		s.Subject.Name = ""
	case snapshot.PodKind.Name:
		stem := key.Name[:max(0, strings.LastIndexByte(key.Name, '-'))]
		for _, kind := range []string{"ReplicaSet", "StatefulSet", "DaemonSet", "Job"} {
			if controller := c.Objects[change.Subject{Kind: kind, Namespace: key.Namespace, Name: stem}]; controller != nil {
				s.Subject = controller.Subject
			}
		}
	}
	return s
}
