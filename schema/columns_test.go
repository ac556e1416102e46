package schema

import (
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

func TestEveryColumn(t *testing.T) {
	cases, err := txtar.ParseFile("testdata/columns.txtar")
	if err != nil {
		t.Fatal(err)
	}
	tested := map[string]bool{}
	var objects string
	for _, file := range cases.Files {
		_, table, isRows := strings.Cut(file.Name, "/")
		if !isRows {
			objects = string(file.Data)
			continue
		}
		var want []string
		for row := range strings.SplitSeq(strings.TrimSpace(string(file.Data)), "\n\n") {
			if row == "" {
				continue
			}
			want = append(want, strings.ReplaceAll(row, "\n", ";"))
			for column, value := range cells(want[len(want)-1]) {
				tested[table+"."+column] = tested[table+"."+column] || value != "NULL"
			}
		}
		t.Run(file.Name, func(t *testing.T) { wantRows(t, tablesOf(t, objects), table, want...) })
	}
	for _, table := range tables {
		for _, column := range table.Columns {
			if !tested[table.Name+"."+column.Name] {
				t.Errorf("testdata/columns.txtar expects no value of %s.%s", table.Name, column.Name)
			}
			if column.Doc == "" {
				t.Errorf("%s.%s has no description", table.Name, column.Name)
			}
		}
	}
}

const amountColumns = " cpu_req gpu_req mem_req cpu_lim gpu_lim mem_lim"

var kuglColumns = map[string]string{
	"pods":           "name uid namespace node_name phase status creation_ts deletion_ts is_daemon command" + amountColumns,
	"pod_labels":     "pod_uid key value",
	"jobs":           "name uid namespace status" + amountColumns,
	"job_labels":     "job_uid key value",
	"nodes":          "name uid cpu_alloc gpu_alloc mem_alloc cpu_cap gpu_cap mem_cap",
	"node_labels":    "node_uid key value",
	"node_taints":    "node_uid key value effect",
	"cronjobs":       "name uid namespace schedule suspend active last_schedule_ts last_success_ts" + amountColumns,
	"cronjob_labels": "cronjob_uid key value",
}

// Kugl's users join its tables without prefixes, so a name of theirs on a second
// table would make a working query ambiguous.
func TestKuglColumnsComeFirstAndStayWhereTheyAre(t *testing.T) {
	var theirs []string
	for _, names := range kuglColumns {
		theirs = append(theirs, strings.Fields(names)...)
	}
	for table, names := range kuglColumns {
		want := strings.Fields(names)
		for i, column := range TableNamed(table).Columns {
			if i < len(want) && column.Name != want[i] {
				t.Errorf("column %d of %s is %s, want %s", i, table, column.Name, want[i])
			}
			if i >= len(want) && slices.Contains(theirs, column.Name) {
				t.Errorf("%s.%s takes a name that Kugl has on another table", table, column.Name)
			}
		}
	}
}
