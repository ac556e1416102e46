package output

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"

	"kubesnap/internal/lists"
	"kubesnap/internal/value"
)

// objectRows writes each row as an object: in a list of JSON or YAML, or on a line of JSONL.
type objectRows struct {
	out     *bytes.Buffer
	format  Format
	keys    []string
	started bool
}

func (r *objectRows) row(values []any) (err error) {
	object := make(value.Object, len(values))
	for i, v := range values {
		object[i] = value.Member{Name: r.keys[i], Value: v}
	}
	switch {
	case r.format == YAML:
		err = writeYAML(r.out, []any{object})
	case r.format == JSONL:
		fmt.Fprintf(r.out, "%s\n", value.JSON(object))
	case r.started:
		fmt.Fprintf(r.out, ",\n  %s", value.JSON(object))
	default:
		fmt.Fprintf(r.out, "[\n  %s", value.JSON(object))
	}
	r.started = true
	return err
}

func (r *objectRows) end() {
	if r.format != JSONL && !r.started {
		r.out.WriteString("[]\n")
	} else if r.format == JSON {
		r.out.WriteString("\n]\n")
	}
}

func writeYAML(out *bytes.Buffer, v any) error {
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	return cmp.Or(encoder.Encode(yamlNode(v)), encoder.Close())
}

// needsQuotes matches text that YAML 1.1, which kubectl and PyYAML read, takes
// for a boolean, a number, a time or a merge, and text that a block cannot hold.
var needsQuotes = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|=|<<)$|^[-+.]?\d[\d_:.]*$|^\d{4}-\d|^\s|\s$`)

func yamlNode(v any) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch v := plain(v).(type) {
	case nil:
		node.Value = "null"
	case string, Cell:
		node.Tag, node.Value = "!!str", strings.ToValidUTF8(value.Text(v), "\ufffd")
		if needsQuotes.MatchString(node.Value) {
			node.Style = yaml.DoubleQuotedStyle
		}
	case float64:
		node.Value = strings.NewReplacer("NaN", ".nan", "Infinity", ".inf").Replace(value.Text(v))
	case json.RawMessage:
		return yamlNode(value.Decode(v))
	case []any:
		node.Kind, node.Content = yaml.SequenceNode, lists.Map(v, yamlNode)
	case value.Object:
		node.Kind = yaml.MappingNode
		for _, member := range v {
			node.Content = append(node.Content, yamlNode(member.Name), yamlNode(member.Value))
		}
	default:
		node.Value = value.Text(v)
	}
	return node
}
