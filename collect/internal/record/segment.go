package record

import (
	"cmp"
	"fmt"
	"slices"

	"kubesnap/internal/archive"
	"kubesnap/internal/tablefile"
	"kubesnap/schema"
)

// batchBytes bounds the objects that are held in memory to be sorted.
const batchBytes = 32 << 20

// writeSegment lets fill write the changes, if there are any, into dir. It completes the manifest.
func writeSegment(dir string, m *archive.Manifest, hasChanges bool, fill func(*tablefile.Writer) error) error {
	m.Files, m.Digest = nil, fmt.Sprintf("through:%d", m.Segment.End)
	if !hasChanges {
		return nil
	}
	file, err := tablefile.Write(dir, schema.Changes(), fill)
	m.Files, m.Digest = []archive.File{file}, m.Digest+",sha256:"+file.SHA256
	return err
}

// writeByObject puts the versions of an object, and replicas, side by side, where they compress best.
func writeByObject(out *tablefile.Writer, changes []tablefile.Change) error {
	slices.SortFunc(changes, func(a, b tablefile.Change) int {
		return cmp.Or(cmp.Compare(a.Kind.Name, b.Kind.Name), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Sequence, b.Sequence))
	})
	for _, change := range changes {
		if err := out.WriteRow(change.Row()); err != nil {
			return err
		}
	}
	return nil
}
