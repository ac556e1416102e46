package archive

import (
	"slices"
)

// The reasons for keeping a snapshot that recorded changes are replayed from.
const (
	ReasonJournal  = "a journal starts from it"
	ReasonRecorder = "a recorder starts from it"
)

// expiredUsage returns the windows that end at least keep seconds before their cluster's newest, and none if keep is 0.
func expiredUsage(windows []Inspection, keep, now int64) (expired []Decision) {
	newest := map[string]int64{}
	for _, found := range windows {
		newest[found.Cluster] = min(now, found.Time)
	}
	for _, found := range windows {
		if keep > 0 && found.Manifest != nil && found.Time <= newest[found.Cluster]-keep {
			expired = append(expired, Decision{Inspection: found})
		}
	}
	return expired
}

func (i Inspection) segment() *Segment {
	if i.Manifest == nil {
		return nil
	}
	return i.Manifest.Segment
}

// expiredChanges tells the segments that end at least keep seconds before their cluster's newest, and none if keep is 0.
func expiredChanges(segments []Inspection, keep, now int64) func(*Manifest) bool {
	newest := map[string]int64{}
	for _, found := range segments {
		if segment := found.segment(); segment != nil {
			newest[found.Cluster] = max(newest[found.Cluster], min(now, segment.End))
		}
	}
	return func(m *Manifest) bool { return keep > 0 && m.Segment.End <= newest[m.Cluster]-keep }
}

// planJournal removes the unwanted segments, except those whose changes a later segment needs. They
// go newest first, so that whatever an interrupted prune leaves can still be replayed.
func planJournal(segments []Inspection, isUnwanted func(*Manifest) bool) (removed []Decision, kept []Inspection) {
	neededFrom := map[string]int64{}
	for _, found := range slices.Backward(segments) {
		segment := found.segment()
		from, isNeeded := neededFrom[found.Cluster]
		switch {
		case segment != nil && !isUnwanted(found.Manifest):
			neededFrom[found.Cluster] = segment.needsFrom()
		case segment != nil && (!isNeeded || segment.End < from):
			removed = append(removed, Decision{Inspection: found})
			continue
		}
		kept = append(kept, found)
	}
	return removed, kept
}

// pinBases adds the snapshots that segments start from. For a segment that cannot be read, that is probably the last one before it.
func pinBases(pins map[Ref]string, segments, snapshots []Inspection) {
	for _, found := range segments {
		if segment := found.segment(); segment != nil {
			pins[Ref{found.Cluster, segment.Base}] = ReasonJournal
			continue
		}
		for _, snapshot := range slices.Backward(snapshots) {
			if snapshot.Cluster == found.Cluster && snapshot.Time <= found.Time {
				pins[snapshot.Ref] = ReasonJournal
				break
			}
		}
	}
}
