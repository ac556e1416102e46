package duck

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unsafe"

	bindings "github.com/duckdb/duckdb-go-bindings"

	"kubesnap/internal/lists"
	"kubesnap/internal/value"
)

// Rows is a result that DuckDB computes as it is read.
type Rows struct {
	ctx    context.Context
	result *bindings.Result
	// Visited is set once a row has been handed out.
	Visited bool
}

// Columns returns the names of the columns.
func (r *Rows) Columns() []string {
	names := make([]string, bindings.ColumnCount(r.result))
	for i := range names {
		names[i] = strings.ReplaceAll(bindings.ColumnName(r.result, bindings.IdxT(i)), "count_star()", "count(*)")
	}
	return names
}

// IsPlan reports whether the rows are EXPLAIN's, whose last column is a drawing.
func (r *Rows) IsPlan() bool {
	return bindings.ResultStatementType(*r.result) == bindings.StatementTypeExplain
}

// Each calls visit for every row, with the types that package value lists. The
// slice is reused; the values are not.
func (r *Rows) Each(visit func(row []any) error) error {
	row := make([]any, bindings.ColumnCount(r.result))
	for r.ctx.Err() == nil {
		chunk := bindings.FetchChunk(*r.result)
		if chunk.Ptr == nil {
			// A stream that fails half way ends just as a complete one does.
			if message := bindings.ResultError(r.result); message != "" {
				return parseError(message)
			}
			return nil
		}
		if err := r.visitChunk(chunk, row, visit); err != nil {
			return err
		}
	}
	return r.ctx.Err()
}

func (r *Rows) visitChunk(chunk bindings.DataChunk, row []any, visit func([]any) error) error {
	defer bindings.DestroyDataChunk(&chunk)
	readers := make([]reader, len(row))
	for i := range readers {
		var err error
		if readers[i], err = newReader(bindings.DataChunkGetVector(chunk, bindings.IdxT(i))); err != nil {
			return fmt.Errorf("column %s: %w", r.Columns()[i], err)
		}
	}
	for at := range int(bindings.DataChunkGetSize(chunk)) {
		for i, read := range readers {
			row[i] = read(at)
		}
		r.Visited = true
		if err := visit(row); err != nil {
			return err
		}
	}
	return nil
}

// reader returns one value of a vector. It is valid as long as the vector's chunk.
type reader func(row int) any

func element[T any](data unsafe.Pointer, row int) *T {
	var zero T
	return (*T)(unsafe.Add(data, uintptr(row)*unsafe.Sizeof(zero)))
}

// stringAt reads a duckdb_string_t without a call into C: a length, then up to
// twelve bytes in place, or else a prefix and a pointer.
func stringAt(data unsafe.Pointer, row int) []byte {
	entry := unsafe.Pointer(element[[16]byte](data, row))
	length := *(*uint32)(entry)
	if length <= 12 {
		return unsafe.Slice((*byte)(unsafe.Add(entry, 4)), length)
	}
	return unsafe.Slice(*(**byte)(unsafe.Add(entry, 8)), length)
}

func newReader(vector bindings.Vector) (reader, error) {
	logical := bindings.VectorGetColumnType(vector)
	defer bindings.DestroyLogicalType(&logical)
	read, err := newTypedReader(vector, logical)
	validity := bindings.VectorGetValidity(vector)
	if err != nil || validity == nil {
		return read, err
	}
	return func(row int) any {
		if *element[uint64](validity, row/64)&(1<<(row%64)) == 0 {
			return nil
		}
		return read(row)
	}, nil
}

func newTypedReader(vector bindings.Vector, logical bindings.LogicalType) (reader, error) {
	data := bindings.VectorGetData(vector)
	switch kind := bindings.GetTypeId(logical); kind {
	case bindings.TypeVarchar:
		if bindings.LogicalTypeGetAlias(logical) == "JSON" {
			return func(row int) any { return json.RawMessage(append([]byte(nil), stringAt(data, row)...)) }, nil
		}
		return func(row int) any { return string(stringAt(data, row)) }, nil
	case bindings.TypeDecimal:
		whole := scalars[bindings.DecimalInternalType(logical)]
		scale := int(bindings.DecimalScale(logical))
		return func(row int) any { return decimal(whole(data, row), scale) }, nil
	case bindings.TypeEnum:
		return enumReader(logical, data), nil
	case bindings.TypeList:
		return listReader(bindings.ListVectorGetChild(vector), func(row int) [2]uint64 { return *element[[2]uint64](data, row) })
	case bindings.TypeArray:
		size := uint64(bindings.ArrayTypeArraySize(logical))
		return listReader(bindings.ArrayVectorGetChild(vector), func(row int) [2]uint64 { return [2]uint64{uint64(row) * size, size} })
	case bindings.TypeMap:
		return mapReader(vector, data)
	case bindings.TypeStruct:
		return structReader(vector, logical)
	case bindings.TypeUnion:
		fields, err := fieldReaders(vector, 1+int(bindings.UnionTypeMemberCount(logical)))
		return func(row int) any { return fields[1+fields[0](row).(int64)](row) }, err
	default:
		if read := scalars[kind]; read != nil {
			return func(row int) any { return read(data, row) }, nil
		}
	}
	return nil, errors.New("its type cannot be printed\nCast it to VARCHAR or JSON.")
}

func enumReader(logical bindings.LogicalType, data unsafe.Pointer) reader {
	index := scalars[bindings.EnumInternalType(logical)]
	names := make([]string, bindings.EnumDictionarySize(logical))
	for i := range names {
		names[i] = bindings.EnumDictionaryValue(logical, bindings.IdxT(i))
	}
	return func(row int) any { return names[index(data, row).(int64)] }
}

// listReader takes the offset and length of each row's items from span.
func listReader(items bindings.Vector, span func(row int) [2]uint64) (reader, error) {
	item, err := newReader(items)
	return func(row int) any {
		entry := span(row)
		list := make([]any, entry[1])
		for i := range list {
			list[i] = item(int(entry[0]) + i)
		}
		return list
	}, err
}

func mapReader(vector bindings.Vector, data unsafe.Pointer) (reader, error) {
	pair, err := fieldReaders(bindings.ListVectorGetChild(vector), 2)
	return func(row int) any {
		entry := element[[2]uint64](data, row)
		object := make(value.Object, entry[1])
		for i := range object {
			at := int(entry[0]) + i
			object[i] = value.Member{Name: value.Text(pair[0](at)), Value: pair[1](at)}
		}
		return object
	}, err
}

func structReader(vector bindings.Vector, logical bindings.LogicalType) (reader, error) {
	names := make([]string, bindings.StructTypeChildCount(logical))
	for i := range names {
		names[i] = bindings.StructTypeChildName(logical, bindings.IdxT(i))
	}
	fields, err := fieldReaders(vector, len(names))
	if len(names) > 0 && names[0] == "" { // A tuple, such as (1, 2).
		return func(row int) any {
			return lists.Map(fields, func(field reader) any { return field(row) })
		}, err
	}
	return func(row int) any {
		object := make(value.Object, len(fields))
		for i, field := range fields {
			object[i] = value.Member{Name: names[i], Value: field(row)}
		}
		return object
	}, err
}

func fieldReaders(vector bindings.Vector, count int) ([]reader, error) {
	fields := make([]reader, count)
	for i := range fields {
		var err error
		if fields[i], err = newReader(bindings.StructVectorGetChild(vector, bindings.IdxT(i))); err != nil {
			return nil, err
		}
	}
	return fields, nil
}
