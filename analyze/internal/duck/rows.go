package duck

import (
	"context"
	"fmt"

	bindings "github.com/duckdb/duckdb-go-bindings"
)

// Rows is a result that DuckDB computes as it is read.
type Rows struct {
	ctx    context.Context
	result *bindings.Result
}

// Columns returns the names of the columns.
func (r *Rows) Columns() []string {
	names := make([]string, bindings.ColumnCount(r.result))
	for i := range names {
		names[i] = bindings.ColumnName(r.result, bindings.IdxT(i))
	}
	return names
}

// IsPlan reports whether the rows are EXPLAIN's, whose last column is a drawing.
func (r *Rows) IsPlan() bool {
	return bindings.ResultStatementType(*r.result) == bindings.StatementTypeExplain
}

// Each calls visit for every row, with the types that package render lists. The
// slice is reused; the values are not.
func (r *Rows) Each(visit func(row []any) error) error {
	row := make([]any, bindings.ColumnCount(r.result))
	for r.ctx.Err() == nil {
		chunk := bindings.FetchChunk(*r.result)
		if chunk.Ptr == nil {
			// A stream that fails half way ends just as a whole one does.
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
		if err := visit(row); err != nil {
			return err
		}
	}
	return nil
}
