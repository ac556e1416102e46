package archive

import (
	"cmp"
	"context"
	"errors"
	"slices"
)

// The reasons for gaps that no recorder could declare.
const (
	ReasonNotRecorded = "nothing was recorded"
	ReasonStartLost   = "the snapshot or the changes that it starts from are gone"
)

// Replay is what makes up a cluster at a recorded moment: a snapshot, and the changes from Since to Time.
type Replay struct {
	Time, Since int64
	Base        *Manifest
	Segments    []*Manifest
}

// Ref names the moment as a snapshot would be named.
func (r *Replay) Ref() Ref { return Ref{r.Base.Cluster, r.Time} }

// Manifest describes the moment, given its objects and their number by KindStatus.Name.
func (r *Replay) Manifest(objects File, counts map[string]int64) *Manifest {
	m := *r.Base
	m.Time, m.Source, m.Kinds, m.Digest, m.EarlierDigests = r.Time, SourceRecord, r.Kinds(), objects.SHA256, nil
	objects.Path, objects.Rows = m.Ref().dataPath(objects.Table, objects.SHA256[:tagLength]), 0
	for i, kind := range m.Kinds {
		m.Kinds[i].Objects = counts[kind.Name()]
		objects.Rows += counts[kind.Name()]
	}
	m.Files = []File{objects}
	return &m
}

// Kinds returns those of the snapshot. One that the recorder did not follow at that moment is not collected.
func (r *Replay) Kinds() []KindStatus {
	kinds, segment := slices.Clone(r.Base.Kinds), r.Segments[len(r.Segments)-1].Segment
	for i, kind := range kinds {
		if slices.Contains(segment.Unwatched, kind.Name()) {
			kinds[i].Outcome, kinds[i].Detail = Excluded, ""
		} else if gap := segment.gapAt(r.Time, func(name string) bool { return name == kind.Name() }); gap != nil {
			kinds[i].Outcome, kinds[i].Detail = Failed, gap.Reason
		}
	}
	return kinds
}

func (s *Segment) gapAt(time int64, matters func(kind string) bool) *Gap {
	for i, gap := range s.Gaps {
		if gap.Start <= time && time <= gap.End && (gap.Kind == "" || matters(gap.Kind)) {
			return &s.Gaps[i]
		}
	}
	return nil
}

// LastKnown returns the last moment up to a time at which a recorder knew the cluster, or nil if
// that is no later than the snapshot given. The gap is that in which the time lies, if it does.
func (a *Archive) LastKnown(ctx context.Context, snapshot Ref, time int64) (replay *Replay, gap *Gap, err error) {
	if time <= snapshot.Time {
		return nil, nil, nil
	}
	segments, err := a.Segments(ctx, snapshot.Cluster, snapshot.Time+1, time)
	if err != nil {
		return nil, nil, err
	}
	lost := map[[2]int64]bool{}
	for _, m := range slices.Backward(segments) {
		if time > m.Segment.End {
			gap, time = cmp.Or(gap, &Gap{Start: m.Segment.End + 1, End: time, Reason: ReasonNotRecorded}), m.Segment.End
		}
		start := [2]int64{m.Segment.Began, m.Segment.Base}
		var base *Manifest
		if !lost[start] {
			if base, err = a.baseOf(ctx, m); err != nil {
				return nil, nil, err
			}
		}
		isNeeded := func(name string) bool {
			return slices.ContainsFunc(base.Kinds, func(k KindStatus) bool { return k.Name() == name && !k.Optional })
		}
		for base != nil && time >= m.Time && time > snapshot.Time {
			if open := m.Segment.gapAt(time, isNeeded); open != nil {
				gap, time = cmp.Or(gap, open), open.Start-1
			} else if replay, err = a.replayOf(ctx, base, m, time); replay != nil || err != nil {
				return replay, gap, err
			} else {
				base = nil
			}
		}
		if base == nil {
			lost[start], gap, time = true, cmp.Or(gap, &Gap{Start: m.Time, End: m.Segment.End, Reason: ReasonStartLost}), m.Time-1
		}
	}
	return nil, gap, nil
}

// baseOf returns the snapshot that a segment grows from, or nil if the archive no longer holds it.
func (a *Archive) baseOf(ctx context.Context, segment *Manifest) (*Manifest, error) {
	base, err := a.Manifest(ctx, Ref{segment.Cluster, segment.Segment.Base})
	if digest := segment.Segment.BaseDigest; errors.Is(err, ErrGone) || err == nil && base.Digest != digest && !slices.Contains(base.EarlierDigests, digest) {
		return nil, nil
	}
	return base, err
}

// replayOf returns nil if a segment is missing between the snapshot and the last one.
func (a *Archive) replayOf(ctx context.Context, base, last *Manifest, time int64) (*Replay, error) {
	since := last.Segment.NeedsFrom()
	segments, err := a.Segments(ctx, last.Cluster, since, time)
	if err != nil || len(Stretches(segments)) != 1 || segments[0].Time > since || segments[len(segments)-1].Segment.End < time {
		return nil, err
	}
	return &Replay{time, since, base, segments}, nil
}

// Stretches splits segments where a recording ends, or has a segment missing.
func Stretches(segments []*Manifest) (stretches [][]*Manifest) {
	start := 0
	for i := range segments {
		if i+1 == len(segments) || !segments[i+1].Follows(segments[i]) {
			stretches, start = append(stretches, segments[start:i+1]), i+1
		}
	}
	return stretches
}

// FirstWhole returns the first segment of a stretch for which the stretch has every change since its base, or nil.
// Those before it only hold changes that it needs.
func FirstWhole(stretch []*Manifest) *Manifest {
	for _, m := range stretch {
		if m.Segment.NeedsFrom() >= stretch[0].Time {
			return m
		}
	}
	return nil
}

// Gaps returns, oldest first, what a cluster's segments declare, the time between them, and those that have lost their start.
func (a *Archive) Gaps(ctx context.Context, segments []*Manifest) (gaps []Gap, err error) {
	open, hasBase := map[[2]string]int{}, map[int64]bool{}
	add := func(gap Gap) {
		key := [2]string{gap.Kind, gap.Reason}
		if at, seen := open[key]; seen && gaps[at].End+1 >= gap.Start {
			gaps[at].End = max(gaps[at].End, gap.End)
		} else {
			open[key], gaps = len(gaps), append(gaps, gap)
		}
	}
	for i, m := range segments {
		if i > 0 && m.Time > segments[i-1].Segment.End+1 {
			add(Gap{Start: segments[i-1].Segment.End + 1, End: m.Time - 1, Reason: ReasonNotRecorded})
		}
		if _, asked := hasBase[m.Segment.Base]; !asked {
			base, err := a.baseOf(ctx, m)
			if err != nil && !IsDamage(err) {
				return nil, err
			}
			hasBase[m.Segment.Base] = base != nil
		}
		if !hasBase[m.Segment.Base] {
			add(Gap{Start: m.Time, End: m.Segment.End, Reason: ReasonStartLost})
		}
		for _, gap := range m.Segment.Gaps {
			add(gap)
		}
	}
	slices.SortStableFunc(gaps, func(a, b Gap) int { return cmp.Compare(a.Start, b.Start) })
	return gaps, nil
}
