package tablefile

import (
	"kubesnap/internal/archive"
	"kubesnap/schema"
)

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
