package capacity

import (
	"cmp"
	"context"
	"slices"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/measure"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
)

// mostSearched bounds what an empty answer may cost in a large archive.
const mostSearched, batchSize = 256, 16

// Elsewhere points to the nearest snapshot that has what this one lacks. It is
// "" if the report lacks nothing, or no snapshot nearby does better.
func (r *Report) Elsewhere(ctx context.Context, e *engine.Engine) (string, error) {
	tells := func(m *archive.Manifest) bool {
		if r.By.OfPods {
			return measure.HasPods(m, r.Namespaces)
		}
		return measure.HasPods(m, nil) && measure.Whole(m, measure.NodeKind)
	}
	if len(r.Rows) > 0 && tells(r.Snapshot) {
		return "", nil
	}
	refs, err := e.Refs(ctx)
	if err != nil {
		return "", err
	}
	now := r.Snapshot.Time
	refs = slices.DeleteFunc(refs, func(ref archive.Ref) bool { return ref.Cluster != r.Snapshot.Cluster || ref.Time == now })
	slices.SortStableFunc(refs, func(a, b archive.Ref) int {
		return cmp.Compare(max(a.Time-now, now-a.Time), max(b.Time-now, now-b.Time))
	})
	for batch := range slices.Chunk(refs[:min(len(refs), mostSearched)], batchSize) {
		manifests, _, err := e.Archive().ReadableManifests(ctx, batch)
		if err != nil {
			return "", err
		}
		manifests = slices.DeleteFunc(manifests, func(m *archive.Manifest) bool { return m == nil || !tells(m) })
		found, err := measure.Select[int64](ctx, e, measure.Scope{History: manifests}.Statement("capacity_nearest", struct {
			Namespaces []string
			Time       int64
		}{r.Namespaces, now}))
		if err != nil {
			return "", err
		}
		if len(found) > 0 {
			return "The nearest snapshot with figures to show: --at " + human.UTC(found[0]), nil
		}
	}
	return "", nil
}
