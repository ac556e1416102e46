package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"text/template"

	"kubesnap/analyze/internal/duck"
	"kubesnap/analyze/internal/snapshot"
	"kubesnap/analyze/internal/sqltext"
	"kubesnap/internal/archive"
	"kubesnap/schema"
	"kubesnap/sql"
)

// Over gives the snapshots behind pods, baseline.pods and history.pods in one of
// our own statements. Its caller judges their coverage: a table is simply empty
// for a snapshot that lacks it.
type Over struct {
	Current, Baseline, History []*archive.Manifest
	// Stretch has the segments of one recording, for states.
	Stretch []*archive.Manifest
}

// At is Over for one snapshot.
func At(m *archive.Manifest) Over { return Over{Current: []*archive.Manifest{m}} }

func (o Over) of(scope snapshot.Scope) []*archive.Manifest {
	return map[snapshot.Scope][]*archive.Manifest{snapshot.Current: o.Current, snapshot.Baseline: o.Baseline, snapshot.History: o.History}[scope]
}

// covering returns a table, named with its prefix, and the snapshots that have it.
func (o Over) covering(qualified string) (*schema.Table, []*archive.Manifest) {
	scope, name, prefixed := strings.Cut(qualified, ".")
	if !prefixed {
		scope, name = string(snapshot.Current), qualified
	}
	table := schema.TableNamed(name)
	return table, snapshot.Having(table, o.of(snapshot.Scope(scope)))
}

// Statement is one of our own queries, with its snapshots and its parameters.
type Statement struct {
	Over
	name string
	data any
}

// Statement is the template sql/queries/NAME.sql, filled in with data. It may use
// the templates of sql.Shared, and these functions:
//
//	table "history.pods"   names a table; every stored table must be named so
//	has "pod_usage"        reports whether some snapshot has it, and any others named
//	quote, quoteAll        write text, or a list of it, as literals
//	rollup "name" data     is a template's rows over the history, cached for each snapshot
//	states "pods"          is a table's rows in each state that the Stretch saw its objects in
func (o Over) Statement(name string, data any) Statement { return Statement{o, name, data} }

// SQL returns the statement as `kubesnap query` takes it.
func (s Statement) SQL() (string, error) {
	orEmpty := func(qualified string) string {
		if table, snapshots := s.covering(qualified); len(snapshots) == 0 {
			return "(/* " + qualified + " was not collected */ " + noRows(table) + ")"
		}
		return qualified
	}
	return s.expand(orEmpty, func(text string) (string, error) { return "(" + text + ")", nil }, nil)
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
		"states": func(table string) (text string, err error) {
			text, rollupErr = states(table)
			return text, rollupErr
		},
		"rollup": func(name string, data any) (text string, err error) {
			if text, err = execute(name, data); err == nil {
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
	var named []string
	var use columnUse
	text, err := s.expand(func(qualified string) string { named = append(named, qualified); return qualified },
		func(text string) (string, error) {
			use.addComputed(text)
			return e.rollup(ctx, text, s.History)
		}, func(table string) (string, error) { return e.states(ctx, table, s.Stretch) })
	if err != nil {
		return err
	}
	r := e.ownRun(text, s.Over)
	use.add(r.statement.Tokens)
	slices.Sort(named)
	for _, qualified := range slices.Compact(named) {
		table, snapshots := s.covering(qualified)
		e.noticeDoubtfulColumns(table, snapshots, func() columnUse { return use })
	}
	return r.execute(ctx, func() error {
		return e.conn.Query(ctx, r.statement.Text, func(rows *duck.Rows) error {
			return Scan(rows, func(row T) error { visit(row); return nil })
		})
	})
}

func (e *Engine) ownRun(text string, over Over) *run {
	r := &run{Engine: e, statement: sqltext.Statements(text)[0], given: over, builtIn: true}
	r.use = sync.OnceValue(func() (use columnUse) { use.add(r.statement.Tokens); return use })
	return r
}
