package engine

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"kubesnap/analyze/internal/duck"
	"kubesnap/internal/archive"
)

var errChanged = errors.New("a snapshot was replaced or pruned while it was being read\nRun the command again.")

// blameFiles looks among the files that a statement read for the cause of
// DuckDB's error: one that has gone, or one that is damaged. Else it returns the error.
func (e *Engine) blameFiles(ctx context.Context, err error, files []archive.File) error {
	fault, ok := errors.AsType[*duck.Error](err)
	if !ok {
		return err
	}
	for _, file := range files {
		if !strings.Contains(fault.Message, path.Base(file.Path)) {
			continue
		}
		if _, err := e.archive.Fetch(ctx, []archive.File{file}); err != nil {
			return err
		}
		return fmt.Errorf("cannot read %s in the archive: %s\nRun 'kubesnap verify --full' to list the damage.", file.Path, fault.Message)
	}
	return err
}
