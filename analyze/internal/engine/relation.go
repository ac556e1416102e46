package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kubesnap/analyze/internal/sqltext"
	"kubesnap/internal/archive"
	"kubesnap/schema"
	"kubesnap/sql"
)

// relation returns the SELECT that stands for a table of the catalog in a scope.
func (r *run) relation(ctx context.Context, name string, scope Scope) (string, error) {
	own := r.options.Extension != nil && !r.trusted && !r.builtIn && FindTable(r.options.Extension.Tables(), name) != nil
	if name == snapshotsName && !own {
		return r.snapshotsRelation(ctx, scope)
	}
	manifests, err := r.Manifests(ctx, scope)
	if err != nil {
		return "", err
	}
	if own {
		return r.options.Extension.Relation(ctx, r.Engine, r.binding(name, "", manifests, scope))
	}
	for _, view := range sql.Views() {
		if view.Name == name {
			return r.viewRelation(ctx, view, manifests, scope)
		}
	}
	table := schema.TableNamed(name)
	if manifests, err = r.covering(table, manifests, scope); err != nil {
		return "", err
	}
	if name == objectsName {
		r.warnOfNamedKinds(manifests)
	}
	if scope == Current && !r.trusted && len(r.namespaces) > 0 && isNamespaced(table) {
		r.warnOfMistypedNamespaces(ctx, table, manifests)
	}
	return r.extended(ctx, table, manifests, scope)
}

func (r *run) binding(table, base string, manifests []*archive.Manifest, scope Scope) Binding {
	return Binding{
		Table: table, Base: base, Snapshots: manifests, History: scope == History,
		Namespaces: r.namespaces, Statement: r.statement.Text, Trusted: r.trusted || r.builtIn, AllColumns: r.allColumns,
	}
}

func (r *run) extended(ctx context.Context, table *schema.Table, manifests []*archive.Manifest, scope Scope) (string, error) {
	base, err := r.narrowed(ctx, table, manifests)
	if extension := r.options.Extension; err == nil && extension != nil && len(extension.Columns(table.Name)) > 0 {
		return extension.Relation(ctx, r.Engine, r.binding(table.Name, base, manifests, scope))
	}
	return base, err
}

// viewRelation gives a view the tables that it reads, which -n never narrows.
func (r *run) viewRelation(ctx context.Context, view sql.View, manifests []*archive.Manifest, scope Scope) (string, error) {
	inner := run{Engine: r.AllNamespaces(), statement: sqltext.Statement{Text: view.Select}, trusted: true}
	manifests, err := inner.covering(schema.TableNamed(view.Reads[0]), manifests, scope)
	if err != nil {
		return "", err
	}
	var unknown gapList
	for _, manifest := range manifests {
		if pods := schema.TableNamed("pods"); !HasAllPods(manifest) {
			gap, _ := scopeGap(manifest, pods, nil)
			unknown.add(manifest, slices.DeleteFunc(append(tableGaps(manifest, pods), gap), func(why string) bool { return why == "" })...)
		}
	}
	if unknown.count > 0 {
		r.Warn("what is requested and free on each node is unknown (NULL) in %s", &unknown)
	}
	inputs := make([]string, len(view.Reads))
	for i, name := range view.Reads {
		var input string
		if name == snapshotsName {
			input = describeSnapshots(manifests, nil)
		} else if input, err = inner.extended(ctx, schema.TableNamed(name), manifests, scope); err != nil {
			return "", err
		}
		inputs[i] = fmt.Sprintf("%s AS (%s)", name, input)
	}
	return fmt.Sprintf("WITH %s FROM (%s)", strings.Join(inputs, ", "), view.Select), nil
}

// narrowed is stored, under -n. Objects of no namespace stay, as they do in kubectl.
func (e *Engine) narrowed(ctx context.Context, table *schema.Table, manifests []*archive.Manifest) (string, error) {
	all, err := e.stored(ctx, table, manifests)
	if err != nil || len(e.namespaces) == 0 || !isNamespaced(table) {
		return all, err
	}
	if table.HasColumn("namespace") {
		condition := "namespace IN (" + sqltext.QuoteAll(e.namespaces) + ")"
		if table.Name == objectsName {
			condition += " OR namespace IS NULL"
		}
		return fmt.Sprintf("FROM (%s) WHERE %s", all, condition), nil
	}
	parents, err := e.narrowed(ctx, schema.TableNamed(table.Parent.Table), manifests)
	return fmt.Sprintf("FROM (%s) child SEMI JOIN (%s) parent"+
		" ON parent.uid = child.%s AND parent.cluster = child.cluster AND parent.snapshot_ts = child.snapshot_ts",
		all, parents, sqltext.Name(table.Parent.Column)), err
}

// stored selects a table from those of the snapshots that have it. Files are read
// in groups that have the same columns: DuckDB takes a list's columns from its
// first file, and matching them by name would open every one.
func (e *Engine) stored(ctx context.Context, table *schema.Table, manifests []*archive.Manifest) (string, error) {
	files, err := e.fetch(ctx, table.Name, manifests)
	if err != nil || len(files) == 0 {
		return "SELECT " + projection(slices.Concat(table.Columns, schema.PartitionColumns()), nil) + " WHERE false", err
	}
	var groups [][]localFile
	for _, file := range files {
		at := slices.IndexFunc(groups, func(group []localFile) bool { return slices.Equal(group[0].columns, file.columns) })
		if at < 0 {
			at, groups = len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], file)
	}
	selects := make([]string, len(groups))
	for i, group := range groups {
		selects[i] = selectFiles(table, group)
	}
	return strings.Join(selects, " UNION ALL "), nil
}

func selectFiles(table *schema.Table, files []localFile) string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.path
	}
	return fmt.Sprintf("SELECT %s, cluster, snapshot_ts FROM read_parquet([%s],"+
		" hive_partitioning = true, hive_types = {cluster: VARCHAR, snapshot_ts: BIGINT})",
		projection(table.Columns, files[0].columns), sqltext.QuoteAll(paths))
}

// projection lists the columns, with NULL for those that are not present.
func projection(columns []schema.Column, present []string) string {
	list := make([]string, len(columns))
	for i, column := range columns {
		list[i] = sqltext.Name(column.Name)
		if !slices.Contains(present, column.Name) {
			list[i] = fmt.Sprintf("CAST(NULL AS %s) AS %s", column.Type, list[i])
		}
	}
	return strings.Join(list, ", ")
}
