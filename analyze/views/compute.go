package views

import (
	"context"
	"fmt"

	"kubesnap/internal/archive"
	"kubesnap/internal/hint"
	"kubesnap/internal/human"
	"kubesnap/schema"
)

// Options says for which engine the statements are, and under which names.
type Options struct {
	// Engine is duckdb, spark or trino.
	Engine string
	// Catalog, which is for Trino alone, and Schema have defaults.
	Catalog, Schema string
}

// Compute returns the SQL statements that expose an archive in another engine.
func Compute(ctx context.Context, a *archive.Archive, options Options) (string, error) {
	script, err := newScript(options.Engine, options.Catalog, options.Schema)
	if err != nil {
		return "", err
	}
	var stored []string
	for _, table := range schema.Tables() {
		found, err := a.HasFiles(ctx, table.Name)
		if err != nil {
			return "", err
		}
		if found {
			stored = append(stored, table.Name)
		}
	}
	if len(stored) == 0 {
		return "", hint.FillArchive.Add(fmt.Errorf("the archive %s has no snapshots, and an engine cannot declare a table that has no files", human.Printable(a.Location())))
	}
	for i, table := range []*schema.Table{schema.Changes(), schema.UsageWindows()} {
		inner := []*archive.Archive{a.Journal(), a.Usage()}[i]
		if found, err := inner.HasFiles(ctx, table.Name); err != nil {
			return "", err
		} else if found {
			script.addInner(inner.Folder(), table)
		}
	}
	return script.write(a.Root(), stored)
}
