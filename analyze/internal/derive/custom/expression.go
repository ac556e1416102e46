package custom

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"

	"github.com/jmespath/go-jmespath"
)

// expression is compiled JMESPath.
type expression struct {
	text     string
	compiled *jmespath.JMESPath
}

func compile(text string) (expression, error) {
	compiled, err := jmespath.Compile(text)
	return expression{strings.TrimSpace(text), compiled}, err
}

// search evaluates the expression. The library compares and adds only float64,
// so with big integers about, the exact result stands only if rounding them
// first makes no other difference.
func (e expression) search(value any, hasBig bool) (any, error) {
	exact, err := e.evaluate(value)
	if !hasBig {
		return exact, err
	}
	approximate, approximateErr := e.evaluate(clone(value, rounded))
	if err == nil && reflect.DeepEqual(clone(exact, rounded), approximate) {
		return exact, nil
	}
	return approximate, approximateErr
}

var errWrongArgument = errors.New("a function got an argument of the wrong type")

func (e expression) evaluate(value any) (result any, err error) {
	defer func() {
		if recover() != nil { // As contains does, given two maps to compare.
			result, err = nil, errWrongArgument
		}
	}()
	if strings.Contains(e.text, "sort_by") { // It sorts in place, under the other columns.
		value = clone(value, func(leaf any) any { return leaf })
	}
	result, err = e.compiled.Search(value)
	switch {
	case err == nil:
		return result, nil
	case strings.HasPrefix(err.Error(), "Invalid type for: <nil>,"):
		return nil, nil // length(spec.volumes) of a pod without any is a missing value.
	case strings.HasPrefix(err.Error(), "Invalid type for:"):
		return nil, errWrongArgument // The library's message holds the whole value.
	}
	return nil, err
}

// reach returns the path of members outside which the expression reads nothing.
func (e expression) reach() []string {
	head, _, _ := strings.Cut(strings.ReplaceAll(outline(e.text), "||", "&&"), "|")
	if strings.ContainsAny(head, "&=<>!") {
		return nil
	}
	var path []string
	for rest := e.text; ; {
		name, after := leadingName(rest)
		if after == rest || strings.HasPrefix(strings.TrimSpace(after), "(") {
			return path
		}
		path = append(path, name)
		var more bool
		rest, more = strings.CutPrefix(after, ".")
		if !more {
			return path
		}
	}
}

// itemwise reports whether applying the expression to a list reply gives what
// applying it to each item's own reply does, so that items can be streamed.
func (e expression) itemwise() bool {
	if e.text == "items" {
		return true
	}
	projects := strings.HasPrefix(e.text, "items[*]") || strings.HasPrefix(e.text, "items[]") || strings.HasPrefix(e.text, "items[?")
	return projects && !strings.ContainsAny(outline(e.text), "|&=<>!")
}

// leadingName splits a plain or quoted identifier off text.
func leadingName(text string) (name, rest string) {
	if strings.HasPrefix(text, `"`) {
		end := quoteEnd(text, 0)
		if json.Unmarshal([]byte(text[:end]), &name) != nil {
			return "", text
		}
		return name, text[end:]
	}
	rest = strings.TrimLeft(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")
	return text[:len(text)-len(rest)], rest
}

// outline returns text without what stands in quotes or brackets.
func outline(text string) string {
	var top strings.Builder
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; c {
		case '"', '\'', '`':
			i = quoteEnd(text, i) - 1
		case '[', '(', '{':
			depth++
		case ']', ')', '}':
			depth--
		default:
			if depth == 0 {
				top.WriteByte(c)
			}
		}
	}
	return top.String()
}

// quoteEnd returns the position after the quote that closes the one at start.
func quoteEnd(text string, start int) int {
	for i := start + 1; i < len(text); i++ {
		switch {
		case text[i] == text[start]:
			return i + 1
		case text[i] == '\\' && (text[start] != '\'' || strings.HasPrefix(text[i:], `\'`)):
			i++
		}
	}
	return len(text)
}
