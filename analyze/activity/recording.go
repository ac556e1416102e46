package activity

import (
	"context"
	"slices"
	"sort"

	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/journal"
	"kubesnap/internal/tablefile"
	"kubesnap/schema"
)

// Recording is some of a cluster's journal.
type Recording struct {
	// Segments are oldest first.
	Segments []*archive.Manifest
}

// Stretch is a run of seconds, with both ends.
type Stretch struct{ Start, End int64 }

// Extent returns the first and the last recorded second within some bounds.
func (r Recording) Extent(since, until int64) (extent Stretch, isRecorded bool) {
	for _, m := range r.Segments {
		if m.Time <= until && since <= m.Segment.End {
			if !isRecorded {
				extent.Start, isRecorded = max(since, m.Time), true
			}
			extent.End = min(until, m.Segment.End)
		}
	}
	return extent, isRecorded
}

func (r Recording) startedBy(second int64) int {
	return sort.Search(len(r.Segments), func(i int) bool { return r.Segments[i].Time > second })
}

// at returns the segment that holds a second, or nil.
func (r Recording) at(second int64) *archive.Manifest {
	if count := r.startedBy(second); count > 0 && r.Segments[count-1].Segment.End >= second {
		return r.Segments[count-1]
	}
	return nil
}

// LastWatched returns the last second, up to the one given, at which a recorder knew the state of a kind; or 0.
func (r Recording) LastWatched(kind schema.Kind, second int64) int64 {
	name := kind.String()
	for _, m := range slices.Backward(r.Segments[:r.startedBy(second)]) {
		last := min(second, m.Segment.End)
		for !slices.Contains(m.Segment.Unwatched, name) && last >= m.Time {
			at := slices.IndexFunc(m.Segment.Gaps, func(gap archive.Gap) bool {
				return (gap.Kind == "" || gap.Kind == name) && gap.Start <= last && last <= gap.End
			})
			if at < 0 {
				return last
			}
			last = m.Segment.Gaps[at].Start - 1
		}
	}
	return 0
}

// When dates a change that was received at some second. One that ends a gap may have been made at any time within it.
func (r Recording) When(kind schema.Kind, second int64) When {
	if last := r.LastWatched(kind, second); last < second {
		return When{Time: second, After: last, Bounded: true, Source: FromComparison}
	}
	return When{Time: second, Source: FromRecording}
}

// EachChange visits the changes of some seconds in their order. Summarize runs on every core, and keeps what visit needs of the JSON.
func EachChange[T any](ctx context.Context, a *archive.Archive, r Recording, seconds Stretch, search snapshot.Search,
	summarize func(tablefile.Change) T, visit func(tablefile.Change, T),
) error {
	return journal.InOrder(ctx, a, r.Segments, seconds.Start, seconds.End, search, summarize, visit)
}
