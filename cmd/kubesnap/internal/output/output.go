// Package output writes rows in every -o format, and aligned tables for people.
//
// A row holds Cells and the types that package value lists. Any other Go value
// stands for its JSON.
package output

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"kubesnap/internal/human"
	"kubesnap/internal/value"
)

// Format is a value of -o.
type Format string

// The formats.
const (
	Table    Format = "table"
	CSV      Format = "csv"
	TSV      Format = "tsv"
	JSON     Format = "json"
	JSONL    Format = "jsonl"
	YAML     Format = "yaml"
	Markdown Format = "markdown"
	// Parquet is only for the rows of a query, and Patch only for the advice of rightsize.
	Parquet Format = "parquet"
	Patch   Format = "patch"
)

var formatNames = []string{"table", "csv", "tsv", "json", "jsonl", "yaml", "markdown"}

// ParseFormat checks the name of a format.
func ParseFormat(name string) (Format, error) {
	if !slices.Contains(formatNames, name) {
		return "", human.Usagef("unknown output format %q%s\nThe formats are %s.",
			name, human.DidYouMean(name, formatNames), strings.Join(formatNames, ", "))
	}
	return Format(name), nil
}

// Output says where results go, and in what form.
type Output struct {
	Writer io.Writer
	// Format is Table if empty.
	Format   Format
	NoHeader bool
	// Raw leaves text that a spreadsheet would run as it is, in CSV and TSV.
	Raw bool
	// Color and Width are set only for a terminal.
	Color bool
	Width int
	// Top is how many rows of a long list a report shows; 0 is all.
	Top int
	// Stderr takes the lines that are no part of the result.
	Stderr func(line string)
}

// Note hands on the lines for Stderr that are not empty.
func (o Output) Note(lines ...string) {
	for _, line := range lines {
		if line != "" && o.Stderr != nil {
			o.Stderr(line)
		}
	}
}

// WithoutRepeats returns an output that notes no line twice.
func (o Output) WithoutRepeats() Output {
	original, noted := o, map[string]bool{}
	o.Stderr = func(line string) {
		if !noted[line] {
			noted[line] = true
			original.Note(line)
		}
	}
	return o
}

// Bare reports whether the output has no room for sentences, which must then go to Stderr.
func (o Output) Bare() bool { return !o.ForPeople() || o.NoHeader }

// ForPeople reports whether the format is the table.
func (o Output) ForPeople() bool { return o.Format == Table || o.Format == "" }

// Structured reports whether the format can nest values.
func (o Output) Structured() bool { return o.Format == JSON || o.Format == JSONL || o.Format == YAML }

// Style is a colour or weight.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Paint makes text safe for a terminal, and styles it if there is one.
func (o Output) Paint(style Style, text string) string {
	text = human.Printable(text)
	if !o.Color || style == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// Rows writes rows under the given column names. In a table, nil names mean no header.
func (o Output) Rows(columns []string, rows [][]any) error {
	stream := o.Stream(columns)
	for _, row := range rows {
		if err := stream.Row(row); err != nil {
			return err
		}
	}
	return stream.Close()
}

// Cell is text for a table, with its look. Other formats write only the text.
type Cell struct {
	Text  string
	Style Style
	// Right aligns the cell's column to the right. Numbers, sizes and ages need not ask.
	Right bool
}

// MarshalText returns the text alone.
func (c Cell) MarshalText() ([]byte, error) { return []byte(c.Text), nil }

// plain turns anything but a Cell into one of the types that package value lists.
func plain(v any) any {
	if _, isCell := v.(Cell); isCell {
		return v
	}
	return value.Of(v)
}

// Records writes a slice of structs as rows. The columns are their fields, named
// by json tags; embedded structs are flattened, and a nil pointer is NULL.
func (o Output) Records(slice any) error {
	records := reflect.ValueOf(slice)
	recordType := records.Type().Elem()
	if recordType.Kind() == reflect.Pointer {
		recordType = recordType.Elem()
	}
	var columns []string
	var paths [][]int
	for _, field := range reflect.VisibleFields(recordType) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "-" && field.IsExported() && !field.Anonymous {
			columns, paths = append(columns, cmp.Or(name, field.Name)), append(paths, field.Index)
		}
	}
	stream, row := o.Stream(columns), make([]any, len(columns))
	for _, record := range records.Seq2() {
		for i, path := range paths {
			if field, err := reflect.Indirect(record).FieldByIndexErr(path); err == nil {
				row[i] = field.Interface()
			} else {
				row[i] = nil // It is behind an embedded pointer that is nil.
			}
		}
		if err := stream.Row(row); err != nil {
			return err
		}
	}
	return stream.Close()
}

// Document writes one struct, map or JSON value: as itself in JSON and YAML,
// and as a single row in the flat formats.
func (o Output) Document(document any) error {
	v := plain(document)
	var text bytes.Buffer
	switch o.Format {
	case JSON:
		_ = json.Indent(&text, append(value.JSON(v), '\n'), "", "  ") // value.JSON writes only valid JSON.
	case JSONL:
		fmt.Fprintf(&text, "%s\n", value.JSON(v))
	case YAML:
		if err := writeYAML(&text, v); err != nil {
			return err
		}
	default:
		object, isObject := v.(value.Object)
		if !isObject {
			object = value.Object{{Name: "value", Value: v}}
		}
		return o.Rows(object.Names(), [][]any{object.Values()})
	}
	_, err := text.WriteTo(o.Writer)
	return err
}
