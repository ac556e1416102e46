package derive

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

	"kubesnap/analyze/internal/derive/custom"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/journal"
	"kubesnap/internal/jsonfield"
	"kubesnap/internal/tablefile"
	"kubesnap/schema"
)

// Moment returns a recorded moment as a snapshot that holds only the objects that have changed, so that every table is derived.
func (d *Deriver) Moment(ctx context.Context, r *archive.Replay) (*archive.Manifest, error) {
	objects, _ := r.Base.File("objects")
	unknown := map[schema.Kind]bool{}
	for i, kind := range r.Kinds() {
		isHeld := kind.Outcome == archive.Collected || kind.Outcome == archive.Salvaged
		unknown[schema.Kind{Group: kind.Group, Name: kind.Kind}] = kind.Outcome != r.Base.Kinds[i].Outcome && !isHeld
	}
	recipe := Recipe{fmt.Sprint("moment ", r.Ref(), unknown), append([]*archive.Manifest{r.Base}, r.Segments...)}
	path, note, err := d.file(recipe, r.Ref().Partitions(), func(out io.Writer) ([]byte, error) {
		writer, counts := tablefile.NewWriter(out, schema.TableNamed("objects")), map[schema.Kind]int64{}
		err := journal.Replay(ctx, d.archive, r, func(unchanged snapshot.Object) bool {
			counts[unchanged.Kind]++
			return false
		}, func(o snapshot.Object) error {
			switch {
			case unknown[o.Kind]:
				return nil
			case o.JSON == nil:
				return writer.WriteGone(o)
			}
			counts[o.Kind]++
			return writer.WriteRow(o.Row())
		})
		byName := map[string]int64{}
		for kind, count := range counts {
			if !unknown[kind] {
				byName[kind.String()] = count
			}
		}
		note, _ := json.Marshal(byName)
		return note, cmp.Or(err, writer.Close())
	})
	var counts map[string]int64
	if err = cmp.Or(err, json.Unmarshal(note, &counts)); err != nil {
		return nil, err
	}
	return r.Manifest(archive.File{Table: "objects", Columns: objects.Columns, SHA256: recipe.key(), Local: path}, counts), nil
}

// States returns files with the rows that a table of pods or of nodes gets for each state of those objects in a replay: in
// the snapshot that it starts from, with a sequence of 0, and in its segments. A pod counts only once it has a node.
// The user's columns in own come last, and are named as in its Table.
func (d *Deriver) States(ctx context.Context, table *schema.Table, own custom.Job, r *archive.Replay) (paths []string, err error) {
	search := snapshot.Search{Kinds: table.Needs[:1]}
	add := func(source *archive.Manifest, read func(visit func(tablefile.Change) error) error) error {
		recipe := Recipe{"states of " + table.Name + " " + own.Fingerprint(), []*archive.Manifest{source}}
		path, _, err := d.file(recipe, "", func(out io.Writer) ([]byte, error) { return nil, writeStates(out, table, own, read) })
		paths = append(paths, path)
		return err
	}
	if archive.IsDamage(r.Fault) {
		return nil, r.Fault
	}
	if r.Base != nil { // Otherwise this is a gap, which the caller reports.
		err = add(r.Base, func(visit func(tablefile.Change) error) error {
			return snapshot.Objects(ctx, d.archive, r.Base, search, func(o snapshot.Object) error { return visit(tablefile.Change{Type: schema.Added, Object: o}) })
		})
	}
	for _, m := range r.Segments {
		if _, hasChanges := m.File(schema.Changes().Name); hasChanges && err == nil {
			err = add(m, func(visit func(tablefile.Change) error) error {
				return journal.Changes(ctx, d.archive, m, m.Time, m.Segment.End, search, visit)
			})
		}
	}
	return paths, err
}

func writeStates(out io.Writer, table *schema.Table, own custom.Job, read func(visit func(tablefile.Change) error) error) error {
	writer := tablefile.NewWriter(out, &schema.Table{Name: table.Name, Columns: slices.Concat([]schema.Column{
		{Name: "change_ts", Type: schema.BigInt}, {Name: "sequence", Type: schema.BigInt}, {Name: "change_type", Type: schema.Text}, {Name: "bound_ts", Type: schema.BigInt},
	}, table.Columns, own.Table().Columns)})
	var extractor schema.Extractor
	var encoded []byte
	err := read(func(c tablefile.Change) error {
		object := jsonfield.Value(c.JSON)
		if table.Needs[0] == snapshot.PodKind && object.At("spec", "nodeName").Text() == "" {
			return nil
		}
		encoded = encoded[:0]
		o, err := extractor.Extract(c.JSON, func(of *schema.Table, row schema.Row) {
			if of == table {
				encoded = tablefile.AppendRow(encoded, of, row)
			}
		})
		if err != nil {
			return err
		}
		ownRow := make(schema.Row, len(own.Columns))
		if len(ownRow) > 0 {
			only := func(visit func(snapshot.Object) error) error { return visit(c.Object) }
			if _, err := own.Run(only, func(row schema.Row) error { copy(ownRow, row); return nil }); err != nil {
				return err
			}
		}
		// A pod's owners may be gone, so its workload is what it alone tells.
		index := schema.Index{Only: table}
		index.Add(&o)
		return tablefile.EachRow(encoded, func(_ *schema.Table, row schema.Row) (err error) {
			index.Settle(table, row, func(_ *schema.Table, row schema.Row) {
				bound := tablefile.BigInt(cmp.Or(scheduledAt(object), c.Created, c.Time))
				err = writer.WriteRow(slices.Concat(c.Row()[:3], schema.Row{bound}, row, ownRow))
			})
			return err
		})
	})
	return cmp.Or(err, writer.Close())
}

// scheduledAt is 0 for a pod that no scheduler has bound, which had its node from the start.
func scheduledAt(pod jsonfield.Value) int64 {
	for _, condition := range pod.At("status", "conditions").Items() {
		if condition.At("type").Text() == "PodScheduled" && condition.At("status").Text() == "True" {
			if at, err := time.Parse(time.RFC3339, condition.At("lastTransitionTime").Text()); err == nil {
				return at.Unix()
			}
		}
	}
	return 0
}
