package output

import (
	"cmp"
	"reflect"
	"strings"

	"kubesnap/internal/value"
)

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
	var text []byte
	var err error
	switch o.Format {
	case JSON:
		text = append(indented(value.JSON(v)), '\n')
	case JSONL:
		text = append(value.JSON(v), '\n')
	case YAML:
		if text, err = yamlText(v); err != nil {
			return err
		}
	default:
		object, isObject := v.(value.Object)
		if !isObject {
			object = value.Object{{Name: "value", Value: v}}
		}
		columns, row := make([]string, len(object)), make([]any, len(object))
		for i, member := range object {
			columns[i], row[i] = member.Name, member.Value
		}
		return o.Rows(columns, [][]any{row})
	}
	_, err = o.Writer.Write(text)
	return err
}
