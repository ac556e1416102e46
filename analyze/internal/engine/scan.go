package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"kubesnap/analyze/internal/duck"
	"kubesnap/internal/value"
)

// Scan reads each row into a T: a struct with a field for every column, or the type of the only column.
//
// A field is found by its json tag, or by its name without regard to case and
// underscores. Columns such as cpu_eff and mem_eff that have no field fill the
// slice tagged `scan:"by prefix"`, an element for each prefix in turn. Lists fill
// slices, and maps and structs fill maps or structs. NULL leaves a pointer, text,
// a flag or a collection at zero, but unknown must not pass for 0: in a float it
// is NaN, and in an integer an error.
func Scan[T any](rows *Rows, visit func(T) error) error {
	scan, err := newScanner(reflect.TypeFor[T](), rows.Columns())
	if err != nil {
		return err
	}
	return rows.Each(func(values []any) error {
		var row T
		if err := scan(reflect.ValueOf(&row).Elem(), values); err != nil {
			return err
		}
		return visit(row)
	})
}

// eachRow runs a query as it stands, and visits its rows as Scan reads them.
func eachRow[T any](ctx context.Context, db *duck.DB, query string, visit func(T)) error {
	return db.Query(ctx, query, func(rows *Rows) error {
		return Scan(rows, func(row T) error { visit(row); return nil })
	})
}

func newScanner(target reflect.Type, columns []string) (func(reflect.Value, []any) error, error) {
	if target.Kind() != reflect.Struct && len(columns) == 1 {
		return func(row reflect.Value, values []any) error { return assign(row, values[0]) }, nil
	}
	if target.Kind() != reflect.Struct {
		return nil, fmt.Errorf("a %s cannot hold %d columns", target, len(columns))
	}
	var list reflect.StructField
	for _, field := range reflect.VisibleFields(target) {
		if field.Tag.Get("scan") == "by prefix" {
			list = field
		}
	}
	var prefixes []string
	fields := make([]func(row reflect.Value) reflect.Value, len(columns))
	for i, column := range columns {
		path := fieldFor(target, column)
		fields[i] = func(row reflect.Value) reflect.Value { return row.FieldByIndex(path) }
		if prefix, rest, found := strings.Cut(column, "_"); path == nil && list.Type != nil && found {
			if !slices.Contains(prefixes, prefix) {
				prefixes = append(prefixes, prefix)
			}
			at := slices.Index(prefixes, prefix)
			path = fieldFor(list.Type.Elem(), rest)
			fields[i] = func(row reflect.Value) reflect.Value {
				return row.FieldByIndex(list.Index).Index(at).FieldByIndex(path)
			}
		}
		if path == nil {
			return nil, fmt.Errorf("%s has no field for the column %s", target, column)
		}
	}
	return func(row reflect.Value, values []any) error {
		if prefixes != nil {
			row.FieldByIndex(list.Index).Set(reflect.MakeSlice(list.Type, len(prefixes), len(prefixes)))
		}
		for i, v := range values {
			if err := assign(fields[i](row), v); err != nil {
				return fmt.Errorf("column %s: %w", columns[i], err)
			}
		}
		return nil
	}, nil
}

func fieldFor(record reflect.Type, column string) []int {
	var byName []int
	for _, field := range reflect.VisibleFields(record) {
		if !field.IsExported() {
			continue
		}
		if tag, _, _ := strings.Cut(field.Tag.Get("json"), ","); tag == column {
			return field.Index
		}
		if byName == nil && strings.EqualFold(field.Name, strings.ReplaceAll(column, "_", "")) {
			byName = field.Index
		}
	}
	return byName
}

func assign(field reflect.Value, v any) error {
	switch kind := field.Kind(); {
	case v == nil && field.CanFloat():
		field.SetFloat(math.NaN())
		return nil
	case field.CanInt() || field.CanFloat():
		return assignNumber(field, v)
	case v == nil:
		return nil
	case kind == reflect.Pointer:
		field.Set(reflect.New(field.Type().Elem()))
		return assign(field.Elem(), v)
	case kind == reflect.String:
		field.SetString(value.Text(v))
		return nil
	}
	switch v := v.(type) {
	case bool, int64:
		if field.Kind() == reflect.Bool {
			field.SetBool(v != false && v != int64(0))
			return nil
		}
	case []any:
		if field.Kind() == reflect.Slice {
			return assignList(field, v)
		}
	case value.Object:
		if field.Kind() == reflect.Map || field.Kind() == reflect.Struct {
			return assignMembers(field, v)
		}
	}
	return mismatch(field, v)
}

func assignNumber(field reflect.Value, v any) error {
	var number float64
	switch v := v.(type) {
	case int64:
		if field.CanInt() && !field.OverflowInt(v) {
			field.SetInt(v)
			return nil
		}
		number = float64(v)
	case json.Number:
		number, _ = v.Float64()
	case float64:
		number = v
	default:
		return mismatch(field, v)
	}
	switch {
	case field.CanFloat():
		field.SetFloat(number)
	case number == math.Trunc(number) && math.Abs(number) < 1<<63 && !field.OverflowInt(int64(number)):
		field.SetInt(int64(number))
	default:
		return mismatch(field, v)
	}
	return nil
}

func assignList(field reflect.Value, items []any) error {
	field.Set(reflect.MakeSlice(field.Type(), len(items), len(items)))
	for i, item := range items {
		if err := assign(field.Index(i), item); err != nil {
			return err
		}
	}
	return nil
}

func assignMembers(field reflect.Value, members value.Object) error {
	if field.Kind() == reflect.Map {
		field.Set(reflect.MakeMapWithSize(field.Type(), len(members)))
	}
	for _, member := range members {
		if field.Kind() == reflect.Map {
			item := reflect.New(field.Type().Elem()).Elem()
			if err := assign(item, member.Value); err != nil {
				return err
			}
			field.SetMapIndex(reflect.ValueOf(member.Name).Convert(field.Type().Key()), item)
		} else if path := fieldFor(field.Type(), member.Name); path == nil {
			return fmt.Errorf("%s has no field for %s", field.Type(), member.Name)
		} else if err := assign(field.FieldByIndex(path), member.Value); err != nil {
			return err
		}
	}
	return nil
}

func mismatch(field reflect.Value, v any) error {
	if v == nil {
		return fmt.Errorf("NULL does not fit in a %s", field.Type())
	}
	return fmt.Errorf("%s does not fit in a %s", value.Text(v), field.Type())
}
