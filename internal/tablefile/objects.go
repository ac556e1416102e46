package tablefile

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/sync/errgroup"

	"kubesnap/internal/archive"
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

// Identity is what no two objects of a snapshot have in common.
type Identity struct {
	Kind            schema.Kind
	Namespace, Name string
}

// Identity returns the object's.
func (o Object) Identity() Identity { return Identity{o.Kind, o.Namespace, o.Name} }

// ReadSnapshot visits the objects of a snapshot or of a recorded moment.
func ReadSnapshot(ctx context.Context, a *archive.Archive, m *archive.Manifest, search Search, visit func(Object) error) error {
	if m.Base != nil {
		return readMoment(ctx, a, m, search, visit)
	}
	return readOwnObjects(ctx, a, m, search, visit)
}

func readOwnObjects(ctx context.Context, a *archive.Archive, m *archive.Manifest, search Search, visit func(Object) error) error {
	return a.ReadTable(ctx, m, "objects", func(stored *os.File) error { return ReadObjectsFrom(ctx, stored, search, visit) })
}

// ReadObjectsFrom visits the objects in a file of the table objects. It decompresses only the pages that hold them.
func ReadObjectsFrom(ctx context.Context, stored *os.File, search Search, visit func(Object) error) error {
	return eachGroup(ctx, stored, search.Parallel, func(ctx context.Context, group parquet.RowGroup) error {
		return search.read(ctx, group, func(_ int64, o Object) bool { return search.Keep == nil || search.Keep(o) }, visit)
	})
}

func eachGroup(ctx context.Context, stored *os.File, parallel bool, read func(context.Context, parquet.RowGroup) error) error {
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
		if parallel {
			readers.Go(func() error { return read(ctx, group) })
		} else if err := read(ctx, group); err != nil {
			return cmp.Or(readers.Wait(), err)
		}
	}
	return readers.Wait()
}

func (s Search) read(ctx context.Context, group parquet.RowGroup, keep func(row int64, o Object) bool, visit func(Object) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	columns, err := openColumns(group, "api_version", "kind", "namespace", "name", "uid", "creation_ts", "object")
	if err != nil {
		return err
	}
	defer columns.close()
	apiVersion, kind, namespace, name, uid, created, content := &columns[0], &columns[1], &columns[2], &columns[3], &columns[4], &columns[5], &columns[6]
	lastKind, isKindWanted := "", len(s.Kinds) == 0
	for row := range group.NumRows() {
		if !kind.holds(row, lastKind) { // The objects of a kind mostly lie together.
			lastKind = kind.text(row)
			isKindWanted = allows(s.Kinds, func(k schema.Kind) bool { return k.Name == lastKind })
		}
		isName := func(wanted string) bool { return name.holds(row, wanted) }
		isNamespace := func(wanted string) bool { return namespace.holds(row, wanted) || namespace.holds(row, "") }
		if !isKindWanted || !allows(s.Names, isName) || !allows(s.Namespaces, isNamespace) {
			continue
		}
		o := Object{APIVersion: apiVersion.text(row), Namespace: namespace.text(row), Name: name.text(row), UID: uid.text(row), Created: created.at(row).Int64()}
		o.Kind = schema.KindOf(o.APIVersion, lastKind)
		if !allows(s.Kinds, func(k schema.Kind) bool { return k == o.Kind }) || !keep(row, o) {
			continue
		}
		o.JSON = content.at(row).ByteArray()
		if columns.failure() != nil {
			break
		}
		if err := visit(o); err != nil {
			return err
		}
	}
	return columns.failure()
}

// allows lets everything through an empty list.
func allows[T any](list []T, matches func(T) bool) bool {
	return len(list) == 0 || slices.ContainsFunc(list, matches)
}

// Change is one row of a journal.
type Change struct {
	Time, Sequence int64
	// Type is schema.Added, Modified or Deleted.
	Type string
	Object
	// By is the user who made the change, or "" if that is not known.
	By string
	// IsBare says that only the fact of the change is kept: the object has its kind and names, and no JSON.
	IsBare bool
}

// Row returns the object as a row of the table objects, which is valid as long as its JSON is.
func (o Object) Row() schema.Row {
	created := schema.Value{}
	if o.Created != 0 {
		created = BigInt(o.Created)
	}
	return schema.Row{
		OptionalText(o.APIVersion), OptionalText(o.Kind.Name), OptionalText(o.Namespace), OptionalText(o.Name), OptionalText(o.UID), created,
		{Type: schema.JSON, Text: string(o.JSON)},
	}
}

// Row returns the change as a row of the table changes.
func (c Change) Row() schema.Row {
	object := c.Object.Row()
	if c.IsBare {
		object[len(object)-1] = schema.Value{}
	}
	return slices.Concat(schema.Row{BigInt(c.Time), BigInt(c.Sequence), OptionalText(c.Type)}, object, schema.Row{OptionalText(c.By)})
}

// BigInt returns a cell with that number.
func BigInt(number int64) schema.Value { return schema.Value{Type: schema.BigInt, Int: number} }

// OptionalText returns a cell with that text, or NULL for "".
func OptionalText(text string) schema.Value {
	if text == "" {
		return schema.Value{}
	}
	return schema.Value{Type: schema.Text, Text: text}
}

// ReadChangesFrom visits the changes in a file of the table changes, in their stored order, which need not be that
// of Sequence. Keep, if set, sees each that the search lets through, before its JSON is read.
func ReadChangesFrom(ctx context.Context, stored *os.File, search Search, keep func(Change) bool, visit func(Change) error) error {
	return eachGroup(ctx, stored, search.Parallel, func(ctx context.Context, group parquet.RowGroup) error {
		names := []string{"change_ts", "sequence", "change_type", "object"}
		_, hasAuthors := group.Schema().Lookup("changed_by")
		if hasAuthors {
			names = append(names, "changed_by")
		}
		columns, err := openColumns(group, names...)
		if err != nil {
			return err
		}
		defer columns.close()
		var change Change
		err = search.read(ctx, group, func(row int64, o Object) bool {
			change = Change{Time: columns[0].at(row).Int64(), Sequence: columns[1].at(row).Int64(), Type: columns[2].text(row), Object: o}
			// A bare change has no uid, which spares reading the JSON of the others.
			change.IsBare = o.UID == "" && columns[3].at(row).IsNull()
			if hasAuthors {
				change.By = columns[4].text(row)
			}
			return columns.failure() == nil && (keep == nil || keep(change))
		}, func(o Object) error {
			change.Object = o
			return visit(change)
		})
		return cmp.Or(err, columns.failure())
	})
}
