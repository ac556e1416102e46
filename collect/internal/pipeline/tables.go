package pipeline

import (
	"sync"

	"kubesnap/internal/tablefile"
	"kubesnap/schema"
)

// tableSet routes rows to their tables. Each table is encoded and compressed in
// a goroutine of its own.
type tableSet struct {
	dir     string
	fail    func(error)
	feeds   []*feed
	writing sync.WaitGroup
}

// feed is the way to one table's file.
type feed struct {
	table *schema.Table
	block []byte
	// blockBytes is the size at which block is handed on.
	blockBytes int
	// spooling is set while rows must wait in the spool for the finishing pass.
	spooling bool
	spool    spool
	// Blocks go to the writer through full, and come back through free.
	full, free chan []byte
	file       *tablefile.Staged
}

func newTableSet(dir string, fail func(error)) *tableSet {
	set := &tableSet{dir: dir, fail: fail}
	for _, table := range schema.Tables() {
		set.feeds = append(set.feeds, &feed{table: table, blockBytes: tablefile.BlockBytesOf(table), spooling: table.Unsettled()})
	}
	return set
}

func (t *tableSet) addRows(rows []byte) error {
	for len(rows) > 0 {
		table, row, rest := tablefile.CutRow(rows)
		f := t.feeds[table]
		f.block = append(f.block, row...)
		if len(f.block) >= f.blockBytes {
			if err := t.flush(f); err != nil {
				return err
			}
		}
		rows = rest
	}
	return nil
}

func (t *tableSet) flush(f *feed) error {
	if f.spooling {
		err := f.spool.write(t.dir, f.block)
		f.block = f.block[:0]
		return err
	}
	if f.file == nil {
		if err := t.startWriter(f); err != nil {
			return err
		}
	}
	f.full <- f.block
	select {
	case f.block = <-f.free:
	default:
		f.block = make([]byte, 0, cap(f.block))
	}
	return nil
}

func (t *tableSet) startWriter(f *feed) (err error) {
	if f.file, err = tablefile.Create(t.dir, f.table); err != nil {
		return err
	}
	queued := max(1, 4*tablefile.BlockBytes/f.blockBytes)
	full := make(chan []byte, queued)
	f.full, f.free = full, make(chan []byte, queued+2)
	t.writing.Go(func() {
		var err error
		for block := range full {
			if err == nil {
				if err = f.file.WriteBlock(block); err != nil {
					t.fail(err)
				}
			}
			f.free <- block[:0]
		}
		if err == nil {
			if err = f.file.Finish(); err != nil {
				t.fail(err)
			}
		}
	})
	return nil
}

// completeRows runs the finishing pass over a table's spooled rows.
func (t *tableSet) completeRows(f *feed, index *schema.Index) error {
	if err := t.flush(f); err != nil {
		return err
	}
	f.spooling = false
	defer f.spool.close()
	var row schema.Row
	var completed []byte
	emit := func(table *schema.Table, row schema.Row) { completed = tablefile.AppendRow(completed, table, row) }
	return f.spool.each(func(block []byte) error {
		for completed = completed[:0]; len(block) > 0; {
			var encoded []byte
			_, encoded, block = tablefile.CutRow(block)
			row = tablefile.DecodeRow(row, encoded)
			index.Settle(f.table, row, emit)
		}
		return t.addRows(completed)
	})
}

// end lets a table's writer finish its file.
func (f *feed) end() {
	if f.full != nil {
		close(f.full)
		f.full = nil
	}
}

func (t *tableSet) close() {
	for _, f := range t.feeds {
		f.end()
		f.spool.close()
	}
	t.writing.Wait()
	for _, f := range t.feeds {
		if f.file != nil {
			f.file.Abandon()
		}
	}
}
