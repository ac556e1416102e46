package schema

import (
	"fmt"
	"testing"
)

func TestGroupsThatStartAnewKeepTheirSums(t *testing.T) {
	const pods = mostGroups + 7
	var extractor Extractor
	var index Index
	index.start()
	members, rows := map[*Table]int64{}, 0
	count := func(table *Table, row Row) {
		if table.IsCondensed() {
			members[table], rows = members[table]+row[table.position("members")].Int, rows+1
		}
	}
	for i := range pods {
		_, err := extractor.Extract(fmt.Appendf(nil, `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"p","namespace":"n%d","uid":"u"}}`, i), func(table *Table, row Row) {
			if table == podsTable {
				index.Settle(table, row, count)
			}
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if rows != 2*mostGroups {
		t.Errorf("%d rows came before the end", rows)
	}
	index.Finish(count)
	if members[condensedPodsTable] != pods || members[condensedReplicasTable] != pods {
		t.Errorf("the rows stand for %d and %d pods", members[condensedPodsTable], members[condensedReplicasTable])
	}
}
