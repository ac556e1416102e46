package analyze

import (
	"context"
	"fmt"
	"io"

	"kubesnap/analyze/internal/external"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
	"kubesnap/schema"
)

// ViewsOptions says for which engine WriteViews writes, and under which names.
type ViewsOptions struct {
	// Engine is duckdb, spark or trino.
	Engine string
	// Catalog, which is for Trino alone, and Schema have defaults.
	Catalog, Schema string
}

// WriteViews writes the SQL statements that expose an archive in another engine.
func WriteViews(ctx context.Context, w io.Writer, a *archive.Archive, options ViewsOptions) error {
	script, err := external.NewScript(options.Engine, options.Catalog, options.Schema)
	if err != nil {
		return err
	}
	var stored []string
	for _, table := range schema.Tables() {
		found, err := a.HasFiles(ctx, table.Name)
		if err != nil {
			return err
		}
		if found {
			stored = append(stored, table.Name)
		}
	}
	if len(stored) == 0 {
		return fmt.Errorf("the archive %s has no snapshots, and an engine cannot declare a table that has no files\n"+
			"Take one with 'kubesnap collect' or 'kubesnap import', or give another --archive.", human.Printable(a.Location()))
	}
	return script.Write(w, a.Root(), stored)
}
