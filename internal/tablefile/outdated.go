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
