package custom

import (
	"fmt"
	"slices"
	"strconv"

	"kubesnap/analyze/snapshot"
	"kubesnap/internal/config"
	"kubesnap/schema"
)

// Job is the rows of one definition.
type Job struct {
	// Search finds the objects that the rows are made from.
	Search snapshot.Search
	Steps  []config.Step
	// Keys identify a row of an extended table. Each is named as the stored column that it matches.
	Keys    []config.Column
	Columns []config.Column
}

// rulesVersion must change whenever a definition would give other rows than before.
const rulesVersion = 3

// Fingerprint covers all that the rows depend on, but for the objects.
func (j Job) Fingerprint() string {
	text := fmt.Sprintf("%d %#v %q %#v %d", rulesVersion, j.Search.Kinds, j.Search.Namespaces, j.Steps, len(j.Keys))
	for _, column := range slices.Concat(j.Keys, j.Columns) {
		text += fmt.Sprintf(" %s %t %#v", column.Type, column.Path != nil, pathsOf(column))
	}
	return text
}

// Table describes the rows: the keys, then the columns. They are named by their
// places, so that renaming one needs no new rows.
func (j Job) Table() *schema.Table {
	table := &schema.Table{Name: "custom"}
	for i, column := range slices.Concat(j.Keys, j.Columns) {
		table.Columns = append(table.Columns, schema.Column{Name: fmt.Sprint("c", i), Type: sqlType(column.Type)})
	}
	return table
}

// With returns the job with only those columns.
func (j Job) With(columns ...config.Column) Job {
	j.Columns = columns
	return j
}

// Run emits the rows of some objects, and returns the problems of each of Columns.
func (j Job) Run(objects func(visit func(snapshot.Object) error) error, emit func(schema.Row) error) ([]Problem, error) {
	recipe, err := newRecipe(j.Steps, slices.Concat(j.Keys, j.Columns))
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	problems, err := recipe.run(objects, func(row schema.Row) error {
		key := ""
		for i := range j.Keys {
			row[i].Type = schema.Text // NULL would match nothing.
			key += strconv.Quote(row[i].Text)
		}
		// A key that came twice would double the stored row, and every sum over it.
		if seen[key] {
			return nil
		}
		seen[key] = key != ""
		return emit(row)
	})
	return problems[len(j.Keys):], err
}
