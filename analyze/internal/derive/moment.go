package derive

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"

	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/journal"
	"kubesnap/internal/tablefile"
	"kubesnap/schema"
)

// Moment returns a recorded moment as a snapshot that holds only its objects, so that every other table is derived.
func (d *Deriver) Moment(ctx context.Context, r *archive.Replay) (*archive.Manifest, error) {
	objects, _ := r.Base.File("objects")
	unknown := map[schema.Kind]bool{}
	for i, kind := range r.Kinds() {
		unknown[schema.Kind{Group: kind.Group, Name: kind.Kind}] = kind.Outcome != r.Base.Kinds[i].Outcome
	}
	recipe := Recipe{fmt.Sprint("moment ", r.Ref(), unknown), append([]*archive.Manifest{r.Base}, r.Segments...)}
	path, note, err := d.file(recipe, r.Ref().Partitions(), func(out io.Writer) ([]byte, error) {
		writer, counts := tablefile.NewWriter(out, schema.TableNamed("objects")), map[string]int64{}
		err := journal.Objects(ctx, d.archive, r, func(o snapshot.Object) error {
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
	return r.Manifest(archive.File{Table: "objects", Columns: objects.Columns, SHA256: recipe.key(), Local: path}, counts), nil
}
