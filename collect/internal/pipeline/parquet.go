package pipeline

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"os"
	"path/filepath"

	"kubesnap/internal/archive"
	"kubesnap/internal/tablefile"
	"kubesnap/schema"
)

// parquetFile is one table's file, and its entry in the manifest.
type parquetFile struct {
	*tablefile.Writer
	file  *os.File
	hash  hash.Hash
	entry archive.File
}

func createParquet(dir string, table *schema.Table) (*parquetFile, error) {
	f := &parquetFile{hash: sha256.New(), entry: archive.File{Table: table.Name, Path: table.Name + ".parquet", Rules: len(table.Corrections)}}
	for _, column := range table.Columns {
		f.entry.Columns = append(f.entry.Columns, column.Name)
	}
	var err error
	if f.file, err = os.OpenFile(filepath.Join(dir, f.entry.Path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
		return nil, err
	}
	f.Writer = tablefile.NewWriter(io.MultiWriter(f.file, f.hash), table)
	return f, nil
}

func (f *parquetFile) finish() error {
	err := f.Close()
	size, seekErr := f.file.Seek(0, io.SeekCurrent)
	f.entry.Rows, f.entry.Bytes, f.entry.SHA256 = f.Rows, size, hex.EncodeToString(f.hash.Sum(nil))
	return errors.Join(err, seekErr, f.file.Close())
}

// abandon is harmless after finish.
func (f *parquetFile) abandon() { _ = f.file.Close() }
