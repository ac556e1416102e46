// Package timeline follows one name across snapshots. Names outlive uids, so
// it may be several objects in turn.
package timeline

import (
	"cmp"
	"context"
	"slices"

	"kubesnap/internal/human"

	"kubesnap/analyze/internal/change"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/measure"
	"kubesnap/internal/archive"
	"kubesnap/schema"
)

// Type says what an entry is, and so what its time means.
type Type string

// Seen and Gone have the time of the first snapshot that showed them. The
// others have the time at which they happened.
const (
	Created Type = "created"
	Written Type = "written"
	Exited  Type = "exited"
	Event   Type = "event"
	Seen    Type = "seen"
	Gone    Type = "gone"
)

// Entry is one line of a timeline.
type Entry struct {
	Time int64
	Type Type
	Text string
	// UID is empty for an event, and for a workload that is known only by its pods.
	UID string
	// Since is the snapshot before a Seen or Gone, after which it happened; or 0.
	Since  int64
	Fields []change.Field
	// Event is set for that type.
	Event *Occurrence
	// summarised is set if Text tells of the change in status.
	summarised bool
}

// Report is the timeline of one name in one cluster.
type Report struct {
	Subject
	Cluster, Namespace string
	// Entries are oldest first. There are none if the name was never seen.
	Entries []Entry
	// Present counts the snapshots that had it, and Blind those that could not tell.
	Snapshots, Present, Blind int
	// LastSeen is the last snapshot that had it, and GoneBy the first after that which did not; or 0.
	LastSeen, GoneBy int64
}

// Subject is what a timeline is of. The templates see it.
type Subject struct {
	Kind       schema.Kind
	Name       string
	Namespaces []string
}

// Table names the table that sums up the state of the kind, or is "".
func (s Subject) Table() string {
	return map[string]string{
		"Pod": "pods", "Node": "nodes", "Job.batch": "jobs",
		"Deployment.apps": "workloads", "StatefulSet.apps": "workloads", "DaemonSet.apps": "workloads",
	}[s.Kind.String()]
}

// Owner reports whether pods may name the kind as their workload.
func (s Subject) Owner() bool {
	builtIn := slices.ContainsFunc(schema.Resources(), func(r schema.Resource) bool { return r.Kind == s.Kind })
	return !builtIn || s.Kind.Group == "apps" || s.Kind.Group == "batch"
}

// Child is the kind that stands between it and its pods, if any does.
func (s Subject) Child() string {
	if s.Kind.Name == "CronJob" {
		return "Job"
	}
	return "ReplicaSet"
}

func (s Subject) statement(name string, snapshots []*archive.Manifest) measure.Statement {
	return measure.Scope{History: snapshots}.Statement("timeline_"+name, s)
}

// Statements returns the SQL behind a timeline.
func (s Subject) Statements(snapshots []*archive.Manifest) []measure.Statement {
	statements := []measure.Statement{s.statement("objects", snapshots)}
	if s.Table() != "" {
		statements = append(statements, s.statement("states", snapshots))
	}
	if s.Owner() {
		statements = append(statements, s.statement("pods", snapshots))
	}
	return append(statements, s.statement("events", snapshots))
}

// Compute takes one cluster's snapshots, oldest first.
func Compute(ctx context.Context, e *engine.Engine, snapshots []*archive.Manifest, subject Subject) (*Report, error) {
	found := &findings{Subject: subject, snapshots: snapshots, sightings: map[int64]*sighting{}}
	if err := found.gather(ctx, e); err != nil {
		return nil, err
	}
	slices.Sort(found.namespaces)
	if len(found.namespaces) > 1 {
		return nil, human.Usagef("%s is in several namespaces: %s\nChoose one with -n.", subject.Name, measure.List(found.namespaces, 8))
	}
	r := &Report{Subject: subject, Cluster: snapshots[0].Cluster, Namespace: cmp.Or(found.namespaces...), Snapshots: len(snapshots)}
	r.follow(found)
	r.addEvents(found.events)
	slices.SortStableFunc(r.Entries, func(a, b Entry) int { return cmp.Compare(a.Time, b.Time) })
	return r, nil
}
