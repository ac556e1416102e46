package snapshot

import (
	"context"
	"slices"

	"kubesnap/internal/archive"
	"kubesnap/internal/tablefile"
)

// Object is one archived object.
type Object = tablefile.Object

// Search says which objects to read.
type Search = tablefile.Search

// Objects visits some of a snapshot's objects. A kind that was not collected
// gives none: ask Cover.
func Objects(ctx context.Context, a *archive.Archive, m *archive.Manifest, search Search, visit func(Object) error) error {
	return tablefile.ReadSnapshot(ctx, a, m, search, visit)
}

// Names returns those of the objects that a search finds, without reading the objects.
func Names(ctx context.Context, a *archive.Archive, m *archive.Manifest, search Search) (names []string, err error) {
	search.Keep = func(o Object) bool {
		names = append(names, o.Name)
		return false
	}
	err = Objects(ctx, a, m, search, nil)
	slices.Sort(names)
	return slices.Compact(names), err
}
