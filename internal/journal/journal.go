// Package journal reads a journal's changes, and applies them to the snapshot that they start from.
// Which seconds can be replayed, and from what, is for archive.Recording to say.
package journal

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sync"

	"kubesnap/internal/archive"
	"kubesnap/internal/tablefile"
	"kubesnap/schema"
)

// Objects visits the objects as they were in a replay's last second.
func Objects(ctx context.Context, a *archive.Archive, r *archive.Replay, visit func(tablefile.Object) error) error {
	return Replay(ctx, a, r, func(tablefile.Object) bool { return true }, func(o tablefile.Object) error {
		if o.JSON == nil {
			return nil
		}
		return visit(o)
	})
}

// Replay is Objects, but it also visits the snapshot's objects that are gone, without JSON. Of those that have not changed, it visits
// only the ones that wantsUnchanged asks for. It reads the JSON only of each object's last change.
func Replay(ctx context.Context, a *archive.Archive, r *archive.Replay, wantsUnchanged func(tablefile.Object) bool, visit func(tablefile.Object) error) error {
	type place struct {
		sequence int64
		segment  *archive.Manifest
		isGone   bool
	}
	last := map[tablefile.Identity]place{}
	var lock sync.Mutex
	for _, segment := range r.Segments {
		err := read(ctx, a, segment, tablefile.Search{Parallel: true}, func(c tablefile.Change) bool {
			lock.Lock()
			defer lock.Unlock()
			if id := c.Identity(); !c.IsBare && r.Since <= c.Time && c.Time <= r.End && c.Sequence >= last[id].sequence {
				last[id] = place{c.Sequence, segment, c.Type == schema.Deleted}
			}
			return false
		}, nil)
		if err != nil {
			return err
		}
	}
	var gone []tablefile.Object
	keep := func(o tablefile.Object) bool {
		change := last[o.Identity()]
		if change.isGone {
			gone = append(gone, o)
		}
		return change.segment == nil && wantsUnchanged(o)
	}
	if err := tablefile.ReadSnapshot(ctx, a, r.Base, tablefile.Search{Keep: keep}, visit); err != nil {
		return err
	}
	for _, o := range gone {
		if err := visit(o); err != nil {
			return err
		}
	}
	hasLast := map[*archive.Manifest]bool{}
	for _, change := range last {
		hasLast[change.segment] = hasLast[change.segment] || !change.isGone
	}
	for _, segment := range r.Segments {
		if !hasLast[segment] {
			continue
		}
		err := read(ctx, a, segment, tablefile.Search{}, func(c tablefile.Change) bool {
			return !c.IsBare && c.Type != schema.Deleted && last[c.Identity()] == place{c.Sequence, segment, false}
		}, func(c tablefile.Change) error { return visit(c.Object) })
		if err != nil {
			return err
		}
	}
	return nil
}

// Changes visits a segment's changes from one second to another, in no particular order. It leaves out the bare ones.
func Changes(ctx context.Context, a *archive.Archive, segment *archive.Manifest, start, end int64, search tablefile.Search, visit func(tablefile.Change) error) error {
	return read(ctx, a, segment, search, func(c tablefile.Change) bool {
		return !c.IsBare && isWanted(c, start, end, search)
	}, visit)
}

func isWanted(c tablefile.Change, start, end int64, search tablefile.Search) bool {
	return start <= c.Time && c.Time <= end && (search.Keep == nil || search.Keep(c.Object))
}

// Bare visits, in order, the changes from one second to another of which only the fact is kept, such as those to Secrets.
func Bare(ctx context.Context, a *archive.Archive, segments []*archive.Manifest, start, end int64, search tablefile.Search, visit func(tablefile.Change)) error {
	search.Parallel = false
	for _, m := range segments {
		if m.Time > end || m.Segment.End < start {
			continue
		}
		var changes []tablefile.Change
		err := read(ctx, a, m, search, func(c tablefile.Change) bool {
			if c.IsBare && isWanted(c, start, end, search) {
				changes = append(changes, c)
			}
			return false
		}, nil)
		if err != nil {
			return err
		}
		slices.SortFunc(changes, func(a, b tablefile.Change) int { return cmp.Compare(a.Sequence, b.Sequence) })
		for _, c := range changes {
			visit(c)
		}
	}
	return nil
}

// changesAtOnce is about how many changes InOrder holds in memory to sort them.
const changesAtOnce = 100_000

// InOrder visits the changes from one second to another in the order in which they were made.
// Summarize runs on every core, and keeps what visit needs of the object's JSON.
func InOrder[T any](ctx context.Context, a *archive.Archive, segments []*archive.Manifest, start, end int64, search tablefile.Search,
	summarize func(tablefile.Change) T, visit func(tablefile.Change, T),
) error {
	type summarized struct {
		tablefile.Change
		summary T
	}
	search.Parallel = true
	for _, m := range segments {
		file, _ := m.File(schema.Changes().Name)
		step, last := (m.Segment.End-m.Time)/(file.Rows/changesAtOnce+1)+1, min(end, m.Segment.End)
		for from := max(start, m.Time); from <= last; from += step {
			var changes []summarized
			var lock sync.Mutex
			err := Changes(ctx, a, m, from, min(last, from+step-1), search, func(c tablefile.Change) error {
				summary := summarize(c)
				c.JSON = nil
				lock.Lock()
				defer lock.Unlock()
				changes = append(changes, summarized{c, summary})
				return nil
			})
			if err != nil {
				return err
			}
			slices.SortFunc(changes, func(a, b summarized) int { return cmp.Compare(a.Sequence, b.Sequence) })
			for _, c := range changes {
				visit(c.Change, c.summary)
			}
		}
	}
	return nil
}

func read(ctx context.Context, a *archive.Archive, segment *archive.Manifest, search tablefile.Search, keep func(tablefile.Change) bool, visit func(tablefile.Change) error) error {
	return a.Journal().ReadTable(ctx, segment, schema.Changes().Name, func(content *os.File) error {
		return tablefile.ReadChangesFrom(ctx, content, search, keep, visit)
	})
}
