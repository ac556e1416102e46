package timeline

import (
	"bytes"
	"context"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"kubesnap/analyze/internal/answer/activity"
	"kubesnap/analyze/internal/answer/change"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/schema"
)

// findings are all that the snapshots hold about a subject.
type findings struct {
	Subject
	snapshots  []*archive.Manifest
	sightings  map[int64]*sighting
	events     []Occurrence
	namespaces []string
}

// sighting is the subject in one snapshot: its object, its pods, or both.
type sighting struct {
	uid       string
	created   int64
	redaction archive.Redaction
	object    []byte
	state     []Fact
	pods      *replicas
	// containers are those of its newest pod, where there is no object.
	containers []change.Container
	// declared is the latest sighting, up to this one, that has the object.
	declared *sighting
}

// Place opens the rows of the statements.
type Place struct {
	Cluster, Namespace string
	SnapshotTS         int64
}

type replicas struct {
	Place
	Nodes                          []string
	Pods, Pending, Ready, Restarts int64
	Newest                         string
}

func (f *findings) at(place Place) *sighting {
	f.noteNamespace(place.Namespace)
	if f.sightings[place.SnapshotTS] == nil {
		f.sightings[place.SnapshotTS] = &sighting{}
	}
	return f.sightings[place.SnapshotTS]
}

func (f *findings) noteNamespace(namespace string) {
	if namespace != "" && !slices.Contains(f.namespaces, namespace) {
		f.namespaces = append(f.namespaces, namespace)
	}
}

func (f *findings) gather(ctx context.Context, e *engine.Engine, period activity.Period) error {
	for _, step := range []func(context.Context, *engine.Engine) error{f.gatherStates, f.gatherObjects, f.gatherPods, f.gatherContainers, f.gatherEvents} {
		if len(f.snapshots) == 0 {
			break // The period lies between two, and was recorded.
		}
		if err := step(ctx, e); err != nil {
			return err
		}
	}
	err := f.gatherRecordedEvents(ctx, e.Archive(), period)
	if len(f.sightings) == 0 {
		for _, event := range f.events {
			f.noteNamespace(event.Namespace)
		}
	}
	return err
}

func (f *findings) gatherEvents(ctx context.Context, e *engine.Engine) (err error) {
	f.events, err = engine.Select[Occurrence](ctx, e, f.statement("events", f.snapshots))
	return err
}

func (f *findings) gatherStates(ctx context.Context, e *engine.Engine) error {
	if f.Table() == "" {
		return nil
	}
	return engine.Each(ctx, e, f.statement("states", f.snapshots), func(row state) { f.at(row.Place).state = row.facts(f.Table()) })
}

// gatherObjects opens the large table only where the manifest and the small one
// say that the object is.
func (f *findings) gatherObjects(ctx context.Context, e *engine.Engine) error {
	holding := snapshot.Filter(f.snapshots, func(m *archive.Manifest) bool {
		_, hasState := m.File(f.Table())
		return snapshot.Cover(m, f.Kind, nil).Status.Objects > 0 && (!hasState || f.sightings[m.Time] != nil)
	})
	search := snapshot.Search{Kinds: []schema.Kind{f.Kind}, Names: []string{f.Name}, Namespaces: f.Namespaces}
	var lock sync.Mutex
	readers, ctx := errgroup.WithContext(ctx)
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for _, m := range holding {
		readers.Go(func() error {
			return snapshot.Objects(ctx, e.Archive(), m, search, func(o snapshot.Object) error {
				lock.Lock()
				defer lock.Unlock()
				seen := f.at(Place{m.Cluster, o.Namespace, m.Time})
				seen.uid, seen.created, seen.object, seen.redaction = o.UID, o.Created, bytes.Clone(o.JSON), m.Redaction
				return nil
			})
		})
	}
	return readers.Wait()
}

func (f *findings) gatherPods(ctx context.Context, e *engine.Engine) error {
	if !f.Owner() {
		return nil
	}
	complete := snapshot.Filter(f.snapshots, func(m *archive.Manifest) bool { return snapshot.Listed(m, snapshot.PodKind) })
	rows, err := engine.Select[replicas](ctx, e, f.statement("pods", complete))
	for i := range rows {
		f.at(rows[i].Place).pods = &rows[i]
	}
	return err
}

// gatherContainers stands in for the template of a workload that was not collected.
func (f *findings) gatherContainers(ctx context.Context, e *engine.Engine) error {
	containers, uids := map[string][]change.Container{}, []string{}
	firsts := snapshot.Filter(f.snapshots, func(m *archive.Manifest) bool {
		seen := f.sightings[m.Time]
		if seen == nil || seen.object != nil || seen.pods == nil || slices.Contains(uids, seen.pods.Newest) {
			return false
		}
		uids = append(uids, seen.pods.Newest)
		return true
	})
	if len(firsts) == 0 {
		return nil
	}
	rows, err := engine.Select[struct {
		PodUID     string
		Containers []change.Container
	}](ctx, e, engine.Over{History: firsts}.Statement("timeline_containers", uids))
	for _, row := range rows {
		containers[row.PodUID] = row.Containers
	}
	for _, seen := range f.sightings {
		if seen.pods != nil {
			seen.containers = containers[seen.pods.Newest]
		}
	}
	return err
}
