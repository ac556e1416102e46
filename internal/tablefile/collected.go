// Package tablefile says which tables a snapshot has, writes a table's rows as
// Parquet, and reads a snapshot's objects back.
package tablefile

import (
	"slices"

	"kubesnap/internal/archive"
	"kubesnap/schema"
)

// Collected reports whether the outcomes of a snapshot's kinds give it a table:
// not collected is not zero. A table of
// several kinds, each with rows of its own, does without those that nobody asked
// for, but not without one that was refused or lost.
func Collected(table *schema.Table, manifest *archive.Manifest) bool {
	var outcomes []archive.Outcome
	for _, kind := range table.Needs {
		status, _ := manifest.Kind(kind.Group, kind.Name)
		outcomes = append(outcomes, status.Outcome)
	}
	for _, kind := range table.AlsoFrom {
		if status, _ := manifest.Kind(kind.Group, kind.Name); status.Objects > 0 {
			outcomes = append(outcomes, status.Outcome)
		}
	}
	isKnown := func(o archive.Outcome) bool {
		return o == archive.Collected || o == archive.NotServed || o == archive.Salvaged
	}
	if table.Union {
		return slices.ContainsFunc(outcomes, isKnown) && !slices.Contains(outcomes, archive.Forbidden) && !slices.Contains(outcomes, archive.Failed)
	}
	return !slices.ContainsFunc(outcomes, func(o archive.Outcome) bool { return !isKnown(o) })
}
