package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"kubesnap/analyze/internal/derive"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/lists"
	"kubesnap/internal/sqltext"
	"kubesnap/schema"
	"kubesnap/sql"
)

// relation returns the SELECT that stands for a table of the catalog in a scope.
func (r *run) relation(ctx context.Context, name string, scope snapshot.Scope) (string, error) {
	created := r.custom.Created(name)
	if r.builtIn {
		created = nil
	}
	if name == snapshotsTable.Name && created == nil {
		return r.snapshotsRelation(ctx, scope)
	}
	for _, recorded := range recordedTables() {
		if recorded.Name == name && created == nil {
			return r.recordedRelation(ctx, recorded)
		}
	}
	snapshots, err := r.snapshotsOf(ctx, scope)
	if err != nil {
		return "", err
	}
	if created != nil {
		return r.createdRelation(ctx, created, snapshots, scope)
	}
	for _, view := range sql.Views() {
		if view.Name == name {
			return r.viewRelation(ctx, view, snapshots, scope)
		}
	}
	table := schema.TableNamed(name)
	if snapshots, err = r.covering(table, snapshots, scope, r.namespaces()); err != nil {
		return "", err
	}
	if r.selector != nil {
		r.noticeRedactedColumns(table, snapshots, r.use)
		r.noticeColumnsNotGiven(table, snapshots)
		r.noticeGuessedNodes(table, snapshots, r.use)
		r.noticeUncollectedKinds(table, snapshots)
		if scope == snapshot.Current {
			r.noticeMistypedNamespaces(ctx, table, snapshots)
		}
	}
	if _, hasStandIn := standIns[name]; hasStandIn && r.condensed != "" {
		return r.condensedRelation(ctx, table, snapshots)
	}
	base, err := r.narrowed(ctx, table, snapshots)
	if err != nil {
		return "", err
	}
	return r.extended(ctx, table, base, snapshots, r.builtIn)
}

func (r *run) snapshotsOf(ctx context.Context, scope snapshot.Scope) ([]*archive.Manifest, error) {
	if r.selector == nil {
		return r.given.of(scope), nil
	}
	choice, err := r.selector.Choose(ctx, scope)
	if err != nil {
		return nil, err
	}
	r.notices.Add(choice.Notices...)
	return choice.Snapshots, nil
}

// namespaces are those that a user's statement is narrowed to.
func (r *run) namespaces() []string {
	if r.selector == nil {
		return nil
	}
	return r.selector.Namespaces
}

// narrowed is stored, in the run's namespaces. Objects of no namespace stay, as they do in kubectl.
func (r *run) narrowed(ctx context.Context, table *schema.Table, snapshots []*archive.Manifest) (string, error) {
	all, err := r.stored(ctx, table, snapshots)
	if err != nil || len(r.namespaces()) == 0 || snapshot.NamespacedTable(table) == nil {
		return all, err
	}
	if table.HasColumn("namespace") {
		condition := "namespace IN (" + sqltext.QuoteAll(r.namespaces()) + ")"
		if table.Name == objectsName {
			condition += " OR namespace IS NULL"
		}
		return fmt.Sprintf("FROM (%s) WHERE %s", all, condition), nil
	}
	parents, err := r.narrowed(ctx, schema.TableNamed(table.Parent.Table), snapshots)
	return fmt.Sprintf("FROM (%s) child SEMI JOIN (%s) parent"+
		" ON parent.uid = child.%s AND parent.cluster = child.cluster AND parent.snapshot_ts = child.snapshot_ts",
		all, parents, sqltext.Name(table.Parent.Column)), err
}

// stored selects a built-in table from snapshots that cover it.
func (r *run) stored(ctx context.Context, table *schema.Table, snapshots []*archive.Manifest) (string, error) {
	files, err := r.deriver.Table(ctx, table, snapshots, r.mayRead)
	r.willRead(r.archive, snapshots, table)
	if table.Name == "nodes" {
		return withSiteLabels(r.siteLabels, r.selectFiles(table, files)), err
	}
	return r.selectFiles(table, files), err
}

// selectFiles reads files in groups that have the same columns: DuckDB takes a
// list's columns from its first file, and matching them by name would open every one.
func (e *Engine) selectFiles(table *schema.Table, files []derive.File) string {
	var columns, paths [][]string
	var selects []string
	for _, file := range files {
		if file.Overlay != nil {
			selects = append(selects, e.selectOverlaid(table, file))
			continue
		}
		at := slices.IndexFunc(columns, func(group []string) bool { return slices.Equal(group, file.Columns) })
		if at < 0 {
			at, columns, paths = len(columns), append(columns, file.Columns), append(paths, nil)
		}
		paths[at] = append(paths[at], file.Path)
	}
	for i := range columns {
		selects = append(selects, fmt.Sprintf("SELECT %s, cluster, snapshot_ts FROM read_parquet([%s],"+
			" hive_partitioning = true, hive_types = {cluster: VARCHAR, snapshot_ts: BIGINT})", projection(table.Columns, columns[i]), e.pathList(paths[i])))
	}
	return cmp.Or(strings.Join(selects, " UNION ALL "), noRows(table))
}

func (e *Engine) selectOverlaid(table *schema.Table, file derive.File) string {
	isSamePod := lists.Map(file.Overlay.Keys, func(key string) string { return fmt.Sprintf("base.%s IS NOT DISTINCT FROM outdated.%[1]s", key) })
	base := e.fromFiles(projection(table.Columns, file.Columns), []string{file.Path}, file.Overlay.Moment.Cluster, file.Overlay.Moment.Time)
	return fmt.Sprintf("%s base ANTI JOIN %s outdated ON %s", base, e.readFiles(file.Overlay.Outdated), strings.Join(isSamePod, " AND "))
}

// readFiles reads files without taking their folders for columns.
func (e *Engine) readFiles(paths ...string) string {
	return fmt.Sprintf("read_parquet([%s], hive_partitioning = false)", e.pathList(paths))
}

func noRows(table *schema.Table) string {
	return "SELECT " + projection(slices.Concat(table.Columns, schema.PartitionColumns()), nil) + " WHERE false"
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
