package engine

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"kubesnap/internal/archive"
	"kubesnap/internal/sqltext"
)

// rollup returns a table expression for the rows of a query over the history.
// A snapshot's rows must depend on that snapshot alone.
func (e *Engine) rollup(ctx context.Context, query string, snapshots []*archive.Manifest) (string, error) {
	if err := e.ready(); err != nil {
		return "", err
	}
	if !e.canWrite || e.deriver.CacheRoot() == "" || len(snapshots) == 0 {
		return "(" + query + ")", nil
	}
	paths, err := e.deriver.Rollup(e.recipe(query, snapshots), func(some []*archive.Manifest, out io.Writer) error {
		return e.writeRows(ctx, query, Inputs{History: some}, out)
	})
	return fmt.Sprintf("read_parquet([%s], hive_partitioning = false)", e.pathList(paths)), err
}

// writeRows writes a query's rows as Parquet.
func (e *Engine) writeRows(ctx context.Context, query string, inputs Inputs, out io.Writer) error {
	path := filepath.Join(e.scratch, rand.Text()+".parquet")
	defer os.Remove(path)
	r := e.ownRun(fmt.Sprintf("COPY (%s) TO %s", query, sqltext.Quote(path)), inputs)
	if err := r.executeOwn(ctx, func(text string) error { return e.conn.Exec(ctx, text) }); err != nil {
		return err
	}
	written, err := os.Open(path)
	if err != nil {
		return err
	}
	defer written.Close()
	_, err = io.Copy(out, written)
	return err
}
