package tablefile

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"os"
	"path/filepath"

	"github.com/parquet-go/parquet-go"

	"kubesnap/internal/archive"
	"kubesnap/schema"
)

// Writer writes one table. It takes only rows that have been checked against the
// table's columns: the library itself checks nothing.
type Writer struct {
	// Rows counts those written.
	Rows   int64
	table  *schema.Table
	writer *parquet.GenericWriter[any]
	// leaves gathers a block's values for each Parquet column; a map has two.
	leaves      [][]parquet.Value
	rowsInGroup int
	// block holds the rows from WriteRow that are not yet written.
	block []byte
}

// BlockBytes is a good size for a block of rows.
const BlockBytes = 64 << 10

// BlockBytesOf is a page for whole objects: the library would copy a page again each time that it grew.
func BlockBytesOf(table *schema.Table) int {
	if isObjectsTable(table) {
		return largestPageBytes
	}
	return BlockBytes
}

// NewWriter starts a file, which is complete after Close.
func NewWriter(out io.Writer, table *schema.Table) *Writer {
	writer := parquet.NewGenericWriter[any](out, writerOptions(table)...)
	return &Writer{table: table, writer: writer, leaves: make([][]parquet.Value, len(writer.ColumnWriters()))}
}

// WriteRow writes one row.
func (f *Writer) WriteRow(row schema.Row) error {
	f.block = AppendRow(f.block, f.table, row)
	if len(f.block) < BlockBytes {
		return nil
	}
	block := f.block
	f.block = f.block[:0]
	return f.WriteBlock(block)
}

// Close writes the last rows and the footer.
func (f *Writer) Close() error {
	if err := f.WriteBlock(f.block); err != nil {
		return err
	}
	return f.writer.Close()
}

// WriteBlock writes rows that AppendRow has encoded.
func (f *Writer) WriteBlock(block []byte) error {
	for len(block) > 0 {
		var row []byte
		_, row, block = CutRow(block)
		f.gather(readRow(row))
		f.Rows++
		f.rowsInGroup++
	}
	for i, column := range f.writer.ColumnWriters() {
		if len(f.leaves[i]) == 0 {
			continue
		}
		if _, err := column.WriteRowValues(f.leaves[i]); err != nil {
			return err
		}
		f.leaves[i] = f.leaves[i][:0]
	}
	if f.rowsInGroup < rowsPerGroup(f.table) {
		return nil
	}
	f.rowsInGroup = 0
	return f.writer.Flush()
}

// Definition levels. Every column is optional; elements, keys and values are not.
const (
	levelNull = iota
	levelPresent
	levelElement
)

func (f *Writer) gather(r rowReader) {
	leaf := 0
	add := func(offset int, value parquet.Value, repetition, definition int) {
		values := &f.leaves[leaf+offset]
		*values = append(*values, value)
		added := &(*values)[len(*values)-1] // Value.Level would copy it twice.
		added.SetRepetitionLevel(repetition)
		added.SetDefinitionLevel(definition)
		added.SetColumnIndex(leaf + offset)
	}
	for at := range f.table.Columns {
		column, width := &f.table.Columns[at], 1
		if column.Type == schema.TextMap {
			width = 2
		}
		switch present := r.present(); {
		case !present:
			for offset := range width {
				add(offset, parquet.NullValue(), 0, levelNull)
			}
		case column.Type == schema.Text || column.Type == schema.JSON:
			add(0, parquet.ByteArrayValue(r.text()), 0, levelPresent)
		case column.Type == schema.Integer:
			add(0, parquet.Int32Value(int32(r.integer())), 0, levelPresent)
		case column.Type == schema.BigInt:
			add(0, parquet.Int64Value(r.integer()), 0, levelPresent)
		case column.Type == schema.Double:
			add(0, parquet.DoubleValue(r.double()), 0, levelPresent)
		default:
			count := r.length()
			for i := range count {
				add(i%width, parquet.ByteArrayValue(r.text()), min(i/width, 1), levelElement)
			}
			for offset := 0; count == 0 && offset < width; offset++ {
				add(offset, parquet.NullValue(), 0, levelPresent)
			}
		}
		leaf += width
	}
}

// Staged is one table's file in a staging folder.
type Staged struct {
	*Writer
	// Entry is its entry in the manifest, once it is finished.
	Entry archive.File
	file  *os.File
	hash  hash.Hash
}

// Create starts a table's file in a folder.
func Create(dir string, table *schema.Table) (*Staged, error) {
	f := &Staged{hash: sha256.New(), Entry: archive.File{Table: table.Name, Path: table.Name + ".parquet", Rules: len(table.Corrections)}}
	for _, column := range table.Columns {
		f.Entry.Columns = append(f.Entry.Columns, column.Name)
	}
	var err error
	if f.file, err = os.OpenFile(filepath.Join(dir, f.Entry.Path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
		return nil, err
	}
	f.Writer = NewWriter(io.MultiWriter(f.file, f.hash), table)
	return f, nil
}

// Finish closes the file and completes its Entry.
func (f *Staged) Finish() error {
	err := f.Close()
	size, seekErr := f.file.Seek(0, io.SeekCurrent)
	f.Entry.Rows, f.Entry.Bytes, f.Entry.SHA256 = f.Rows, size, hex.EncodeToString(f.hash.Sum(nil))
	return errors.Join(err, seekErr, f.file.Close())
}

// Abandon is harmless after Finish.
func (f *Staged) Abandon() { _ = f.file.Close() }

// Write makes a table's file in a folder, with the rows that fill writes, and returns its entry in the manifest.
func Write(dir string, table *schema.Table, fill func(*Writer) error) (archive.File, error) {
	f, err := Create(dir, table)
	if err != nil {
		return archive.File{}, err
	}
	defer f.Abandon()
	if err := fill(f.Writer); err != nil {
		return archive.File{}, err
	}
	err = f.Finish()
	return f.Entry, err
}
