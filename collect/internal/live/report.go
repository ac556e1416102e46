package live

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kubesnap/collect/internal/pipeline"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
	"kubesnap/schema"
)

// Report says what became of each kind.
type Report struct {
	results  []*kindResult
	warnings []string
}

type kindResult struct {
	archive.KindStatus
	// lists are those that were read to their end.
	lists []Listed
	// forbiddenIn is "cluster-wide", or names the namespaces. It and failure say why
	// the kind was not listed in full, in words that other kinds can share.
	forbiddenIn, failure string
}

func (r *Report) add() *kindResult {
	r.results = append(r.results, &kindResult{})
	return r.results[len(r.results)-1]
}

// Kinds returns the outcomes, for a manifest.
func (r *Report) Kinds() (kinds []archive.KindStatus) {
	for _, result := range r.results {
		kinds = append(kinds, result.KindStatus)
	}
	return kinds
}

// Lists returns each list that was read to its end.
func (r *Report) Lists() (lists []Listed) {
	for _, result := range r.results {
		lists = append(lists, result.lists...)
	}
	return lists
}

// KindOf returns the kind that a status is about.
func KindOf(status archive.KindStatus) schema.Kind {
	return schema.Kind{Group: status.Group, Name: status.Kind}
}

// Count records how many objects of each kind were stored, and which kinds lost some.
func (r *Report) Count(seen *pipeline.Seen) {
	for _, result := range r.results {
		kind := KindOf(result.KindStatus)
		result.Objects = seen.Counts[kind]
		if seen.LostCounts[kind] == 0 {
			continue
		}
		loss := human.Count(seen.LostCounts[kind], "object") + " could not be stored"
		if first := slices.IndexFunc(seen.Lost, func(f *pipeline.Fault) bool { return f.Kind == kind }); first >= 0 {
			loss += ": " + seen.Lost[first].Error()
		}
		result.forbiddenIn, result.failure = "", ""
		result.Outcome, result.Detail = archive.Salvaged, strings.TrimPrefix(result.Detail+"; "+loss, "; ")
	}
}

// emptyNamespaces catches a mistyped -n, which the server answers with empty lists.
func (r *Report) emptyNamespaces(namespaces []string) (warnings []string) {
	for _, namespace := range namespaces {
		lists := slices.DeleteFunc(r.Lists(), func(list Listed) bool { return list.Namespace != namespace })
		if len(lists) > 0 && !slices.ContainsFunc(lists, func(list Listed) bool { return list.count > 0 }) {
			warnings = append(warnings, fmt.Sprintf("nothing was found in namespace %s; is it spelled right?", namespace))
		}
	}
	return warnings
}

// Warnings says, after any about the selection, what is missing from the snapshot, in one sentence for each cause.
func (r *Report) Warnings() []string {
	type sentence struct{ before, after string }
	var sentences []sentence
	kinds := map[sentence][]*kindResult{}
	for _, kind := range r.results {
		var s sentence
		switch isOnlyForbidden := kind.forbiddenIn != "" && kind.failure == ""; {
		case isOnlyForbidden && kind.needsNoPermission():
			continue
		case isOnlyForbidden:
			s = sentence{"no permission to list ", " " + kind.forbiddenIn}
		case kind.Outcome == archive.Salvaged:
			s = sentence{"some ", " are missing: " + kind.Detail}
		case kind.Incomplete():
			s = sentence{"could not collect ", ": " + cmp.Or(kind.failure, kind.Detail)}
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
	warnings := slices.Clone(r.warnings)
	for _, s := range sentences {
		var names []string
		for _, kind := range kinds[s] {
			names = append(names, qualify(kind.Resource, kind.Group))
		}
		if first := kinds[s][0]; len(names) == 1 && first.Outcome == archive.Failed {
			s.after = ": " + first.Detail
		}
		warnings = append(warnings, s.before+strings.Join(names, ", ")+s.after)
	}
	return warnings
}

// Forbidden returns the names of the kinds that may not be listed at all, and
// whether others may be listed in only some of the namespaces.
func (r *Report) Forbidden() (names []string, inSomeNamespaces bool) {
	for _, kind := range r.results {
		switch {
		case kind.needsNoPermission():
		case kind.Outcome == archive.Forbidden:
			names = append(names, qualify(kind.Resource, kind.Group))
		case kind.forbiddenIn != "":
			inSomeNamespaces = true
		}
	}
	return names, inSomeNamespaces
}

// needsNoPermission is true of an optional kind that the user did not name. Many roles do not grant those, and a nightly warning would be noise.
func (k *kindResult) needsNoPermission() bool { return k.Optional && KindOf(k.KindStatus).Optional() }
