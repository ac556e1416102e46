package pipeline

import (
	"context"
	"os"
	"path/filepath"

	"kubesnap/internal/archive"
	"kubesnap/internal/tablefile"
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
	var sums []byte
	p.sequencer.index.Finish(func(table *schema.Table, row schema.Row) { sums = tablefile.AppendRow(sums, table, row) })
	if err := tables.addRows(sums); err != nil {
		return nil, err
	}
	manifest := &archive.Manifest{Kinds: kinds, GivenColumns: p.options.GivenColumns}
	for _, f := range tables.feeds {
		if tablefile.Collected(f.table, manifest) {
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
		if tablefile.Collected(f.table, manifest) {
			files = append(files, f.file.Entry)
		} else if f.file != nil {
			if err := os.Remove(filepath.Join(tables.dir, f.file.Entry.Path)); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}
