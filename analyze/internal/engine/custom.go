package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kubesnap/analyze/internal/derive/custom"
	"kubesnap/analyze/internal/snapshot"
	"kubesnap/analyze/internal/sqltext"
	"kubesnap/internal/archive"
	"kubesnap/internal/config"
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
	rows, err := r.customRows(ctx, created.Name, job, snapshots)
	if err != nil {
		return "", created.Place.Errorf("table %s: %w", created.Name, err)
	}
	var list []string
	for i, column := range job.Table().Columns[:len(created.Columns)] {
		list = append(list, column.Name+" AS "+sqltext.Name(created.Columns[i].Name))
	}
	return fmt.Sprintf("SELECT %s FROM (%s)", strings.Join(append(list, "cluster", "snapshot_ts"), ", "), rows), nil
}

func (r *run) customRows(ctx context.Context, name string, job custom.Job, snapshots []*archive.Manifest) (string, error) {
	files, notices, err := r.deriver.Custom(ctx, name, job, snapshots)
	r.notices.Add(notices...)
	r.noticeDoubtfulColumns(schema.TableNamed(objectsName), snapshots, func() columnUse { return columnUse{all: r.selector != nil} })
	return r.selectFiles(job.Table(), files), err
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

// extended joins the user's columns to base, which selects a stored table, if the statement may read any.
func (r *run) extended(ctx context.Context, table *schema.Table, base string, snapshots []*archive.Manifest, builtIn bool) (string, error) {
	// All are computed together, since reading the objects is what takes time.
	job := r.extension(table, builtIn)
	if len(job.Columns) == 0 {
		return base, nil
	}
	columns := withColumns(table.Columns, custom.Describe(job.Columns))
	if !slices.ContainsFunc(job.Columns, func(c config.Column) bool { return r.use().has(c.Name) }) {
		var stored []string
		for _, column := range columns {
			if slices.Contains(table.Columns, column) {
				stored = append(stored, column.Name)
			}
		}
		return fmt.Sprintf("SELECT %s, cluster, snapshot_ts FROM (%s)", projection(columns, stored), base), nil
	}
	rows, err := r.customRows(ctx, table.Name, job, snapshots)
	if err != nil {
		return "", fmt.Errorf("your columns of %s: %w", table.Name, err)
	}
	computed := job.Table().Columns
	var list []string
	for _, column := range columns {
		if i := slices.IndexFunc(job.Columns, func(c config.Column) bool { return c.Name == column.Name }); i >= 0 {
			list = append(list, "own."+computed[len(job.Keys)+i].Name+" AS "+sqltext.Name(column.Name))
		} else {
			list = append(list, "stored."+sqltext.Name(column.Name))
		}
	}
	relation := fmt.Sprintf("SELECT %s, stored.cluster, stored.snapshot_ts FROM (%s) stored"+
		" LEFT JOIN (%s) own ON own.cluster = stored.cluster AND own.snapshot_ts = stored.snapshot_ts", strings.Join(list, ", "), base, rows)
	for i, key := range job.Keys {
		relation += fmt.Sprintf(" AND own.%s = coalesce(stored.%s, '')", computed[i].Name, sqltext.Name(key.Name))
	}
	return relation, nil
}
