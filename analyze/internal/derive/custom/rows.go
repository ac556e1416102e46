package custom

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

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
func (j Job) Run(objects objectStream, emit func(schema.Row) error) ([]Problem, error) {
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

// objectStream calls visit for each object.
type objectStream func(visit func(snapshot.Object) error) error

// recipe turns objects into rows.
type recipe struct {
	steps   []step
	columns []column
	// streamed is false when the steps need the whole list reply at once.
	streamed bool
	reads    parts
}

type step struct {
	expression
	pairs bool
}

type column struct {
	config.Column
	path expression
}

// Problem counts the values of a column that are NULL because they could not be read.
type Problem struct {
	Count   int
	Example string
}

func newRecipe(steps []config.Step, columns []config.Column) (*recipe, error) {
	r := &recipe{}
	for _, declared := range steps {
		compiled, err := compile(declared.Path)
		if err != nil {
			return nil, err
		}
		r.steps = append(r.steps, step{compiled, declared.Pairs})
	}
	r.streamed = isItemwise(r.steps[0].tree)
	if r.steps[0].text == "items" && !r.steps[0].pairs {
		r.reads = parts{}
	}
	if len(steps) > 1 {
		path, _ := reach(r.steps[1].tree)
		r.reads = r.reads.with(path)
	}
	for _, declared := range columns {
		added := column{Column: declared}
		for _, label := range declared.Labels {
			r.read(label.Up, []string{"metadata", "labels", label.Text})
		}
		if declared.Path != nil {
			var err error
			if added.path, err = compile(declared.Path.Text); err != nil {
				return nil, err
			}
			path, _ := reach(added.path.tree)
			r.read(declared.Path.Up, path)
		}
		r.columns = append(r.columns, added)
	}
	return r, nil
}

// read notes that a column looks at path, up steps above the row.
func (r *recipe) read(up int, path []string) {
	switch up {
	case len(r.steps):
		r.streamed, r.reads = false, nil
	case len(r.steps) - 1:
		r.reads = r.reads.with(path)
	}
}

// run emits the rows, and returns each column's problems.
func (r *recipe) run(objects objectStream, emit func(schema.Row) error) ([]Problem, error) {
	walk := walk{recipe: r, emit: emit, problems: make([]Problem, len(r.columns)), row: make(schema.Row, len(r.columns))}
	var reader decoder
	items := map[string]any{}
	err := objects(func(o snapshot.Object) error {
		name := strings.TrimPrefix(o.Namespace+"/"+o.Name, "/")
		item, err := reader.decode(o.JSON, r.reads)
		if err != nil {
			return fmt.Errorf("%s %s: %w", o.Kind, name, err)
		}
		identify(item, o)
		if !r.streamed {
			items[name+"\x00"+o.Kind.String()] = item
			return nil
		}
		walk.where, walk.hasBig, reader.sawBig = name, reader.sawBig, false
		return walk.from([]any{listReply([]any{item})})
	})
	if err != nil || r.streamed {
		return walk.problems, err
	}
	// In the API server's order, for steps that index or slice the list.
	list := []any{}
	for _, name := range slices.Sorted(maps.Keys(items)) {
		list = append(list, items[name])
	}
	walk.where, walk.hasBig = "the list", reader.sawBig
	return walk.problems, walk.from([]any{listReply(list)})
}

func listReply(items []any) any {
	return map[string]any{"apiVersion": "v1", "kind": "List", "items": items}
}

// identify makes the object agree with its rows in the built-in tables, so that
// it joins to them even by a uid that was made up for it.
func identify(item any, o snapshot.Object) {
	top, _ := item.(map[string]any)
	if top == nil {
		return
	}
	metadata, _ := top["metadata"].(map[string]any)
	if metadata == nil {
		metadata = map[string]any{}
	}
	top["metadata"] = metadata
	for name, value := range map[string]string{"uid": o.UID, "name": o.Name, "namespace": o.Namespace} {
		if value != "" {
			metadata[name] = value
		}
	}
}

// walk descends from a list reply to its rows.
type walk struct {
	*recipe
	emit     func(schema.Row) error
	where    string
	hasBig   bool
	row      schema.Row
	problems []Problem
}

// from continues below chain, which holds the reply and one result for each step taken.
func (w *walk) from(chain []any) error {
	if len(chain) > len(w.steps) {
		return w.finish(chain)
	}
	next := w.steps[len(chain)-1]
	results, err := next.apply(chain[len(chain)-1], w.hasBig)
	if err != nil { // Unlike a bad value, missing rows would leave no trace in the result.
		return fmt.Errorf("row_source step %s fails on %s: %w", next.text, w.where, err)
	}
	for _, result := range results {
		if err := w.from(append(chain, result)); err != nil {
			return err
		}
	}
	return nil
}

func (s step) apply(value any, hasBig bool) ([]any, error) {
	found, err := s.search(value, hasBig)
	if found == nil || err != nil {
		return nil, err
	}
	results, isList := found.([]any)
	if !isList {
		results = []any{found}
	}
	if !s.pairs {
		return results, nil
	}
	var pairs []any
	for _, result := range results {
		members, isMap := result.(map[string]any)
		if !isMap && result != nil {
			return nil, errors.New("; kv needs a map")
		}
		for _, key := range slices.Sorted(maps.Keys(members)) {
			pairs = append(pairs, map[string]any{"key": key, "value": members[key]})
		}
	}
	return pairs, nil
}

func (w *walk) finish(chain []any) error {
	for i := range w.columns {
		var err error
		if w.row[i], err = w.columns[i].cell(chain, w.hasBig); err != nil {
			w.problems[i].Count++
			w.problems[i].Example = cmp.Or(w.problems[i].Example, fmt.Sprintf("in %s, %v", w.where, err))
		}
	}
	return w.emit(w.row)
}

func (c *column) cell(chain []any, hasBig bool) (schema.Value, error) {
	row := len(chain) - 1
	for _, label := range c.Labels {
		if value := member(member(member(chain[row-label.Up], "metadata"), "labels"), label.Text); value != nil {
			return convert(value, c.Type)
		}
	}
	if c.Path == nil {
		return schema.Value{}, nil
	}
	value, err := c.path.search(chain[row-c.Path.Up], hasBig)
	if err != nil {
		return schema.Value{}, err
	}
	return convert(value, c.Type)
}

func member(value any, name string) any {
	members, _ := value.(map[string]any)
	return members[name]
}
