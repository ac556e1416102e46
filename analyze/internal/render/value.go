package render

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"
	"unicode/utf8"

	"kubesnap/internal/human"
)

// Object is a map or struct whose members keep their order.
type Object []Member

// Member is one entry of an Object.
type Member struct {
	Name  string
	Value any
}

// Cell is text for a table, with its look. Other formats write only the text.
type Cell struct {
	Text  string
	Style Style
	// Right aligns the cell's column to the right. Numbers, sizes and ages need not ask.
	Right bool
}

// Text returns a value as a flat format holds it: "" for NULL, JSON for what is nested.
func Text(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case Cell:
		return value.Text
	case float64:
		return floatText(value)
	}
	return string(appendJSON(nil, value))
}

func floatText(value float64) string {
	switch {
	case math.IsInf(value, 1):
		return "Infinity"
	case math.IsInf(value, -1):
		return "-Infinity"
	}
	return human.Number(value)
}

func isFinite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }

func appendJSON(out []byte, value any) []byte {
	switch value := value.(type) {
	case nil:
		return append(out, "null"...)
	case bool:
		return strconv.AppendBool(out, value)
	case int64:
		return strconv.AppendInt(out, value, 10)
	case json.Number:
		return append(out, value...)
	case float64:
		if !isFinite(value) { // JSON has no such numbers, and null would hide them.
			return appendQuoted(out, floatText(value))
		}
		return append(out, human.Number(value)...)
	case string:
		return appendQuoted(out, value)
	case Cell:
		return appendQuoted(out, value.Text)
	case json.RawMessage:
		return appendRaw(out, value)
	case []any:
		out = append(out, '[')
		for i, item := range value {
			out = appendJSON(appendComma(out, i), item)
		}
		return append(out, ']')
	case Object:
		out = append(out, '{')
		for i, member := range value {
			out = appendJSON(append(appendQuoted(appendComma(out, i), member.Name), ':'), member.Value)
		}
		return append(out, '}')
	}
	return appendJSON(out, plain(value))
}

func appendRaw(out, raw []byte) []byte {
	if bytes.ContainsFunc(raw, isHighControl) {
		return appendJSON(out, decodeJSON(raw))
	}
	buffer := bytes.NewBuffer(out)
	if json.Compact(buffer, raw) != nil { // DuckDB's JSON may hold NaN, or trailing commas.
		return appendQuoted(out, string(raw))
	}
	return buffer.Bytes()
}

// isHighControl reports a character that JSON allows bare, and terminals obey.
func isHighControl(r rune) bool { return 0x7f <= r && r < 0xa0 }

func appendComma(out []byte, index int) []byte {
	if index > 0 {
		return append(out, ',')
	}
	return out
}

func appendQuoted(out []byte, text string) []byte {
	const hex = "0123456789abcdef"
	out = append(out, '"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			out = append(out, '\\', byte(r))
		case r == '\n':
			out = append(out, `\n`...)
		case r == '\t':
			out = append(out, `\t`...)
		case r < 0x20 || isHighControl(r):
			out = append(out, '\\', 'u', '0', '0', hex[r>>4], hex[r&15])
		default:
			out = utf8.AppendRune(out, r)
		}
	}
	return append(out, '"')
}
