package engine_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"kubesnap/analyze"
)

func contents(t *testing.T, root string) map[string]string {
	files := map[string]string{}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if files[path] = ""; err == nil && !entry.IsDir() {
			data, err := os.ReadFile(path)
			files[path] = fmt.Sprintf("%x", sha256.Sum256(data))
			return err
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestQueriesCannotChangeAnything(t *testing.T) {
	parent := t.TempDir()
	s := newStockAt(t, filepath.Join(parent, "archive"))
	file := s.path(s.add("c", 1, pods("a")), "pods")
	outside := filepath.Join(parent, "outside.csv")
	if err := os.WriteFile(outside, []byte("a\n1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	before, e := contents(t, parent), s.open(analyze.Selection{})
	places := strings.NewReplacer("FILE", file, "ROOT", s.root, "OUTSIDE", outside)
	for _, script := range []string{
		"COPY (SELECT 1) TO 'FILE'",
		"/* SELECT */ copy pods TO 'ROOT/new.csv'",
		"EXPLAIN ANALYZE COPY (SELECT 1) TO 'FILE'",
		"EXPLAIN (ANALYZE, FORMAT json) COPY (SELECT 1) TO 'FILE'",
		"EXPLAIN\u2003ANALYZE COPY (SELECT 1) TO 'FILE'",
		"COPY (SELECT 1) TO 'FILE'; SELECT 1",
		"SELECT $$;$$; COPY (SELECT 1) TO 'FILE'",
		"\u2003COPY (SELECT 1) TO 'FILE'",
		"PREPARE p AS COPY (SELECT 1) TO 'FILE'; EXECUTE p",
		"EXPORT DATABASE 'ROOT/export'",
		"ATTACH 'ROOT/new.db'",
		"SET enable_external_access = true",
		"PRAGMA profiling_output = 'FILE'",
		"INSTALL httpfs", "LOAD httpfs",
		"DELETE FROM pods", "CREATE TABLE t AS SELECT 1", "DROP SCHEMA history",
		"CREATE PERSISTENT SECRET s (TYPE http)",
		"FROM enable_logging(storage = 'file', storage_path = 'ROOT/log.csv')",
		"FROM query('FROM enable_logging(storage = ''file'', storage_path = ''ROOT/log.csv'')')",
	} {
		wantError(t, e, places.Replace(script), "not allowed")
	}
	wantError(t, e, "WITH x AS (SELECT 1) DELETE FROM pods")
	wantError(t, e, "DROP VIEW pods")
	for _, script := range []string{"FROM 'OUTSIDE'", "FROM read_text('ROOT/../outside.csv')", "FROM read_csv('http://127.0.0.1:1/a.csv')"} {
		wantError(t, e, places.Replace(script), "only the archive")
	}
	wantRows(t, e, "SELECT name FROM pods", "a")
	if diff := cmp.Diff(before, contents(t, parent)); diff != "" {
		t.Error(diff)
	}
}

func TestErrorsPointAtTheUsersText(t *testing.T) {
	e := threeDays(t).open(analyze.Selection{})
	for script, parts := range map[string][]string{
		"SELECT 1;\nSELECT 'é',\tnane\nFROM pods":    {"line 2, column 13: there is no column nane; did you mean name?\n  SELECT 'é', nane\n              ^\n'kubesnap schema pods'"},
		"SELECT 'ééé' FROM pods WHERE AND":           {"line 1, column 30: syntax error at or near \"AND\""},
		"SELECT count(* FROM pods":                   {"column 16"},
		"SELECT 1 FROM pods WHERE":                   {"column 25: syntax error at end of input"},
		"SELECT 'a":                                  {"column 8", "unterminated"},
		"SELECT p.cpu_ef FROM pods p":                {"did you mean cpu_eff?"},
		"SELECT cpu_alloc FROM pods":                 {"It is a column of nodes, node_claims, condensed_nodes, node_capacity"},
		"SELECT memory_limit FROM pods":              {"did you mean mem_lim?"},
		"FROM history.pod":                           {"column 6: there is no table pod; did you mean pods?"},
		"FROM histroy.pods":                          {"did you mean history?"},
		"SELECT to_sise(1)":                          {"did you mean to_size?"},
		"SELECT 1, to_size(1, 2)":                    {"column 11", "to_size(bytes)"},
		"SELECT name FROM pods, nodes":               {"column 8", "Ambiguous"},
		"SELECT name, count(*) FROM pods":            {"any_value"},
		`SELECT 1 FROM pods WHERE name = "a"`:        {"single quotes: 'a'"},
		"SELECT `name` FROM pods":                    {"backticks"},
		"SELECT 8*1024*1024*1024":                    {"quantity('8Gi')"},
		"SELECT max(1, 2.5)":                         {"greatest"},
		"SELECT min(cpu_eff, cpu_req) FROM pods":     {"least"},
		"SELECT date(1, 'unixepoch')":                {"to_utc(ts)"},
		"SELECT strftime('%Y', 1, 'unixepoch')":      {"to_utc(ts)"},
		"SELECT now() - INTERVAL 1 DAY":              {"from_age('7d')"},
		"SELECT sum(name) FROM pods":                 {"quantity(text)"},
		"FROM pods LIMIT 1, 2":                       {"OFFSET"},
		"FROM pods WHERE name REGEXP 'a'":            {"regexp_matches"},
		"SELECT rowid FROM pods":                     {"row_number()"},
		"SELECT to_size(name) FROM pods":             {"Could not convert string 'a'"},
		"SELECT 1 FROM pods WHERE name = ?":          {"parameter"},
		"FROM pods \x00 WHERE false":                 {"not UTF-8"},
		"FROM history":                               {"history.pods"},
		"SELECT tolerates(name, uid) FROM pods":      {"tolerates(t, n)"},
		"FROM pods WHERE snapshot_ts > '2026-03-01'": {"from_utc("},
		" -- nothing":                                {"empty"},
	} {
		_, err := csvRows(t, e, script)
		if err == nil {
			t.Fatalf("%s gave no error", script)
		}
		wantText(t, err.Error(), parts...)
		for _, ours := range []string{"read_parquet", "CREATE VIEW", "list_transform", "exception_", "pg_"} {
			if strings.Contains(err.Error(), ours) {
				t.Errorf("%s: the error shows %s:\n%s", script, ours, err)
			}
		}
	}
}

func TestScalarsPrintAsDuckDBCastsThem(t *testing.T) {
	e := newStock(t).open(analyze.Selection{})
	const scalars = "bool, tinyint, smallint, int, bigint, hugeint, uhugeint, utinyint, usmallint, uint, ubigint, bignum, date, time, " +
		`"timestamp", timestamp_s, timestamp_ms, timestamp_ns, time_tz, time_ns, uuid, "interval", varchar, blob, bit, small_enum, medium_enum, large_enum`
	want, err := csvRows(t, e, "SELECT COLUMNS(*)::VARCHAR FROM (SELECT "+scalars+" FROM test_all_types())")
	if err != nil {
		t.Fatal(err)
	}
	wantRows(t, e, "SELECT "+scalars+" FROM test_all_types()", want)
	if _, err := csvRows(t, e, "FROM test_all_types()"); err != nil {
		t.Error(err)
	}
	wantError(t, e, "SELECT 1::VARIANT AS v", "column v", "Cast it")
}

func TestRowsFillStructs(t *testing.T) {
	type inner struct{ CPUFree *float64 }
	type figures struct{ Eff, Alloc float64 }
	type row struct {
		inner
		Title     string `json:"name"`
		Count     int
		IsSpot    bool
		Sum       float64
		Labels    map[string]string
		Parts     []inner
		Resources []figures `scan:"by prefix"`
	}
	e := newStock(t).open(analyze.Selection{})
	half := 0.5
	got, err := rowsOf[row](t, e, `SELECT 'a' AS name, sum(2) AS count, 1 AS is_spot, 1.25 AS sum, NULL AS cpu_free,
		MAP {'a': 'b'} AS labels, [{cpu_free: 0.5}] AS parts, 1 AS cpu_eff, 2 AS cpu_alloc, 3 AS mem_eff, NULL AS mem_alloc`)
	want := []row{{
		Title: "a", Count: 2, IsSpot: true, Sum: 1.25, Labels: map[string]string{"a": "b"}, Parts: []inner{{&half}},
		Resources: []figures{{1, 2}, {3, math.NaN()}},
	}}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(row{}), cmpopts.EquateNaNs()); err != nil || diff != "" {
		t.Error(err, diff)
	}
	for _, query := range []string{"SELECT NULL AS count", "SELECT 1.5 AS count", "SELECT 1 AS other", "SELECT $unset AS count"} {
		if rows, err := rowsOf[row](t, e, query); err == nil {
			t.Errorf("%s gave %v", query, rows)
		}
	}
}

func TestQueriesNeedNoTemporaryFolder(t *testing.T) {
	s := threeDays(t)
	t.Setenv("TMPDIR", filepath.Join(s.root, "absent"))
	wantRows(t, s.open(analyze.Selection{}), countEach, "3,2,6")
}
