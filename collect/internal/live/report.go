package live

import (
	"cmp"
	"slices"
	"strings"

	"kubesnap/collect/internal/pipeline"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
	"kubesnap/schema"
)

// Report says what became of each kind.
type Report struct {
	Kinds    []archive.KindStatus
	Warnings []string
	// Listed has each list that was read to its end.
	Listed  []Listed
	reasons map[schema.Kind]reason
}

// reason says why a kind was not listed in full, in words that other kinds can share.
type reason struct {
	// forbiddenIn is "cluster-wide", or names the namespaces.
	forbiddenIn string
	failure     string
}

// Count records how many objects of each kind were stored, and which kinds lost some.
func (r *Report) Count(seen *pipeline.Seen) {
	for i := range r.Kinds {
		status := &r.Kinds[i]
		kind := schema.Kind{Group: status.Group, Name: status.Kind}
		status.Objects = seen.Counts[kind]
		lost := seen.LostCounts[kind]
		if lost == 0 {
			continue
		}
		loss := human.Count(lost, "object") + " could not be stored"
		if first := slices.IndexFunc(seen.Lost, func(f *pipeline.Fault) bool { return f.Kind == kind }); first >= 0 {
			loss += ": " + seen.Lost[first].Error()
		}
		delete(r.reasons, kind)
		status.Outcome, status.Detail = archive.Salvaged, strings.TrimPrefix(status.Detail+"; "+loss, "; ")
	}
}

// Gaps says what is missing from the snapshot, in one sentence for each cause.
func (r *Report) Gaps() []string {
	type sentence struct{ before, after string }
	var sentences []sentence
	kinds := map[sentence][]archive.KindStatus{}
	for _, kind := range r.Kinds {
		var s sentence
		switch why := r.reasons[schema.Kind{Group: kind.Group, Name: kind.Kind}]; {
		case why.forbiddenIn != "" && why.failure == "" && isUnasked(kind):
			continue
		case why.forbiddenIn != "" && why.failure == "":
			s = sentence{"no permission to list ", " " + why.forbiddenIn}
		case kind.Outcome == archive.Salvaged:
			s = sentence{"some ", " are missing: " + kind.Detail}
		case kind.Incomplete():
			s = sentence{"could not collect ", ": " + cmp.Or(why.failure, kind.Detail)}
		case kind.Outcome == archive.NotServed && kind.Group == metricsGroup:
			s = sentence{"the cluster does not serve ", ", so the snapshot holds no usage; metrics-server provides it"}
		default:
			continue
		}
		if kinds[s] == nil {
			sentences = append(sentences, s)
		}
		kinds[s] = append(kinds[s], kind)
	}
	var gaps []string
	for _, s := range sentences {
		if first := kinds[s][0]; len(kinds[s]) == 1 && first.Outcome == archive.Failed {
			s.after = ": " + first.Detail
		}
		gaps = append(gaps, s.before+strings.Join(resourceNames(kinds[s]), ", ")+s.after)
	}
	return gaps
}

// Forbidden returns the names of the kinds that may not be listed at all, and
// whether others may be listed in only some of the namespaces.
func (r *Report) Forbidden() (names []string, inSomeNamespaces bool) {
	var forbidden []archive.KindStatus
	for _, kind := range r.Kinds {
		if isUnasked(kind) {
			continue
		}
		if kind.Outcome == archive.Forbidden {
			forbidden = append(forbidden, kind)
		} else if r.reasons[schema.Kind{Group: kind.Group, Name: kind.Kind}].forbiddenIn != "" {
			inSomeNamespaces = true
		}
	}
	return resourceNames(forbidden), inSomeNamespaces
}

// isUnasked reports whether a kind is one that an earlier release's role does not
// grant, and that nobody named. Its refusal is no news, night after night.
func isUnasked(kind archive.KindStatus) bool {
	return kind.Optional && schema.Kind{Group: kind.Group, Name: kind.Kind}.Optional()
}

func resourceNames(kinds []archive.KindStatus) []string {
	var names []string
	for _, kind := range kinds {
		names = append(names, qualify(kind.Resource, kind.Group))
	}
	return names
}
