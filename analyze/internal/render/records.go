package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Records writes a slice of structs as rows. The columns are their fields, named
// by json tags; embedded structs are flattened, and a nil pointer is NULL.
func (o Output) Records(slice any) error {
	records := reflect.ValueOf(slice)
	recordType := records.Type().Elem()
	if recordType.Kind() == reflect.Pointer {
		recordType = recordType.Elem()
	}
	fields := fieldsOf(recordType)
	columns := make([]string, len(fields))
	for i, field := range fields {
		columns[i] = field.name
	}
	rows := make([][]any, records.Len())
	for at := range rows {
		for _, field := range fields {
			rows[at] = append(rows[at], reflected(field.of(reflect.Indirect(records.Index(at)))))
		}
	}
	return o.Rows(columns, rows)
}

// Document writes one struct, map or JSON value: as itself in JSON and YAML,
// and as a single row in the flat formats.
func (o Output) Document(document any) error {
	value := plain(document)
	var text []byte
	var err error
	switch o.Format {
	case JSON:
		text = append(indented(appendJSON(nil, value)), '\n')
	case JSONL:
		text = append(appendJSON(nil, value), '\n')
	case YAML:
		if text, err = yamlText(value); err != nil {
			return err
		}
	default:
		object, isObject := value.(Object)
		if !isObject {
			object = Object{{"value", value}}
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

type field struct {
	name      string
	index     []int
	omitEmpty bool
}

// of returns no value for a field behind a nil embedded pointer.
func (f field) of(record reflect.Value) reflect.Value {
	value, _ := record.FieldByIndexErr(f.index)
	return value
}

func fieldsOf(record reflect.Type) []field {
	var fields []field
	for declared := range record.Fields() {
		name, options, _ := strings.Cut(declared.Tag.Get("json"), ",")
		inner := declared.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch {
		case name == "-":
		case declared.Anonymous && name == "" && inner.Kind() == reflect.Struct:
			for _, promoted := range fieldsOf(inner) {
				promoted.index = slices.Concat(declared.Index, promoted.index)
				fields = append(fields, promoted)
			}
		case declared.IsExported():
			fields = append(fields, field{cmp.Or(name, declared.Name), declared.Index, strings.Contains(options, "omit")})
		}
	}
	return fields
}

// plain turns any Go value into one of the types that the package lists.
func plain(value any) any {
	switch value.(type) {
	case nil, bool, int64, float64, string, json.Number, json.RawMessage, []any, Object, Cell:
		return value
	}
	return reflected(reflect.ValueOf(value))
}

func reflected(value reflect.Value) any {
	kind := value.Kind()
	if kind == reflect.Invalid || (kind == reflect.Pointer || kind == reflect.Interface) && value.IsNil() {
		return nil
	}
	switch known := value.Interface().(type) {
	case json.Number, json.RawMessage, Object, Cell:
		return known
	case json.Marshaler:
		if text, err := known.MarshalJSON(); err == nil {
			return decodeJSON(text)
		}
	}
	switch {
	case kind == reflect.Pointer || kind == reflect.Interface:
		return reflected(value.Elem())
	case kind == reflect.Bool:
		return value.Bool()
	case kind == reflect.String:
		return value.String()
	case value.CanInt():
		return value.Int()
	case value.CanUint():
		return json.Number(fmt.Sprint(value.Uint()))
	case value.CanFloat():
		return value.Float()
	case kind == reflect.Slice || kind == reflect.Array:
		list := make([]any, value.Len())
		for i := range list {
			list[i] = reflected(value.Index(i))
		}
		return list
	case kind == reflect.Map:
		return reflectedMap(value)
	case kind == reflect.Struct:
		return reflectedStruct(value)
	}
	return fmt.Sprint(value)
}

func reflectedMap(value reflect.Value) Object {
	object := make(Object, 0, value.Len())
	for key, item := range value.Seq2() {
		object = append(object, Member{Text(reflected(key)), reflected(item)})
	}
	slices.SortFunc(object, func(a, b Member) int { return strings.Compare(a.Name, b.Name) })
	return object
}

func reflectedStruct(value reflect.Value) Object {
	object := Object{}
	for _, field := range fieldsOf(value.Type()) {
		if item := field.of(value); !field.omitEmpty || !isEmpty(item) {
			object = append(object, Member{field.name, reflected(item)})
		}
	}
	return object
}

func isEmpty(value reflect.Value) bool {
	kind := value.Kind()
	return kind == reflect.Invalid || value.IsZero() || (kind == reflect.Slice || kind == reflect.Map) && value.Len() == 0
}
