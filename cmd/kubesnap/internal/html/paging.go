package html

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
)

const rowsOnPage = 25

// The parameters of a table follow its id, as in pods.sort=-CPU&pods.filter=api&pods.page=2.
const sortParameter, filterParameter, pageParameter = ".sort", ".filter", ".page"

// OnlyArranges reports whether a parameter is one of a table or of the time bar, and so does not change the answer.
func OnlyArranges(name string) bool {
	return strings.HasPrefix(name, barPrefix) || slices.Contains([]string{sortParameter, filterParameter, pageParameter}, path.Ext(name))
}

// pagedTable is the rows of a table that the URL asks for.
type pagedTable struct {
	table
	ID    string
	Sorts []sortLink
	// Filter is nil for a table that is too short to need one.
	Filter *filterForm
	// Extent says which rows these are, unless they are all.
	Extent                      string
	First, Previous, Next, Last string
}

type sortLink struct {
	heading
	// Order is the column's present one, in the words of aria-sort, or "".
	Order, Link string
}

type filterForm struct {
	Action, Name, Text, Clear string
	Kept                      []field
}

// pager tells the tables of one page apart: the second table of pods is pods-2.
type pager struct {
	Place
	seen map[string]int
}

func (p pager) page(whole *table) *pagedTable {
	id := strings.Join(strings.Fields(whole.Noun), "-")
	if p.seen[id]++; p.seen[id] > 1 {
		id += "-" + strconv.Itoa(p.seen[id])
	}
	t := &pagedTable{table: *whole, ID: id}
	text := strings.TrimSpace(p.Query.Get(id + filterParameter))
	if text != "" || whole.Scrolls() {
		t.Filter = p.filterForm(id, text)
	}
	if text != "" {
		t.Total = nil // It is that of all rows.
	}
	t.Rows = matching(whole.Rows, text)
	t.sort(p.Place)
	t.cut(p.Place, len(whole.Rows))
	return t
}

func (p pager) filterForm(id, text string) *filterForm {
	form := &filterForm{Action: p.Root + p.Path + "#table-" + id, Name: id + filterParameter, Text: text}
	form.Clear = p.With(form.Name, "", id+pageParameter, "") + "#table-" + id
	form.Kept = p.fieldsBut(form.Name, id+pageParameter)
	return form
}

// matching returns, in a list of their own, the rows that have each word of a text in some cell.
func matching(rows [][]cell, text string) [][]cell {
	rows = slices.Clone(rows)
	for term := range strings.FieldsSeq(strings.ReplaceAll(strings.ToLower(text), "/", " ")) {
		rows = slices.DeleteFunc(rows, func(row []cell) bool {
			return !slices.ContainsFunc(row, func(c cell) bool { return c.Value == "" && strings.Contains(strings.ToLower(c.Text), term) })
		})
	}
	return rows
}

func (t *pagedTable) sort(p Place) {
	chosen := p.Query.Get(t.ID + sortParameter)
	seen := map[string]int{}
	for column, h := range t.Headings {
		up := strings.TrimLeft(h.Name, "-")
		if seen[up]++; seen[up] > 1 {
			up += " " + strconv.Itoa(seen[up])
		}
		down := "-" + up
		link, next := sortLink{heading: h}, down
		switch {
		case chosen == up && chosen != "":
			link.Order = "ascending"
			sortRows(t.Rows, column, h.Numeric, 1)
		case chosen == down:
			link.Order, next = "descending", up
			sortRows(t.Rows, column, h.Numeric, -1)
		case !h.Numeric || h.LeastFirst:
			next = up
		}
		link.Link = p.With(t.ID+sortParameter, next, t.ID+pageParameter, "") + "#table-" + t.ID
		t.Sorts = append(t.Sorts, link)
	}
}

// sortRows puts node-9 before node-10, and unknown figures last either way.
func sortRows(rows [][]cell, column int, numeric bool, sign int) {
	if !numeric {
		alphabet := collate.New(language.English, collate.Numeric)
		slices.SortStableFunc(rows, func(a, b []cell) int { return sign * alphabet.CompareString(a[column].Text, b[column].Text) })
		return
	}
	rank := func(row []cell) float64 {
		value, err := strconv.ParseFloat(row[column].Value, 64)
		if err != nil {
			return math.NaN()
		}
		return -float64(sign) * value
	}
	slices.SortStableFunc(rows, func(a, b []cell) int { return cmp.Compare(rank(b), rank(a)) }) // NaN is the least.
}

// pageOf returns the page that a parameter asks for, of so many items, and the range of those on it.
// For a page past the end, as after a move in time, that is the last.
func (p Place) pageOf(parameter string, items, onPage int) (page, last, from, to int) {
	last = max(1, (items+onPage-1)/onPage)
	asked, _ := strconv.Atoi(p.Query.Get(parameter))
	page = min(max(1, asked), last)
	return page, last, (page - 1) * onPage, min(page*onPage, items)
}

// cut keeps one page.
func (t *pagedTable) cut(p Place, unfiltered int) {
	matches := len(t.Rows)
	page, last, from, to := p.pageOf(t.ID+pageParameter, matches, rowsOnPage)
	t.Rows = t.Rows[from:to]

	switch {
	case matches == 0:
		t.Extent = fmt.Sprintf("None of the %s %s match the filter.", whole(unfiltered), t.Noun)
	case matches < unfiltered:
		t.Extent = fmt.Sprintf("Rows %s–%s of %s, filtered from %s %s", whole(from+1), whole(to), whole(matches), whole(unfiltered), t.Noun)
	case last > 1:
		t.Extent = fmt.Sprintf("Rows %s–%s of %s %s", whole(from+1), whole(to), whole(matches), t.Noun)
	}
	link := func(page int) string { return p.With(t.ID+pageParameter, strconv.Itoa(page)) + "#table-" + t.ID }
	if page > 1 {
		t.First, t.Previous = link(1), link(page-1)
	}
	if page < last {
		t.Next, t.Last = link(page+1), link(last)
	}
}
