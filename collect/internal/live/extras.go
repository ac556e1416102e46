package live

import (
	"fmt"
	"slices"
	"strings"

	"kubesnap/internal/archive"
	"kubesnap/internal/human"
	"kubesnap/internal/lists"
	"kubesnap/schema"
)

// extras is what the included names add to the default kinds.
type extras struct {
	resources []resource
	// named are all the kinds that the names mean, default ones too.
	named []schema.Kind
	// unresolved are the names that the cluster did not explain.
	unresolved []archive.KindStatus
	warnings   []string
}

// extraNames returns the included names that only a cluster can explain.
func (s Selection) extraNames() (names []name, warnings []string) {
	for _, n := range s.include {
		_, known := n.known()
		if schema.NamesNeverStored(n.text) {
			warnings = append(warnings, fmt.Sprintf("%s is left out: Secrets and ConfigMaps are never listed or stored", n.text))
		} else if !known && !slices.ContainsFunc(names, n.sameAs) && !slices.ContainsFunc(s.exclude, n.sameAs) {
			names = append(names, n)
		}
	}
	return names, warnings
}

// resolve looks up the included names. One that means nothing is no error: the
// removal of an operator must not end a cluster's nightly snapshots.
func (s Selection) resolve(d *discovery) extras {
	names, warnings := s.extraNames()
	e := extras{warnings: warnings}
	for _, n := range s.include {
		if kind, known := n.known(); known {
			e.named = append(e.named, kind)
		}
	}
	for _, n := range names {
		served, err := d.search(n)
		meant := n.among(served)
		for _, r := range meant {
			e.named = append(e.named, r.filedAs())
			isNew := !slices.ContainsFunc(append(defaultResources(), e.resources...), func(other resource) bool { return other.filedAs() == r.filedAs() })
			if isNew && !schema.NamesNeverStored(r.qualifiedName()) {
				e.resources = append(e.resources, r)
			}
		}
		if len(meant) > 0 {
			continue
		}
		status := n.unresolved()
		if err != nil {
			status.Outcome, status.Detail = archive.Failed, err.Error()
		} else {
			e.warnings = append(e.warnings, fmt.Sprintf("the cluster lists no resource named %s%s", n.text, suggestion(n, served)))
		}
		e.unresolved = append(e.unresolved, status)
	}
	return e
}

func (n name) unresolved() archive.KindStatus {
	return archive.KindStatus{Group: n.qualifier, Kind: n.word, Resource: n.word, Outcome: archive.NotServed}
}

// idleExclusions warns of each excluded name that kept nothing out.
func (s Selection) idleExclusions(candidates []resource) (warnings []string) {
	for _, n := range s.exclude {
		if !slices.ContainsFunc(candidates, n.covers) && !slices.ContainsFunc(s.include, n.sameAs) && !schema.NamesNeverStored(n.text) {
			warnings = append(warnings, fmt.Sprintf("excluding %s changes nothing, because it would not be collected anyway%s", n.text, suggestion(n, candidates)))
		}
	}
	return warnings
}

func suggestion(n name, resources []resource) string {
	var names []string
	for _, r := range resources {
		if strings.Contains(n.text, ".") {
			names = append(names, r.qualifiedName())
		} else {
			names = append(names, r.Plural)
		}
	}
	return human.DidYouMean(n.text, names)
}

func defaultResources() []resource {
	return lists.Map(schema.Resources(), func(known schema.Resource) resource { return resource{Resource: known} })
}
