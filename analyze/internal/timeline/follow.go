package timeline

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"kubesnap/analyze/internal/change"
	"kubesnap/analyze/internal/measure"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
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
				// Its pods outlast it.
				r.add(Entry{Time: m.Time, Type: Gone, UID: last.uid, Since: since, Text: "deleted, but some of its pods remain"})
			}
			r.observe(m, since, last, seen)
			r.Present, r.LastSeen, r.GoneBy = r.Present+1, m.Time, 0
		case !r.provesAbsence(m, last):
			r.Blind++
			continue
		case last != nil:
			text := "last seen " + measure.Date(since, measure.Clock)
			if last.object == nil {
				text = "no unfinished pods; " + text
			}
			r.add(Entry{Time: m.Time, Type: Gone, UID: last.uid, Since: since, Text: text})
			r.GoneBy = m.Time
		}
		last, since = seen, m.Time
	}
}

func (r *Report) add(entry Entry) { r.Entries = append(r.Entries, entry) }

// provesAbsence reports whether the snapshot would have shown the subject in the way that it was last seen.
func (r *Report) provesAbsence(m *archive.Manifest, last *sighting) bool {
	if r.Namespace != "" && !measure.Covers(m, []string{r.Namespace}) {
		return false
	}
	return measure.Whole(m, r.Kind) || r.Owner() && (last == nil || last.object == nil) && measure.Whole(m, measure.PodKind)
}

func (r *Report) observe(m *archive.Manifest, since int64, last, seen *sighting) {
	var parts struct {
		Spec     json.RawMessage
		Metadata struct{ ManagedFields json.RawMessage }
	}
	if json.Unmarshal(seen.object, &parts) == nil {
		seen.containers, seen.declared = change.Containers(parts.Spec), seen
	} else if last != nil {
		seen.declared = last.declared
	}
	if seen.pods == nil && last != nil && !measure.Whole(m, measure.PodKind) {
		seen.pods = last.pods // Nothing is known to have changed.
	}
	entry := Entry{Time: m.Time, Type: Seen, UID: seen.uid, Since: since}
	isNew := seen.uid != "" && !slices.ContainsFunc(r.Entries, func(e Entry) bool { return e.UID == seen.uid })
	if isNew && seen.created != nil {
		text := "uid " + seen.uid
		if slices.ContainsFunc(r.Entries, func(e Entry) bool { return e.UID != "" }) {
			text = "a new object under the same name, " + text
		}
		r.add(Entry{Time: *seen.created, Type: Created, UID: seen.uid, Text: text})
	}
	var facts []string
	if last == nil || isNew {
		facts = seen.describe()
	} else {
		facts = seen.changesSince(last)
		if entry.summarised = len(facts) > 0; last.declared != nil && seen.object != nil {
			entry.Fields = change.Fields("", last.declared.object, seen.object)
		}
		if len(facts)+len(entry.Fields) == 0 {
			return
		}
	}
	if r.Kind == measure.PodKind {
		r.addExits(seen)
	}
	for _, writer := range change.Writers(parts.Metadata.ManagedFields, since, m.Time) {
		r.add(Entry{Time: writer.Time, Type: Written, UID: seen.uid, Text: "by " + writer.Manager})
	}
	switch {
	case len(facts) > 0:
		entry.Text = strings.Join(facts, ", ")
	case len(entry.Fields) > 0:
		entry.Text = human.Count(len(entry.Fields), "field") + " changed"
	default:
		entry.Text = "present"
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
			exit := Entry{Time: end.FinishedAt.Unix(), Type: Exited, UID: seen.uid,
				Text: fmt.Sprintf("container %s: %s, exit code %d", status.Name, cmp.Or(end.Reason, "Error"), end.ExitCode)}
			if !slices.ContainsFunc(r.Entries, func(e Entry) bool { return e.Time == exit.Time && e.Text == exit.Text }) {
				r.add(exit)
			}
		}
	}
}

// usual facts go without saying, until they become true again. An empty one is unknown.
var usual = []string{"", "not cordoned", "0 restarts", "0 failed", "0 succeeded", "0 pending"}

// facts returns what is said before the containers, and what after.
func (s *sighting) facts() (opening, closing []string) {
	if len(s.state) > 0 {
		opening, closing = s.state[:1], slices.Clone(s.state[1:])
	}
	if s.pods == nil {
		return opening, closing
	}
	if len(s.state) == 0 {
		closing = append(closing, fmt.Sprintf("%d/%d ready", s.pods.Ready, s.pods.Pods))
	}
	closing = append(closing, fmt.Sprintf("%d pending", s.pods.Pending))
	if len(s.pods.Nodes) > 0 {
		closing = append(closing, "on "+measure.Fitting(s.pods.Nodes, 44))
	}
	return opening, closing
}

func (s *sighting) describe() []string {
	opening, closing := s.facts()
	return slices.DeleteFunc(slices.Concat(opening, change.Describe(s.containers), closing), func(fact string) bool { return slices.Contains(usual, fact) })
}

func (s *sighting) changesSince(last *sighting) []string {
	wasOpening, wasClosing := last.facts()
	before := slices.Concat(wasOpening, wasClosing, []string{""})
	if last.declared != nil && last.object == nil {
		opening, _ := last.declared.facts()
		before = append(before, opening...)
	}
	if last.pods == nil {
		before = append(before, "0 pending")
	}
	opening, closing := s.facts()
	var steps []string
	for _, step := range change.Steps(last.containers, s.containers) {
		steps = append(steps, step.Outcome())
	}
	return slices.DeleteFunc(slices.Concat(opening, steps, closing), func(fact string) bool { return slices.Contains(before, fact) })
}
