package snapshot

import (
	"cmp"
	"context"
	"slices"

	"kubesnap/internal/archive"
)

// mostSearched bounds what an empty answer may cost in a large archive.
const mostSearched, batchSize = 256, 16

// Found is a snapshot, and how many of the things sought it has. The zero value is none.
type Found struct{ SnapshotTS, Count int64 }

// Nearest returns the other snapshot of the cluster, nearest in time, in which
// search finds something. It gives search a few snapshots at a time.
func Nearest(ctx context.Context, a *archive.Archive, from archive.Ref, search func([]*archive.Manifest) ([]Found, error)) (Found, error) {
	refs, err := a.List(ctx, from.Cluster)
	if err != nil {
		return Found{}, err
	}
	nearer := func(a, b int64) int {
		return cmp.Or(cmp.Compare(max(a-from.Time, from.Time-a), max(b-from.Time, from.Time-b)), cmp.Compare(a, b))
	}
	refs = slices.DeleteFunc(refs, func(ref archive.Ref) bool { return ref == from })
	slices.SortFunc(refs, func(a, b archive.Ref) int { return nearer(a.Time, b.Time) })
	for batch := range slices.Chunk(refs[:min(len(refs), mostSearched)], batchSize) {
		manifests, _, err := a.ReadableManifests(ctx, batch)
		if err != nil {
			return Found{}, err
		}
		found, err := search(slices.DeleteFunc(manifests, func(m *archive.Manifest) bool { return m == nil }))
		if err != nil {
			return Found{}, err
		}
		if len(found) > 0 {
			return slices.MinFunc(found, func(a, b Found) int { return nearer(a.SnapshotTS, b.SnapshotTS) }), nil
		}
	}
	return Found{}, nil
}
