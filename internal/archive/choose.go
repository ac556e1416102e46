package archive

import (
	"errors"
	"fmt"
	"sort"

	"kubesnap/internal/human"
)

// ErrNoSnapshot says that no snapshot matches a time.
var ErrNoSnapshot = errors.New("no snapshot")

// Choice is the snapshot that is used for a moment.
type Choice struct {
	Ref
	// Index is its place in the list.
	Index int
	// Nearer is the next snapshot, if that is nearer to the time asked for.
	Nearer *Ref
}

// Choose picks from one cluster's list the newest snapshot at or before a
// moment: for a date its end, and for the zero Moment the newest of all.
func Choose(refs []Ref, at Moment) (Choice, error) {
	if len(refs) == 0 {
		return Choice{}, fmt.Errorf("there is %w to choose from", ErrNoSnapshot)
	}
	start, end := at.Resolve(refs)
	i := firstAfter(refs, end) - 1
	if i < 0 {
		return Choice{}, fmt.Errorf("cluster %s has %w at or before %s\nIts first is at %s.",
			refs[0].Cluster, ErrNoSnapshot, human.UTC(end), human.UTC(refs[0].Time))
	}
	choice := Choice{Ref: refs[i], Index: i}
	// A snapshot within the day asked for is as near as can be.
	if i+1 < len(refs) && refs[i+1].Time-end < start-refs[i].Time {
		choice.Nearer = &refs[i+1]
	}
	return choice, nil
}

// Between returns the part of one cluster's list from since to until, both
// included. A zero Moment sets no limit.
func Between(refs []Ref, since, until Moment) []Ref {
	if len(refs) == 0 {
		return nil
	}
	from := 0
	if since.Given() {
		start, _ := since.Resolve(refs)
		from = firstAfter(refs, start-1)
	}
	_, end := until.Resolve(refs)
	return refs[from:max(from, firstAfter(refs, end))]
}

// Resolve is Span, with the times of a cluster's snapshots for latest and first.
func (m Moment) Resolve(refs []Ref) (start, end int64) {
	switch m.form {
	case fixed:
		return m.start, m.end
	case first:
		return refs[0].Time, refs[0].Time
	default:
		return refs[len(refs)-1].Time, refs[len(refs)-1].Time
	}
}

func firstAfter(refs []Ref, seconds int64) int {
	return sort.Search(len(refs), func(i int) bool { return refs[i].Time > seconds })
}

// ByCluster splits a list from ListAll into one for each cluster.
func ByCluster(refs []Ref) [][]Ref {
	var lists [][]Ref
	for len(refs) > 0 {
		end := sort.Search(len(refs), func(i int) bool { return refs[i].Cluster != refs[0].Cluster })
		lists, refs = append(lists, refs[:end:end]), refs[end:]
	}
	return lists
}
