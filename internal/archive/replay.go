package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"

	"kubesnap/internal/human"
)

// The reasons for gaps that no recorder could declare.
const (
	ReasonNotRecorded = "nothing was recorded"
	ReasonStartLost   = "the snapshot or the changes that it starts from are gone"
)

// Replay is what it takes to rebuild a cluster at each second from Start to End: a snapshot, and the changes from Since on.
type Replay struct {
	Start, End, Since int64
	BaseTime          int64
	// Base is nil if those seconds cannot be replayed, and Fault then says why.
	Base  *Manifest
	Fault error
	// Segments are oldest first. Those that end before Start hold only changes that lead up to it.
	Segments []*Manifest
}

// Ref names the last second as a snapshot would be named.
func (r *Replay) Ref() Ref { return Ref{r.last().Cluster, r.End} }

func (r *Replay) last() *Manifest { return r.Segments[len(r.Segments)-1] }

// Manifest describes the last second, given the objects that have changed, and the number of all by KindStatus.Name.
func (r *Replay) Manifest(objects File, counts map[string]int64) *Manifest {
	m := *r.Base
	m.Time, m.Source, m.Kinds, m.Digest, m.EarlierDigests = r.End, SourceRecord, r.Kinds(), objects.SHA256, nil
	objects.Path, objects.Rows = m.Ref().dataPath(objects.Table, objects.SHA256[:tagLength]), 0
	for i, kind := range m.Kinds {
		m.Kinds[i].Objects = counts[kind.Name()]
		objects.Rows += counts[kind.Name()]
	}
	m.Files, m.Base = []File{objects}, r.Base
	return &m
}

// Kinds returns those of the snapshot. One that was not followed in the last second is not collected.
func (r *Replay) Kinds() []KindStatus {
	kinds, segment := slices.Clone(r.Base.Kinds), r.last().Segment
	for i, kind := range kinds {
		unknown := segment.gapAt(r.End, func(gap Gap) bool { return gap.Kind == kind.Name() && gap.Effect != SomeMissing })
		partly := segment.gapAt(r.End, func(gap Gap) bool { return gap.Kind == kind.Name() })
		switch {
		case slices.Contains(segment.Unwatched, kind.Name()):
			kinds[i].Outcome, kinds[i].Detail = Excluded, ""
		case unknown != nil:
			kinds[i].Outcome, kinds[i].Detail = Failed, unknown.Reason
		case partly != nil:
			kinds[i].Outcome, kinds[i].Detail = Salvaged, partly.Reason
		case r.Base.Source == SourceAudit && kind.Outcome == Salvaged: // The log has since shown what was missing at its start.
			kinds[i].Outcome, kinds[i].Detail = Collected, ""
		}
	}
	return kinds
}

func (s *Segment) gapAt(time int64, matters func(Gap) bool) *Gap {
	for i, gap := range s.Gaps {
		if gap.Start <= time && time <= gap.End && (gap.Kind == "" || matters(gap)) {
			return &s.Gaps[i]
		}
	}
	return nil
}

// Recording is a cluster's journal over some period. It is the one judge of which seconds can be replayed, and from what.
type Recording struct {
	// Segments are those that hold a second of the period, oldest first.
	Segments []*Manifest
	// bySegment has the replay of each of them.
	bySegment []*Replay
}

// Recording reads a cluster's journal from one second to another, both included.
func (a *Archive) Recording(ctx context.Context, cluster string, start, end int64) (*Recording, error) {
	segments, err := a.segments(ctx, cluster, start, end, true)
	if err != nil {
		return nil, err
	}
	r := &Recording{}
	for _, stretch := range Stretches(segments) {
		var previous *Replay
		for i, m := range stretch {
			if m.Segment.End < start {
				continue
			}
			replay := &Replay{Start: m.Time, End: m.Segment.End, Since: m.Segment.needsFrom(), BaseTime: m.Segment.Base}
			first := sort.Search(i, func(j int) bool { return stretch[j].Segment.End >= replay.Since })
			replay.Segments = slices.Clip(stretch[first : i+1])
			if previous != nil && previous.BaseTime == replay.BaseTime {
				replay.Base, replay.Fault = previous.Base, previous.Fault
			} else if err := a.findBase(ctx, replay); err != nil {
				return nil, err
			}
			r.Segments, r.bySegment, previous = append(r.Segments, m), append(r.bySegment, replay), replay
		}
	}
	return r, nil
}

// findBase sets a replay's Base, or its Fault.
func (a *Archive) findBase(ctx context.Context, replay *Replay) error {
	m, unbrokenFrom := replay.last(), replay.Segments[0].Time
	base, err := a.Manifest(ctx, Ref{m.Cluster, m.Segment.Base})
	switch digest := m.Segment.BaseDigest; {
	case errors.Is(err, ErrGone):
		replay.Fault = fmt.Errorf("the snapshot that they start from, taken at %s, is gone", human.UTC(m.Segment.Base))
	case unbrokenFrom > replay.Since:
		replay.Fault = fmt.Errorf("changes that were recorded between %s and %s are missing", human.UTC(replay.Since), human.UTC(unbrokenFrom-1))
	case IsDamage(err):
		replay.Fault = err
	case err != nil:
		return err
	case base.Digest != digest && !slices.Contains(base.EarlierDigests, digest):
		replay.Fault = fmt.Errorf("the snapshot that they start from, taken at %s, was replaced by a different one", human.UTC(base.Time))
	default:
		replay.Base = base
	}
	return nil
}

