package measure

import (
	"fmt"
	"math"
	"strings"

	"kubesnap/analyze/internal/render"
)

// Top returns the rows that fit --top, and how many do not.
func Top[T any](rows []T, top int) (shown []T, hidden int) {
	if top <= 0 || len(rows) <= top {
		return rows, 0
	}
	return rows[:top], len(rows) - top
}

// Fullness draws a share as a bar with its percentage, which is truncated as
// kubectl's is: only what is full reads 100%.
func Fullness(share Amount) render.Cell {
	const width = 6
	if !share.Known() || math.IsInf(float64(share), 0) {
		return render.Cell{}
	}
	filled := min(width, max(0, int(math.Round(float64(share)*width))))
	cell := render.Cell{Text: fmt.Sprintf("%s%s %3d%%", strings.Repeat("█", filled), strings.Repeat("░", width-filled), Percent(share))}
	switch {
	case share >= 0.9:
		cell.Style = render.Red
	case share >= 0.75:
		cell.Style = render.Yellow
	}
	return cell
}

// Page writes lines and tables for people, and keeps the first error.
type Page struct {
	Out render.Output
	Err error
}

// Line writes one line.
func (p *Page) Line(style render.Style, format string, args ...any) {
	if p.Err == nil {
		p.Err = p.Out.Line(style, format, args...)
	}
}

// Wrap writes text after an opening. On a terminal, what does not fit goes on
// below, under the text's start.
func (p *Page) Wrap(style render.Style, opening, text string) {
	for room := p.Out.Width - len(opening); room >= 40 && len(text) > room; opening = strings.Repeat(" ", len(opening)) {
		cut := strings.LastIndexByte(text[:room+1], ' ')
		if cut <= 0 {
			break
		}
		p.Line(style, "%s%s", opening, text[:cut])
		text = text[cut+1:]
	}
	p.Line(style, "%s%s", opening, text)
}

// Lead writes a line around a table, unless -H asks for the rows alone.
func (p *Page) Lead(style render.Style, text string) {
	if !p.Out.NoHeader {
		p.Wrap(style, "", text)
	}
}

// Cluster heads the i-th of several clusters' reports.
func (p *Page) Cluster(name string, i, of int) {
	if i > 0 {
		p.Lead(render.Plain, "")
	}
	if of > 1 {
		p.Line(render.Cyan, "== %s ==", name)
	}
}

// More says how many rows --top left out, if any.
func (p *Page) More(hidden int) {
	if hidden > 0 {
		p.Lead(render.Dim, fmt.Sprintf("... and %d more (--top 0 shows all)", hidden))
	}
}

// Column is one column of a table of T.
type Column[T any] struct {
	Heading string
	Cell    func(T) render.Cell
}

// Text declares a column of plain text.
func Text[T any](heading string, text func(T) string) Column[T] {
	return Column[T]{heading, func(row T) render.Cell { return render.Cell{Text: text(row)} }}
}

// Figure declares a column that is aligned right.
func Figure[T any](heading string, text func(T) string) Column[T] {
	return Column[T]{heading, func(row T) render.Cell { return render.Cell{Text: text(row), Right: true} }}
}

// Table writes rows, without the columns that are blank in all of them.
func Table[T any](p *Page, columns []Column[T], rows []T) {
	var headings []string
	cells := make([][]any, len(rows))
	for _, column := range columns {
		blank := true
		for i, row := range rows {
			cell := column.Cell(row)
			blank = blank && (cell.Text == "" || cell.Text == "-")
			cells[i] = append(cells[i][:len(headings)], cell)
		}
		if !blank {
			headings = append(headings, column.Heading)
		}
	}
	for i := range cells {
		cells[i] = cells[i][:len(headings)]
	}
	if p.Err == nil && len(rows) > 0 {
		p.Err = p.Out.Rows(headings, cells)
	}
}

// WriteRecords writes records that have the same members as model.
func WriteRecords(out render.Output, model render.Object, records []render.Object) error {
	columns := make([]string, len(model))
	for i, member := range model {
		columns[i] = member.Name
	}
	rows := make([][]any, len(records))
	for i, record := range records {
		for _, member := range record {
			rows[i] = append(rows[i], member.Value)
		}
	}
	return out.Rows(columns, rows)
}

// Set is NULL for the zero value.
func Set[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
