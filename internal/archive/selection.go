package archive

import (
	"cmp"
	"context"
	"slices"
)

// Selection is a part of an archive that gives the same answers as the whole for some time. Each list is in order of cluster, then time.
type Selection struct {
	Snapshots, Segments, Usage []Ref
	// Choices are the snapshots that were chosen for a moment at which nothing was recorded.
	Choices []Choice
	// Fault is the damage that kept Select from telling which snapshots and segments the journal needs.
	Fault error
}

// Select chooses what to copy of one cluster, or with "" of each: what stands for one moment if at is
// given, and otherwise everything from since to until. With recorded time comes all that it is replayed from.
func (a *Archive) Select(ctx context.Context, cluster string, at, since, until Moment) (*Selection, error) {
	// The journal is listed first, so that no segment is newer than the list of snapshots.
	segments, segmentsErr := a.Journal().listAny(ctx, cluster)
	usage, usageErr := a.Usage().listAny(ctx, cluster)
	snapshots, err := a.ListAll(ctx, cluster)
	if err = cmp.Or(err, segmentsErr, usageErr); err != nil {
		return nil, err
	}
	if !at.Given() && !since.Given() && !until.Given() {
		return &Selection{Snapshots: snapshots, Segments: segments, Usage: usage}, nil
	}
	s := &Selection{}
	for _, own := range ByCluster(snapshots) {
		name := own[0].Cluster
		start, end := int64(0), int64(maxTime)
		if since.Given() {
			start, _ = since.Resolve(own)
		}
		if until.form == fixed || until.form == first {
			_, end = until.Resolve(own)
		}
		chosen := slices.Clone(Between(own, since, until))
		var choice Choice
		if at.Given() {
			if choice, err = Choose(own, at); err != nil {
				continue
			}
			chosen = []Ref{choice.Ref}
			// A date, latest and first mean a snapshot.
			start, end = at.Resolve(own)
			if start != end {
				start, end = choice.Time, choice.Time
			}
		} else {
			s.Usage = append(s.Usage, Between(ofCluster(usage, name), At(start), At(end))...)
		}
		needed, from, err := a.neededFor(ctx, own, start, end)
		if err != nil && !IsDamage(err) {
			return nil, err
		}
		if at.Given() && len(needed) == 0 {
			s.Choices = append(s.Choices, choice)
		}
		chosen = append(chosen, needed...)
		slices.SortFunc(chosen, func(a, b Ref) int { return cmp.Compare(a.Time, b.Time) })
		s.Snapshots, s.Fault = append(s.Snapshots, slices.Compact(chosen)...), cmp.Or(s.Fault, err)
		s.Segments = append(s.Segments, Between(ofCluster(segments, name), At(from), At(end))...)
	}
	return s, nil
}

// neededFor returns the snapshots that answer for the recorded seconds from start to end, and when the first segment that those need begins.
func (a *Archive) neededFor(ctx context.Context, snapshots []Ref, start, end int64) (needed []Ref, from int64, err error) {
	if start == 0 || start > end {
		return nil, start, nil
	}
	if before, err := Choose(snapshots, At(start)); err == nil {
		replay, gap, err := a.LastKnown(ctx, before.Ref, start)
		if replay != nil || gap != nil || err != nil {
			needed = append(needed, before.Ref)
		}
		switch {
		case err != nil:
			return needed, before.Time, err
		case replay != nil:
			start = replay.End
		case before.Time == start:
			start++
		}
	}
	if start > end {
		return needed, start, nil
	}
	recording, err := a.Recording(ctx, snapshots[0].Cluster, start, end)
	if err != nil {
		return needed, start, err
	}
	for _, replay := range recording.bySegment {
		start = min(start, replay.Segments[0].Time)
		if replay.Base != nil || IsDamage(replay.Fault) {
			needed = append(needed, Ref{snapshots[0].Cluster, replay.BaseTime})
		}
	}
	return needed, start, nil
}

func ofCluster(refs []Ref, cluster string) []Ref {
	return slices.DeleteFunc(slices.Clone(refs), func(ref Ref) bool { return ref.Cluster != cluster })
}

// listAny is ListAll for a cluster that need not exist.
func (a *Archive) listAny(ctx context.Context, cluster string) ([]Ref, error) {
	if cluster == "" {
		return a.ListAll(ctx, "")
	}
	return a.List(ctx, cluster)
}

// CopyJournal is Copy for segments. If a recorder merges some into an earlier one meanwhile, it copies that one again.
func (a *Archive) CopyJournal(ctx context.Context, to *Archive, segments []Ref, options CopyOptions) (all []Copied, err error) {
	for len(segments) > 0 {
		results, err := a.Journal().Copy(ctx, to.Journal(), segments, options)
		all = append(all, results...)
		if err != nil {
			return all, err
		}
		var vanished []Ref
		for _, copied := range results {
			if copied.Result == "" && copied.Fault == nil {
				vanished = append(vanished, copied.Ref)
			}
		}
		segments = nil
		for _, own := range ByCluster(vanished) {
			merged, err := a.Segments(ctx, own[0].Cluster, own[0].Time, own[len(own)-1].Time)
			if err != nil {
				return all, err
			}
			for _, m := range merged {
				segments = append(segments, m.Ref())
			}
		}
	}
	return all, nil
}
