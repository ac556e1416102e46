package schema

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func toJSON(t *testing.T, document string) []byte {
	t.Helper()
	json, err := yaml.YAMLToJSON([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	return json
}

// tablesOf returns the settled rows that a stream of YAML documents gives.
func tablesOf(t *testing.T, documents string) map[*Table][]Row {
	t.Helper()
	var extractor Extractor
	var index Index
	rows := map[*Table][]Row{}
	keep := func(table *Table, row Row) { rows[table] = append(rows[table], slices.Clone(row)) }
	for document := range strings.SplitSeq(documents, "\n---\n") {
		object, err := extractor.Extract(toJSON(t, document), keep)
		if err != nil {
			t.Fatal(err)
		}
		index.Add(&object)
	}
	for _, table := range tables {
		if unsettled := rows[table]; table.Unsettled() {
			rows[table] = nil
			for _, row := range unsettled {
				index.Settle(table, row, keep)
			}
		}
	}
	index.Finish(keep)
	return rows
}

func (v Value) spelled() string {
	switch v.Type {
	case "":
		return "NULL"
	case Integer, BigInt:
		return strconv.FormatInt(v.Int, 10)
	case Double:
		return strconv.FormatFloat(v.Double, 'f', -1, 64)
	case TextList, TextMap:
		return "[" + strings.Join(v.List, ",") + "]"
	default:
		return v.Text
	}
}

// cells reads "column=value; column=value".
func cells(row string) map[string]string {
	values := map[string]string{}
	for cell := range strings.SplitSeq(row, ";") {
		column, value, _ := strings.Cut(strings.TrimSpace(cell), "=")
		values[column] = value
	}
	return values
}

// wantRows checks the number of rows, and the cells that each expectation names.
func wantRows(t *testing.T, tables map[*Table][]Row, name string, want ...string) {
	t.Helper()
	table := TableNamed(name)
	if len(tables[table]) != len(want) {
		t.Fatalf("%s has %d rows, want %d", name, len(tables[table]), len(want))
	}
	for i, row := range tables[table] {
		for column, value := range cells(want[i]) {
			if got := row[table.position(column)].spelled(); got != value {
				t.Errorf("%s row %d: %s = %q, want %q", name, i, column, got, value)
			}
		}
	}
}
