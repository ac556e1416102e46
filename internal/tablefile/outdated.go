package tablefile

import (
	"slices"

	"kubesnap/internal/archive"
	"kubesnap/schema"
)

// OutdatedColumns returns, in the table's order, the columns that a snapshot's file
// predates or holds by an older rule. It is nil for a table that is not stored.
func OutdatedColumns(m *archive.Manifest, table *schema.Table) []string {
	file, stored := m.File(table.Name)
	if !stored {
		return nil
	}
	corrected := slices.Concat(table.Corrections[min(max(file.Rules, 0), len(table.Corrections)):]...)
	var outdated []string
	for _, column := range table.Columns {
		if !slices.Contains(file.Columns, column.Name) || slices.Contains(corrected, column.Name) {
			outdated = append(outdated, column.Name)
		}
	}
	return outdated
}

// MissesRows reports whether a snapshot's file was written before the table took
// rows from its AlsoFrom kinds, although the snapshot has objects of them.
func MissesRows(m *archive.Manifest, table *schema.Table) bool {
	file, stored := m.File(table.Name)
	return stored && file.Rules < len(table.Corrections) && slices.ContainsFunc(table.AlsoFrom, func(kind schema.Kind) bool {
		status, _ := m.Kind(kind.Group, kind.Name)
		return status.Objects > 0
	})
}
