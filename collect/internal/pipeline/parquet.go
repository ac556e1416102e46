package pipeline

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

// parquetFile writes one table. It takes only rows that schema has checked
// against the table's columns: the library itself checks nothing.
type parquetFile struct {
	table  *schema.Table
	file   *os.File
	hash   hash.Hash
	writer *parquet.GenericWriter[any]
	// leaves gathers a block's values for each Parquet column; a map has two.
	leaves      [][]parquet.Value
	rowsInGroup int
	entry       archive.File
}

func createParquet(dir string, table *schema.Table) (*parquetFile, error) {
	f := &parquetFile{table: table, hash: sha256.New(), entry: archive.File{Table: table.Name, Path: table.Name + ".parquet"}}
	for _, column := range table.Columns {
		f.entry.Columns = append(f.entry.Columns, column.Name)
	}
	var err error
	if f.file, err = os.OpenFile(filepath.Join(dir, f.entry.Path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
		return nil, err
	}
	f.writer = parquet.NewGenericWriter[any](io.MultiWriter(f.file, f.hash), writerOptions(table)...)
	f.leaves = make([][]parquet.Value, len(f.writer.ColumnWriters()))
	return f, nil
}

func (f *parquetFile) write(block []byte) error {
	for len(block) > 0 {
		var row []byte
		_, row, block = cutRow(block)
		f.gather(readRow(row))
		f.entry.Rows++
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

func (f *parquetFile) gather(r rowReader) {
	leaf := 0
	add := func(offset int, value parquet.Value, repetition, definition int) {
		f.leaves[leaf+offset] = append(f.leaves[leaf+offset], value.Level(repetition, definition, leaf+offset))
	}
	for _, column := range f.table.Columns {
		width := 1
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

func (f *parquetFile) finish() error {
	err := f.writer.Close()
	size, seekErr := f.file.Seek(0, io.SeekCurrent)
	f.entry.Bytes, f.entry.SHA256 = size, hex.EncodeToString(f.hash.Sum(nil))
	return errors.Join(err, seekErr, f.file.Close())
}

// abandon is harmless after finish.
func (f *parquetFile) abandon() { _ = f.file.Close() }
