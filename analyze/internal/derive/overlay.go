package derive

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"io"
	"slices"
	"sync"

	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/lists"
	"kubesnap/internal/tablefile"
	"kubesnap/schema"
)

// Overlay says which rows of a snapshot's file still hold at a recorded moment.
type Overlay struct {
	Moment archive.Ref
	// Outdated is a file with the uid, pod_uid, namespace and name of each pod whose rows no longer do. Keys are those of them that the table has.
	Outdated string
	Keys     []string
}

var outdatedPods = &schema.Table{Name: "outdated_pods", Columns: []schema.Column{
	{Name: "uid", Type: schema.Text}, {Name: "pod_uid", Type: schema.Text}, {Name: "namespace", Type: schema.Text}, {Name: "name", Type: schema.Text},
}}

// podKeys returns the columns that say which pod a row comes from, or nil if the table has other rows too.
func podKeys(table *schema.Table) []string {
	switch {
	case !slices.Equal(table.Needs, []schema.Kind{snapshot.PodKind}):
		return nil
	case table.Parent != nil:
		return []string{"pod_uid"}
	case table.HasColumn("uid"):
		return []string{"uid"}
	}
	return []string{"namespace", "name"}
}

// overlay gives a recorded moment a table of pods: its snapshot's file, and one with the rows of the pods that have changed since.
// It returns nil where the table must be derived whole.
func (d *Deriver) overlay(ctx context.Context, table *schema.Table, m *archive.Manifest, isNeeded func(column string) bool) ([]File, error) {
	if m.Base == nil || podKeys(table) == nil {
		return nil, nil
	}
	readLinks := sync.OnceValues(func() (links, error) { return d.linksAt(ctx, m) })
	changed, err := d.fromObjects(ctx, "Deriving "+table.Name, []definition{{table, "changed " + table.Name}}, []*archive.Manifest{m},
		func(_ *archive.Manifest, missing []*output) error {
			return d.extractChanged(ctx, table, m, readLinks, missing[0])
		})
	if err != nil || string(changed[0][0].note) == workloadsMoved {
		return nil, err
	}
	outdated, _, err := d.file(Recipe{outdatedPods.Name, []*archive.Manifest{m}}, "", func(out io.Writer) ([]byte, error) {
		found, err := readLinks()
		return nil, cmp.Or(err, found.writeOutdated(out))
	})
	if err != nil {
		return nil, err
	}
	files, err := d.Table(ctx, table, []*archive.Manifest{m.Base}, isNeeded)
	for i := range files {
		files[i].Overlay = &Overlay{m.Ref(), outdated, podKeys(table)}
	}
	return append(files, changed[0][0].knownIn(m, table)), err
}

// workloadsMoved is noted if a pod has another workload without having changed, as when its ReplicaSet was orphaned.
const workloadsMoved = "workloads moved"

func (d *Deriver) extractChanged(ctx context.Context, table *schema.Table, m *archive.Manifest, readLinks func() (links, error), out *output) (err error) {
	var found links
	if table.Unsettled() {
		if found, err = readLinks(); err != nil {
			return err
		}
	}
	before, now := &schema.Index{Only: table}, &schema.Index{Only: table}
	for _, link := range found {
		before.AddLink(link.Link)
		if link.stands {
			now.AddLink(link.Link)
		}
	}
	err = extract(now, func(search snapshot.Search, visit func(snapshot.Object) error) error {
		return tablefile.ReadChanged(ctx, d.archive, m, search, visit)
	}, out.WriteRow)
	for _, link := range found {
		if link.stands && link.Kind == snapshot.PodKind && before.WorkloadOf(link.Link) != now.WorkloadOf(link.Link) {
			out.note = []byte(workloadsMoved)
		}
	}
	return err
}

// links are those of the pods and owners in a moment's snapshot.
type links []linkAtMoment

type linkAtMoment struct {
	schema.Link
	// stands is set if the object has not changed since.
	stands bool
}

// linksAt reads the snapshot's objects once for all of its moments.
func (d *Deriver) linksAt(ctx context.Context, m *archive.Manifest) (links, error) {
	stored, err := d.Bytes(Recipe{"links", []*archive.Manifest{m.Base}}, func(out io.Writer) error {
		var all []schema.Link
		extractor := schema.Extractor{Only: outdatedPods} // It makes no rows for that.
		err := snapshot.Objects(ctx, d.archive, m.Base, snapshot.Search{Kinds: schema.PodsAndOwners()}, func(stored snapshot.Object) error {
			o, err := extractor.Extract(stored.JSON, nil)
			o.UID = stored.UID
			all = append(all, o.Link())
			return err
		})
		return cmp.Or(err, gob.NewEncoder(out).Encode(all))
	})
	if err != nil {
		return nil, err
	}
	var all []schema.Link
	stands, err := tablefile.Standing(ctx, d.archive, m, schema.PodsAndOwners())
	err = cmp.Or(err, gob.NewDecoder(bytes.NewReader(stored)).Decode(&all))
	return lists.Map(all, func(link schema.Link) linkAtMoment {
		return linkAtMoment{link, stands(tablefile.Identity{Kind: link.Kind, Namespace: link.Namespace, Name: link.Name})}
	}), err
}

func (l links) writeOutdated(out io.Writer) (err error) {
	writer, cell := tablefile.NewWriter(out, outdatedPods), tablefile.OptionalText
	for _, link := range l {
		if !link.stands && link.Kind == snapshot.PodKind {
			err = cmp.Or(err, writer.WriteRow(schema.Row{cell(link.UID), cell(link.UID), cell(link.Namespace), cell(link.Name)}))
		}
	}
	return cmp.Or(err, writer.Close())
}
