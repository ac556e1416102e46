package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/sqltext"
	"kubesnap/schema"
	"kubesnap/sql"
)

// viewTable describes a view, without the partition columns.
func viewTable(view sql.View) schema.Table {
	table := schema.Table{Name: view.Name, Doc: view.Doc}
	if view.Widens {
		table.Columns = slices.Clone(schema.TableNamed(view.Reads[0]).Columns)
	}
	for _, column := range view.Columns {
		table.Columns = append(table.Columns, schema.Column{Name: column.Name, Type: schema.Type(column.Type), Doc: column.Doc})
	}
	return table
}

// viewRelation gives a view the tables that it reads. Of those only the first, which gives it its rows, is narrowed to namespaces.
func (r *run) viewRelation(ctx context.Context, view sql.View, snapshots []*archive.Manifest, scope snapshot.Scope) (string, error) {
	snapshots, err := r.covering(schema.TableNamed(view.Reads[0]), snapshots, scope, r.namespaces())
	if err != nil {
		return "", err
	}
	use := sync.OnceValue(func() columnUse {
		use := columnUse{r.use().all, maps.Clone(r.use().names)}
		use.addComputed(view.Select)
		return use
	})
	r.useInViews.addComputed(view.Select)
	inputs := make([]string, len(view.Reads))
	for i, name := range view.Reads {
		table, read := schema.TableNamed(name), r.stored
		if name == "prices" {
			if inputs[i], err = r.pricesInput(ctx, inputs[:i]); err != nil {
				return "", err
			}
			continue
		}
		if table == nil {
			inputs[i] = fmt.Sprintf("%s AS (%s)", name, describeSnapshots(snapshotRows(snapshots), nil))
			r.noticeUnknownTotals(snapshots)
			continue
		}
		if i == 0 {
			read = r.narrowed
		}
		having := snapshot.Having(table, snapshots)
		r.noticeRedactedColumns(table, having, func() columnUse { return use().within(view, table) })
		input, err := read(ctx, table, having)
		if err == nil {
			input, err = r.extended(ctx, table, input, having, true)
		}
		if err != nil {
			return "", err
		}
		inputs[i] = fmt.Sprintf("%s AS NOT MATERIALIZED (%s)", name, input)
	}
	columns := slices.Concat(viewTable(view).Columns, schema.PartitionColumns())
	list := make([]string, len(columns))
	for i, column := range columns {
		list[i] = sqltext.Name(column.Name)
	}
	relation := fmt.Sprintf("WITH %s SELECT %s FROM (%s)", strings.Join(inputs, ", "), strings.Join(list, ", "), view.Select)
	if len(r.namespaces()) > 0 && slices.Contains(list, sqltext.Name("namespace")) {
		relation += " WHERE namespace IN (" + sqltext.QuoteAll(r.namespaces()) + ")"
	}
	return relation, nil
}

// within keeps SELECT * of a view from counting as a use of columns that the view does not hand on.
func (u columnUse) within(view sql.View, table *schema.Table) columnUse {
	if !u.all || view.Widens && view.Reads[0] == table.Name {
		return u
	}
	var named columnUse
	named.add(sqltext.Tokens(view.Select))
	return named
}
