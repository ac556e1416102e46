package compare

import (
	"context"
	"fmt"
	"slices"

	"kubesnap/analyze/change"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
)

// Period is a stretch of one cluster's history, with the snapshots and the journal that cover it.
type Period struct {
	Cluster string
	// Since and Until are included. Since is 0 for all that is known.
	Since, Until int64
	// Snapshots are those within it and the nearest on each side: one to compare with, and one whose objects remember the period.
	Snapshots []*archive.Manifest
	// Recorded runs from its first recorded second to its last, and is nil if it has none. Gaps are those within the period.
	Recorded  *Stretch
	Gaps      []archive.Gap
	recording recording
}

// Periods returns the selector's period for each of its clusters. If no start was given and defaultLength is
// not 0, a period is that many seconds long, or reaches back to the snapshot before if that is longer.
func Periods(ctx context.Context, a *archive.Archive, selector *snapshot.Selector, defaultLength int64) (periods []Period, err error) {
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
		end, err := a.EndOfHistory(ctx, refs[len(refs)-1])
		if err != nil {
			return nil, err
		}
		p := Period{Cluster: bounds.Cluster, Since: bounds.Start, Until: min(end, bounds.End)}
		if selector.Since == archive.First {
			p.Since = 0 // The objects in the first snapshot have a past too.
		}
		if !selector.Since.Given() && defaultLength > 0 {
			p.Since = max(0, p.Until-defaultLength)
			if before := countBefore(refs, p.Until); before > 0 {
				p.Since = min(p.Since, refs[before-1].Time+1)
			}
		}
		if p.Since > p.Until {
			miss = fmt.Errorf("cluster %s has %w and no recorded change in that period\nIts history runs from %s to %s.",
				p.Cluster, archive.ErrNoSnapshot, human.UTC(refs[0].Time), human.UTC(end))
			continue
		}
		if err := p.findSources(ctx, a, selector.Manifests, refs); err != nil {
			return nil, err
		}
		periods = append(periods, p)
	}
	if len(periods) == 0 {
		return nil, miss
	}
	return periods, nil
}

func countBefore(refs []archive.Ref, second int64) int {
	return len(archive.Between(refs, archive.Moment{}, archive.At(second-1)))
}

func (p *Period) findSources(ctx context.Context, a *archive.Archive, load func(context.Context, []archive.Ref) ([]*archive.Manifest, error), refs []archive.Ref) error {
	refs = refs[max(0, countBefore(refs, p.Since)-1):min(countBefore(refs, p.Until)+1, len(refs))]
	recording, err := a.Recording(ctx, p.Cluster, min(p.Since, refs[0].Time), max(p.Until, refs[len(refs)-1].Time))
	if err != nil {
		return err
	}
	p.recording, p.Gaps = newRecording(recording), recording.Gaps(p.Since, p.Until)
	within := snapshot.Filter(recording.Segments, func(m *archive.Manifest) bool { return m.Time <= p.Until && p.Since <= m.Segment.End })
	if len(within) > 0 {
		p.Recorded = &Stretch{max(p.Since, within[0].Time), min(p.Until, within[len(within)-1].Segment.End)}
	}
	// Where the end is recorded, a later snapshot has nothing to add.
	if last := len(refs) - 1; last > 0 && refs[last].Time > p.Until && p.recording.segmentAt(p.Until) != nil && len(p.Gaps) == 0 {
		refs = refs[:last]
	}
	p.Snapshots, err = load(ctx, refs)
	return err
}

// MayHold reports whether something may have happened within the period.
func (p *Period) MayHold(w change.When) bool {
	return w.Time >= p.Since && (w.Time <= p.Until || w.Bounded && w.After < p.Until)
}

// Sources returns the snapshots and the journal's segments that a comparison of the period reads.
func (p *Period) Sources() []*archive.Manifest {
	return slices.Concat(p.Snapshots, p.recording.segments)
}
