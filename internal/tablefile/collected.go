// Package tablefile says which tables a snapshot has, writes a table's rows as
// Parquet, and reads a snapshot's objects back.
package tablefile

import (
	"slices"

	"kubesnap/internal/archive"
	"kubesnap/schema"
)

// Collected reports whether a snapshot has the kinds that a table needs, so that an empty table means
// that there were no such objects. A table that is the union of several kinds can do without those
// that nobody asked for, but not without one that was forbidden or failed.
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
