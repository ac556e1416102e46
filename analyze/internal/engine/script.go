package engine

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"unicode/utf8"

	"kubesnap/analyze/internal/duck"
	"kubesnap/analyze/internal/snapshot"
	"kubesnap/analyze/internal/sqltext"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
)

// Script is a user's SQL, and what it sees.
type Script struct {
	Text     string
	Selector *snapshot.Selector
	// BuiltIn is for SQL that expects the built-in tables, whatever the config file replaces.
	BuiltIn bool
	// Parquet, if set, receives the script's one result as a file, in place of its reader.
	Parquet io.Writer
}

// Rows is the result of one statement.
type Rows = duck.Rows

// Run runs the statements in order, and hands each one's rows to read as they come.
// None runs if any is of a kind that could change something.
func (e *Engine) Run(ctx context.Context, script Script, read func(*Rows) error) error {
	if strings.Contains(script.Text, "\x00") || !utf8.ValidString(script.Text) { // DuckDB would stop reading at a NUL.
		return errors.New("the SQL is not UTF-8 text\nSave it as UTF-8, not UTF-16 or Latin-1.")
	}
	statements := sqltext.Statements(script.Text)
	if len(statements) == 0 {
		return human.Usagef("the SQL is empty")
	}
	for _, statement := range statements {
		if err := checkReadOnly(script.Text, statement.Tokens); err != nil {
			return err
		}
	}
	if script.Parquet != nil {
		if err := checkOneResult(statements); err != nil {
			return err
		}
	}
	chooseHistoryEarly(ctx, script.Selector, statements[0].Tokens)
	for _, statement := range statements {
		r := e.userRun(ctx, statement, script.Selector, script.BuiltIn)
		delivered := false
		err := e.Consistently(script.Selector, func() error {
			if delivered {
				return ErrChanged
			}
			return r.execute(ctx, func() error {
				if script.Parquet != nil && givesRows(statement) {
					return r.writeParquet(ctx, script.Parquet)
				}
				return e.conn.Query(ctx, statement.Text, func(rows *Rows) error {
					defer func() { delivered = rows.Visited }()
					return read(rows)
				})
			})
		})
		if err != nil {
			return r.diagnose(err, script.Text)
		}
		if statement.Tokens[0].Is("CREATE") {
			e.definitions = append(e.definitions, statement.Tokens...)
		}
	}
	e.notices.Add(script.Selector.Unused()...)
	return nil
}

func (e *Engine) userRun(ctx context.Context, statement sqltext.Statement, selector *snapshot.Selector, builtIn bool) *run {
	r := &run{Engine: e, statement: statement, selector: selector, builtIn: builtIn}
	r.use = sync.OnceValue(func() columnUse { return r.parsedUse(ctx) })
	return r
}

// chooseHistoryEarly reads a history's manifests while DuckDB is still starting,
// not after. Any error comes again when the table is bound.
func chooseHistoryEarly(ctx context.Context, selector *snapshot.Selector, tokens []sqltext.Token) {
	for i := 2; i < len(tokens); i++ {
		if tokens[i-2].Is("FROM") && tokens[i-1].Is("history") && tokens[i].Is(".") {
			_, _ = selector.Choose(ctx, snapshot.History)
			return
		}
	}
}

// ErrChanged says that the archive would not keep still for long enough.
var ErrChanged = errors.New("a snapshot or a part of the journal was replaced or pruned while it was being read\nRun the command again.")

// Consistently starts work over, with snapshots chosen afresh, if one that it reads
// is replaced or pruned meanwhile. So no result mixes two versions of a snapshot.
func (e *Engine) Consistently(selector *snapshot.Selector, work func() error) error {
	const tries = 4
	for try := 1; ; try++ {
		switch err := work(); {
		case !errors.Is(err, archive.ErrGone) || archive.IsDamage(err):
			return err
		case try == tries:
			return ErrChanged
		}
		selector.Forget()
		e.notices = nil
	}
}