// Replays covers the segments with as few replays as it can, oldest first. While a recording
// is unbroken and can be replayed, its first snapshot serves for all of it.
func (r *Recording) Replays() (replays []*Replay) {
	for i, next := range r.bySegment {
		if i > 0 && next.last().Follows(r.Segments[i-1]) && errors.Is(next.Fault, r.bySegment[i-1].Fault) {
			joined := replays[len(replays)-1]
			joined.End, joined.Segments = next.End, append(joined.Segments, next.last())
		} else {
			replays = append(replays, new(*next))
		}
	}
	return replays
}

// Gaps returns, oldest first, those that overlap some seconds: the gaps that the
// recorder declared, the time between segments, and the time that cannot be replayed.
func (r *Recording) Gaps(start, end int64) (gaps []Gap) {
	newest := map[[2]string]int{}
	add := func(gap Gap) {
		key := [2]string{gap.Kind, gap.Reason}
		if at, seen := newest[key]; seen && gaps[at].End+1 >= gap.Start {
			gaps[at].End = max(gaps[at].End, gap.End)
		} else {
			newest[key], gaps = len(gaps), append(gaps, gap)
		}
	}
	for i, replay := range r.bySegment {
		if i > 0 && replay.Start > r.bySegment[i-1].End+1 {
			add(Gap{Start: r.bySegment[i-1].End + 1, End: replay.Start - 1, Reason: ReasonNotRecorded})
		}
		if replay.Base == nil {
			add(Gap{Start: replay.Start, End: replay.End, Reason: ReasonStartLost})
		}
		for _, gap := range replay.last().Segment.Gaps {
			add(gap)
		}
	}
	slices.SortStableFunc(gaps, func(a, b Gap) int { return cmp.Compare(a.Start, b.Start) })
	return slices.DeleteFunc(gaps, func(gap Gap) bool { return gap.End < start || gap.Start > end })
}

// LastKnown returns the replay that ends at the last second, up to the time given, at which a recorder knew the
// cluster. It is nil if that is no later than the snapshot. The gap is the one in which the time lies, if any.
func (a *Archive) LastKnown(ctx context.Context, snapshot Ref, time int64) (replay *Replay, gap *Gap, err error) {
	if time <= snapshot.Time {
		return nil, nil, nil
	}
	recording, err := a.Recording(ctx, snapshot.Cluster, snapshot.Time+1, time)
	if err != nil {
		return nil, nil, err
	}
	for _, replay := range slices.Backward(recording.bySegment) {
		if IsDamage(replay.Fault) {
			return nil, nil, replay.Fault
		}
		if time > replay.End {
			gap, time = cmp.Or(gap, &Gap{Start: replay.End + 1, End: time, Reason: ReasonNotRecorded}), replay.End
		}
		if replay.Base == nil {
			gap, time = cmp.Or(gap, &Gap{Start: replay.Start, End: replay.End, Reason: ReasonStartLost}), min(time, replay.Start-1)
			continue
		}
		isNeeded := func(gap Gap) bool {
			return gap.Effect == "" && slices.ContainsFunc(replay.Base.Kinds, func(k KindStatus) bool { return k.Name() == gap.Kind && !k.Optional })
		}
		for time >= replay.Start && time > snapshot.Time {
			open := replay.last().Segment.gapAt(time, isNeeded)
			if open == nil {
				replay.End = time
				return replay, gap, nil
			}
			gap, time = cmp.Or(gap, open), open.Start-1
		}
	}
	return nil, gap, nil
}

// unreplayable returns the recorded time of a cluster that has lost its snapshot or some earlier changes. Each End is moved back, perhaps
// to before its Start, to leave out the segments whose changes later seconds need: a prune or a copy keeps those for that alone.
func (a *Archive) unreplayable(ctx context.Context, cluster string) (lost []*Replay, err error) {
	// A prune may remove a journal and its snapshot between the reading of the one and of the other, so a loss must be seen twice.
	for range 2 {
		recording, err := a.Recording(ctx, cluster, 0, maxTime)
		if err != nil {
			return nil, err
		}
		lost = nil
		neededFrom := int64(maxTime + 1)
		for _, replay := range slices.Backward(recording.Replays()) {
			if replay.Base != nil || IsDamage(replay.Fault) {
				neededFrom = replay.Segments[0].Time
			} else {
				replay.End = min(replay.End, neededFrom-1)
				lost = slices.Insert(lost, 0, replay)
			}
		}
		if lost == nil {
			break
		}
	}
	return lost, nil
}
