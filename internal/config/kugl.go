package config

import (
	"cmp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"kubesnap/internal/human"
)

func resourcesKey() field[Config] {
	foreign := func(name string) field[Resource] {
		return scalar(Key{name, "anything", "", "A Kugl resource that is not cluster state. It is never run or read, and its tables are unavailable."},
			func(value) (string, error) { return name, nil }, func(r *Resource) *string { return &r.Foreign })
	}
	return records(Key{"resources", "list", "", "More resources to collect, for your own tables."},
		func(c *Config) *[]Resource { return &c.Declared },
		func(r *Resource, place Place) error { r.Place = place; return nil },
		scalar(Key{"name", "text", required, "The resource, as kubectl get takes it."}, value.identifier, func(r *Resource) *string { return &r.Name }),
		scalar(Key{"namespaced", "true or false", "true", "Whether its objects live in namespaces."},
			func(v value) (bool, error) { namespaced, err := v.flag(); return !namespaced, err }, func(r *Resource) *bool { return &r.ClusterWide }),
		foreign("exec"), foreign("file"), foreign("folder"), foreign("data"),
		ignored[Resource]("match", "Ignored: goes with folder."),
		ignored[Resource]("cacheable", "Ignored: tunes Kugl's cache."),
		ignored[Resource]("cache_key", "Ignored: tunes Kugl's cache."))
}

func extendKey() field[Config] {
	return records(Key{"extend", "list", "", "Columns to add to existing tables."},
		func(c *Config) *[]Table { return &c.Extend },
		func(t *Table, place Place) error { t.Place = place; return nil },
		tableKey("The table to extend."), columnsKey())
}

func createKey() field[Config] {
	return records(Key{"create", "list", "", "Tables of your own."},
		func(c *Config) *[]Table { return &c.Create }, finishCreate,
		tableKey("The table's name. In your queries it replaces a built-in table of that name."),
		scalar(Key{"resource", "text", required, "The resource whose objects give the rows."}, value.identifier, func(t *Table) *string { return &t.Resource }),
		scalar(commentKey("schema"), value.text, func(t *Table) *string { return &t.Comment }),
		list(Key{"row_source", "list", "[items]",
			`JMESPath steps from the list reply down to the rows. A step ending in "; kv" turns a map into {key, value} elements.`},
			value.step, func(t *Table) *[]Step { return &t.RowSource }),
		columnsKey())
}

func finishCreate(table *Table, place Place) error {
	table.Place = place
	if len(table.RowSource) == 0 {
		table.RowSource = []Step{{Path: "items"}}
	}
	return nil
}

func tableKey(doc string) field[Table] {
	return scalar(Key{"table", "text", required, doc}, value.identifier, func(t *Table) *string { return &t.Name })
}

func commentKey(command string) Key {
	return Key{"comment", "text", "", "A description, shown by kubesnap " + command + "."}
}

func columnsKey() field[Table] {
	return records(Key{"columns", "list", "", "The columns. Each has either path or label."},
		func(t *Table) *[]Column { return &t.Columns }, finishColumn,
		scalar(Key{"name", "text", required, "The column's name. It replaces a built-in column of that name."},
			value.identifier, func(c *Column) *string { return &c.Name }),
		scalar(Key{"type", "text", string(Text),
			"text, integer, real, size (50Mi as bytes), cpu (300m as cores), age (4h30m as seconds) or date (RFC 3339 or 2026-03-03, as epoch seconds)."},
			value.columnType, func(c *Column) *ColumnType { return &c.Type }),
		scalar(Key{"path", "JMESPath", "", "Where the value is. Each leading ^ climbs one step up row_source."},
			value.path, func(c *Column) **Path { return &c.Path }),
		list(Key{"label", "text or list", "", "A label's key, or a list of keys of which the first one present is used. A leading ^ works as in path."},
			value.climb, func(c *Column) *[]Path { return &c.Labels }),
		scalar(commentKey("schema"), value.text, func(c *Column) *string { return &c.Comment }))
}

func finishColumn(column *Column, place Place) error {
	column.Place, column.Type = place, cmp.Or(column.Type, Text)
	if (column.Path == nil) == (len(column.Labels) == 0) {
		return place.Errorf("column %s needs either path or label, and not both", column.Name)
	}
	return nil
}

func shortcutsKey() field[Config] {
	f := records(Key{"shortcuts", "list", "", "Saved queries, run as kubesnap query NAME."},
		func(c *Config) *[]Shortcut { return &c.Shortcuts }, finishShortcut,
		scalar(Key{"name", "text", required, "The shortcut's name. It replaces a built-in one of that name."},
			value.identifier, func(s *Shortcut) *string { return &s.Name }),
		list(Key{"args", "list", required, "Command-line words: flags of query, then the SQL."},
			value.text, func(s *Shortcut) *[]string { return &s.Args }),
		scalar(commentKey("query --list"), value.text, func(s *Shortcut) *string { return &s.Comment }))
	readRecords := f.read
	f.read = func(c *Config, v value) error {
		if v.node.Kind == yaml.MappingNode && !slices.ContainsFunc(v.node.Content, func(n *yaml.Node) bool { return n.Value == "args" }) {
			return c.readShortcutMap(v)
		}
		return readRecords(c, v)
	}
	return f
}

// readShortcutMap reads Kugl's earlier form, a map from name to args.
func (c *Config) readShortcutMap(v value) error {
	entries, err := v.entries(map[*yaml.Node]bool{})
	if err != nil {
		return err
	}
	for _, e := range entries {
		shortcut := Shortcut{Name: e.value.name}
		if shortcut.Args, err = readList(e.value, value.text); err != nil {
			return err
		}
		if err := finishShortcut(&shortcut, e.key); err != nil {
			return err
		}
		c.Shortcuts = append(c.Shortcuts, shortcut)
	}
	return nil
}

func finishShortcut(shortcut *Shortcut, place Place) error {
	shortcut.Place = place
	if len(shortcut.Args) == 0 {
		return place.Errorf("shortcut %s has no SQL in its args", shortcut.Name)
	}
	return nil
}

func (v value) identifier() (string, error) {
	name, err := v.text()
	if err == nil && (strings.TrimSpace(name) == "" || human.Printable(name) != name) {
		return "", v.mustBe("a name on one line")
	}
	return name, err
}

func (v value) columnType() (ColumnType, error) {
	names := []string{string(Text), string(Integer), string(Real), string(Size), string(CPU), string(Age), string(Date)}
	name, err := v.text()
	if err == nil && !slices.Contains(names, name) {
		err = v.place().Errorf("unknown type %q%s\nThe types are %s.", name, human.DidYouMean(name, names), strings.Join(names, ", "))
	}
	return ColumnType(name), err
}
