package engine_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"kubesnap/analyze"
	"kubesnap/internal/archive"
	"kubesnap/schema"
)

const day = 86400

// threeDays has one, two and three pods, on the 2nd, 3rd and 4th of January 1970.
func threeDays(t *testing.T) *stock {
	s := newStock(t)
	s.add("c", 1*day, pods("a"), nodes())
	s.add("c", 2*day, pods("a", "b"), nodes())
	s.add("c", 3*day, pods("a", "b", "c"), nodes())
	return s
}

const countEach = "SELECT (SELECT count(*) FROM pods), (SELECT count(*) FROM baseline.pods), (SELECT count(*) FROM history.pods)"

func TestScopes(t *testing.T) {
	s := threeDays(t)
	for _, c := range []struct {
		selection analyze.Selection
		want      string
	}{
		{analyze.Selection{}, "3,2,6"},
		{analyze.Selection{At: timeOf("1970-01-03")}, "2,1,6"},
		{analyze.Selection{Baseline: timeOf("first")}, "3,1,6"},
		{analyze.Selection{At: timeOf("first"), Baseline: timeOf("latest")}, "1,3,6"},
		{analyze.Selection{Since: timeOf("1970-01-03")}, "3,2,5"},
		{analyze.Selection{Until: timeOf("1970-01-03")}, "3,2,3"},
	} {
		wantRows(t, s.open(c.selection), countEach, c.want)
	}
	wantRows(t, s.open(analyze.Selection{At: timeOf("1970-01-03 23:00")}), "SELECT count(*) FROM pods", "2")
	s.wantSaid("c at 1970-01-03T00:00:00Z", "1970-01-04T00:00:00Z, is nearer")
	wantError(t, s.open(analyze.Selection{At: timeOf("first")}), "FROM baseline.pods", "no snapshot before 1970-01-02T00:00:00Z")
	wantError(t, s.open(analyze.Selection{At: timeOf("1970-01-01")}), "FROM pods", "Its first is at 1970-01-02T00:00:00Z")
	wantError(t, s.open(analyze.Selection{Since: timeOf("1971-01-01")}), "SELECT count(*) FROM history.pods", "no snapshot within")
}

func TestNamespacesNarrowEveryScope(t *testing.T) {
	wantRows(t, threeDays(t).open(analyze.Selection{Namespaces: []string{"other"}}), countEach, "0,0,0")
}

func TestSeveralClusters(t *testing.T) {
	s := newStock(t)
	const arn = "arn:aws:eks:eu-west-1:1:cluster/it's [1]*"
	s.add("007", 1*day, pods("a"))
	s.add("007", 3*day, pods("a", "b"))
	s.add("NULL", 2*day, pods("a"))
	s.add(arn, 2*day, pods("a", "b", "c"))
	const counts = "SELECT cluster, count(*) FROM pods GROUP BY 1 ORDER BY 1"
	wantError(t, s.open(analyze.Selection{}), counts, "007, NULL, "+arn)
	wantError(t, s.open(analyze.Selection{Cluster: "008"}), counts, "did you mean 007")
	wantRows(t, s.open(analyze.Selection{}), "SELECT count(*) FROM snapshots", "4")
	wantRows(t, s.open(analyze.Selection{Cluster: arn}), counts, arn+",3")
	wantRows(t, s.open(analyze.Selection{AllClusters: true}), counts, "007,2 | NULL,1 | "+arn+",3")
	wantRows(t, s.open(analyze.Selection{AllClusters: true, At: timeOf("1970-01-02")}), counts, "007,1")
	s.wantSaid("warning: cluster NULL has no snapshot at or before")
}

