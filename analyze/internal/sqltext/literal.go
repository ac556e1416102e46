package sqltext

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
)

// Name quotes the name of a table or column.
func Name(name string) string {
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// Quote returns an expression for any text.
func Quote(text string) string {
	literal := "'" + strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "'", "''") + "'"
	if strings.Contains(text, "\x00") {
		return "(" + strings.ReplaceAll(literal, "\x00", "' || chr(0) || '") + ")"
	}
	return literal
}

// QuoteAll returns the texts as expressions, with commas between them.
func QuoteAll(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = Quote(text)
	}
	return strings.Join(quoted, ", ")
}

// Params gives the values of a query's $name parameters: nil, text, numbers,
// booleans, and slices of or pointers to those. Spare ones are ignored.
type Params map[string]any

// Expand writes the parameters into a query as literals. The result runs as it
// is in `kubesnap query`, and DuckDB can skip files by the times in it.
func Expand(query string, params Params) (string, error) {
	var out strings.Builder
	done := 0
	for _, token := range Tokens(query) {
		if token.Kind != Parameter {
			continue
		}
		value, given := params[token.Text]
		if !given {
			return "", fmt.Errorf("the parameter $%s has no value", token.Text)
		}
		text, err := literal(reflect.ValueOf(value))
		if err != nil {
			return "", fmt.Errorf("the parameter $%s: %w", token.Text, err)
		}
		out.WriteString(query[done:token.Start] + text)
		done = token.End
	}
	return out.String() + query[done:], nil
}

func literal(value reflect.Value) (string, error) {
	switch kind := value.Kind(); {
	case kind == reflect.Invalid:
		return "NULL", nil
	case kind == reflect.Pointer:
		return literal(value.Elem())
	case kind == reflect.String:
		return Quote(value.String()), nil
	case kind == reflect.Bool:
		return strconv.FormatBool(value.Bool()), nil
	case value.CanInt() && value.Int() < 0:
		return fmt.Sprintf("(%d)", value.Int()), nil // After a minus sign it would open a comment.
	case value.CanInt():
		return strconv.FormatInt(value.Int(), 10), nil
	case value.CanFloat():
		return fmt.Sprintf("CAST('%v' AS DOUBLE)", value.Float()), nil
	case kind == reflect.Slice:
		return listLiteral(value)
	}
	return "", fmt.Errorf("SQL has no literal for a %s", value.Type())
}

func listLiteral(list reflect.Value) (string, error) {
	if list.Len() == 0 && list.Type().Elem().Kind() == reflect.String {
		return "CAST([] AS VARCHAR[])", nil
	}
	items := make([]string, list.Len())
	for i := range items {
		var err error
		if items[i], err = literal(list.Index(i)); err != nil {
			return "", err
		}
	}
	return "[" + strings.Join(items, ", ") + "]", nil
}
