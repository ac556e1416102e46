package compare

import (
	"bytes"
	"slices"

	"kubesnap/analyze/change"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/schema"
)

// State is the little that is kept of an object at one time.
type State struct {
	// Key names the object. Subject is its workload or its pool, under which its changes are listed.
	Key, Subject change.Subject
	UID          string
	// Seen is when it was last known to be in this state. Deleted is 0 while it exists.
	Created, Seen, Deleted int64
	// Node and Event are set for those kinds.
	Node  *Node
	Event *Event
	*content

	// base is the snapshot that listed it, or else the one that its recording started from.
	base *archive.Manifest
	// digest is equal for two listed states that need not be parsed twice.
	digest   int64
	isListed bool
	// isDown and isPending are set once that has been reported.
	isDown, isPending bool
}

// content is what is parsed from an object's JSON. States that did not change share it. At most one pointer is set.
type content struct {
	version int64
	writers []change.Writer
	facts   []change.Fact
	// stored is the whole JSON, and is kept only for the object that Options names.
	stored []byte

	node       *nodeStatus
	workload   *workload
	replicaSet *replicaSet
	job        *job
	pod        *pod
}

func keyOf(o snapshot.Object) change.Subject {
	return change.Subject{Kind: o.Kind.Name, Namespace: o.Namespace, Name: o.Name}
}

// parse may run on several goroutines at once. It leaves a pod's workload and a node's description to the caller.
func (o Options) parse(object snapshot.Object) *State {
	s := &State{Key: keyOf(object), Subject: keyOf(object), UID: object.UID, Created: object.Created}
	switch object.Kind {
	case snapshot.NodeKind:
		s.content = parseNode(object.JSON)
	case snapshot.PodKind:
		s.content = parsePod(object.JSON, o.Name != "", o.Follows(s.Key))
	case replicaSetKind:
		s.content, s.Subject = parseReplicaSet(object.JSON)
	case jobKind:
		s.content, s.Subject = parseJob(object.JSON)
	case eventKind:
		s.content, s.Event = &content{}, parseEvent(object.JSON)
	default:
		s.content = parseWorkload(object.JSON)
	}
	if o.Follows(s.Key) {
		s.stored = bytes.Clone(object.JSON)
	}
	return s
}

// Facts sums up the state. The result must not be changed.
func (s *State) Facts() []change.Fact {
	if s.Node != nil {
		return slices.Concat(s.node.facts(), s.Node.facts(), s.facts)
	}
	return s.facts
}

// FieldsSince compares the whole of the object that Options names with an earlier state of it.
func (s *State) FieldsSince(was *State) []change.Field {
	return comparableFields(changedFields("", was.stored, s.stored), was.base.Redaction, s.base.Redaction)
}

// SpecFieldsSince compares a workload's spec with that of an earlier state. Other kinds have no such fields.
func (s *State) SpecFieldsSince(was *State) []change.Field {
	if s.workload == nil || was.workload == nil {
		return nil
	}
	return comparableFields(changedFields("spec", was.workload.spec, s.workload.spec), was.base.Redaction, s.base.Redaction)
}

// Writes returns the latest write of each manager, if that was after one second and no later than another.
func (s *State) Writes(after, until int64) []change.Writer {
	return slices.DeleteFunc(slices.Clone(s.writers), func(w change.Writer) bool { return w.Time <= after || w.Time > until })
}

// Authors returns the managers of which one made the change from an earlier state, which may be nil.
// A manager's entry has only the time of its latest write, so that is the latest at which the change was made.
func (s *State) Authors(was *State, when change.When) (managers []string, latest int64) {
	for _, writer := range s.writers {
		isNew := writer.Time > when.After && (was == nil || !slices.Contains(was.writers, writer))
		if isNew && !isRoutine(writer) && !slices.Contains(managers, writer.Manager) {
			managers, latest = append(managers, writer.Manager), writer.Time
		}
	}
	return managers, latest
}

// isRoutine reports whether the manager writes to every object while it runs.
func isRoutine(writer change.Writer) bool {
	return writer.Manager == "kube-controller-manager" || writer.Manager == "kubelet"
}

var (
	replicaSetKind, jobKind, eventKind = builtIn("ReplicaSet")[0], builtIn("Job")[0], builtIn("Event")[0]

	// WorkloadKinds are those whose spec is compared: workloads, and what scales or limits them.
	WorkloadKinds = builtIn("Deployment", "StatefulSet", "DaemonSet", "CronJob", "Rollout",
		"HorizontalPodAutoscaler", "PodDisruptionBudget", "ResourceQuota", "LimitRange", "ComputeClass")
	// MainKinds are those without which changes are certainly missed.
	MainKinds = builtIn("Pod", "Node", "Deployment", "ReplicaSet")
)

func builtIn(names ...string) (kinds []schema.Kind) {
	for _, name := range names {
		kinds = append(kinds, schema.ResourceOfKind(name).Kind)
	}
	return kinds
}

// kinds returns those to read. Causes come before their effects, which orders the changes of one second.
func (o Options) kinds() []schema.Kind {
	owned := []schema.Kind{replicaSetKind, jobKind, snapshot.PodKind, eventKind}
	switch {
	case o.Name == "":
		return slices.Concat([]schema.Kind{snapshot.NodeKind}, WorkloadKinds, owned)
	case !o.MayOwnPods():
		owned = []schema.Kind{eventKind}
	}
	return slices.Insert(slices.DeleteFunc(owned, func(kind schema.Kind) bool { return kind.Name == o.Kind.Name }), 0, o.Kind)
}
