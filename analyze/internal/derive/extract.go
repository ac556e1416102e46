package derive

import (
	"fmt"
	"path"
	"slices"

	"kubesnap/analyze/snapshot"
	"kubesnap/internal/tablefile"
	"kubesnap/schema"
)

// objectReader visits the objects that a search finds.
type objectReader func(search snapshot.Search, visit func(snapshot.Object) error) error

// extract gives a built-in table, the index's Only, the rows that an import would give it today.
func extract(index *schema.Index, read objectReader, emit func(schema.Row) error) error {
	table := index.Only
	// Such a table's rows are finished only once every object has been seen.
	needsIndex := table.Unsettled() || len(table.Needs) > 1 && !table.Union
	var search snapshot.Search
	var extractor schema.Extractor
	switch {
	case !needsIndex:
		search.Kinds, extractor.Only = slices.Concat(table.Needs, table.AlsoFrom), table
	case table.Name == "pods":
		search.Kinds, extractor.Only = schema.PodsAndOwners(), table
	}
	var rows []byte
	waiting := map[*schema.Table][]byte{}
	encode := func(of *schema.Table, row schema.Row) {
		if of == table || needsIndex && of.Unsettled() {
			rows = tablefile.AppendRow(rows, of, row)
		}
	}
	err := read(search, func(stored snapshot.Object) error {
		rows = rows[:0]
		o, err := extractor.Extract(stored.JSON, encode)
		if err == nil && o.UID != stored.UID { // Another object had its uid, so the import made one up.
			rows = rows[:0]
			o, err = extractor.ExtractWithNewUID(stored.JSON, encode)
		}
		if err != nil {
			return fmt.Errorf("deriving %s from %s %s: %w", table.Name, stored.Kind, path.Join(stored.Namespace, stored.Name), err)
		}
		if needsIndex {
			index.Add(&o)
		}
		return tablefile.EachRow(rows, func(of *schema.Table, row schema.Row) error {
			if !of.Unsettled() {
				return emit(row)
			}
			waiting[of] = tablefile.AppendRow(waiting[of], of, row)
			return nil
		})
	})
	emitOwn := func(of *schema.Table, row schema.Row) {
		if of == table && err == nil {
			err = emit(row)
		}
	}
	for _, unsettled := range schema.Tables() {
		_ = tablefile.EachRow(waiting[unsettled], func(_ *schema.Table, row schema.Row) error { // It gives only the error of emitOwn.
			index.Settle(unsettled, row, emitOwn)
			return err
		})
	}
	if needsIndex {
		index.Finish(emitOwn)
	}
	return err
}
