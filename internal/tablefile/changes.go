package tablefile

import (
	"context"
	"os"

	"github.com/parquet-go/parquet-go"

	"kubesnap/schema"
)

// Change is one row of a journal.
type Change struct {
	Time, Sequence int64
	// Type is schema.Added, Modified or Deleted.
	Type string
	Object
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
	return append(schema.Row{BigInt(c.Time), BigInt(c.Sequence), OptionalText(c.Type)}, c.Object.Row()...)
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
		columns, err := openColumns(group, "change_ts", "sequence", "change_type")
		if err != nil {
			return err
		}
		defer columns.close()
		var change Change
		err = search.read(ctx, group, func(row int64, o Object) bool {
			change = Change{columns[0].at(row).Int64(), columns[1].at(row).Int64(), columns[2].text(row), o}
			return columns.failure() == nil && (keep == nil || keep(change))
		}, func(o Object) error {
			change.Object = o
			return visit(change)
		})
		if err != nil {
			return err
		}
		return columns.failure()
	})
}