func TestEveryWayToNameATable(t *testing.T) {
	e := threeDays(t).open(analyze.Selection{})
	for query, want := range map[string]string{
		`SELECT count(*) FROM kubernetes.pods`:                                                         "3",
		`select 'é', count(*) from HISTORY . /* x */ "Pods"`:                                           "é,6",
		`SELECT count(*) FROM memory.history.pods, memory.pods p, main.nodes`:                          "18",
		`SELECT count(*) FROM history.pods JOIN history.nodes USING (cluster, snapshot_ts)`:            "6",
		`PIVOT (SELECT name FROM history.pods) ON name USING count(*)`:                                 "3,2,1",
		`SELECT count(*) FROM query_table('history.pods')`:                                             "6",
		`SELECT count(*) FROM query('FROM baseline.pods')`:                                             "2",
		`SELECT column_name FROM (DESCRIBE history.pods) LIMIT 1`:                                      "name",
		`SELECT max FROM (SUMMARIZE SELECT name FROM pods)`:                                            "c",
		`WITH pods AS (FROM baseline.pods) SELECT count(*) FROM pods`:                                  "2",
		`WITH pods AS (FROM pods WHERE name > 'a') SELECT count(*) FROM pods`:                          "2",
		`CREATE TEMP VIEW v AS FROM history.pods; SELECT count(*) FROM v; DROP VIEW v`:                 "6",
		`SELECT 1; -- ;` + "\n" + `SELECT ';', count(*) FROM baseline.pods;;`:                          "1 | ;,2",
		"\ufeffSELECT\u00a0count(*)\u00a0FROM\u00a0history.pods":                                       "6",
		`SELECT count(*) FROM information_schema.tables WHERE table_name IN ('jobs', 'node_capacity')`: "2",
		// jobs was not collected, and none of these needs it.
		`SELECT count(*) AS jobs, 'jobs' FROM pods jobs`: "3,jobs",
		`WITH jobs AS (SELECT 1) FROM jobs`:              "1",
	} {
		wantRows(t, e, query, want)
	}
	listed, _ := csvRows(t, e, "SHOW TABLES")
	wantText(t, listed, "jobs | ", "pods | ")
}

func TestFilesWithOtherColumns(t *testing.T) {
	type newer struct {
		Future string `parquet:"from_the_future"`
		Phase  string `parquet:"phase"`
		Name   string `parquet:"name"`
	}
	s := newStock(t)
	s.add("c", 1, pods("old"))
	s.add("c", 2, table("pods", "Pod", newer{"?", "Running", "new"}))
	s.add("c", 3, pods("old again"))
	wantRows(t, s.open(analyze.Selection{}), "SELECT name, phase, cpu_eff, labels['a'] FROM history.pods ORDER BY snapshot_ts", "old,,1, | new,Running,, | old again,,1,")
}

func TestArchiveInAnOddFolder(t *testing.T) {
	parent := t.TempDir()
	newStockAt(t, filepath.Join(parent, "g1")).add("c", 1, pods("decoy"))
	if err := errors.Join(os.Mkdir(filepath.Join(parent, "real"), 0o700), os.Symlink("real", filepath.Join(parent, "link"))); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"g[1]", "g*", "it's ?", "name=x/snapshot_ts=9/cluster=y", `back\slash`, "100%25", "link", "link/a[1]"} {
		s := newStockAt(t, filepath.Join(parent, name))
		s.add("c", 1, pods("a"))
		s.add("d", 2, pods("b"))
		wantRows(t, s.open(analyze.Selection{AllClusters: true}), "SELECT name, cluster, snapshot_ts FROM pods ORDER BY 1", "a,c,1 | b,d,2")
	}
}

func TestNotCollectedIsNotZero(t *testing.T) {
	s := newStock(t)
	s.add("c", 1*day, pods("a"), nodes())
	forbidden := archive.KindStatus{Kind: "Pod", Outcome: archive.Forbidden, Detail: "needs list on pods"}
	s.commit(&archive.Manifest{Cluster: "c", Time: 2 * day, Kinds: []archive.KindStatus{forbidden}}, nodes())

	wantError(t, s.open(analyze.Selection{}), "SELECT count(*) FROM pods", "pods was not collected", "1970-01-03", "listing Pod was forbidden (needs list on pods)")
	wantRows(t, s.open(analyze.Selection{}), "SELECT count(*) FROM nodes", "1")
	s.wantSaid("is partial: listing Pod was forbidden")
	wantRows(t, s.open(analyze.Selection{}), "SELECT count(*) FROM history.pods", "1")
	s.wantSaid("warning: history.pods has no rows for the snapshot of c at 1970-01-03")
	wantError(t, s.open(analyze.Selection{}), "SELECT count(*) FROM history.jobs", "not collected in any snapshot")
	wantRows(t, s.open(analyze.Selection{}), "SELECT status, pods, nodes, has_all_pods FROM snapshots", "complete,1,1,1 | partial,,1,0")
	wantRows(t, s.open(analyze.Selection{At: timeOf("first")}), "SELECT count(*) FROM pods", "1")
	s.wantNoWarning()
}

