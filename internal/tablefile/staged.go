package tablefile

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"os"
	"path/filepath"

	"kubesnap/internal/archive"
	"kubesnap/schema"
)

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
