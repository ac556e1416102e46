// Package timeline follows one name across snapshots. Names outlive uids, so
// it may be several objects in turn.
package timeline

import (
	"cmp"
	"context"
	"crypto/sha256"
	"slices"

	"kubesnap/analyze/activity"
	"kubesnap/analyze/change"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/hint"
	"kubesnap/internal/human"
	"kubesnap/schema"
)

// Type says what an entry is, and so what its time means. Those of package activity are types too.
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
	// Repeated is the latest occurrence of an event.
	Repeated Type = "repeated"
	// Changed and Deleted were recorded.
	Changed Type = "changed"
	Deleted Type = "deleted"
)

// Entry is one line of a timeline.
type Entry struct {
	Time int64
	Type Type
	// UID is empty for an event, and for a workload that is known only by its pods.
	UID string
	// Since is the snapshot before a Seen or Gone, or the earliest time of what is Inferred; or 0.
	Since    int64
	Inferred bool
	// Facts and Fields say what a Seen showed: all of it at first, then what changed.
	Facts  []Fact
	Fields []change.Field
	// Reused marks a Created under the name of an earlier object, and PodsRemain a Gone that its pods outlast.
	Reused, PodsRemain bool
	// Manager made a Written or a Changed.
	Manager string
	Exit    Exit
	// Event stands for those of so many Objects that the subject owns, or for the subject's own if 0.
	Event   *Occurrence
	Objects int
	// Activity is set for an entry of the cluster's timeline.
	Activity *activity.Entry
}

// Exit is the failure of a container.
type Exit struct {
	Container, Reason string
	Code              int32
}

// Report is the timeline of one name in one cluster.
type Report struct {
	Subject
	Cluster, Namespace string
	// Entries are oldest first. There are none if the name was never seen.
	Entries []Entry
	// Present counts the snapshots that had it, and Unknown those that could not tell.
	Snapshots, Present, Unknown int
	// LastSeen is the last snapshot that had it, and GoneBy the first after that which did not; or 0.
	LastSeen, GoneBy int64
	// Changes counts those that were recorded, and Gaps says when none could be.
	Changes int
	Gaps    []archive.Gap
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

func (s Subject) statement(name string, snapshots []*archive.Manifest) engine.Statement {
	return engine.Inputs{History: snapshots}.Statement("timeline_"+name, s)
}

// Statements returns the SQL behind a timeline.
func (s Subject) Statements(snapshots []*archive.Manifest) []engine.Statement {
	statements := []engine.Statement{s.statement("objects", snapshots)}
	if s.Table() != "" {
		statements = append(statements, s.statement("states", snapshots))
	}
	if s.Owner() {
		statements = append(statements, s.statement("pods", snapshots))
	}
	return append(statements, s.statement("events", snapshots))
}

// Follow follows the subject through the snapshots within a period, and its recorded changes.
func Follow(ctx context.Context, e *engine.Engine, period activity.Period, subject Subject) (*Report, error) {
	snapshots := snapshot.Filter(period.Snapshots, func(m *archive.Manifest) bool { return period.Since <= m.Time && m.Time <= period.Until })
	found := &findings{
		Subject: subject, snapshots: snapshots, sightings: map[int64]*sighting{}, versions: map[[sha256.Size]byte][]byte{}, nodeLists: map[string]string{},
	}
	if err := found.gather(ctx, e, period); err != nil {
		return nil, err
	}
	r := &Report{Subject: subject, Cluster: period.Cluster, Namespace: cmp.Or(found.namespaces...), Snapshots: len(snapshots)}
	r.Gaps = slices.DeleteFunc(slices.Clone(period.Gaps), func(gap archive.Gap) bool {
		return gap.Kind != "" && gap.Kind != subject.Kind.String() && (!subject.Owner() || gap.Kind != snapshot.PodKind.String())
	})
	r.follow(found)
	if err := r.addChanges(ctx, e.Archive(), period, found); err != nil {
		return nil, err
	}
	slices.Sort(found.namespaces)
	if len(found.namespaces) > 1 {
		return nil, hint.ChooseNamespace.Add(human.Usagef("%s is in several namespaces: %s", subject.Name, human.List(found.namespaces, 8)))
	}
	r.Namespace = cmp.Or(found.namespaces...)
	if err := r.addActivity(ctx, e.Archive(), period, found); err != nil {
		return nil, err
	}
	r.addEvents(found.events)
	slices.SortStableFunc(r.Entries, func(a, b Entry) int { return cmp.Compare(a.Time, b.Time) })
	return r, nil
}

// followEach returns a timeline for each cluster in which the subject left a trace.
func followEach(ctx context.Context, e *engine.Engine, periods []activity.Period, subject Subject) (reports []*Report, err error) {
	for _, period := range periods {
		report, err := Follow(ctx, e, period, subject)
		if err != nil {
			return nil, err
		}
		if len(report.Entries) > 0 {
			reports = append(reports, report)
		}
	}
	return reports, nil
}