func TestSnapshotOfSomeNamespaces(t *testing.T) {
	s := newStock(t)
	s.commit(&archive.Manifest{Cluster: "c", Time: 1, Namespaces: []string{"default"}}, pods("a"), nodes())
	wantRows(t, s.open(analyze.Selection{}), "SELECT count(*) FROM pods", "1")
	s.wantSaid("covers only the namespace default")
	wantRows(t, s.open(analyze.Selection{Namespaces: []string{"default"}}), "SELECT count(*) FROM pods, nodes", "1")
	s.wantNoWarning()
	wantError(t, s.open(analyze.Selection{Namespaces: []string{"shop"}}), "SELECT count(*) FROM pods", "covers only the namespace default")
}

func TestNodeCapacityIsUnknownWithoutAllPods(t *testing.T) {
	s := newStock(t)
	salvaged := []archive.KindStatus{{Kind: "Pod", Outcome: archive.Salvaged}}
	s.add("c", 1, nodes(), table("pods", "Pod",
		pod{Node: "n", CPU: 0.1, Holds: 1}, pod{Node: "n", CPU: 0.2, Holds: 1}, pod{Node: "n", CPU: 3.7, Holds: 1}, pod{Node: "n", CPU: 9}))
	s.add("c", 2, nodes(), pods())
	s.add("c", 3, nodes())
	s.commit(&archive.Manifest{Cluster: "c", Time: 4, Namespaces: []string{"default"}}, nodes(), pods("a"))
	s.commit(&archive.Manifest{Cluster: "c", Time: 5, Kinds: salvaged}, nodes(), pods("a"))
	e := s.open(analyze.Selection{Namespaces: []string{"elsewhere"}})
	wantRows(t, e, "SELECT cpu_alloc, pods, cpu_eff, cpu_free FROM history.node_capacity ORDER BY snapshot_ts", "4,3,4,0 | 4,0,0,4 | 4,,, | 4,,, | 4,,,")
	s.wantSaid("unknown (NULL) in 3 snapshots")
	wantRows(t, s.open(analyze.Selection{At: timeOf("1970-01-01T00:00:03Z")}), "SELECT cpu_free, (SELECT cpu_free FROM baseline.node_capacity) FROM node_capacity", ",4")
}

func TestCatalogMatchesTheViews(t *testing.T) {
	s := newStock(t)
	everything := &archive.Manifest{Cluster: "c", Time: 1}
	for _, resource := range schema.Resources() {
		everything.Kinds = append(everything.Kinds, archive.KindStatus{Group: resource.Kind.Group, Kind: resource.Kind.Name, Outcome: archive.Collected})
	}
	s.commit(everything, table[node]("objects", "Other"))
	e := s.open(analyze.Selection{})
	for _, table := range analyze.Tables() {
		type column struct{ ColumnName, ColumnType string }
		columns, err := rowsOf[column](t, e, "SELECT column_name, column_type FROM (DESCRIBE "+table.Name+")")
		if err != nil || len(columns) != len(table.Columns) {
			t.Fatalf("%s has %d columns, and declares %d: %v", table.Name, len(columns), len(table.Columns), err)
		}
		for i, declared := range table.Columns {
			if columns[i] != (column{declared.Name, string(declared.Type)}) || declared.Doc == "" {
				t.Errorf("%s has %v, and declares %v", table.Name, columns[i], declared)
			}
		}
	}
}
