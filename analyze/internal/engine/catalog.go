package engine

import (
	"context"
	"slices"
	"strings"

	"kubesnap/internal/archive"
	"kubesnap/schema"
	"kubesnap/sql"
)

// Extension adds columns to stored tables, and tables of its own.
type Extension interface {
	// Tables returns its own tables. In a user's SQL, one replaces the built-in table of its name.
	Tables() []*schema.Table
	// Columns returns what it adds to a stored table. One with a stored column's name replaces it.
	Columns(table string) []schema.Column
	// Dirs returns the absolute folders that its relations read.
	Dirs() []string
	// Relation returns the SELECT for one of its own or its extended tables, for
	// one statement. It may call the engine's Objects, PathFor and Warn.
	Relation(ctx context.Context, e *Engine, binding Binding) (string, error)
}

// Binding is a statement's need for a table.
type Binding struct {
	Table string
	// Base selects the stored table, narrowed by -n. It is empty for the extension's own.
	Base string
	// Snapshots are those in Base, or all of the scope for the extension's own table.
	Snapshots  []*archive.Manifest
	History    bool
	Namespaces []string
	// Statement is the SQL that is being run.
	Statement string
	// Trusted marks SQL of our own, which expects the stored columns' types and no others.
	Trusted bool
	// AllColumns is set on a second try, after ColumnLeftOut was raised.
	AllColumns bool
}

// ColumnLeftOut is the error for a relation to raise in place of a column that
// it did not compute. DuckDB drops the columns that a statement does not read.
const ColumnLeftOut = "a column from the config file was needed unexpectedly; name it in the query"

// Catalog describes everything that a query can name: stored tables, views,
// snapshots and the extension's tables, each with the columns that a query sees.
// The extension may be nil.
func Catalog(extension Extension) []*schema.Table {
	var tables []*schema.Table
	add := func(table schema.Table) {
		table.Columns = slices.Concat(table.Columns, schema.PartitionColumns())
		tables = append(tables, &table)
	}
	for _, stored := range schema.Tables() {
		table := *stored
		if extension != nil {
			table.Columns = merged(table.Columns, extension.Columns(table.Name))
		}
		add(table)
	}
	for _, view := range sql.Views() {
		table := schema.Table{Name: view.Name, Doc: view.Doc}
		for _, column := range view.Columns {
			table.Columns = append(table.Columns, schema.Column{Name: column.Name, Type: schema.Type(column.Type), Doc: column.Doc})
		}
		add(table)
	}
	add(snapshotsTable())
	if extension != nil {
		for _, table := range extension.Tables() {
			tables = slices.DeleteFunc(tables, func(t *schema.Table) bool { return strings.EqualFold(t.Name, table.Name) })
			add(*table)
		}
	}
	return tables
}

func merged(stored, added []schema.Column) []schema.Column {
	columns := slices.Clone(stored)
	for _, column := range added {
		if at := slices.IndexFunc(columns, func(c schema.Column) bool { return strings.EqualFold(c.Name, column.Name) }); at >= 0 {
			columns[at] = column
		} else {
			columns = append(columns, column)
		}
	}
	return columns
}

// Catalog describes everything that this engine's queries can name.
func (e *Engine) Catalog() []*schema.Table { return Catalog(e.options.Extension) }

// FindTable returns the table with that name in any letter case, or nil.
func FindTable(catalog []*schema.Table, name string) *schema.Table {
	for _, table := range catalog {
		if strings.EqualFold(table.Name, name) {
			return table
		}
	}
	return nil
}

// TableNames returns the names of the tables.
func TableNames(catalog []*schema.Table) []string {
	names := make([]string, len(catalog))
	for i, table := range catalog {
		names[i] = table.Name
	}
	return names
}
