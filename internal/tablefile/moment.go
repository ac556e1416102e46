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

// Standing returns the test for the objects of a moment's snapshot, of some kinds or of all, that have not changed since.
func Standing(ctx context.Context, a *archive.Archive, m *archive.Manifest, kinds []schema.Kind) (func(Identity) bool, error) {
	changed, emptied := map[Identity]bool{}, map[schema.Kind]bool{}
	for _, kind := range m.Kinds {
		emptied[schema.Kind{Group: kind.Group, Name: kind.Kind}] = kind.Objects == 0
	}
	err := readOwnObjects(ctx, a, m, Search{Kinds: kinds, Keep: func(o Object) bool {
		changed[o.Identity()] = true
		return false
	}}, nil)
	return func(id Identity) bool { return !emptied[id.Kind] && !changed[id] }, err
}

// ReadChanged visits the objects of a moment that are not as its snapshot has them.
func ReadChanged(ctx context.Context, a *archive.Archive, m *archive.Manifest, search Search, visit func(Object) error) error {
	return readOwnObjects(ctx, a, m, search.among(func(o Object) bool { return o.UID != "" }), visit)
}

// readMoment visits the objects of the moment's snapshot that still stand, and then those that have changed.
func readMoment(ctx context.Context, a *archive.Archive, m *archive.Manifest, search Search, visit func(Object) error) error {
	stands, err := Standing(ctx, a, m, search.Kinds)
	if err != nil {
		return err
	}
	if err := readOwnObjects(ctx, a, m.Base, search.among(func(o Object) bool { return stands(o.Identity()) }), visit); err != nil {
		return err
	}
	return ReadChanged(ctx, a, m, search, visit)
}

func (s Search) among(counts func(Object) bool) Search {
	keep := s.Keep
	s.Keep = func(o Object) bool { return counts(o) && (keep == nil || keep(o)) }
	return s
}
