package timeline

import (
	"bytes"
	"context"
	"encoding/json"
	"math"
	"slices"
	"strings"

	"kubesnap/analyze/activity"
	"kubesnap/analyze/change"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/tablefile"
	"kubesnap/schema"
)

// addChanges tells of each recorded change to the subject, as against its version before.
func (r *Report) addChanges(ctx context.Context, a *archive.Archive, period activity.Period, found *findings) error {
	search := snapshot.Search{Kinds: []schema.Kind{r.Kind}, Names: []string{r.Name}, Namespaces: r.Namespaces}
	if len(period.Recording.Segments) == 0 {
		return nil
	}
	var last []byte
	var lastTime int64
	// The version before the period's first change is in the snapshot before, or in a change since.
	for _, m := range snapshot.Filter(period.Snapshots[:1], func(m *archive.Manifest) bool { return m.Time < period.Since }) {
		err := snapshot.Objects(ctx, a, m, search, func(o snapshot.Object) error {
			last, lastTime = bytes.Clone(o.JSON), m.Time
			return nil
		})
		if err != nil {
			return err
		}
	}
	snapshots := found.snapshots
	return activity.EachChange(ctx, a, period.Recording, activity.Stretch{Start: lastTime, End: period.Until}, search,
		func(c tablefile.Change) []byte { return bytes.Clone(c.JSON) },
		func(c tablefile.Change, object []byte) {
			for ; len(snapshots) > 0 && snapshots[0].Time <= c.Time; snapshots = snapshots[1:] {
				m := snapshots[0]
				if seen := found.sightings[m.Time]; seen != nil && seen.object != nil && (last == nil || period.Recording.LastWatched(r.Kind, m.Time-1) < m.Time-1) {
					last = seen.object
				}
			}
			if c.Time >= period.Since {
				found.noteNamespace(c.Namespace)
				r.addChange(c, period.Recording.When(r.Kind, c.Time), last, object)
			}
			last = object
		})
}

func (r *Report) addChange(c tablefile.Change, when activity.When, before, after []byte) {
	r.Changes++
	entry := Entry{Time: c.Time, Since: when.After, Inferred: when.Bounded, UID: c.UID, Type: Changed}
	if r.Kind == snapshot.PodKind {
		r.addExits(&sighting{uid: c.UID, object: after})
	}
	switch {
	case c.Type == schema.Deleted:
		entry.Type = Deleted
	case c.Type == schema.Added || before == nil:
		if c.Created != 0 && !slices.ContainsFunc(r.Entries, func(e Entry) bool { return e.UID == c.UID && e.Type == Created }) {
			reused := slices.ContainsFunc(r.Entries, func(e Entry) bool { return e.Type == Created && e.Time <= c.Created })
			r.add(Entry{Time: c.Created, Type: Created, UID: c.UID, Reused: reused})
		}
		return
	default:
		entry.Fields = change.Fields("", before, after)
		// A workload's status follows each of its pods, and its annotations the rollout that another entry tells of.
		if !slices.ContainsFunc(entry.Fields, func(f change.Field) bool {
			return r.Table() != "workloads" || !strings.HasPrefix(f.Path, "status.") && !strings.HasSuffix(f.Path, "/revision")
		}) {
			return
		}
		was, now := partsOf(before), partsOf(after)
		for _, step := range change.Steps(change.Containers(was.Spec), change.Containers(now.Spec)) {
			entry.Facts = append(entry.Facts, Fact{Kind: ContainerStep, Step: &step})
		}
		earlier := change.Writers(was.Metadata.ManagedFields, 0, math.MaxInt64)
		for _, writer := range change.Writers(now.Metadata.ManagedFields, 0, math.MaxInt64) {
			if !slices.Contains(earlier, writer) {
				entry.Manager = writer.Manager
			}
		}
	}
	r.add(entry)
}

type parts struct {
	Spec     json.RawMessage
	Metadata struct{ ManagedFields json.RawMessage }
}

func partsOf(object []byte) (p parts) {
	_ = json.Unmarshal(object, &p) // What cannot be read has no parts.
	return p
}

// gatherRecordedEvents adds to the snapshots' events those that only the journal has, and the later counts of the others.
func (f *findings) gatherRecordedEvents(ctx context.Context, a *archive.Archive, period activity.Period) error {
	// An event is named after its object.
	search := snapshot.Search{Kinds: []schema.Kind{{Name: "Event"}}, Namespaces: f.Namespaces, Keep: func(o snapshot.Object) bool { return strings.HasPrefix(o.Name, f.Name+".") }}
	places := map[string]int{}
	for i, event := range f.events {
		places[event.UID] = i
	}
	return activity.EachChange(ctx, a, period.Recording, activity.Stretch{Start: period.Since, End: period.Until}, search,
		func(c tablefile.Change) Occurrence {
			column := activity.RowOf("events", c.JSON)
			return Occurrence{
				Place: Place{Namespace: column("object_namespace").Text}, UID: c.UID, Kind: column("object_kind").Text, Name: column("object_name").Text,
				Reason: column("reason").Text, Message: column("message").Text, Warning: column("type").Text == "Warning",
				Count: column("count").Int, FirstTS: column("first_seen_ts").Int, LastTS: column("last_seen_ts").Int,
			}
		},
		func(c tablefile.Change, event Occurrence) {
			switch at, isKnown := places[event.UID]; {
			case event.Kind != f.Kind.Name || event.Name != f.Name || c.Type == schema.Deleted:
			case !isKnown:
				places[event.UID], f.events = len(f.events), append(f.events, event)
			case event.Count > f.events[at].Count:
				f.events[at] = event
			}
		})
}
