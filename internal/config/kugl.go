package config

import (
	"cmp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"kubesnap/internal/human"
)

func (r *Resource) fields() []field {
	foreign := func(name string) field {
		return scalar(Key{name, "anything", "", "A Kugl resource that is not cluster state. It is never run or read, and its tables are unavailable."},
			func(value) (string, error) { return name, nil }, &r.Foreign)
	}
	return []field{
		scalar(Key{"name", "text", required, "The resource, as kubectl get takes it."}, value.identifier, &r.Name),
		scalar(Key{"namespaced", "true or false", "true", "Whether its objects live in namespaces."},
			func(v value) (bool, error) { namespaced, err := v.flag(); return !namespaced, err }, &r.ClusterWide),
		foreign("exec"), foreign("file"), foreign("folder"), foreign("data"),
		ignored("match", "Ignored: goes with folder."),
		ignored("cacheable", "Ignored: tunes Kugl's cache."),
		ignored("cache_key", "Ignored: tunes Kugl's cache."),
	}
}

func (r *Resource) finish(place Place) error { r.Place = place; return nil }

func (t *Table) extendFields() []field {
	return []field{t.nameField("The table to extend."), t.columnsField()}
}

func (t *Table) finishExtend(place Place) error { t.Place = place; return nil }

func (t *Table) createFields() []field {
	return []field{
		t.nameField("The table's name. In your queries it replaces a built-in table of that name."),
		scalar(Key{"resource", "text", required, "The resource whose objects give the rows."}, value.identifier, &t.Resource),
		scalar(commentKey("schema"), value.text, &t.Comment),
		list(Key{"row_source", "list", "[items]",
			`JMESPath steps from the list reply down to the rows. A step ending in "; kv" turns a map into {key, value} elements.`},
			value.step, &t.RowSource),
		t.columnsField(),
	}
}

func (t *Table) finishCreate(place Place) error {
	t.Place = place
	if len(t.RowSource) == 0 {
		t.RowSource = []Step{{Path: "items"}}
	}
	return nil
}

func (t *Table) nameField(doc string) field {
	return scalar(Key{"table", "text", required, doc}, value.identifier, &t.Name)
}

func commentKey(command string) Key {
	return Key{"comment", "text", "", "A description, shown by kubesnap " + command + "."}
}

func (t *Table) columnsField() field {
	return records(Key{"columns", "list", "", "The columns. Each has either path or label."}, &t.Columns, (*Column).fields, (*Column).finish)
}

func (c *Column) fields() []field {
	return []field{
		scalar(Key{"name", "text", required, "The column's name. It replaces a built-in column of that name."}, value.identifier, &c.Name),
		scalar(Key{"type", "text", string(Text),
			"text, integer, real, size (50Mi as bytes), cpu (300m as cores), age (4h30m as seconds) or date (RFC 3339 or 2026-03-03, as epoch seconds)."},
			value.columnType, &c.Type),
		scalar(Key{"path", "JMESPath", "", "Where the value is. Each leading ^ climbs one step up row_source."}, value.path, &c.Path),
		list(Key{"label", "text or list", "", "A label's key, or a list of keys of which the first one present is used. A leading ^ works as in path."},
			value.climb, &c.Labels),
		scalar(commentKey("schema"), value.text, &c.Comment),
	}
}

func (c *Column) finish(place Place) error {
	c.Place, c.Type = place, cmp.Or(c.Type, Text)
	if (c.Path == nil) == (len(c.Labels) == 0) {
		return place.Errorf("column %s needs either path or label, and not both", c.Name)
	}
	return nil
}

func (s *Shortcut) fields() []field {
	return []field{
		scalar(Key{"name", "text", required, "The shortcut's name. It replaces a built-in one of that name."}, value.identifier, &s.Name),
		list(Key{"args", "list", required, "Command-line words: flags of query, then the SQL."}, value.text, &s.Args),
		scalar(commentKey("query --list"), value.text, &s.Comment),
	}
}

func (c *Config) shortcutsField() field {
	f := records(Key{"shortcuts", "list", "", "Saved queries, run as kubesnap query NAME."}, &c.Shortcuts, (*Shortcut).fields, (*Shortcut).finish)
	readRecords := f.read
	f.read = func(v value) error {
		if v.node.Kind == yaml.MappingNode && !slices.ContainsFunc(v.node.Content, func(n *yaml.Node) bool { return n.Value == "args" }) {
			return c.readShortcutMap(v)
		}
		return readRecords(v)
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
		if err := shortcut.finish(e.key); err != nil {
			return err
		}
		c.Shortcuts = append(c.Shortcuts, shortcut)
	}
	return nil
}

func (s *Shortcut) finish(place Place) error {
	s.Place = place
	if len(s.Args) == 0 {
		return place.Errorf("shortcut %s has no SQL in its args", s.Name)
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

// kuglSettingsField takes anything, as Kugl's releases differ in what they put there.
func (c *Config) kuglSettingsField() field {
	initPath := list(Key{"settings.init_path", "list", "", "Folders whose init.yaml and kubernetes.yaml add columns, tables and shortcuts."}, value.text, &c.InitPath)
	return field{
		Key:    Key{"settings", "anything", "", "Kugl's settings. Only init_path is used."},
		inside: []Key{initPath.Key},
		read: func(v value) error {
			if v.node.Kind != yaml.MappingNode {
				return nil
			}
			entries, err := v.entries(map[*yaml.Node]bool{})
			if at := slices.IndexFunc(entries, func(e entry) bool { return e.value.name == "init_path" && !e.value.isNull() }); at >= 0 {
				return initPath.read(entries[at].value)
			}
			return err
		},
	}
}
