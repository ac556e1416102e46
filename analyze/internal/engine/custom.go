package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kubesnap/analyze/internal/derive/custom"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/config"
	"kubesnap/internal/sqltext"
	"kubesnap/schema"
)

// createdRelation returns the SELECT for one of the user's own tables.
func (r *run) createdRelation(ctx context.Context, created *config.Table, snapshots []*archive.Manifest, scope snapshot.Scope) (string, error) {
	if created.Foreign != "" {
		return "", created.Place.Errorf("table %s is unavailable: %s\nkubesnap never runs a command or reads a file that a config file names.",
			created.Name, custom.WhyUnavailable(created))
	}
	resource, err := snapshot.FindKind(created.Resource, snapshots...)
	if err != nil {
		return "", fmt.Errorf("table %s: %w", created.Name, err)
	}
	needs := snapshot.TableOf(created.Name, resource.Kind, created.ClusterWide)
	if snapshots, err = r.covering(needs, snapshots, scope, r.namespaces()); err != nil {
		return "", err
	}
	// That is also what becomes of a misspelt resource.
	if scope != snapshot.History && snapshot.Cover(snapshots[0], resource.Kind, nil).Status.Outcome == archive.NotServed {
		r.notices.Add(snapshot.Notice{Code: snapshot.NotServed, Subject: created.Name, Names: []string{created.Resource}})
	}
	job := custom.Job{Search: snapshot.Search{Kinds: needs.Needs, Namespaces: r.namespaces()}, Steps: created.RowSource, Columns: created.Columns}
	if len(job.Columns) == 0 { // A Parquet file needs a column to count its rows by.
		job.Columns = []config.Column{{Type: config.Text}}
	}
	// Its rows have no key and may have no fixed order, so its columns are computed together.
	rows, err := r.customRows(ctx, created.Name, []custom.Job{job}, snapshots)
	if err != nil {
		return "", created.Place.Errorf("table %s: %w", created.Name, err)
	}
	var list []string
	for i, column := range job.Table().Columns[:len(created.Columns)] {
		list = append(list, column.Name+" AS "+sqltext.Name(created.Columns[i].Name))
	}
	return fmt.Sprintf("SELECT %s FROM (%s)", strings.Join(append(list, "cluster", "snapshot_ts"), ", "), rows[0]), nil
}

// customRows returns a SELECT for each job.
func (r *run) customRows(ctx context.Context, name string, jobs []custom.Job, snapshots []*archive.Manifest) ([]string, error) {
	files, notices, err := r.deriver.Custom(ctx, name, jobs, snapshots)
	r.notices.Add(notices...)
	r.noticeRedactedColumns(schema.TableNamed(objectsName), snapshots, func() columnUse { return columnUse{all: r.selector != nil} })
	selects := make([]string, len(jobs))
	for i, job := range jobs {
		selects[i] = r.selectFiles(job.Table(), files[i])
	}
	return selects, err
}

// extension returns what the user adds to a stored table. Built-in SQL takes only
// a node's descriptions from the user: its pool is theirs to say, but not what makes the sums.
func (e *Engine) extension(table *schema.Table, builtIn bool) custom.Job {
	job := e.custom.Extension(table.Name)
	job.Columns = slices.DeleteFunc(slices.Clone(job.Columns), func(c config.Column) bool {
		name := strings.ToLower(c.Name)
		return builtIn && (table.Name != "nodes" || c.Type != config.Text || !slices.Contains(nodeDescriptions[:userDescriptions], name))
	})
	return job
}

// extended adds the user's columns to base, which selects a stored table. Those that the statement cannot read are NULL.
func (r *run) extended(ctx context.Context, table *schema.Table, base string, snapshots []*archive.Manifest, builtIn bool) (string, error) {
	job := r.extension(table, builtIn)
	if len(job.Columns) == 0 {
		return base, nil
	}
	var list []string
	var joins strings.Builder
	var fromObjects []custom.Job
	used := false
	for _, column := range withColumns(table.Columns, custom.Describe(job.Columns)) {
		at := slices.IndexFunc(job.Columns, func(c config.Column) bool { return c.Name == column.Name })
		if at < 0 {
			list = append(list, "stored."+sqltext.Name(column.Name))
			continue
		}
		// The view costs finds prices by instance_type and region, without handing them on.
		if inView := builtIn && r.selector != nil; !r.use().has(column.Name) && (!inView || !slices.Contains([]string{"instance_type", "region"}, strings.ToLower(column.Name))) {
			list = append(list, projection([]schema.Column{column}, nil))
			continue
		}
		value, join, err := r.fromStoredLabels(ctx, table, job.Columns[at], fmt.Sprint("label", at), snapshots)
		if err != nil {
			return "", err
		}
		if value == "" {
			value = fmt.Sprintf("own%d.c%d", len(fromObjects), len(job.Keys))
			fromObjects = append(fromObjects, job.With(job.Columns[at]))
		}
		joins.WriteString(join)
		list, used = append(list, value+" AS "+sqltext.Name(column.Name)), true
	}
	if used {
		selects, err := r.customRows(ctx, table.Name, fromObjects, snapshots)
		if err != nil {
			return "", fmt.Errorf("your columns of %s: %w", table.Name, err)
		}
		for i, rows := range selects {
			fmt.Fprintf(&joins, " LEFT JOIN (%s) own%d ON own%[2]d.cluster = stored.cluster AND own%[2]d.snapshot_ts = stored.snapshot_ts", rows, i)
			for k, key := range job.Keys {
				fmt.Fprintf(&joins, " AND own%d.c%d = coalesce(stored.%s, '')", i, k, sqltext.Name(key.Name))
			}
		}
	}
	return fmt.Sprintf("SELECT %s, stored.cluster, stored.snapshot_ts FROM (%s) stored%s", strings.Join(list, ", "), base, &joins), nil
}

