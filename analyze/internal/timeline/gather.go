package timeline

import (
	"context"
	"slices"

	"kubesnap/analyze/internal/change"
	"kubesnap/analyze/internal/columnar"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/measure"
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
	uid     string
	created *int64
	object  []byte
	state   []string
	pods    *replicas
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
	Nodes                []string
	Pods, Pending, Ready int64
	Newest               string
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

func (f *findings) gather(ctx context.Context, e *engine.Engine) (err error) {
	for _, step := range []func(context.Context, *engine.Engine) error{f.gatherStates, f.gatherObjects, f.gatherPods, f.gatherContainers} {
		if err := step(ctx, e); err != nil {
			return err
		}
	}
	f.events, err = measure.Select[Occurrence](ctx, e, f.statement("events", f.snapshots))
	if len(f.sightings) == 0 {
		for _, event := range f.events {
			f.noteNamespace(event.Namespace)
		}
	}
	return err
}

func (f *findings) keep(wanted func(*archive.Manifest) bool) []*archive.Manifest {
	return slices.DeleteFunc(slices.Clone(f.snapshots), func(m *archive.Manifest) bool { return !wanted(m) })
}

func (f *findings) gatherStates(ctx context.Context, e *engine.Engine) error {
	if f.Table() == "" {
		return nil
	}
	rows, err := measure.Select[struct {
		Place
		Facts []string
	}](ctx, e, f.statement("states", f.snapshots))
	for _, row := range rows {
		f.at(row.Place).state = row.Facts
	}
	return err
}

// gatherObjects opens the large table only where the manifest and the small one
// say that the object is.
func (f *findings) gatherObjects(ctx context.Context, e *engine.Engine) error {
	holding := f.keep(func(m *archive.Manifest) bool {
		status, _ := m.Kind(f.Kind.Group, f.Kind.Name)
		_, summedUp := m.File(f.Table())
		return status.Objects > 0 && (!summedUp || f.sightings[m.Time] != nil)
	})
	rows, err := f.readObjects(ctx, e, holding)
	if err != nil {
		// The engine says what is wrong with a file, and finds one that was replaced.
		rows, err = measure.Select[objectRow](ctx, e, f.statement("objects", holding))
	}
	for _, row := range rows {
		if row.APIVersion == "" || schema.KindOf(row.APIVersion, f.Kind.Name) == f.Kind {
			seen := f.at(row.Place)
			seen.uid, seen.created, seen.object = row.UID, row.CreationTS, row.Object
		}
	}
	return err
}

type objectRow struct {
	Place
	APIVersion, UID string
	CreationTS      *int64
	Object          []byte
}

// readObjects gives the rows of timeline_objects.sql from one page of each file,
// where DuckDB would decompress and validate a row group.
func (f *findings) readObjects(ctx context.Context, e *engine.Engine, snapshots []*archive.Manifest) ([]objectRow, error) {
	found := make([][]objectRow, len(snapshots))
	err := columnar.Each(ctx, e.Archive(), snapshots, []string{"objects"}, func(i int, tables []*columnar.Table) {
		objects := tables[0]
		for _, row := range objects.Find("name", f.Name) {
			text := func(column string) string { return string(objects.Value(column, row).ByteArray()) }
			if text("kind") != f.Kind.Name {
				continue
			}
			place := Place{snapshots[i].Cluster, text("namespace"), snapshots[i].Time}
			if len(f.Namespaces) == 0 || slices.Contains(f.Namespaces, place.Namespace) {
				created := measure.Set(objects.Value("creation_ts", row).Int64())
				found[i] = append(found[i], objectRow{place, text("api_version"), text("uid"), created, objects.Value("object", row).ByteArray()})
			}
		}
	})
	return slices.Concat(found...), err
}

func (f *findings) gatherPods(ctx context.Context, e *engine.Engine) error {
	if !f.Owner() {
		return nil
	}
	whole := f.keep(func(m *archive.Manifest) bool { return measure.Whole(m, measure.PodKind) })
	rows, err := measure.Select[replicas](ctx, e, f.statement("pods", whole))
	for i := range rows {
		f.at(rows[i].Place).pods = &rows[i]
	}
	return err
}

// gatherContainers stands in for the template of a workload that was not collected.
func (f *findings) gatherContainers(ctx context.Context, e *engine.Engine) error {
	containers, uids := map[string][]change.Container{}, []string{}
	firsts := f.keep(func(m *archive.Manifest) bool {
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
	rows, err := measure.Select[struct {
		PodUID     string
		Containers []change.Container
	}](ctx, e, measure.Scope{History: firsts}.Statement("timeline_containers", uids))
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
