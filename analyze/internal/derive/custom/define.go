// Package custom turns objects into the columns and tables that a config file defines.
package custom

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kubesnap/analyze/snapshot"
	"kubesnap/internal/config"
	"kubesnap/internal/human"
	"kubesnap/internal/lists"
	"kubesnap/schema"
)

// Definitions are a config file's columns and tables.
type Definitions struct {
	created  []*config.Table
	extended map[string]*Job
	// builtIn names every table and view that kubesnap has of its own.
	builtIn []string
}

// New checks the definitions against the built-in tables and views.
func New(settings *config.Config, builtIn []string) (*Definitions, error) {
	x := &Definitions{extended: map[string]*Job{}, builtIn: builtIn}
	for _, table := range settings.Create {
		if table.Foreign == "" {
			x.created = append(x.created, &table)
		}
	}
	// A table that cannot be queried takes no name from one that can.
	for _, table := range settings.Create {
		if x.Created(table.Name) == nil && !slices.Contains(builtIn, strings.ToLower(table.Name)) {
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

// Created returns the user's table of that name, or nil.
func (x *Definitions) Created(name string) *config.Table {
	for _, table := range x.created {
		if strings.EqualFold(table.Name, name) {
			return table
		}
	}
	return nil
}

// Extension returns what the user adds to a stored table. It may have no columns.
func (x *Definitions) Extension(table string) Job { return *cmp.Or(x.extended[table], &Job{}) }

// WhyUnavailable explains a table whose resource is foreign.
func WhyUnavailable(table *config.Table) string {
	return fmt.Sprintf("its resource %s is defined by %s, and is not cluster state", table.Resource, table.Foreign)
}

func (x *Definitions) extend(table config.Table) error {
	if own := x.Created(table.Name); own != nil {
		own.Columns = slices.Concat(own.Columns, table.Columns)
		return nil
	}
	name := strings.ToLower(table.Name)
	stored := schema.TableNamed(name)
	steps := config.RowSourceOf(stored)
	if steps == nil {
		if slices.Contains(x.builtIn, name) {
			return table.Place.Errorf("%s cannot be extended, since its rows are computed\nExtend pods or nodes and join to it, or create a table.", name)
		}
		names := slices.Clone(x.builtIn)
		for _, own := range x.created {
			names = append(names, own.Name)
		}
		return table.Place.Errorf("there is no table %s to extend%s\nA new table goes under create.", table.Name, human.DidYouMean(name, names))
	}
	if x.extended[name] == nil {
		x.extended[name] = &Job{Steps: steps, Keys: keysOf(stored), Search: snapshot.Search{Kinds: slices.Concat(stored.Needs, stored.AlsoFrom)}}
	}
	x.extended[name].Columns = append(x.extended[name].Columns, table.Columns...)
	return checkColumns(table.Columns, steps)
}

// keysOf returns the columns that identify a row of a stored table. Each is named as the stored column that it matches.
func keysOf(table *schema.Table) []config.Column {
	key := func(name string, up int, path string) config.Column {
		return config.Column{Name: name, Type: config.Text, Path: &config.Path{Up: up, Text: path}}
	}
	if table.HasColumn("uid") {
		return []config.Column{key("uid", 0, "metadata.uid")}
	}
	parent := key(table.Parent.Column, 1, "metadata.uid")
	switch table.Name {
	case "node_taints":
		return []config.Column{parent, key("key", 0, "key"), key("effect", 0, "effect")}
	case "node_conditions":
		return []config.Column{parent, key("type", 0, "type")}
	case "containers":
		return []config.Column{parent, key("name", 0, "name")}
	}
	return []config.Column{parent, key("key", 0, "key")} // It is a table of labels.
}

func checkColumns(columns []config.Column, steps []config.Step) error {
	for _, column := range columns {
		if slices.ContainsFunc(schema.PartitionColumns(), func(c schema.Column) bool { return strings.EqualFold(c.Name, column.Name) }) {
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

func pathsOf(column config.Column) []config.Path {
	if column.Path != nil {
		return []config.Path{*column.Path}
	}
	return column.Labels
}

// Tables returns the user's own tables.
func (x *Definitions) Tables() []*schema.Table {
	var tables []*schema.Table
	for _, table := range x.created {
		doc := cmp.Or(table.Comment, "Your own table, made from "+table.Resource+".")
		if table.Foreign != "" {
			doc = "Unavailable: " + WhyUnavailable(table) + "."
		}
		tables = append(tables, &schema.Table{Name: table.Name, Doc: doc, Columns: Describe(table.Columns)})
	}
	return tables
}

// Describe returns the columns as a query sees them.
func Describe(columns []config.Column) []schema.Column {
	described := make([]schema.Column, len(columns))
	for i, column := range columns {
		paths := lists.Map(pathsOf(column), func(path config.Path) string { return strings.Repeat("^", path.Up) + path.Text })
		doc := "Your own: " + strings.Join(paths, ", else ")
		if column.Path == nil {
			doc = strings.Replace(doc, ": ", ": label ", 1)
		}
		described[i] = schema.Column{Name: column.Name, Type: sqlType(column.Type), Doc: cmp.Or(strings.TrimSpace(column.Comment), doc)}
	}
	return described
}
