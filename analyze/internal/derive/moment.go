package derive

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"

	"kubesnap/analyze/internal/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/tablefile"
	"kubesnap/schema"
)

// Moment returns a recorded moment as a snapshot that holds only its objects, so that every other table is derived.
func (d *Deriver) Moment(ctx context.Context, replay *archive.Replay) (*archive.Manifest, error) {
	objects, _ := replay.Base.File("objects")
	unknown := map[schema.Kind]bool{}
	for i, kind := range replay.Kinds() {
		unknown[schema.Kind{Group: kind.Group, Name: kind.Kind}] = kind.Outcome != replay.Base.Kinds[i].Outcome
	}
	// Compaction changes the segments, but not what a recording says of a moment.
	key := fmt.Sprint("moment ", replay.Ref(), replay.Segments[0].Segment.Began, objects.SHA256, unknown)
	path, note, err := d.cache.File(key, replay.Ref().Partitions()+"/"+fileName(key), func(out io.Writer) ([]byte, error) {
		writer, counts := tablefile.NewWriter(out, schema.TableNamed("objects")), map[string]int64{}
		err := d.replay(ctx, replay, func(o snapshot.Object) error {
			if unknown[o.Kind] {
				return nil
			}
			counts[o.Kind.String()]++
			return writer.WriteRow(o.Row())
		})
		note, _ := json.Marshal(counts)
		return note, cmp.Or(err, writer.Close())
	})
	var counts map[string]int64
	if err = cmp.Or(err, json.Unmarshal(note, &counts)); err != nil {
		return nil, err
	}
	return replay.Manifest(archive.File{Table: "objects", Columns: objects.Columns, SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(key))), Local: path}, counts), nil
}

// replay visits the objects of a moment. It reads the JSON only of each object's last change.
func (d *Deriver) replay(ctx context.Context, replay *archive.Replay, visit func(snapshot.Object) error) error {
	type identity struct {
		kind            schema.Kind
		namespace, name string
	}
	type place struct {
		sequence int64
		file     int
	}
	paths, err := d.ChangeFiles(ctx, replay.Segments)
	last := map[identity]place{}
	for i, path := range paths {
		err = cmp.Or(err, tablefile.ReadChanges(ctx, path, snapshot.Search{}, func(c tablefile.Change) bool {
			if id := (identity{c.Kind, c.Namespace, c.Name}); replay.Since <= c.Time && c.Time <= replay.Time && c.Sequence >= last[id].sequence {
				last[id] = place{c.Sequence, i}
			}
			return false
		}, nil))
	}
	err = cmp.Or(err, snapshot.Objects(ctx, d.archive, replay.Base, snapshot.Search{Keep: func(o snapshot.Object) bool {
		_, changed := last[identity{o.Kind, o.Namespace, o.Name}]
		return !changed
	}}, visit))
	needed := map[int]bool{}
	for _, at := range last {
		needed[at.file] = true
	}
	for i := 0; i < len(paths) && err == nil; i++ {
		if needed[i] {
			err = tablefile.ReadChanges(ctx, paths[i], snapshot.Search{}, func(c tablefile.Change) bool {
				at, changed := last[identity{c.Kind, c.Namespace, c.Name}]
				return changed && at == place{c.Sequence, i} && c.Type != schema.Deleted
			}, func(c tablefile.Change) error { return visit(c.Object) })
		}
	}
	return err
}

// ChangeFiles returns the checked files of some segments. One in which nothing changed has none.
func (d *Deriver) ChangeFiles(ctx context.Context, segments []*archive.Manifest) ([]string, error) {
	paths, err := d.archive.Journal().Fetch(ctx, filesOf(segments, schema.Changes()))
	return paths, archive.InJournal(err)
}

// UsageFiles returns the checked files of some windows.
func (d *Deriver) UsageFiles(ctx context.Context, windows []*archive.Manifest) ([]string, error) {
	return d.archive.Usage().Fetch(ctx, filesOf(windows, schema.UsageWindows()))
}

func filesOf(manifests []*archive.Manifest, table *schema.Table) (files []archive.File) {
	for _, m := range manifests {
		if file, stored := m.File(table.Name); stored {
			files = append(files, file)
		}
	}
	return files
}
