package pipeline

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"kubesnap/internal/archive"
	"kubesnap/schema"
)

// Finish writes a file for each table that these outcomes make collected, with
// or without rows, and for no other. Each Path is a name in Options.Dir.
func (p *Pipeline) Finish(kinds []archive.KindStatus) ([]archive.File, error) {
	if _, err := p.Drain(); err != nil {
		return nil, err
	}
	tables := p.sequencer.tables
	for _, f := range tables.feeds {
		if f.spooling {
			if err := tables.completeRows(f, &p.sequencer.index); err != nil {
				return nil, err
			}
		}
	}
	manifest := &archive.Manifest{Kinds: kinds}
	for _, f := range tables.feeds {
		if isCollected(f.table, manifest) {
			if err := tables.flush(f); err != nil {
				return nil, err
			}
		}
		f.end()
	}
	tables.writing.Wait()
	if err := context.Cause(p.ctx); err != nil {
		return nil, err
	}
	var files []archive.File
	for _, f := range tables.feeds {
		if isCollected(f.table, manifest) {
			files = append(files, f.file.entry)
		} else if f.file != nil {
			if err := os.Remove(filepath.Join(tables.dir, f.file.entry.Path)); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

// isCollected applies the rule that not collected is not zero. A table of
// several kinds, each with rows of its own, does without those that nobody asked
// for, but not without one that was refused or lost.
func isCollected(table *schema.Table, manifest *archive.Manifest) bool {
	var outcomes []archive.Outcome
	for _, kind := range table.Needs {
		status, _ := manifest.Kind(kind.Group, kind.Name)
		outcomes = append(outcomes, status.Outcome)
	}
	isKnown := func(o archive.Outcome) bool {
		return o == archive.Collected || o == archive.NotServed || o == archive.Salvaged
	}
	if table.Union {
		return slices.ContainsFunc(outcomes, isKnown) && !slices.Contains(outcomes, archive.Forbidden) && !slices.Contains(outcomes, archive.Failed)
	}
	return !slices.ContainsFunc(outcomes, func(o archive.Outcome) bool { return !isKnown(o) })
}