// maxConvertedLabels bounds the distinct values that are written into a statement.
const maxConvertedLabels = 10_000

// fromStoredLabels returns a label column as an expression over the table's own labels, and any join that it
// needs. Each distinct value is converted once. The expression is empty if the objects must be read.
func (r *run) fromStoredLabels(ctx context.Context, table *schema.Table, column config.Column, alias string, snapshots []*archive.Manifest) (value, join string, err error) {
	if len(column.Labels) == 0 || !table.HasColumn("labels") || slices.ContainsFunc(column.Labels, func(label config.Path) bool { return label.Up > 0 }) {
		return "", "", nil
	}
	var choices, conversions []string
	for _, label := range column.Labels {
		choices = append(choices, "stored.labels["+sqltext.Quote(label.Text)+"]")
	}
	label := "coalesce(" + strings.Join(choices, ", ") + ")"
	all, err := r.stored(ctx, table, snapshots)
	if err != nil {
		return "", "", err
	}
	imported := slices.ContainsFunc(snapshots, func(m *archive.Manifest) bool { return m.Source == archive.SourceImport })
	usable := true
	type distinctLabel struct {
		Known bool
		Text  *string
	}
	err = eachRow(ctx, r.db, fmt.Sprintf("SELECT DISTINCT labels IS NOT NULL AS known, %s AS text FROM (%s) stored", label, all), func(row distinctLabel) {
		usable = usable && row.Known
		if usable && row.Text != nil {
			converted, ok := custom.ConvertLabel(*row.Text, column.Type, imported)
			if column.Type != config.Text {
				conversions = append(conversions, fmt.Sprintf("(%s, %s)", sqltext.Quote(*row.Text), numberLiteral(converted)))
			}
			usable = ok && len(conversions) <= maxConvertedLabels
		}
	})
	switch {
	case err != nil:
		return "", "", r.blameFiles(ctx, err)
	case !usable:
		return "", "", nil
	case column.Type == config.Text:
		return label, "", nil
	}
	return fmt.Sprintf("%s.number::%s", alias, custom.Describe([]config.Column{column})[0].Type),
		fmt.Sprintf(" LEFT JOIN (VALUES %s) %s(text, number) ON %[2]s.text = %s", strings.Join(append(conversions, "(NULL::VARCHAR, NULL)"), ", "), alias, label), nil
}

func numberLiteral(number schema.Value) string {
	if number.Type == schema.Double {
		return fmt.Sprintf("'%v'::DOUBLE", number.Double)
	}
	return fmt.Sprintf("'%d'::BIGINT", number.Int)
}

// withSiteLabels has a site's own labels decide the pool, zone and capacity type of
// the nodes that carry them. So they hold for every answer, and for old snapshots.
func withSiteLabels(labels config.NodeLabels, nodes string) string {
	var replaced []string
	for i, keys := range [][]string{labels.Pool, labels.Zone} {
		column := []string{"pool", "zone"}[i]
		values := ""
		for _, key := range keys {
			values += fmt.Sprintf("nullif(labels[%s], ''), ", sqltext.Quote(key))
		}
		if len(keys) > 0 {
			replaced = append(replaced, fmt.Sprintf("coalesce(%s%s) AS %[2]s", values, column))
		}
	}
	var spot []string
	for _, label := range labels.Spot {
		if key, value, hasValue := strings.Cut(label, "="); hasValue {
			spot = append(spot, fmt.Sprintf("labels[%s] = %s", sqltext.Quote(key), sqltext.Quote(value)))
		} else {
			spot = append(spot, fmt.Sprintf("lower(labels[%s]) <> 'false'", sqltext.Quote(key)))
		}
	}
	if isSpot := strings.Join(spot, " OR "); isSpot != "" {
		replaced = append(replaced, fmt.Sprintf("if(%s, 1, is_spot) AS is_spot, if(%[1]s, 'spot', capacity_type) AS capacity_type", isSpot))
	}
	if replaced == nil {
		return nodes
	}
	return fmt.Sprintf("SELECT * REPLACE (%s) FROM (%s)", strings.Join(replaced, ", "), nodes)
}
