package duck

import (
	"encoding/json"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"unsafe"

	bindings "github.com/duckdb/duckdb-go-bindings"
)

// scalar reads one row of a vector's data.
type scalar func(data unsafe.Pointer, row int) any

var scalars = map[bindings.Type]scalar{
	bindings.TypeSQLNull:   func(unsafe.Pointer, int) any { return nil },
	bindings.TypeBoolean:   asStored[bool],
	bindings.TypeDouble:    asStored[float64],
	bindings.TypeTinyInt:   asInteger[int8],
	bindings.TypeSmallInt:  asInteger[int16],
	bindings.TypeInteger:   asInteger[int32],
	bindings.TypeBigInt:    asInteger[int64],
	bindings.TypeUTinyInt:  asInteger[uint8],
	bindings.TypeUSmallInt: asInteger[uint16],
	bindings.TypeUInteger:  asInteger[uint32],
	bindings.TypeUBigInt:   func(data unsafe.Pointer, row int) any { return wideInteger(new(big.Int), *element[uint64](data, row)) },
	bindings.TypeBigNum:    func(data unsafe.Pointer, row int) any { return bigNum(stringAt(data, row)) },
	bindings.TypeHugeInt: func(data unsafe.Pointer, row int) any {
		lower, upper := bindings.HugeIntMembers(element[bindings.HugeInt](data, row))
		return wideInteger(big.NewInt(upper), lower)
	},
	bindings.TypeUHugeInt: func(data unsafe.Pointer, row int) any {
		lower, upper := bindings.UHugeIntMembers(element[bindings.UHugeInt](data, row))
		return wideInteger(new(big.Int).SetUint64(upper), lower)
	},
	bindings.TypeFloat: func(data unsafe.Pointer, row int) any {
		// By its shortest digits, so that 0.1 does not become 0.10000000149.
		narrow := float64(*element[float32](data, row))
		if narrow != float64(int64(narrow)) {
			narrow, _ = strconv.ParseFloat(strconv.FormatFloat(narrow, 'g', -1, 32), 64)
		}
		return narrow
	},
	// The rest are printed as DuckDB casts them to text.
	bindings.TypeDate:        asText(bindings.CreateDate),
	bindings.TypeTime:        asText(bindings.CreateTime),
	bindings.TypeTimeNS:      asText(bindings.CreateTimeNS),
	bindings.TypeTimeTZ:      asText(bindings.CreateTimeTZValue),
	bindings.TypeTimestamp:   asText(bindings.CreateTimestamp),
	bindings.TypeTimestampTZ: asText(bindings.CreateTimestampTZ),
	bindings.TypeTimestampS:  asText(bindings.CreateTimestampS),
	bindings.TypeTimestampMS: asText(bindings.CreateTimestampMS),
	bindings.TypeTimestampNS: asText(bindings.CreateTimestampNS),
	bindings.TypeInterval:    asText(bindings.CreateInterval),
	bindings.TypeBlob:        asBlob,
	bindings.TypeGeometry:    asBlob,
	bindings.TypeUUID: asText(func(halves [2]uint64) bindings.Value {
		return bindings.CreateUUID(bindings.NewUHugeInt(halves[0], halves[1]^(1<<63))) // Stored so that it sorts as signed.
	}),
	bindings.TypeBit: func(data unsafe.Pointer, row int) any {
		bits := bindings.NewBit(stringAt(data, row))
		defer bindings.DestroyBit(&bits)
		return castToText(bindings.CreateBit(bits))
	},
}

func asStored[T any](data unsafe.Pointer, row int) any { return *element[T](data, row) }

func asBlob(data unsafe.Pointer, row int) any {
	return castToText(bindings.CreateBlob(stringAt(data, row)))
}

func asText[T any](create func(T) bindings.Value) scalar {
	return func(data unsafe.Pointer, row int) any { return castToText(create(*element[T](data, row))) }
}

func castToText(value bindings.Value) string {
	defer bindings.DestroyValue(&value)
	return bindings.GetVarchar(value)
}

func asInteger[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32](data unsafe.Pointer, row int) any {
	return int64(*element[T](data, row))
}

func integer(number *big.Int) any {
	if number.IsInt64() {
		return number.Int64()
	}
	return json.Number(number.String())
}

func wideInteger(upper *big.Int, lower uint64) any {
	return integer(upper.Lsh(upper, 64).Add(upper, new(big.Int).SetUint64(lower)))
}

// bigNum reads three bytes of sign and length, then a magnitude whose bits are
// inverted if the number is negative.
func bigNum(stored []byte) any {
	number := new(big.Int).SetBytes(stored[3:])
	if stored[0]&0x80 == 0 {
		ones := new(big.Int).Lsh(big.NewInt(1), uint(8*len(stored[3:])))
		number.Sub(number, ones.Sub(ones, big.NewInt(1)))
	}
	return integer(number)
}

// decimal moves the point of a whole number, and drops the zeros after it.
func decimal(whole any, scale int) json.Number {
	digits, negative := strings.CutPrefix(fmt.Sprint(whole), "-")
	digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
	point := len(digits) - scale
	text := strings.TrimSuffix(digits[:point]+"."+strings.TrimRight(digits[point:], "0"), ".")
	if negative {
		text = "-" + text
	}
	return json.Number(text)
}
