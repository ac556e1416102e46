package analyze

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/present/output"
	"kubesnap/analyze/internal/present/text"
	"kubesnap/analyze/internal/snapshot"
)

// Parquet is a format that only Query and QueryBuiltIn write, for SQL with one result.
const Parquet Format = "parquet"

// Query runs SQL statements in order and writes their rows as they come. It
// refuses any that could change the archive.
func (s *Session) Query(ctx context.Context, script string, out Output) error {
	return s.write(ctx, engine.Script{Text: script, Selector: s.selector}, out)
}

// QueryBuiltIn is Query for SQL that expects the built-in tables, whatever the config file replaces.
func (s *Session) QueryBuiltIn(ctx context.Context, script string, out Output) error {
	return s.write(ctx, engine.Script{Text: script, Selector: s.selector, BuiltIn: true}, out)
}

// RunShortcut runs a shortcut's SQL. If all clusters are selected, a built-in one is asked of each alone, and gains a last column cluster.
func (s *Session) RunShortcut(ctx context.Context, shortcut Shortcut, script string, out Output) error {
	switch {
	case !shortcut.BuiltIn:
		return s.Query(ctx, script, out)
	case !s.selector.AllClusters:
		return s.QueryBuiltIn(ctx, script, out)
	}
	periods, err := s.selector.Periods(ctx, true)
	if err != nil {
		return err
	}
	selectors := make([]*snapshot.Selector, len(periods))
	for i, period := range periods {
		selection := s.selector.Selection
		selection.Cluster, selection.AllClusters = period.Cluster, false
		alone, err := s.with(selection)
		if err != nil {
			return err
		}
		selectors[i] = alone.selector
	}
	each := engine.Script{Text: script, Selector: s.selector, BuiltIn: true}
	if out.Format == Parquet {
		each.Parquet = out.Writer
	}
	defer func() { s.tell(s.engine.TakeNotices()) }()
	return s.engine.RunForEach(ctx, each, selectors, func(rows *engine.Rows) error {
		s.tell(s.engine.TakeNotices())
		return text.Result(out, rows)
	})
}

// QueryRows is Query for a program: it yields each row as a T, or at last an error.
//
// T is a struct with a field for every column, found by its json tag or by its name
// without regard to case and underscores, or else the type of the only column. A
// column that may be NULL needs a pointer, or a float, in which NULL is NaN. Ask the
// session nothing else until the loop has ended.
func QueryRows[T any](ctx context.Context, s *Session, script string) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		errStopped := errors.New("the loop has ended")
		err := s.run(ctx, engine.Script{Text: script, Selector: s.selector}, func(rows *engine.Rows) error {
			return engine.Scan(rows, func(row T) error {
				if !yield(row, nil) {
					return errStopped
				}
				return nil
			})
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(*new(T), err)
		}
	}
}

func (s *Session) write(ctx context.Context, script engine.Script, out Output) error {
	if out.Format == Parquet {
		script.Parquet = out.Writer
	}
	results := 0
	return s.run(ctx, script, func(rows *engine.Rows) error {
		if results++; results > 1 && (out.ForPeople() || out.Format == output.Markdown) {
			fmt.Fprintln(out.Writer)
		}
		return text.Result(out, rows)
	})
}

// run says what there is to say about each statement's data before its rows.
func (s *Session) run(ctx context.Context, script engine.Script, read func(*engine.Rows) error) error {
	defer func() { s.tell(s.engine.TakeNotices()) }()
	return s.engine.Run(ctx, script, func(rows *engine.Rows) error {
		s.tell(s.engine.TakeNotices())
		return read(rows)
	})
}
