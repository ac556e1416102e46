package engine

import (
	"context"
	"crypto/rand"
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
	if err := r.db.Query(ctx, prefix+r.statement.Text+"\n)", func(*Rows) error { return nil }); err != nil {
		if fault, ok := errors.AsType[*duck.Error](err); ok {
			fault.Position = max(fault.Position-len(prefix), -1)
		}
		return err
	}
	defer func() { _ = r.db.Exec(context.WithoutCancel(ctx), "DROP TABLE "+table) }() // If it stays, creating it again fails aloud.
	return r.throughFile(w, func(path string) error {
		return r.db.Exec(ctx, "COPY "+table+" TO "+sqltext.Quote(path)+" (FORMAT parquet, COMPRESSION zstd)")
	})
}

// throughFile gives DuckDB a temporary file to write, and copies that to out.
func (d *database) throughFile(out io.Writer, write func(path string) error) error {
	path := filepath.Join(d.scratch, rand.Text()+".parquet")
	defer os.Remove(path)
	if err := write(path); err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(out, file)
	return err
}
