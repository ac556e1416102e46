// Package stored reads a snapshot's objects back, as a source for the pipeline.
package stored

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"github.com/parquet-go/parquet-go"

	"kubesnap/collect/internal/pipeline"
	"kubesnap/internal/archive"
	"kubesnap/schema"
)

// ObjectsTable is the table that every other one is derived from.
const ObjectsTable = "objects"

// Object is an item for the pipeline, with what identifies it in a snapshot.
type Object struct {
	pipeline.Item
	ID ID
}

// ID is unique in a snapshot.
type ID struct {
	Kind            schema.Kind
	Namespace, Name string
}

// Objects yields a snapshot's objects in their stored order, once their file has
// passed its hash check. An error comes last.
func Objects(ctx context.Context, a *archive.Archive, m *archive.Manifest) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		path, err := fetch(ctx, a, m)
		if err != nil {
			yield(Object{}, err)
			return
		}
		ObjectsInFile(ctx, path)(yield)
	}
}

func fetch(ctx context.Context, a *archive.Archive, m *archive.Manifest) (string, error) {
	file, listed := m.File(ObjectsTable)
	if !listed {
		return "", fmt.Errorf("the snapshot of %s has no %s table", m.Ref(), ObjectsTable)
	}
	paths, err := a.Fetch(ctx, []archive.File{file})
	if err != nil {
		return "", err
	}
	return paths[0], a.CheckFetched(ctx, file)
}

// ObjectsInFile is Objects for a Parquet file that is not in an archive yet.
func ObjectsInFile(ctx context.Context, path string) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		err := read(ctx, path, func(r row) bool {
			item := pipeline.Item{JSON: []byte(r.Object), Place: pipeline.Place{File: path}}
			return yield(Object{item, ID{schema.KindOf(r.APIVersion, r.Kind), r.Namespace, r.Name}}, nil)
		})
		if err != nil {
			yield(Object{}, fmt.Errorf("reading %s: %w", path, err))
		}
	}
}

type row struct {
	APIVersion string `parquet:"api_version,optional"`
	Kind       string `parquet:"kind,optional"`
	Namespace  string `parquet:"namespace,optional"`
	Name       string `parquet:"name,optional"`
	Object     string `parquet:"object,optional"`
}

func read(ctx context.Context, path string, more func(row) bool) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	// The reader would panic on a file that it cannot open.
	table, err := parquet.OpenFile(file, info.Size())
	if err != nil {
		return err
	}
	reader := parquet.NewGenericReader[row](table)
	defer reader.Close()
	rows := make([]row, 64)
	for ctx.Err() == nil {
		count, err := reader.Read(rows)
		for _, r := range rows[:count] {
			if !more(r) {
				return nil
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return ctx.Err()
}
