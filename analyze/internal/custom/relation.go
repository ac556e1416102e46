package custom

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/kinds"
	"kubesnap/analyze/internal/sqltext"
	"kubesnap/internal/archive"
	"kubesnap/internal/config"
	"kubesnap/internal/human"
	"kubesnap/schema"
)

// Relation returns the SELECT for one of the user's tables, or for a stored
// table with the user's columns.
func (x *Extension) Relation(ctx context.Context, e *engine.Engine, binding engine.Binding) (string, error) {
	if binding.Base == "" {
		return x.createdRelation(ctx, e, x.own(binding.Table), binding)
	}
	return x.extendedRelation(ctx, e, schema.TableNamed(binding.Table), binding)
}

func (x *Extension) createdRelation(ctx context.Context, e *engine.Engine, table *config.Table, binding engine.Binding) (string, error) {
	if table.Foreign != "" {
		return "", table.Place.Errorf("table %s is unavailable: %s\nkubesnap never runs a command or reads a file that a config file names.", table.Name, whyForeign(table))
	}
	inputs, err := covering(e, table, binding)
	if err != nil {
		return "", err
	}
	work := job{table: table.Name, steps: table.RowSource, columns: table.Columns, namespaces: binding.Namespaces}
	rows, err := x.rows(ctx, e, work, inputs)
	if err != nil {
		return "", table.Place.Errorf("table %s: %w", table.Name, err)
	}
	var list []string
	for i, column := range table.Columns {
		list = append(list, cachedName(i)+" AS "+sqltext.Name(column.Name))
	}
	return fmt.Sprintf("SELECT %s FROM %s", strings.Join(append(list, "cluster", "snapshot_ts"), ", "), rows), nil
}

// covering returns the snapshots that hold the table's resource. Lacking it is
// an error for the one snapshot that was asked for, and a warning in a history.
func covering(e *engine.Engine, table *config.Table, binding engine.Binding) ([]input, error) {
	var inputs []input
	var missing error
	var caveats []string
	for _, m := range binding.Snapshots {
		found, err := kinds.Find(m, table.Resource)
		caveat := ""
		if err == nil {
			found.ClusterWide = found.ClusterWide || table.ClusterWide
			caveat, err = found.Coverage(m, binding.Namespaces)
		}
		if err != nil {
			missing = cmp.Or(missing, err)
			continue
		}
		if caveat != "" {
			caveats = append(caveats, caveat)
		}
		// That is also what becomes of a misspelt resource.
		if found.Status.Outcome == archive.NotServed && !binding.History {
			e.Warn("%s is empty: the cluster served no %s", table.Name, table.Resource)
		}
		inputs = append(inputs, input{m, []schema.Kind{found.Kind}})
	}
	if missing != nil && (!binding.History || len(inputs) == 0) {
		return nil, fmt.Errorf("table %s needs %w", table.Name, missing)
	}
	if missing != nil {
		cause, _, _ := strings.Cut(missing.Error(), "\n")
		e.Warn("history.%s has no rows for %s; it needs %s", table.Name, human.Count(len(binding.Snapshots)-len(inputs), "snapshot"), cause)
	}
	if len(caveats) > 0 {
		e.Warn("%s may lack rows in %s: %s", table.Name, human.Count(len(caveats), "snapshot"), caveats[0])
	}
	return inputs, nil
}

func (x *Extension) extendedRelation(ctx context.Context, e *engine.Engine, table *schema.Table, binding engine.Binding) (string, error) {
	added := x.extended[table.Name]
	visible := slices.DeleteFunc(slices.Clone(added.columns), func(c config.Column) bool { return binding.Trusted && !describesNode(table, c) })
	computed := len(visible) > 0 && len(binding.Snapshots) > 0 && (binding.AllColumns || namesAny(binding.Statement, visible))
	// All are computed together, since reading the objects is what takes time.
	work := job{table: table.Name, steps: added.steps, columns: slices.Concat(added.keys, added.columns), keys: len(added.keys)}
	var replaced, appended []string
	for _, column := range visible {
		value := fmt.Sprintf("CAST(error(%s) AS %s)", sqltext.Quote(engine.ColumnLeftOut), sqlType(column.Type))
		if computed {
			value = "own." + cachedName(work.keys+slices.IndexFunc(added.columns, func(c config.Column) bool { return c.Name == column.Name }))
		}
		if value += " AS " + sqltext.Name(column.Name); hasColumn(table.Columns, column.Name) {
			replaced = append(replaced, value)
		} else {
			appended = append(appended, value)
		}
	}
	stored := "stored.* EXCLUDE (cluster, snapshot_ts)"
	if len(replaced) > 0 {
		stored += " REPLACE (" + strings.Join(replaced, ", ") + ")"
	}
	list := slices.Concat([]string{stored}, appended, []string{"stored.cluster", "stored.snapshot_ts"})
	relation := fmt.Sprintf("SELECT %s FROM (%s) stored", strings.Join(list, ", "), binding.Base)
	if !computed {
		return relation, nil
	}
	inputs := make([]input, len(binding.Snapshots))
	for i, m := range binding.Snapshots {
		inputs[i] = input{m, table.Needs}
	}
	rows, err := x.rows(ctx, e, work, inputs)
	if err != nil {
		return "", fmt.Errorf("your columns of %s: %w", table.Name, err)
	}
	relation += " LEFT JOIN " + rows + " own ON own.cluster = stored.cluster AND own.snapshot_ts = stored.snapshot_ts"
	for i, key := range added.keys {
		relation += fmt.Sprintf(" AND own.%s = coalesce(stored.%s, '')", cachedName(i), sqltext.Name(key.Name))
	}
	return relation, nil
}

// describesNode reports whether kubesnap's own SQL takes the user's column in
// place of the stored one. A node's pool is the user's to say; what makes the sums is not.
func describesNode(table *schema.Table, column config.Column) bool {
	return table.Name == "nodes" && column.Type == config.Text &&
		slices.Contains([]string{"instance_type", "zone", "region", "pool", "gpu_type"}, strings.ToLower(column.Name))
}

// namesAny reports whether a statement plainly uses one of the columns. It may
// miss a use, as in FROM pods or to_json(p), which then raises engine.ColumnLeftOut.
func namesAny(statement string, columns []config.Column) bool {
	var previous sqltext.Token
	for _, token := range sqltext.Tokens(statement) {
		isColumn := func(c config.Column) bool { return strings.EqualFold(c.Name, token.Text) }
		if token.Is("*") && previous.Is("SELECT", "DISTINCT", ",", ".") || token.IsName() && slices.ContainsFunc(columns, isColumn) {
			return true
		}
		previous = token
	}
	return false
}
