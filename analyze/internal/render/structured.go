package render

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"
)

func keyed(keys []string, values []any) Object {
	object := make(Object, len(values))
	for i, value := range values {
		object[i] = Member{keys[i], value}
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
	j.out.Write(appendJSON(j.out.AvailableBuffer(), keyed(j.keys, values)))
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
	_ = json.Indent(&out, compact, "", "  ") // appendJSON writes only valid JSON.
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

func yamlText(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(yamlNode(value)); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return out.Bytes(), err
}

// needsQuotes matches text that YAML 1.1, which kubectl and PyYAML read, takes
// for a boolean, a number, a time or a merge, and text that a block cannot hold.
var needsQuotes = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|=|<<)$|^[-+.]?\d[\d_:.]*$|^\d{4}-\d|^\s|\s$`)

func yamlNode(value any) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch value := plain(value).(type) {
	case nil:
		node.Value = "null"
	case string, Cell:
		node.Tag, node.Value = "!!str", strings.ToValidUTF8(Text(value), "\ufffd")
		if needsQuotes.MatchString(node.Value) {
			node.Style = yaml.DoubleQuotedStyle
		}
	case float64:
		node.Value = strings.NewReplacer("NaN", ".nan", "Infinity", ".inf").Replace(Text(value))
	case json.RawMessage:
		return yamlNode(decodeJSON(value))
	case []any:
		node.Kind = yaml.SequenceNode
		for _, item := range value {
			node.Content = append(node.Content, yamlNode(item))
		}
	case Object:
		node.Kind = yaml.MappingNode
		for _, member := range value {
			node.Content = append(node.Content, yamlNode(member.Name), yamlNode(member.Value))
		}
	default:
		node.Value = Text(value)
	}
	return node
}

// decodeJSON keeps the order of members and the digits of numbers. What is not
// JSON comes back as text.
func decodeJSON(text []byte) any {
	if !json.Valid(text) {
		return string(text)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return decodeValid(decoder)
}

func decodeValid(decoder *json.Decoder) any {
	token, _ := decoder.Token()
	switch token {
	case json.Delim('['):
		list := []any{}
		for decoder.More() {
			list = append(list, decodeValid(decoder))
		}
		token = list
	case json.Delim('{'):
		object := Object{}
		for decoder.More() {
			name := Text(decodeValid(decoder))
			object = append(object, Member{name, decodeValid(decoder)})
		}
		token = object
	default:
		return token
	}
	_, _ = decoder.Token() // The closing bracket.
	return token
}
