package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"unicode/utf8"

	"kubesnap/internal/human"

	"kubesnap/analyze/internal/duck"
	"kubesnap/analyze/internal/render"
	"kubesnap/analyze/internal/sqltext"
)

// Script runs a user's statements in order, and writes each one's rows as they
// come. None runs if any is of a kind that could change something.
func (e *Engine) Script(ctx context.Context, script string, out render.Output) error {
	if strings.Contains(script, "\x00") || !utf8.ValidString(script) { // DuckDB would stop reading at a NUL.
		return errors.New("the SQL is not UTF-8 text\nSave it as UTF-8, not UTF-16 or Latin-1.")
	}
	statements := sqltext.Statements(script)
	if len(statements) == 0 {
		return human.Usagef("the SQL is empty")
	}
	for _, statement := range statements {
		if err := checkReadOnly(script, statement.Tokens); err != nil {
			return err
		}
	}
	// In a shell, each query gets its own warnings.
	maps.DeleteFunc(e.said, func(line string, _ bool) bool { return strings.HasPrefix(line, warningPrefix) })
	e.chooseHistoryEarly(ctx, statements[0].Tokens)
	results := 0
	for _, statement := range statements {
		r := run{Engine: e, statement: statement}
		err := r.execute(ctx, func(rows *duck.Rows) error {
			if results > 0 && (out.ForPeople() || out.Format == render.Markdown) {
				fmt.Fprintln(out.Writer)
			}
			return r.write(rows, out)
		})
		if err != nil {
			return r.diagnose(err, script)
		}
		if statement.Tokens[0].Is("CREATE") {
			e.definitions = append(e.definitions, statement.Tokens...)
		} else if !statement.Tokens[0].Is("DROP") {
			results++
		}
	}
	e.noteIdleFlags()
	return nil
}

// chooseHistoryEarly reads a history's manifests while DuckDB is still starting,
// not after. Any error comes again when the table is bound.
func (e *Engine) chooseHistoryEarly(ctx context.Context, tokens []sqltext.Token) {
	for i := 2; i < len(tokens); i++ {
		if tokens[i-2].Is("FROM") && tokens[i-1].Is("history") && tokens[i].Is(".") {
			_, _ = e.aim.choose(ctx, History)
			return
		}
	}
}

// noteIdleFlags keeps the answer for one snapshot from passing for that of a
// period, and the other way round.
func (e *Engine) noteIdleFlags() {
	aim := e.aim
	used := func(scope Scope) bool { return aim.chosen[scope] != nil }
	if len(aim.chosen) == 0 {
		return
	}
	if (aim.since.Given() || aim.until.Given()) && !used(History) {
		e.Note("--since and --until limit history.pods and the like. Without that prefix a table is one snapshot.")
	}
	if aim.at.Given() && !used(Current) && !used(Baseline) {
		e.Note("--at does not limit the history: --since and --until do.")
	}
	if aim.baseline.Given() && !used(Baseline) {
		e.Note("--baseline chooses only the snapshot of baseline.pods and the like.")
	}
}

func (r *run) write(rows *duck.Rows, out render.Output) error {
	if rows.IsPlan() && out.ForPeople() {
		return rows.Each(func(row []any) error {
			for line := range strings.Lines(render.Text(row[len(row)-1])) {
				if err := out.Line(render.Plain, "%s", strings.TrimSuffix(line, "\n")); err != nil {
					return err
				}
			}
			return nil
		})
	}
	columns := rows.Columns()
	for i, column := range columns {
		columns[i] = strings.ReplaceAll(column, "count_star()", "count(*)")
	}
	stream := out.Stream(columns)
	err := rows.Each(func(row []any) error {
		r.delivered = true
		return stream.Row(row)
	})
	if err != nil {
		return err // What is held back stays so: a closed JSON array would look whole.
	}
	return stream.Close()
}
