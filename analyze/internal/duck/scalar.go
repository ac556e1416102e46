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

// scalarReader returns nil for a type that it does not know.
func scalarReader(kind bindings.Type, data unsafe.Pointer) reader {
	switch kind {
	case bindings.TypeSQLNull:
		return func(int) any { return nil }
	case bindings.TypeBoolean:
		return func(row int) any { return *element[bool](data, row) }
	case bindings.TypeTinyInt:
		return integerReader[int8](data)
	case bindings.TypeSmallInt:
		return integerReader[int16](data)
	case bindings.TypeInteger:
		return integerReader[int32](data)
	case bindings.TypeBigInt:
		return integerReader[int64](data)
	case bindings.TypeUTinyInt:
		return integerReader[uint8](data)
	case bindings.TypeUSmallInt:
		return integerReader[uint16](data)
	case bindings.TypeUInteger:
		return integerReader[uint32](data)
	case bindings.TypeUBigInt:
		return func(row int) any { return integer(new(big.Int).SetUint64(*element[uint64](data, row))) }
	case bindings.TypeHugeInt:
		return func(row int) any {
			lower, upper := bindings.HugeIntMembers(element[bindings.HugeInt](data, row))
			return wideInteger(big.NewInt(upper), lower)
		}
	case bindings.TypeUHugeInt:
		return func(row int) any {
			lower, upper := bindings.UHugeIntMembers(element[bindings.UHugeInt](data, row))
			return wideInteger(new(big.Int).SetUint64(upper), lower)
		}
	case bindings.TypeBigNum:
		return func(row int) any { return bigNum(stringAt(data, row)) }
	case bindings.TypeFloat:
		return func(row int) any {
			// By its shortest digits, so that 0.1 does not become 0.10000000149.
			narrow := float64(*element[float32](data, row))
			if narrow != float64(int64(narrow)) {
				narrow, _ = strconv.ParseFloat(strconv.FormatFloat(narrow, 'g', -1, 32), 64)
			}
			return narrow
		}
	case bindings.TypeDouble:
		return func(row int) any { return *element[float64](data, row) }
	// The rest are printed as DuckDB casts them to text.
	case bindings.TypeDate:
		return castReader(data, bindings.CreateDate)
	case bindings.TypeTime:
		return castReader(data, bindings.CreateTime)
	case bindings.TypeTimeNS:
		return castReader(data, bindings.CreateTimeNS)
	case bindings.TypeTimeTZ:
		return castReader(data, bindings.CreateTimeTZValue)
	case bindings.TypeTimestamp:
		return castReader(data, bindings.CreateTimestamp)
	case bindings.TypeTimestampTZ:
		return castReader(data, bindings.CreateTimestampTZ)
	case bindings.TypeTimestampS:
		return castReader(data, bindings.CreateTimestampS)
	case bindings.TypeTimestampMS:
		return castReader(data, bindings.CreateTimestampMS)
	case bindings.TypeTimestampNS:
		return castReader(data, bindings.CreateTimestampNS)
	case bindings.TypeInterval:
		return castReader(data, bindings.CreateInterval)
	case bindings.TypeUUID:
		return castReader(data, func(halves [2]uint64) bindings.Value {
			return bindings.CreateUUID(bindings.NewUHugeInt(halves[0], halves[1]^(1<<63))) // Stored so that it sorts as signed.
		})
	case bindings.TypeBlob, bindings.TypeGeometry:
		return func(row int) any { return castToText(bindings.CreateBlob(stringAt(data, row))) }
	case bindings.TypeBit:
		return func(row int) any {
			bits := bindings.NewBit(stringAt(data, row))
			defer bindings.DestroyBit(&bits)
			return castToText(bindings.CreateBit(bits))
		}
	}
	return nil
}

func castReader[T any](data unsafe.Pointer, create func(T) bindings.Value) reader {
	return func(row int) any { return castToText(create(*element[T](data, row))) }
}

func castToText(value bindings.Value) string {
	defer bindings.DestroyValue(&value)
	return bindings.GetVarchar(value)
}

func integerReader[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32](data unsafe.Pointer) reader {
	return func(row int) any { return int64(*element[T](data, row)) }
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
