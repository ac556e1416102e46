package engine

import (
	"context"
	"slices"
	"strings"

	"kubesnap/analyze/internal/duck"
	"kubesnap/analyze/internal/sqltext"
	"kubesnap/schema"
)

// EachRow is Each for a trusted query whose columns are not known in advance.
// The values are of the types that package render lists, in a slice that is reused.
func (e *Engine) EachRow(ctx context.Context, query string, visit func(columns map[string]int, values []any)) error {
	r := run{Engine: e, statement: sqltext.Statements(query)[0], trusted: true}
	err := r.execute(ctx, func(rows *duck.Rows) error {
		columns := map[string]int{}
		for i, name := range rows.Columns() {
			columns[name] = i
		}
		return rows.Each(func(values []any) error {
			r.delivered = true
			visit(columns, values)
			return nil
		})
	})
	return r.diagnose(err, query)
}

// Redefines reports whether the user's configuration replaces a stored column of
// the table, so that its files alone do not tell what a query would see.
func (e *Engine) Redefines(table string) bool {
	extension := e.options.Extension
	return extension != nil && slices.ContainsFunc(extension.Columns(table), func(c schema.Column) bool {
		return schema.TableNamed(table).HasColumn(strings.ToLower(c.Name))
	})
}
