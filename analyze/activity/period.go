package activity

import (
	"context"
	"fmt"
	"math"

	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
)

// DefaultDays is the length of a period that is given no start: on a Monday, it covers the weekend.
const DefaultDays = 3

// Period is a stretch of one cluster's history, and what there is to tell of it.
type Period struct {
	Cluster string
	// Since and Until are included. Since is 0 for all that is known.
	Since, Until int64
	IsDefault    bool
	// Snapshots are those within it and the nearest on each side: one to compare with, and one whose objects remember it.
	Snapshots []*archive.Manifest
	// Recording starts with the first of them.
	Recording Recording
	// Gaps are those of the recording within the period.
	Gaps []archive.Gap
}

// Periods resolves the selector's period for each of its clusters. With no start given, it is
// all of the history if fromFirst is set, and else DefaultDays or back to the snapshot before, whichever is longer.
func Periods(ctx context.Context, a *archive.Archive, selector *snapshot.Selector, fromFirst bool) (periods []Period, err error) {
	asked, err := selector.Periods(ctx, false)
	if err != nil {
		return nil, err
	}
	var miss error
	for _, bounds := range asked {
		refs, err := selector.List(ctx, bounds.Cluster)
		if err != nil {
			return nil, err
		}
		end, err := endOfHistory(ctx, a, refs[len(refs)-1])
		if err != nil {
			return nil, err
		}
		p := Period{Cluster: bounds.Cluster, Since: bounds.Start, Until: min(end, bounds.End), IsDefault: !selector.Since.Given() && !fromFirst}
		if selector.Since == archive.First {
			p.Since = 0 // The objects in the first snapshot have a past too.
		}
		if p.IsDefault {
			p.Since = max(0, p.Until-DefaultDays*24*3600)
			if before := countBefore(refs, p.Until); before > 0 {
				p.Since = min(p.Since, refs[before-1].Time+1)
			}
		}
		if p.Since > p.Until {
			miss = fmt.Errorf("cluster %s has %w and no recorded change within the period asked for\nIts history runs from %s to %s.",
				p.Cluster, archive.ErrNoSnapshot, human.UTC(refs[0].Time), human.UTC(end))
			continue
		}
		if err := p.find(ctx, a, selector, refs); err != nil {
			return nil, err
		}
		periods = append(periods, p)
	}
	if len(periods) == 0 {
		return nil, miss
	}
	return periods, nil
}

// endOfHistory is the last second that is known of a cluster.
func endOfHistory(ctx context.Context, a *archive.Archive, newest archive.Ref) (int64, error) {
	segments, err := a.Segments(ctx, newest.Cluster, newest.Time, math.MaxInt64)
	if len(segments) == 0 {
		return newest.Time, err
	}
	return segments[len(segments)-1].Segment.End, nil
}

func countBefore(refs []archive.Ref, second int64) int {
	return len(archive.Between(refs, archive.Moment{}, archive.At(second-1)))
}

func (p *Period) find(ctx context.Context, a *archive.Archive, selector *snapshot.Selector, refs []archive.Ref) (err error) {
	refs = refs[max(0, countBefore(refs, p.Since)-1):min(countBefore(refs, p.Until)+1, len(refs))]
	// A recording may have outlived the snapshot that it began with.
	recording, err := a.Recording(ctx, p.Cluster, min(p.Since, refs[0].Time), max(p.Until, refs[len(refs)-1].Time))
	if err != nil {
		return err
	}
	p.Recording.Segments, p.Gaps = recording.Segments, recording.Gaps(p.Since, p.Until)
	// Where the end is recorded, a later snapshot has nothing to add.
	if last := len(refs) - 1; last > 0 && refs[last].Time > p.Until && p.Recording.at(p.Until) != nil && len(p.Gaps) == 0 {
		refs = refs[:last]
	}
	p.Snapshots, err = selector.Manifests(ctx, refs)
	return err
}

// holds reports whether something may have happened within the period.
func (p *Period) holds(w When) bool {
	return w.Time >= p.Since && (w.Time <= p.Until || w.Bounded && w.After < p.Until)
}
