// Package layout decides which columns a table shows, in text and in HTML alike.
package layout

import (
	"slices"

	"kubesnap/internal/lists"
)

// Column is one column of a table of rows R, with a heading H and cells C.
type Column[R, H, C any] struct {
	Heading H
	Cell    func(R) C
}

// Table fills in the cells, and leaves out the columns that are blank in every row.
func Table[R, H, C any](columns []Column[R, H, C], rows []R, blank func(C) bool) (headings []H, cells [][]C) {
	columns = slices.DeleteFunc(slices.Clone(columns), func(column Column[R, H, C]) bool {
		return !slices.ContainsFunc(rows, func(row R) bool { return !blank(column.Cell(row)) })
	})
	cells = make([][]C, len(rows))
	for i, row := range rows {
		cells[i] = make([]C, len(columns)) // The explorer keeps tables of many thousand rows, so none has room to spare.
		for j, column := range columns {
			cells[i][j] = column.Cell(row)
		}
	}
	return lists.Map(columns, func(column Column[R, H, C]) H { return column.Heading }), cells
}
