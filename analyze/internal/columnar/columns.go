package columnar

import (
	"errors"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// eachPage gives a column's pages, each with the number of its first row.
func (t *Table) eachPage(name string, visit func(first int, page parquet.Page)) {
	if t.file == nil || t.err != nil || t.file.Root().Column(name) == nil {
		return
	}
	pages, first := t.file.Root().Column(name).Pages(), 0
	defer pages.Close()
	for first < t.Rows {
		page, err := pages.ReadPage()
		if err != nil {
			t.err = err
			return
		}
		visit(first, page)
		first += int(page.NumRows())
		parquet.Release(page)
	}
}

// spread puts a page's values in their rows, and leaves the rows that are NULL alone.
func spread[From, To int32 | int64 | float64](rows []To, page parquet.Page, values []From, offset To) {
	if int64(len(values)) == page.NumRows() {
		for i, value := range values {
			rows[i] = To(value) + offset
		}
		return
	}
	for i, level := range page.DefinitionLevels() {
		if level > 0 {
			rows[i], values = To(values[0])+offset, values[1:]
		}
	}
}

var errEncoding = errors.New("a Parquet column has an unexpected type or encoding")

// Numbers reads a column of numbers, with 0 for NULL.
func (t *Table) Numbers(name string) []float64 {
	numbers := borrow(t, &spareNumbers)
	if t.allZero(name) {
		return numbers
	}
	t.eachPage(name, func(first int, page parquet.Page) {
		switch data, kind := page.Data(), page.Type().Kind(); {
		case page.Dictionary() != nil:
			t.err = errEncoding
		case kind == parquet.Double:
			spread(numbers[first:], page, data.Double(), 0)
		case kind == parquet.Int32:
			spread(numbers[first:], page, data.Int32(), 0)
		case kind == parquet.Int64:
			spread(numbers[first:], page, data.Int64(), 0)
		default:
			t.err = errEncoding
		}
	})
	return numbers
}

// allZero asks the statistics. Most clusters have no GPUs, and most snapshots no pending pods.
func (t *Table) allZero(name string) bool {
	if t.file == nil || t.file.Root().Column(name) == nil {
		return true
	}
	for _, group := range t.file.RowGroups() {
		chunk, _ := group.ColumnChunks()[t.file.Root().Column(name).Index()].(*parquet.FileColumnChunk)
		if least, greatest, known := chunk.Bounds(); !known || least.Double() != 0 || greatest.Double() != 0 {
			return false
		}
	}
	return true
}

// Texts is a column of text: row i holds Values[Codes[i]]. Code 0 is NULL, and
// its value is "". Several codes may have the same value.
type Texts struct {
	Codes  []int32
	Values []string
}

// At returns the text of a row.
func (t Texts) At(row int) string { return t.Values[t.Codes[row]] }

// Texts reads a column of text.
func (t *Table) Texts(name string) Texts {
	texts := Texts{borrow(t, &spareCodes), []string{""}}
	add := func(page parquet.Page) (codes []int32) {
		data := page.Data()
		bytes, offsets := data.ByteArray()
		all := string(bytes)
		codes, texts.Values = make([]int32, 0, len(offsets)), slices.Grow(texts.Values, len(offsets))
		for i := 1; i < len(offsets); i++ {
			codes, texts.Values = append(codes, int32(len(texts.Values))), append(texts.Values, all[offsets[i-1]:offsets[i]])
		}
		return codes
	}
	var dictionary parquet.Dictionary
	var base int32
	t.eachPage(name, func(first int, page parquet.Page) {
		if page.Dictionary() == nil {
			spread(texts.Codes[first:], page, add(page), 0)
			return
		}
		if page.Dictionary() != dictionary {
			dictionary, base = page.Dictionary(), int32(len(texts.Values))
			add(dictionary.Page())
		}
		indexes := page.Data()
		spread(texts.Codes[first:], page, indexes.Int32(), base)
	})
	return texts
}

// Find returns the rows that hold a text, in a column with no NULL and no dictionary.
func (t *Table) Find(name, text string) (rows []int) {
	t.eachPage(name, func(first int, page parquet.Page) {
		if page.Dictionary() != nil || page.NumNulls() > 0 {
			t.err = errEncoding
			return
		}
		data := page.Data()
		bytes, offsets := data.ByteArray()
		for i := 1; i < len(offsets); i++ {
			if string(bytes[offsets[i-1]:offsets[i]]) == text {
				rows = append(rows, first+i-1)
			}
		}
	})
	return rows
}

// Value reads one row of a column, from its page alone. It is NULL after an error.
func (t *Table) Value(name string, row int) parquet.Value {
	column, at := t.file.Root().Column(name), int64(row)
	for _, group := range t.file.RowGroups() {
		if column == nil || t.err != nil {
			break
		}
		if at < group.NumRows() {
			var value parquet.Value
			value, t.err = valueAt(group.ColumnChunks()[column.Index()], at)
			return value
		}
		at -= group.NumRows()
	}
	return parquet.NullValue()
}

func valueAt(chunk parquet.ColumnChunk, row int64) (parquet.Value, error) {
	values := []parquet.Value{parquet.NullValue()}
	_, _ = chunk.OffsetIndex() // This loads it. Without one, seeking reads the pages before.
	pages := chunk.Pages()
	defer pages.Close()
	if err := pages.SeekToRow(row); err != nil {
		return values[0], err
	}
	page, err := pages.ReadPage()
	if err != nil {
		return values[0], err
	}
	defer parquet.Release(page)
	if _, err = page.Values().ReadValues(values); errors.Is(err, io.EOF) {
		err = nil
	}
	return values[0].Clone(), err
}
