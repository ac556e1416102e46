// Package layout decides which columns a table shows, in text and in HTML alike.
package layout

// Column is one column of a table of rows R, with a heading H and cells C.
type Column[R, H, C any] struct {
	Heading H
	Cell    func(R) C
}

// Table fills in the cells, and leaves out the columns that are blank in every row.
func Table[R, H, C any](columns []Column[R, H, C], rows []R, blank func(C) bool) (headings []H, cells [][]C) {
	cells = make([][]C, len(rows))
	for _, column := range columns {
		informative := false
		for i, row := range rows {
			cells[i] = append(cells[i][:len(headings)], column.Cell(row))
			informative = informative || !blank(cells[i][len(headings)])
		}
		if informative {
			headings = append(headings, column.Heading)
		}
	}
	for i := range cells {
		cells[i] = cells[i][:len(headings)]
	}
	return headings, cells
}
