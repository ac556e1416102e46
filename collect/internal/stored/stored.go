// Package stored reads a snapshot's objects back, as a source for the pipeline.
package stored

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"

	"kubesnap/collect/internal/pipeline"
	"kubesnap/internal/archive"
	"kubesnap/internal/tablefile"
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
	return paths[0], nil
}

// ObjectsInFile is Objects for a Parquet file that is not in an archive yet.
func ObjectsInFile(ctx context.Context, path string) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		errStopped := errors.New("the loop has ended")
		err := tablefile.ReadObjects(ctx, path, tablefile.Search{}, func(o tablefile.Object) error {
			if !yield(Object{pipeline.Item{JSON: bytes.Clone(o.JSON), Place: pipeline.Place{File: path}}, ID{o.Kind, o.Namespace, o.Name}}, nil) {
				return errStopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(Object{}, err)
		}
	}
}
