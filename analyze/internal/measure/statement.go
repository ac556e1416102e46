package measure

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"text/template"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/render"
	"kubesnap/analyze/internal/sqltext"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
	"kubesnap/schema"
	"kubesnap/sql"
)

// Scope gives the snapshots behind pods, baseline.pods and history.pods.
type Scope struct {
	Current, Baseline, History []*archive.Manifest
}

// Statement is SQL that `kubesnap query` would take as it is.
type Statement struct {
	Scope
	SQL string
}

func (s Statement) engine(e *engine.Engine) *engine.Engine {
	return e.Over(map[engine.Scope][]*archive.Manifest{engine.Current: s.Current, engine.Baseline: s.Baseline, engine.History: s.History})
}

// Each runs a statement whose columns depend on the resources and groupings.
func (s Statement) Each(ctx context.Context, e *engine.Engine, visit func(Row)) error {
	return s.engine(e).EachRow(ctx, s.SQL, func(columns map[string]int, values []any) { visit(Row{columns, values}) })
}

// Select runs a statement whose rows fit T.
func Select[T any](ctx context.Context, e *engine.Engine, s Statement) ([]T, error) {
	return engine.Select[T](ctx, s.engine(e), s.SQL, nil)
}

// Statement fills in the template sql/queries/NAME.sql, which may use those of
// parts.sql. In it, `table "pods"` is that table, or an empty stand-in if no
// snapshot has it, and `has "pods"` tells which.
func (s Scope) Statement(name string, data any) Statement {
	functions := template.FuncMap{
		"table": s.table, "has": s.has, "quote": sqltext.Quote, "quoteAll": sqltext.QuoteAll,
	}
	var text strings.Builder
	parsed := template.Must(template.New(name).Funcs(functions).Parse(sql.Query("parts") + sql.Query(name)))
	if err := parsed.Execute(&text, data); err != nil {
		panic(err)
	}
	return Statement{s, strings.TrimSpace(text.String())}
}

func (s Scope) has(qualified string) bool {
	snapshots, name := s.Current, qualified
	if rest, ok := strings.CutPrefix(qualified, "history."); ok {
		snapshots, name = s.History, rest
	} else if rest, ok := strings.CutPrefix(qualified, "baseline."); ok {
		snapshots, name = s.Baseline, rest
	}
	return slices.ContainsFunc(snapshots, func(m *archive.Manifest) bool {
		_, collected := m.File(name)
		return collected
	})
}

func (s Scope) table(qualified string) string {
	if s.has(qualified) {
		return qualified
	}
	var columns []string
	table := schema.TableNamed(qualified[strings.IndexByte(qualified, '.')+1:])
	for _, column := range slices.Concat(table.Columns, schema.PartitionColumns()) {
		columns = append(columns, "NULL::"+string(column.Type)+" AS "+sqltext.Name(column.Name))
	}
	return "(/* " + qualified + " was not collected */ SELECT " + strings.Join(columns, ", ") + " WHERE false)"
}

// Row is one row of a result, valid during the visit. A column that the
// statement does not have reads as NULL.
type Row struct {
	columns map[string]int
	values  []any
}

func (r Row) value(column string) any {
	if i, ok := r.columns[column]; ok {
		return r.values[i]
	}
	return nil
}

// Text returns "" for NULL, and JSON for a list, map or struct.
func (r Row) Text(column string) string { return render.Text(r.value(column)) }

// Texts returns a list of text.
func (r Row) Texts(column string) []string {
	items, _ := r.value(column).([]any)
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = render.Text(item)
	}
	return texts
}

// Map returns a map of text.
func (r Row) Map(column string) map[string]string {
	members, _ := r.value(column).(render.Object)
	pairs := make(map[string]string, len(members))
	for _, member := range members {
		pairs[member.Name] = render.Text(member.Value)
	}
	return pairs
}

// Rows returns a list of structs.
func (r Row) Rows(column string) []Row {
	items, _ := r.value(column).([]any)
	rows := make([]Row, len(items))
	for i, item := range items {
		members, _ := item.(render.Object)
		rows[i].columns = map[string]int{}
		for at, member := range members {
			rows[i].columns[member.Name], rows[i].values = at, append(rows[i].values, member.Value)
		}
	}
	return rows
}

// Amount returns Unknown for NULL.
func (r Row) Amount(column string) Amount {
	switch value := r.value(column).(type) {
	case float64:
		return Amount(value)
	case int64:
		return Amount(value)
	case json.Number:
		if number, err := value.Float64(); err == nil {
			return Amount(number)
		}
	}
	return Unknown
}

// Int returns 0 for NULL.
func (r Row) Int(column string) int64 {
	if amount := r.Amount(column); amount.Known() {
		return int64(amount)
	}
	return 0
}

// Flag reports whether the column is true or 1.
func (r Row) Flag(column string) bool { return r.value(column) == true || r.Int(column) == 1 }

// Show writes statements for `kubesnap query`, under a comment with the flags
// that aim it at the same snapshots.
func Show(out render.Output, statements ...Statement) error {
	scope := statements[0].Scope
	all := slices.Concat(scope.Current, scope.History)
	flags := " --all-clusters"
	if len(ByClusters(all)) == 1 {
		flags = " --cluster " + human.Printable(all[0].Cluster)
		for _, m := range scope.Current {
			flags += " --at " + human.UTC(m.Time)
		}
		for _, m := range scope.Baseline {
			flags += " --baseline " + human.UTC(m.Time)
		}
		if len(scope.Current) == 0 {
			flags += " --since " + human.UTC(all[0].Time) + " --until " + human.UTC(all[len(all)-1].Time)
		}
	}
	text := "-- Run with: kubesnap query" + flags + " -f FILE\n"
	for _, statement := range statements {
		text += "\n" + statement.SQL + ";\n"
	}
	_, err := io.WriteString(out.Writer, text)
	return err
}
