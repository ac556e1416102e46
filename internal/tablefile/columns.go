package tablefile

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
)

type columnReaders []columnReader

func openColumns(group parquet.RowGroup, names ...string) (columnReaders, error) {
	columns := make(columnReaders, len(names))
	for i, name := range names {
		leaf, found := group.Schema().Lookup(name)
		if !found {
			return nil, fmt.Errorf("the table %s has no column %s", group.Schema().Name(), name)
		}
		columns[i].chunk = group.ColumnChunks()[leaf.ColumnIndex]
	}
	return columns, nil
}

func (columns columnReaders) failure() (err error) {
	for i := range columns {
		err = cmp.Or(err, columns[i].err)
	}
	return err
}

func (columns columnReaders) close() {
	for i := range columns {
		columns[i].close()
	}
}

// columnReader reads rows in rising order, a page at a time. After an error every value is NULL.
type columnReader struct {
	chunk parquet.ColumnChunk
	pages parquet.Pages
	page  parquet.Page
	// values are those of the page, which starts at the row first.
	values []parquet.Value
	first  int64
	err    error
}

func (c *columnReader) at(row int64) parquet.Value {
	if c.err == nil && row >= c.first+int64(len(c.values)) {
		c.err = c.readPage(row)
	}
	if c.err != nil {
		return parquet.NullValue()
	}
	return c.values[row-c.first]
}

func (c *columnReader) text(row int64) string { return string(c.at(row).ByteArray()) }

func (c *columnReader) holds(row int64, text string) bool {
	return string(c.at(row).ByteArray()) == text
}

func (c *columnReader) readPage(row int64) (err error) {
	if c.pages == nil {
		_, _ = c.chunk.OffsetIndex() // This loads it. Without one, seeking reads the pages before.
		c.pages = c.chunk.Pages()
	}
	if row > c.first+int64(len(c.values)) {
		if err := c.pages.SeekToRow(row); err != nil {
			return err
		}
	}
	parquet.Release(c.page)
	if c.page, err = c.pages.ReadPage(); err != nil {
		return err
	}
	count := int(c.page.NumValues())
	c.first, c.values = row, slices.Grow(c.values[:0], count)[:count]
	if read, err := c.page.Values().ReadValues(c.values); read < count || count == 0 {
		return cmp.Or(err, io.ErrUnexpectedEOF)
	}
	return nil
}

func (c *columnReader) close() {
	parquet.Release(c.page)
	if c.pages != nil {
		_ = c.pages.Close()
	}
}
