package config

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jmespath/go-jmespath"

	"kubesnap/schema"
)

// FieldPath holds the keys that lead from an object to a field. Lists take no step of their own.
type FieldPath []string

// AnyKey in a FieldPath stands for every key of a map.
const AnyKey = "*"

// pairKey ends the path of a {key, value} element that a "; kv" step has made.
const pairKey = "\x00pair"

var (
	resourcePrefix = regexp.MustCompile(`^(?:([\w.-]+):)?((?s).*)$`)
	plainKey       = regexp.MustCompile(`^([A-Za-z_]\w*|\*)$`)
)

// KeptFields returns the fields of a kind that Keep names.
func (r Redaction) KeptFields(kind schema.Kind) (fields []FieldPath) {
	for _, entry := range r.Keep {
		if parts := resourcePrefix.FindStringSubmatch(entry); parts[1] == "" || kind.Resource().IsNamed(parts[1]) {
			var reads fieldReads
			reads.use(reads.follow(parts[2], []FieldPath{{}}))
			fields = append(fields, reads.used...)
		}
	}
	return fields
}

func (v value) keepEntry() (string, error) {
	text, err := v.text()
	if err != nil {
		return "", v.mustBe("a path such as spec.buildID or widgets:spec.buildID, with no space after the colon")
	}
	return text, v.checkExpression(resourcePrefix.FindStringSubmatch(text)[2])
}

// RowSourceOf returns the steps from a list reply to the rows of a stored table,
// or nil if its rows are computed, so that it cannot be extended.
func RowSourceOf(table *schema.Table) []Step {
	items := Step{Path: "items"}
	switch {
	case table == nil:
	case table.HasColumn("uid"):
		return []Step{items}
	case strings.HasSuffix(table.Name, "_labels"):
		return []Step{items, {Path: "metadata.labels", Pairs: true}}
	case table.Name == "node_taints":
		return []Step{items, {Path: "spec.taints"}}
	case table.Name == "node_conditions":
		return []Step{items, {Path: "status.conditions"}}
	case table.Name == "containers":
		return []Step{items, {Path: "spec.[initContainers, containers, ephemeralContainers][]"}}
	}
	return nil
}

// keepWhatColumnsRead adds to Redaction.Keep the fields that the user's own columns read.
func (c *Config) keepWhatColumnsRead() {
	for _, table := range slices.Concat(c.Create, c.Extend) {
		prefixes, steps := c.sourceOf(table)
		for _, field := range fieldsRead(steps, table.Columns) {
			for _, prefix := range prefixes {
				c.Redaction.Keep = append(c.Redaction.Keep, prefix+field.String())
			}
		}
	}
	c.Redaction.Keep = slices.Compact(slices.Sorted(slices.Values(c.Redaction.Keep)))
}

// sourceOf returns the resources that a table's rows come from, as entries of Keep begin, and the steps to the rows.
func (c *Config) sourceOf(table Table) (prefixes []string, steps []Step) {
	if own := slices.IndexFunc(c.Create, func(t Table) bool { return t.Foreign == "" && strings.EqualFold(t.Name, table.Name) }); own >= 0 {
		return []string{c.Create[own].Resource + ":"}, c.Create[own].RowSource
	}
	stored := schema.TableNamed(strings.ToLower(table.Name))
	if stored == nil {
		return nil, nil
	}
	for _, kind := range slices.Concat(stored.Needs, stored.AlsoFrom) {
		prefixes = append(prefixes, kind.String()+":")
	}
	if len(prefixes) == 0 { // The objects table holds every kind.
		prefixes = []string{""}
	}
	return prefixes, RowSourceOf(stored)
}

// fieldsRead leaves out label columns, since labels are always stored as they are.
func fieldsRead(steps []Step, columns []Column) (fields []FieldPath) {
	var reads fieldReads
	levels := [][]FieldPath{{{}}}
	for i, step := range steps {
		rows := reads.follow(step.Path, levels[i])
		if step.Pairs {
			rows = below(below(rows, AnyKey), pairKey)
		}
		levels = append(levels, rows)
	}
	for _, column := range columns {
		if column.Path != nil && column.Path.Up < len(levels) {
			reads.use(reads.follow(column.Path.Text, levels[len(steps)-column.Path.Up]))
		}
	}
	for _, field := range reads.used {
		if len(field) > 0 && field[0] == "items" {
			fields = append(fields, field[1:])
		}
	}
	return fields
}

// String returns the path in JMESPath.
func (p FieldPath) String() string {
	if len(p) == 0 {
		return "@"
	}
	keys := slices.Clone(p)
	for i, key := range keys {
		if !plainKey.MatchString(key) {
			keys[i] = strconv.Quote(key)
		}
	}
	return strings.Join(keys, ".")
}

// fieldReads collects the fields whose values JMESPath expressions depend on.
type fieldReads struct{ used []FieldPath }

func (r *fieldReads) use(fields []FieldPath) {
	for _, field := range fields {
		r.used = append(r.used, slices.DeleteFunc(slices.Clone(field), func(key string) bool { return key == pairKey }))
	}
}

// follow returns the fields that an expression gives when it starts from others.
func (r *fieldReads) follow(expression string, from []FieldPath) []FieldPath {
	tree, _ := ParseExpression(expression) // Load has checked it, and an empty tree gives no field.
	return r.followNode(tree, from)
}

func (r *fieldReads) followNode(node Expression, from []FieldPath) (fields []FieldPath) {
	followChild := func(i int, from []FieldPath) []FieldPath { return r.followNode(node.Children[i], from) }
	switch node.Type {
	case int(jmespath.ASTField):
		return below(from, node.Name)
	case int(jmespath.ASTIndex), int(jmespath.ASTSlice), int(jmespath.ASTIdentity), int(jmespath.ASTCurrentNode):
		return from
	case int(jmespath.ASTSubexpression), int(jmespath.ASTIndexExpression), int(jmespath.ASTProjection), int(jmespath.ASTPipe):
		return followChild(1, followChild(0, from))
	case int(jmespath.ASTValueProjection):
		return followChild(1, below(followChild(0, from), AnyKey))
	case int(jmespath.ASTFilterProjection):
		elements := followChild(0, from)
		r.use(followChild(2, elements))
		return followChild(1, elements)
	case int(jmespath.ASTKeyValPair):
		r.use(followChild(0, from))
		return nil
	}
	isFunction := node.Type == int(jmespath.ASTFunctionExpression)
	mapper := -1
	for i, child := range node.Children {
		if child.Type == int(jmespath.ASTExpRef) {
			mapper = i
		} else {
			fields = append(fields, followChild(i, from)...)
		}
	}
	switch {
	case isFunction && slices.Contains([]string{"length", "keys", "type"}, node.Name):
		return nil
	case isFunction && node.Name == "values":
		return below(fields, AnyKey)
	case mapper >= 0 && node.Name == "map":
		return followChild(mapper, fields)
	case mapper >= 0:
		r.use(followChild(mapper, fields))
	}
	return fields
}

func below(fields []FieldPath, key string) (members []FieldPath) {
	for _, field := range fields {
		switch last := len(field) - 1; {
		case last < 0 || field[last] != pairKey:
			members = append(members, append(slices.Clone(field), key))
		case key == "value":
			members = append(members, field[:last])
		}
	}
	return members
}
