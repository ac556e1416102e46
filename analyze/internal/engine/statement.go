package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"text/template"

	"kubesnap/analyze/internal/derive"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/sqltext"
	"kubesnap/schema"
	"kubesnap/sql"
)

// Inputs gives the snapshots behind pods, baseline.pods and history.pods in one of
// our own statements. Its caller judges their coverage: a table is simply empty
// for a snapshot that lacks it.
type Inputs struct {
	Current, Baseline, History []*archive.Manifest
	// Replay is the recorded time behind states.
	Replay *archive.Replay
	// Periods are the time behind history.changes and the other recorded tables, which are named without the function table.
	Periods []snapshot.Period
}

// At is Inputs for one snapshot.
func At(m *archive.Manifest) Inputs { return Inputs{Current: []*archive.Manifest{m}} }

func (o Inputs) of(scope snapshot.Scope) []*archive.Manifest {
	return map[snapshot.Scope][]*archive.Manifest{snapshot.Current: o.Current, snapshot.Baseline: o.Baseline, snapshot.History: o.History}[scope]
}

// Selection returns the one in which a user's statement would see the same snapshots.
func (o Inputs) Selection() snapshot.Selection {
	all := slices.Concat(o.Current, o.History)
	if len(snapshot.ByCluster(all)) > 1 {
		return snapshot.Selection{AllClusters: true}
	}
	selection := snapshot.Selection{Cluster: all[0].Cluster}
	if len(o.Current) > 0 {
		selection.At = archive.At(all[0].Time)
	} else {
		selection.Since, selection.Until = archive.At(all[0].Time), archive.At(all[len(all)-1].Time)
	}
	if len(o.Baseline) > 0 {
		selection.Baseline = archive.At(o.Baseline[0].Time)
	}
	return selection
}

// covering returns a table, named with its prefix, and the snapshots that have it.
func (o Inputs) covering(qualified string) (*schema.Table, []*archive.Manifest) {
	scope, name, _ := strings.Cut(withScope(qualified), ".")
	table := schema.TableNamed(name)
	return table, snapshot.Having(table, o.of(snapshot.Scope(scope)))
}

// Statement is one of our own queries, with its snapshots and its parameters.
type Statement struct {
	Inputs
	name      string
	data      any
	inParts   bool
	condensed Condensed
}

// Statement is the template sql/queries/NAME.sql, filled in with data. It may use
// the templates of sql.Shared, and these functions:
//
//	table "history.pods"   names a table; every stored table must be named so
//	has "pod_usage"        reports whether some snapshot has it, and any others named
//	quote, quoteAll        write text, or a list of it, as literals
//	rollup "name" data     is a template's rows over the history, cached for each snapshot
//	members "p"            is how many pods or nodes that row stands for: see Condense
//	states "pods"          is a table's rows in each state that the Replay saw its objects in
func (o Inputs) Statement(name string, data any) Statement {
	return Statement{Inputs: o, name: name, data: data}
}

// InParts has the statement run over one part of the history after another, so that DuckDB's memory does not
// grow with its length. Each row must come from one snapshot. An order by time holds across the parts.
func (s Statement) InParts() Statement {
	s.inParts = true
	return s
}

// SQL returns the statement as `kubesnap query` takes it.
func (s Statement) SQL() (string, error) {
	orEmpty := func(qualified string) string {
		if table, snapshots := s.covering(qualified); len(snapshots) == 0 {
			return "(/* " + qualified + " was not collected */ " + noRows(table) + ")"
		}
		return qualified
	}
	return s.Condense("").expand(orEmpty, func(text string) (string, error) { return "(" + text + ")", nil }, nil)
}

