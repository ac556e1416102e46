package tablefile

import (
	"encoding/binary"
	"math"
	"slices"

	"kubesnap/schema"
)

// Between stages a row is flat bytes, which can be spooled and which the garbage
// collector need not trace: the table's number, the row's length, then for each
// column a byte that is 0 for NULL, or 1 followed by the value.

var allTables = schema.Tables()

const rowHeaderBytes = 1 + 4

// AppendRow encodes a row at the end of a block.
func AppendRow(out []byte, table *schema.Table, row schema.Row) []byte {
	start := len(out)
	out = append(out, byte(slices.Index(allTables, table)), 0, 0, 0, 0)
	for i := range row {
		value := &row[i]
		if value.Type == "" {
			out = append(out, 0)
			continue
		}
		out = append(out, 1)
		switch value.Type {
		case schema.Text, schema.JSON:
			out = appendText(out, value.Text)
		case schema.Integer, schema.BigInt:
			out = binary.LittleEndian.AppendUint64(out, uint64(value.Int))
		case schema.Double:
			out = binary.LittleEndian.AppendUint64(out, math.Float64bits(value.Double))
		case schema.TextList, schema.TextMap:
			out = binary.AppendUvarint(out, uint64(len(value.List)))
			for _, text := range value.List {
				out = appendText(out, text)
			}
		}
	}
	binary.LittleEndian.PutUint32(out[start+1:], uint32(len(out)-start))
	return out
}

func appendText(out []byte, text string) []byte {
	return append(binary.AppendUvarint(out, uint64(len(text))), text...)
}

// CutRow splits off the first row, header and all.
func CutRow(rows []byte) (table int, row, rest []byte) {
	size := binary.LittleEndian.Uint32(rows[1:])
	return int(rows[0]), rows[:size], rows[size:]
}

// rowReader reads the values of a row in turn.
type rowReader []byte

func readRow(row []byte) rowReader { return row[rowHeaderBytes:] }

func (r *rowReader) take(n int) []byte {
	taken := (*r)[:n]
	*r = (*r)[n:]
	return taken
}

func (r *rowReader) present() bool { return r.take(1)[0] != 0 }

func (r *rowReader) integer() int64 { return int64(binary.LittleEndian.Uint64(r.take(8))) }

func (r *rowReader) double() float64 { return math.Float64frombits(uint64(r.integer())) }

func (r *rowReader) length() int {
	n, width := binary.Uvarint(*r)
	r.take(width)
	return int(n)
}

func (r *rowReader) text() []byte { return r.take(r.length()) }

// DecodeRow is the inverse of AppendRow. It reuses into.
func DecodeRow(into schema.Row, encoded []byte) schema.Row {
	into = into[:0]
	whole, r := string(encoded), readRow(encoded)
	text := func() string {
		size := len(r.text())
		end := len(whole) - len(r)
		return whole[end-size : end]
	}
	for _, column := range allTables[encoded[0]].Columns {
		var value schema.Value
		if r.present() {
			value.Type = column.Type
			switch column.Type {
			case schema.Text, schema.JSON:
				value.Text = text()
			case schema.Integer, schema.BigInt:
				value.Int = r.integer()
			case schema.Double:
				value.Double = r.double()
			case schema.TextList, schema.TextMap:
				value.List = make([]string, r.length())
				for i := range value.List {
					value.List[i] = text()
				}
			}
		}
		into = append(into, value)
	}
	return into
}

// EachRow decodes the rows of a block. A row is valid only during its visit.
func EachRow(block []byte, visit func(*schema.Table, schema.Row) error) error {
	var row schema.Row
	for len(block) > 0 {
		table, encoded, rest := CutRow(block)
		row, block = DecodeRow(row, encoded), rest
		if err := visit(allTables[table], row); err != nil {
			return err
		}
	}
	return nil
}
