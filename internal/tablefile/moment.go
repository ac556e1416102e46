package tablefile

import (
	"context"

	"kubesnap/internal/archive"
	"kubesnap/schema"
)

// WriteGone notes in a recorded moment's file that an object of its snapshot is gone. Such a row has no uid.
func (f *Writer) WriteGone(o Object) error {
	o.UID, o.JSON = "", []byte("null")
	return f.WriteRow(o.Row())
}

// readMoment visits the objects of the moment's snapshot that still stand, and then those that have changed.
func readMoment(ctx context.Context, a *archive.Archive, m *archive.Manifest, search Search, visit func(Object) error) error {
	changed, emptied := map[Identity]bool{}, map[schema.Kind]bool{}
	for _, kind := range m.Kinds {
		emptied[schema.Kind{Group: kind.Group, Name: kind.Kind}] = kind.Objects == 0
	}
	err := readOwnObjects(ctx, a, m, Search{Kinds: search.Kinds, Keep: func(o Object) bool {
		changed[o.Identity()] = true
		return false
	}}, nil)
	if err != nil {
		return err
	}
	among := func(stands func(Object) bool) Search {
		narrowed := search
		narrowed.Keep = func(o Object) bool { return stands(o) && (search.Keep == nil || search.Keep(o)) }
		return narrowed
	}
	if err := readOwnObjects(ctx, a, m.Base, among(func(o Object) bool { return !emptied[o.Kind] && !changed[o.Identity()] }), visit); err != nil {
		return err
	}
	return readOwnObjects(ctx, a, m, among(func(o Object) bool { return o.UID != "" }), visit)
}
