package config

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"kubesnap/internal/human"
	"kubesnap/internal/lists"
)

// value is a piece of a file, with what a message needs to point at it.
type value struct {
	node *yaml.Node
	file string
	// name is the key that the value stands under.
	name string
}

func (v value) at(node *yaml.Node) value {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	v.node = node
	return v
}

func (v value) place() Place { return Place{v.file, v.node.Line} }

func (v value) isNull() bool { return v.node.ShortTag() == "!!null" }

func (v value) mustBe(what string) error {
	found := "a list"
	switch v.node.Kind {
	case yaml.MappingNode:
		found = "a map"
	case yaml.ScalarNode:
		found = `"` + v.node.Value + `"`
	}
	return v.place().Errorf("%s must be %s, not %s", v.name, what, found)
}

// text takes a scalar as it was typed, so that cluster 007 keeps its zeros.
func (v value) text() (string, error) {
	if v.node.Kind != yaml.ScalarNode || v.isNull() {
		return "", v.mustBe("text")
	}
	return v.node.Value, nil
}

func (v value) flag() (flag bool, err error) {
	if v.node.Decode(&flag) != nil {
		return false, v.mustBe("true or false")
	}
	return flag, nil
}

// readList reads each element of a list. A scalar counts as a list of one.
func readList[T any](v value, read func(value) (T, error)) ([]T, error) {
	nodes := v.node.Content
	switch v.node.Kind {
	case yaml.MappingNode:
		return nil, v.mustBe("a list, each entry starting with a dash")
	case yaml.ScalarNode:
		nodes = []*yaml.Node{v.node}
	}
	v.name = "an entry of " + v.name
	items := make([]T, len(nodes))
	for i, node := range nodes {
		var err error
		if items[i], err = read(v.at(node)); err != nil {
			return nil, err
		}
	}
	return items, nil
}

type entry struct {
	key   Place
	value value
}

// entries returns a map's entries, with those that << merges in. merged holds
// the maps already taken, since an anchor may refer to itself.
func (v value) entries(merged map[*yaml.Node]bool) ([]entry, error) {
	if v.isNull() || merged[v.node] {
		return nil, nil
	}
	if v.node.Kind != yaml.MappingNode {
		return nil, v.mustBe("a map of keys and values")
	}
	merged[v.node] = true
	var own []entry
	var bases []*yaml.Node
	has := func(name string) bool {
		return slices.ContainsFunc(own, func(e entry) bool { return e.value.name == name })
	}
	for pair := range slices.Chunk(v.node.Content, 2) {
		key, item := v.at(pair[0]), v.at(pair[1])
		item.name = key.node.Value
		switch isMerge := key.node.Tag == "!!merge"; {
		case isMerge && item.node.Kind == yaml.SequenceNode:
			bases = append(bases, item.node.Content...)
		case isMerge:
			bases = append(bases, item.node)
		case has(item.name):
			return nil, key.place().Errorf("key %s is given twice\nJoin the two into one.", item.name)
		default:
			own = append(own, entry{key.place(), item})
		}
	}
	for _, base := range bases {
		inherited, err := v.at(base).entries(merged)
		if err != nil {
			return nil, err
		}
		own = append(own, slices.DeleteFunc(inherited, func(e entry) bool { return has(e.value.name) })...)
	}
	return own, nil
}

// readFields reads a map whose keys must be among fields.
func readFields(v value, fields []field) error {
	entries, err := v.entries(map[*yaml.Node]bool{})
	if err != nil {
		return err
	}
	given := map[string]bool{}
	for _, e := range entries {
		at := slices.IndexFunc(fields, func(f field) bool { return f.Name == e.value.name })
		if at < 0 {
			return unknownKey(e, fields)
		}
		if e.value.isNull() {
			continue
		}
		if err := fields[at].read(e.value); err != nil {
			return err
		}
		given[e.value.name] = true
	}
	for _, f := range fields {
		if f.Default == required && !given[f.Name] {
			return v.place().Errorf("%s needs the key %s\n%s: %s", v.name, f.Name, f.Name, f.Doc)
		}
	}
	return nil
}

func unknownKey(e entry, fields []field) error {
	names := lists.Map(fields, func(f field) string { return f.Name })
	hint := human.DidYouMean(e.value.name, names)
	// A right key at the wrong depth is as common a slip as a misspelt one.
	for _, key := range keysOf("", fields) {
		if hint == "" && strings.HasSuffix(key.Name, "."+e.value.name) {
			hint = "; did you mean " + key.Name + "?"
		}
	}
	return e.key.Errorf("unknown key %q%s\nThe keys here are %s.", e.value.name, hint, strings.Join(names, ", "))
}
