package timeline

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"kubesnap/analyze/change"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/schema"
)

// follow walks the snapshots, and makes an entry wherever one differs from the last that could tell.
func (r *Report) follow(found *findings) {
	var last *sighting
	var since int64
	for _, m := range found.snapshots {
		seen := found.sightings[m.Time]
		switch {
		case seen != nil:
			if seen.object == nil && last != nil && last.object != nil && r.provesAbsence(m, last) {
				r.add(Entry{Time: m.Time, Type: Gone, UID: last.uid, Since: since, PodsRemain: true})
			}
			r.observe(m, since, last, seen)
			r.Present, r.LastSeen, r.GoneBy = r.Present+1, m.Time, 0
		case !r.provesAbsence(m, last):
			r.Unknown++
			continue
		case last != nil:
			r.add(Entry{Time: m.Time, Type: Gone, UID: last.uid, Since: since})
			r.GoneBy = m.Time
		}
		last, since = seen, m.Time
	}
}

func (r *Report) add(entry Entry) { r.Entries = append(r.Entries, entry) }

// provesAbsence reports whether the snapshot would have shown the subject in the way that it was last seen.
func (r *Report) provesAbsence(m *archive.Manifest, last *sighting) bool {
	if r.Namespace != "" && !snapshot.CoversNamespaces(m, []string{r.Namespace}) {
		return false
	}
	return snapshot.Listed(m, r.Kind) || r.Owner() && (last == nil || last.object == nil) && snapshot.Listed(m, snapshot.PodKind)
}

func (r *Report) observe(m *archive.Manifest, since int64, last, seen *sighting) {
	parts := partsOf(seen.object)
	if seen.object != nil {
		seen.containers, seen.declared = change.Containers(parts.Spec), seen
	} else if last != nil {
		seen.declared = last.declared
	}
	if seen.pods == nil && last != nil && !snapshot.Listed(m, snapshot.PodKind) {
		seen.pods = last.pods // Nothing is known to have changed.
	}
	entry := Entry{Time: m.Time, Type: Seen, UID: seen.uid, Since: since}
	isNew := seen.uid != "" && !slices.ContainsFunc(r.Entries, func(e Entry) bool { return e.UID == seen.uid })
	if isNew && seen.created != 0 {
		reused := slices.ContainsFunc(r.Entries, func(e Entry) bool { return e.UID != "" })
		r.add(Entry{Time: seen.created, Type: Created, UID: seen.uid, Reused: reused})
	}
	if last == nil || isNew {
		entry.Facts = seen.describe()
	} else {
		entry.Facts = seen.changesSince(last)
		if last.declared != nil && seen.object != nil {
			entry.Fields = change.Comparable(change.Fields("", last.declared.object, seen.object), last.declared.redaction, m.Redaction)
		}
		if len(entry.Facts)+len(entry.Fields) == 0 {
			return
		}
	}
	if r.Kind == snapshot.PodKind {
		r.addExits(seen)
	}
	for _, writer := range change.Writers(parts.Metadata.ManagedFields, since, m.Time) {
		r.add(Entry{Time: writer.Time, Type: Written, UID: seen.uid, Manager: writer.Manager})
	}
	r.add(entry)
}

// addExits tells when a pod's containers last failed, once for each failure.
func (r *Report) addExits(seen *sighting) {
	pod, err := schema.DecodePod(seen.object)
	if err != nil {
		return
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		for _, end := range []*corev1.ContainerStateTerminated{status.LastTerminationState.Terminated, status.State.Terminated} {
			if end == nil || end.ExitCode == 0 || end.FinishedAt.IsZero() {
				continue
			}
			exit := Entry{Time: end.FinishedAt.Unix(), Type: Exited, UID: seen.uid, Exit: Exit{status.Name, cmp.Or(end.Reason, "Error"), end.ExitCode}}
			if !slices.ContainsFunc(r.Entries, func(e Entry) bool { return e.Time == exit.Time && e.Exit == exit.Exit }) {
				r.add(exit)
			}
		}
	}
}
