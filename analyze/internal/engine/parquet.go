package engine

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"kubesnap/analyze/internal/duck"
	"kubesnap/internal/human"
	"kubesnap/internal/sqltext"
)

func givesRows(statement sqltext.Statement) bool { return !statement.Tokens[0].Is("CREATE", "DROP") }

func checkOneResult(statements []sqltext.Statement) error {
	queries := slices.DeleteFunc(slices.Clone(statements), func(s sqltext.Statement) bool { return !givesRows(s) })
	switch {
	case len(queries) != 1:
		return human.Usagef("a Parquet file holds one result, and the SQL gives %d\nRun one query for each file.", len(queries))
	case queries[0].Tokens[0].Is("EXPLAIN"):
		return human.Usagef("a plan cannot be written as Parquet\nChoose another output format.")
	}
	return nil
}

// writeParquet has DuckDB write the statement's rows, with their own types. They
// pass through a table so that the user's text is never part of a COPY.
func (r *run) writeParquet(ctx context.Context, w io.Writer) error {
	const table = `temp."parquet output"`
	const prefix = "CREATE TEMP TABLE " + table + " AS FROM ("
	if !r.canWrite {
		return errors.New("Parquet output needs a temporary folder\nSet TMPDIR to a folder that can be written.")
	}
	if err := r.conn.Query(ctx, prefix+r.statement.Text+"\n)", func(*Rows) error { return nil }); err != nil {
		if fault, ok := errors.AsType[*duck.Error](err); ok {
			fault.Position = max(fault.Position-len(prefix), -1)
		}
		return err
	}
	defer func() { _ = r.conn.Exec(context.WithoutCancel(ctx), "DROP TABLE "+table) }() // If it stays, creating it again fails aloud.
	path := filepath.Join(r.scratch, "output.parquet")
	defer os.Remove(path)
	if err := r.conn.Exec(ctx, "COPY "+table+" TO "+sqltext.Quote(path)+" (FORMAT parquet, COMPRESSION zstd)"); err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}
