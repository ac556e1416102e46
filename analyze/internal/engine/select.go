package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strings"

	"kubesnap/analyze/internal/duck"
	"kubesnap/analyze/internal/render"
	"kubesnap/analyze/internal/sqltext"
)

// Params gives the values of a query's $name parameters.
type Params = sqltext.Params

// Select runs one trusted query and returns its rows. See Each.
func Select[T any](ctx context.Context, e *Engine, query string, params Params) ([]T, error) {
	var rows []T
	err := Each(ctx, e, query, params, func(row T) error {
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// Each streams the rows of one trusted query. Visit must not run another.
//
// T is a struct with a field for every column, or the type of the only column.
// A field is found by its json tag, or by its name without regard to case and
// underscores. Lists fill slices, and maps and structs fill maps or structs. NULL
// leaves a pointer, text, a flag or a collection at zero, but is an error for a
// plain number: unknown must not pass for 0.
func Each[T any](ctx context.Context, e *Engine, query string, params Params, visit func(T) error) error {
	text, err := sqltext.Expand(query, params)
	if err != nil {
		return err
	}
	statements := sqltext.Statements(text)
	if len(statements) != 1 {
		return fmt.Errorf("expected one statement, not %d", len(statements))
	}
	r := run{Engine: e, statement: statements[0], trusted: true}
	err = r.execute(ctx, func(rows *duck.Rows) error {
		columns := rows.Columns()
		scan, err := newScanner(reflect.TypeFor[T](), columns)
		if err != nil {
			return err
		}
		return rows.Each(func(values []any) error {
			var row T
			if err := scan(reflect.ValueOf(&row).Elem(), values); err != nil {
				return err
			}
			r.delivered = true
			return visit(row)
		})
	})
	return r.diagnose(err, text)
}

func newScanner(target reflect.Type, columns []string) (func(reflect.Value, []any) error, error) {
	paths := make([][]int, len(columns))
	for i, column := range columns {
		if target.Kind() == reflect.Struct {
			paths[i] = fieldFor(target, column)
		}
		if paths[i] == nil && (target.Kind() == reflect.Struct || len(columns) > 1) {
			return nil, fmt.Errorf("%s has no field for the column %s", target, column)
		}
	}
	return func(row reflect.Value, values []any) error {
		for i, value := range values {
			field := row
			if paths[i] != nil {
				field = row.FieldByIndex(paths[i])
			}
			if err := assign(field, value); err != nil {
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

func assign(field reflect.Value, value any) error {
	switch kind := field.Kind(); {
	case field.CanInt() || field.CanFloat():
		return assignNumber(field, value)
	case value == nil:
		return nil
	case kind == reflect.Pointer:
		field.Set(reflect.New(field.Type().Elem()))
		return assign(field.Elem(), value)
	case kind == reflect.String:
		field.SetString(render.Text(value))
		return nil
	case kind == reflect.Slice && field.Type().Elem().Kind() == reflect.Uint8:
		field.SetBytes(jsonBytes(value))
		return nil
	}
	switch value := value.(type) {
	case bool, int64:
		if field.Kind() == reflect.Bool {
			field.SetBool(value != false && value != int64(0))
			return nil
		}
	case []any:
		if field.Kind() == reflect.Slice {
			return assignList(field, value)
		}
	case render.Object:
		if field.Kind() == reflect.Map || field.Kind() == reflect.Struct {
			return assignMembers(field, value)
		}
	}
	return mismatch(field, value)
}

func assignNumber(field reflect.Value, value any) error {
	var number float64
	switch value := value.(type) {
	case int64:
		if field.CanInt() && !field.OverflowInt(value) {
			field.SetInt(value)
			return nil
		}
		number = float64(value)
	case json.Number:
		number, _ = value.Float64()
	case float64:
		number = value
	default:
		return mismatch(field, value)
	}
	switch {
	case field.CanFloat():
		field.SetFloat(number)
	case number == math.Trunc(number) && math.Abs(number) < 1<<63 && !field.OverflowInt(int64(number)):
		field.SetInt(int64(number))
	default:
		return mismatch(field, value)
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

func assignMembers(field reflect.Value, members render.Object) error {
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

func mismatch(field reflect.Value, value any) error {
	if value == nil {
		return fmt.Errorf("NULL does not fit in a %s", field.Type())
	}
	return fmt.Errorf("%s does not fit in a %s", render.Text(value), field.Type())
}

func jsonBytes(value any) []byte {
	if raw, isRaw := value.(json.RawMessage); isRaw {
		return raw
	}
	return []byte(render.Text(value))
}
