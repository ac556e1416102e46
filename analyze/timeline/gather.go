package timeline

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"kubesnap/analyze/activity"
	"kubesnap/analyze/change"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/snapshot"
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
	// versions and nodeLists hold each distinct one once, since most snapshots repeat the one before.
	versions  map[[sha256.Size]byte][]byte
	nodeLists map[string]string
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
	// OnNodes has commas between the names.
	OnNodes                        string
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
	return engine.Each(ctx, e, f.statement("states", f.snapshots).InParts(), func(row state) { f.at(row.Place).state = row.facts(f.Table()) })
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
				version := sha256.Sum256(o.JSON)
				lock.Lock()
				defer lock.Unlock()
				if f.versions[version] == nil {
					f.versions[version] = bytes.Clone(o.JSON)
				}
				seen := f.at(Place{m.Cluster, o.Namespace, m.Time})
				seen.uid, seen.created, seen.object, seen.redaction = o.UID, o.Created, f.versions[version], m.Redaction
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
	type row struct {
		Place
		replicas
		Nodes []string
	}
	return engine.Each(ctx, e, f.statement("pods", complete).InParts(), func(read row) {
		nodes := strings.Join(read.Nodes, ",")
		read.OnNodes = cmp.Or(f.nodeLists[nodes], nodes)
		f.nodeLists[read.OnNodes], f.at(read.Place).pods = read.OnNodes, new(read.replicas)
	})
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
	type row struct {
		PodUID     string
		Containers []change.Container
	}
	err := engine.Each(ctx, e, engine.Inputs{History: firsts}.Statement("timeline_containers", uids).InParts(), func(read row) {
		if containers[read.PodUID] == nil {
			containers[read.PodUID] = read.Containers
		}
	})
	for _, seen := range f.sightings {
		if seen.pods != nil {
			seen.containers = containers[seen.pods.Newest]
		}
	}
	return err
}
