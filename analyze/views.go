package analyze

import (
	"context"
	"fmt"
	"io"

	"kubesnap/analyze/internal/views"
	"kubesnap/internal/hint"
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
func WriteViews(ctx context.Context, w io.Writer, a *Archive, options ViewsOptions) error {
	script, err := views.NewScript(options.Engine, options.Catalog, options.Schema)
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
		return hint.FillArchive.Add(fmt.Errorf("the archive %s has no snapshots, and an engine cannot declare a table that has no files", human.Printable(a.Location())))
	}
	for i, table := range []*schema.Table{schema.Changes(), schema.UsageWindows()} {
		inner := []*Archive{a.Journal(), a.Usage()}[i]
		if found, err := inner.HasFiles(ctx, table.Name); err != nil {
			return err
		} else if found {
			script.AddRecord(inner.Folder(), table)
		}
	}
	return script.Write(w, a.Root(), stored)
}
