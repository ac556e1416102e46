package duck

import (
	"context"
	"fmt"
	"strings"

	bindings "github.com/duckdb/duckdb-go-bindings"
)

// Rows is a result that DuckDB computes as it is read.
type Rows struct {
	ctx    context.Context
	result *bindings.Result
	// Visited is set once a row has been handed out.
	Visited bool
}

// Columns returns the names of the columns.
func (r *Rows) Columns() []string {
	names := make([]string, bindings.ColumnCount(r.result))
	for i := range names {
		names[i] = strings.ReplaceAll(bindings.ColumnName(r.result, bindings.IdxT(i)), "count_star()", "count(*)")
	}
	return names
}

// IsPlan reports whether the rows are EXPLAIN's, whose last column is a drawing.
func (r *Rows) IsPlan() bool {
	return bindings.ResultStatementType(*r.result) == bindings.StatementTypeExplain
}

// Each calls visit for every row, with the types that package value lists. The
// slice is reused; the values are not.
func (r *Rows) Each(visit func(row []any) error) error {
	row := make([]any, bindings.ColumnCount(r.result))
	for r.ctx.Err() == nil {
		chunk := bindings.FetchChunk(*r.result)
		if chunk.Ptr == nil {
			// A stream that fails half way ends just as a complete one does.
			if message := bindings.ResultError(r.result); message != "" {
				return parseError(message)
			}
			return nil
		}
		if err := r.visitChunk(chunk, row, visit); err != nil {
			return err
		}
	}
	return r.ctx.Err()
}

func (r *Rows) visitChunk(chunk bindings.DataChunk, row []any, visit func([]any) error) error {
	defer bindings.DestroyDataChunk(&chunk)
	readers := make([]reader, len(row))
	for i := range readers {
		var err error
		if readers[i], err = newReader(bindings.DataChunkGetVector(chunk, bindings.IdxT(i))); err != nil {
			return fmt.Errorf("column %s: %w", r.Columns()[i], err)
		}
	}
	for at := range int(bindings.DataChunkGetSize(chunk)) {
		for i, read := range readers {
			row[i] = read(at)
		}
		r.Visited = true
		if err := visit(row); err != nil {
			return err
		}
	}
	return nil
}