func (s Statement) expand(table func(qualified string) string, rollup, states func(text string) (string, error)) (string, error) {
	parsed := template.New(s.name)
	execute := func(name string, data any) (string, error) {
		var text strings.Builder
		err := parsed.ExecuteTemplate(&text, name, data)
		return text.String(), err
	}
	var rollupErr error // The template would bury it in its own words.
	parsed.Funcs(template.FuncMap{
		"table": table, "quote": sqltext.Quote, "quoteAll": sqltext.QuoteAll,
		"has": func(tables ...string) bool {
			return !slices.ContainsFunc(tables, func(qualified string) bool { _, snapshots := s.covering(qualified); return len(snapshots) == 0 })
		},
		"members": func(row string) string {
			if s.condensed == "" {
				return "1"
			}
			return row + ".members"
		},
		"states": func(table string) (text string, err error) {
			text, rollupErr = states(table)
			return text, rollupErr
		},
		"rollup": func(name string, data any) (text string, err error) {
			text, err = execute(name, data)
			if err == nil {
				text, rollupErr = rollup(text)
			}
			return text, cmp.Or(err, rollupErr)
		},
	})
	if _, err := parsed.Parse(sql.Shared() + sql.Query(s.name)); err != nil {
		return "", err
	}
	text, err := execute(s.name, s.data)
	return strings.TrimSpace(text), cmp.Or(rollupErr, err)
}

// Select runs a statement and returns its rows. See Each.
func Select[T any](ctx context.Context, e *Engine, s Statement) (rows []T, err error) {
	err = Each(ctx, e, s, func(row T) { rows = append(rows, row) })
	return rows, err
}

// Each streams the rows of a statement, read as Scan says. Visit must not run another.
func Each[T any](ctx context.Context, e *Engine, s Statement, visit func(T)) error {
	parts := [][]*archive.Manifest{s.History}
	if s.inParts && len(s.History) > 0 {
		parts = derive.Parts(s.History, e.condensing(s.condensed))
	}
	for i, part := range parts {
		var named []string
		var use columnUse
		text, err := s.expand(func(table string) string { named = append(named, table); return withScope(table) },
			func(text string) (string, error) {
				use.addComputed(text)
				if i == 0 && len(parts) > 1 { // Filled at once, it shows its progress as one task.
					if _, err := e.rollup(ctx, text, s.History, s.condensed); err != nil {
						return "", err
					}
				}
				return e.rollup(ctx, text, part, s.condensed)
			}, func(table string) (string, error) { return e.states(ctx, table, s.Replay) })
		if err != nil {
			return err
		}
		inputs := s.Inputs
		inputs.History = part
		r := e.ownRun(text, inputs, s.condensed)
		if i == 0 {
			use.add(r.statement.Tokens)
			for _, qualified := range slices.Compact(slices.Sorted(slices.Values(named))) {
				table, snapshots := s.covering(qualified)
				e.noticeRedactedColumns(table, snapshots, func() columnUse { return use })
				e.noticeGuessedNodes(table, snapshots, func() columnUse { return use })
			}
		}
		if err := r.executeOwn(ctx, func(text string) error { return eachRow(ctx, e.db, text, visit) }); err != nil {
			return err
		}
	}
	return nil
}

func withScope(table string) string {
	if strings.Contains(table, ".") {
		return table
	}
	return string(snapshot.Current) + "." + table
}

func (e *Engine) ownRun(text string, inputs Inputs, condensed Condensed) *run {
	r := &run{Engine: e, statement: sqltext.Statements(text)[0], given: inputs, condensed: condensed, builtIn: true}
	r.use = sync.OnceValue(func() (use columnUse) { use.add(r.statement.Tokens); return use })
	return r
}

// executeOwn writes out each table that is named with its scope. To learn from DuckDB which views
// are missing, one by one, takes longer than most of our statements do.
func (r *run) executeOwn(ctx context.Context, try func(text string) error) error {
	return r.execute(ctx, func() error {
		var text strings.Builder
		tokens, written, relations := r.statement.Tokens, 0, map[viewName]string{}
		for i := 0; i+2 < len(tokens); i++ {
			view := viewName{tokens[i].Text, tokens[i+2].Text}
			if !tokens[i].IsName() || scopes[view.schema] == "" || !tokens[i+1].Is(".") {
				continue
			}
			if relations[view] == "" {
				relation, err := r.relation(ctx, view.table, scopes[view.schema])
				relations[view] = "(" + relation + ")"
				if err != nil {
					return err
				}
			}
			text.WriteString(r.statement.Text[written:tokens[i].Start-r.statement.Start] + relations[view])
			written = tokens[i+2].End - r.statement.Start
		}
		return try(text.String() + r.statement.Text[written:])
	})
}
