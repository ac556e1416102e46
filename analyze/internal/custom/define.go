// Package custom computes the columns and tables that a config file defines.
// They are made from the objects table when a statement needs them, so they work
// on any snapshot, and are cached outside the archive.
package custom

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kubesnap/analyze/internal/engine"
	"kubesnap/internal/config"
	"kubesnap/internal/human"
	"kubesnap/schema"
)

// Extension implements engine.Extension.
type Extension struct {
	created  []*config.Table
	extended map[string]*addition
	cache    cache
}

// addition is what is added to one stored table.
type addition struct {
	source
	columns []config.Column
}

// source says where in its objects a stored table's rows are.
type source struct {
	steps []config.Step
	// keys identify a row. Each is named as the stored column that it matches.
	keys []config.Column
}

// New checks the definitions against the built-in tables. Unless keep is set,
// what is computed goes with the session.
func New(settings *config.Config, keep bool) (*Extension, error) {
	x := &Extension{extended: map[string]*addition{}, cache: newCache(settings.CacheBytes, keep)}
	for _, table := range settings.Create {
		if table.Foreign == "" {
			x.created = append(x.created, &table)
		}
	}
	// A table that cannot be queried takes no name from one that can.
	for _, table := range settings.Create {
		if x.own(table.Name) == nil && engine.FindTable(engine.Catalog(nil), table.Name) == nil {
			x.created = append(x.created, &table)
		}
	}
	for _, table := range settings.Extend {
		if err := x.extend(table); err != nil {
			return nil, err
		}
	}
	for _, table := range x.created {
		if err := checkColumns(table.Columns, table.RowSource); err != nil && table.Foreign == "" {
			return nil, err
		}
	}
	return x, nil
}

func (x *Extension) own(name string) *config.Table {
	for _, table := range x.created {
		if strings.EqualFold(table.Name, name) {
			return table
		}
	}
	return nil
}

func (x *Extension) extend(table config.Table) error {
	if own := x.own(table.Name); own != nil {
		own.Columns = slices.Concat(own.Columns, table.Columns)
		return nil
	}
	name := strings.ToLower(table.Name)
	from, possible := sourceOf(schema.TableNamed(name))
	if !possible {
		catalog := engine.Catalog(x)
		if engine.FindTable(catalog, name) != nil {
			return table.Place.Errorf("%s cannot be extended, since its rows are computed\nExtend pods or nodes and join to it, or create a table.", name)
		}
		return table.Place.Errorf("there is no table %s to extend%s\nA new table goes under create.", table.Name, human.DidYouMean(name, engine.TableNames(catalog)))
	}
	if x.extended[name] == nil {
		x.extended[name] = &addition{source: from}
	}
	x.extended[name].columns = append(x.extended[name].columns, table.Columns...)
	return checkColumns(table.Columns, from.steps)
}

func sourceOf(table *schema.Table) (source, bool) {
	key := func(name string, up int, path string) config.Column {
		return config.Column{Name: name, Type: config.Text, Path: &config.Path{Up: up, Text: path}}
	}
	detail := func(step config.Step, fields ...string) (source, bool) {
		from := source{[]config.Step{{Path: "items"}, step}, []config.Column{key(table.Parent.Column, 1, "metadata.uid")}}
		for _, name := range fields {
			from.keys = append(from.keys, key(name, 0, name))
		}
		return from, true
	}
	switch {
	case table == nil:
	case table.HasColumn("uid"):
		return source{[]config.Step{{Path: "items"}}, []config.Column{key("uid", 0, "metadata.uid")}}, true
	case strings.HasSuffix(table.Name, "_labels"):
		return detail(config.Step{Path: "metadata.labels", Pairs: true}, "key")
	case table.Name == "node_taints":
		return detail(config.Step{Path: "spec.taints"}, "key", "effect")
	case table.Name == "node_conditions":
		return detail(config.Step{Path: "status.conditions"}, "type")
	case table.Name == "containers":
		return detail(config.Step{Path: "spec.[initContainers, containers, ephemeralContainers][]"}, "name")
	}
	return source{}, false
}

func checkColumns(columns []config.Column, steps []config.Step) error {
	for _, column := range columns {
		if hasColumn(schema.PartitionColumns(), column.Name) {
			return column.Place.Errorf("a column cannot be named %s, which says what snapshot a row is from\nGive it another name.", column.Name)
		}
		for _, path := range pathsOf(column) {
			if path.Up > len(steps) {
				return column.Place.Errorf("column %s climbs %s, but row_source has only %d\nRemove a ^.", column.Name, human.Count(path.Up, "step"), len(steps))
			}
		}
	}
	return nil
}

func hasColumn(columns []schema.Column, name string) bool {
	return slices.ContainsFunc(columns, func(c schema.Column) bool { return strings.EqualFold(c.Name, name) })
}

func pathsOf(column config.Column) []config.Path {
	if column.Path != nil {
		return []config.Path{*column.Path}
	}
	return column.Labels
}

// Tables returns the user's own tables.
func (x *Extension) Tables() []*schema.Table {
	var tables []*schema.Table
	for _, table := range x.created {
		doc := cmp.Or(table.Comment, "Your own table, made from "+table.Resource+".")
		if table.Foreign != "" {
			doc = "Unavailable: " + whyForeign(table) + "."
		}
		tables = append(tables, &schema.Table{Name: table.Name, Doc: doc, Columns: describe(table.Columns)})
	}
	return tables
}

func whyForeign(table *config.Table) string {
	return fmt.Sprintf("its resource %s is defined by %s, and is not cluster state", table.Resource, table.Foreign)
}

// Columns returns what the user adds to a stored table.
func (x *Extension) Columns(table string) []schema.Column {
	if added := x.extended[table]; added != nil {
		return describe(added.columns)
	}
	return nil
}

func describe(columns []config.Column) []schema.Column {
	described := make([]schema.Column, len(columns))
	for i, column := range columns {
		var paths []string
		for _, path := range pathsOf(column) {
			paths = append(paths, strings.Repeat("^", path.Up)+path.Text)
		}
		doc := "Your own: " + strings.Join(paths, ", else ")
		if column.Path == nil {
			doc = strings.Replace(doc, ": ", ": label ", 1)
		}
		described[i] = schema.Column{Name: column.Name, Type: sqlType(column.Type), Doc: cmp.Or(strings.TrimSpace(column.Comment), doc)}
	}
	return described
}

// Dirs returns the folder of the cache, if there is one.
func (x *Extension) Dirs() []string {
	if x.cache.dir == "" {
		return nil
	}
	return []string{x.cache.dir}
}
