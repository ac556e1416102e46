package output

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"

	"kubesnap/internal/value"
)

func keyed(keys []string, values []any) value.Object {
	object := make(value.Object, len(values))
	for i, v := range values {
		object[i] = value.Member{Name: keys[i], Value: v}
	}
	return object
}

// jsonRows writes an object on each line, inside an array unless lines is set.
type jsonRows struct {
	out     *bytes.Buffer
	keys    []string
	lines   bool
	started bool
}

func (j *jsonRows) row(values []any) error {
	switch {
	case j.lines:
		defer j.out.WriteByte('\n')
	case j.started:
		j.out.WriteString(",\n  ")
	default:
		j.out.WriteString("[\n  ")
	}
	j.started = true
	j.out.Write(value.JSON(keyed(j.keys, values)))
	return nil
}

func (j *jsonRows) end() {
	switch {
	case j.lines:
	case j.started:
		j.out.WriteString("\n]\n")
	default:
		j.out.WriteString("[]\n")
	}
}

func indented(compact []byte) []byte {
	var out bytes.Buffer
	_ = json.Indent(&out, compact, "", "  ") // value.JSON writes only valid JSON.
	return out.Bytes()
}

type yamlRows struct {
	out     *bytes.Buffer
	keys    []string
	started bool
}

func (y *yamlRows) row(values []any) error {
	y.started = true
	text, err := yamlText([]any{keyed(y.keys, values)})
	y.out.Write(text)
	return err
}

func (y *yamlRows) end() {
	if !y.started {
		y.out.WriteString("[]\n")
	}
}

func yamlText(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(yamlNode(v)); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return out.Bytes(), err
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
		node.Kind = yaml.SequenceNode
		for _, item := range v {
			node.Content = append(node.Content, yamlNode(item))
		}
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
