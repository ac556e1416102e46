package tablefile

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/sync/errgroup"

	"kubesnap/schema"
)

// Object is one stored object.
type Object struct {
	Kind                             schema.Kind
	APIVersion, Namespace, Name, UID string
	// Created is in epoch seconds, or 0.
	Created int64
	// JSON is valid only during the visit.
	JSON []byte
}

// Search says which objects to read. The zero value is all of them, in their stored order.
type Search struct {
	Kinds []schema.Kind
	// Namespaces leaves objects of no namespace in, as kubectl does.
	Namespaces, Names []string
	// Keep, if set, sees each object that the rest let through, before its JSON is read.
	Keep func(Object) bool
	// Parallel lets visits run on every core at once, in any order.
	Parallel bool
}

// ReadObjects visits the objects in a file of the table objects. It decompresses
// only the pages that hold them.
func ReadObjects(ctx context.Context, path string, search Search, visit func(Object) error) error {
	stored, err := os.Open(path)
	if err != nil {
		return err
	}
	defer stored.Close()
	return ReadObjectsFrom(ctx, stored, search, visit)
}

// ReadObjectsFrom is ReadObjects for a file that is open.
func ReadObjectsFrom(ctx context.Context, stored *os.File, search Search, visit func(Object) error) error {
	info, err := stored.Stat()
	if err != nil {
		return err
	}
	file, err := parquet.OpenFile(stored, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return fmt.Errorf("reading %s: %w", stored.Name(), err)
	}
	readers, ctx := errgroup.WithContext(ctx)
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for _, group := range file.RowGroups() {
		if search.Parallel {
			readers.Go(func() error { return search.read(ctx, group, visit) })
		} else if err := search.read(ctx, group, visit); err != nil {
			return cmp.Or(readers.Wait(), err)
		}
	}
	return readers.Wait()
}

func (s Search) read(ctx context.Context, group parquet.RowGroup, visit func(Object) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	var columns [7]columnReader
	for i, name := range [...]string{"api_version", "kind", "namespace", "name", "uid", "creation_ts", "object"} {
		leaf, found := group.Schema().Lookup(name)
		if !found {
			return fmt.Errorf("the table objects has no column %s", name)
		}
		columns[i].chunk = group.ColumnChunks()[leaf.ColumnIndex]
		defer columns[i].close()
	}
	apiVersion, kind, namespace, name, uid, created, content := &columns[0], &columns[1], &columns[2], &columns[3], &columns[4], &columns[5], &columns[6]
	failure := func() error {
		return cmp.Or(apiVersion.err, kind.err, namespace.err, name.err, uid.err, created.err, content.err)
	}
	for row := range group.NumRows() {
		isKind := func(k schema.Kind) bool { return kind.holds(row, k.Name) }
		isName := func(wanted string) bool { return name.holds(row, wanted) }
		isNamespace := func(wanted string) bool { return namespace.holds(row, wanted) || namespace.holds(row, "") }
		if !allows(s.Kinds, isKind) || !allows(s.Names, isName) || !allows(s.Namespaces, isNamespace) {
			continue
		}
		o := Object{APIVersion: apiVersion.text(row), Namespace: namespace.text(row), Name: name.text(row), UID: uid.text(row), Created: created.at(row).Int64()}
		o.Kind = schema.KindOf(o.APIVersion, kind.text(row))
		if !allows(s.Kinds, func(k schema.Kind) bool { return k == o.Kind }) || s.Keep != nil && !s.Keep(o) {
			continue
		}
		if o.JSON = content.at(row).ByteArray(); failure() != nil {
			break
		}
		if err := visit(o); err != nil {
			return err
		}
	}
	return failure()
}

// allows lets everything through an empty list.
func allows[T any](list []T, matches func(T) bool) bool {
	return len(list) == 0 || slices.ContainsFunc(list, matches)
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
	if parquet.Release(c.page); c.pages != nil {
		_ = c.pages.Close()
	}
}
