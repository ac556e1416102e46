package columnar

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"
)

func TestColumnsAcrossPagesGroupsAndNulls(t *testing.T) {
	type row struct {
		Name   string   `parquet:"name,plain"`
		Pool   *string  `parquet:"pool,dict"`
		Amount *float64 `parquet:"amount,plain"`
		Late   int32    `parquet:"late,plain"`
	}
	rows := make([]row, 1000)
	for i := range rows {
		rows[i] = row{Name: fmt.Sprint("n", i%700), Late: int32(i / 999)}
		if i%3 > 0 {
			rows[i].Pool, rows[i].Amount = new(fmt.Sprint("p", i/100)), new(float64(i))
		}
	}
	var data bytes.Buffer
	if err := parquet.Write(&data, rows, parquet.MaxRowsPerRowGroup(300), parquet.PageBufferSize(256), parquet.DataPageVersion(1)); err != nil {
		t.Fatal(err)
	}
	file, err := parquet.OpenFile(bytes.NewReader(data.Bytes()), int64(data.Len()), parquet.SkipPageIndex(true))
	if err != nil {
		t.Fatal(err)
	}
	table := &Table{Rows: len(rows), file: file}
	names, pools, amounts, late, absent := table.Texts("name"), table.Texts("pool"), table.Numbers("amount"), table.Numbers("late"), table.Numbers("absent")
	for i, want := range rows {
		pool, amount := "", 0.0
		if want.Pool != nil {
			pool, amount = *want.Pool, *want.Amount
		}
		if names.At(i) != want.Name || pools.At(i) != pool || amounts[i] != amount || late[i] != float64(want.Late) || absent[i] != 0 ||
			string(table.Value("pool", i).ByteArray()) != pool || table.Value("name", i).String() != want.Name {
			t.Fatalf("row %d is %s, %s, %v, %v (error: %v)", i, names.At(i), pools.At(i), amounts[i], late[i], table.err)
		}
	}
	if got := table.Find("name", "n299"); !slices.Equal(got, []int{299, 999}) || table.err != nil {
		t.Errorf("n299 is in rows %v (error: %v)", got, table.err)
	}
}
