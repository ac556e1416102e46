package engine

import (
	"context"
	"errors"
	"slices"

	"kubesnap/analyze/internal/duck"
	"kubesnap/internal/archive"
)

// DuckDB checks no checksum, so a flipped bit can become a wrong number. A table
// of one snapshot is hashed before it is read, and so is a history up to this
// size. Hashing a longer one would take longer than the query.
const maxHashedHistory = 16 << 20

// localFile is a fetched file.
type localFile struct {
	columns []string
	// path is the name by which DuckDB reads it.
	path string
}

// fetch makes a table's files local, for those of the snapshots that have it.
func (e *Engine) fetch(ctx context.Context, table string, manifests []*archive.Manifest) ([]localFile, error) {
	var files []archive.File
	var bytes int64
	for _, manifest := range manifests {
		if file, collected := manifest.File(table); collected {
			files, bytes = append(files, file), bytes+file.Bytes
		}
	}
	paths, err := e.archive.Fetch(ctx, files)
	if err != nil {
		return nil, err
	}
	local := make([]localFile, len(files))
	for i, file := range files {
		local[i] = localFile{file.Columns, e.PathFor(paths[i])}
	}
	e.fetched = append(e.fetched, files...)
	if len(files) == 1 || bytes <= maxHashedHistory {
		err = e.checkHashes(ctx, slices.DeleteFunc(files, func(f archive.File) bool { return e.sound[f.Path] }))
	}
	return local, err
}

func (e *Engine) checkHashes(ctx context.Context, files []archive.File) error {
	for _, file := range files {
		if err := e.archive.CheckFetched(ctx, file); err != nil {
			return err
		}
		e.sound[file.Path] = true
	}
	return nil
}

// blameFiles looks for the cause of DuckDB's error among the files that were
// fetched: one that has gone, or one that is damaged. DuckDB rarely names it.
func (e *Engine) blameFiles(ctx context.Context, err error) error {
	fault, ok := errors.AsType[*duck.Error](err)
	if !ok || slices.Contains([]string{"Parser", "Catalog", "Binder", "Conversion", "Out of Range", "Permission"}, fault.Class) {
		return err
	}
	if damage := e.checkHashes(ctx, e.fetched); damage != nil {
		return damage
	}
	return err
}
