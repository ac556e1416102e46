package engine_test

import (
	"context"
	"crypto/sha256"
	"errors"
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
	"kubesnap/analyze/internal/present/output"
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
		"SELECT cpu_alloc FROM pods":                 {"It is a column of nodes, node_claims, node_capacity"},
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

func TestEveryTypePrintsExactly(t *testing.T) {
	e := newStock(t).open(analyze.Selection{})
	for expression, want := range map[string]string{
		"sum(x) FROM (VALUES (0.025::DOUBLE), (0.025), (0.025)) t(x)": "0.075",
		"17179869184::DOUBLE":  "17179869184",
		"1e21":                 "1000000000000000000000",
		"1e-9":                 "0.000000001",
		"1/3":                  "0.333333333333",
		"-0.0::DOUBLE":         "0",
		"0.1::FLOAT":           "0.1",
		"[0/0, 1/0, -1/0]":     `["NaN","Infinity","-Infinity"]`,
		"[1.50, -0.05, 100.0]": "[1.5,-0.05,100]",
		"-12345678901234567890.123456789012345678":                       "-12345678901234567890.123456789012345678",
		"(-170141183460469231731687303715884105727)::HUGEINT":            "-170141183460469231731687303715884105727",
		"340282366920938463463374607431768211455::UHUGEINT":              "340282366920938463463374607431768211455",
		"18446744073709551615::UBIGINT":                                  "18446744073709551615",
		"['-99999999999999999999999999999999999999999'::BIGNUM, 0, 256]": "[-99999999999999999999999999999999999999999,0,256]",
		`'{"b": 9007199254740993, "a": [1.10]}'::JSON`:                   `{"b":9007199254740993,"a":[1.10]}`,
		`['{"a": 9007199254740993}'::JSON, NULL]`:                        `[{"a":9007199254740993},null]`,
		"MAP {'z': [1], 'a': NULL}":                                      `{"z":[1],"a":null}`,
		"MAP {1: 2}":                                                     `{"1":2}`,
		"{z: true, a: {b: (1, 'x')}}":                                    `{"z":true,"a":{"b":[1,"x"]}}`,
		"[1, 2]::INTEGER[2]":                                             "[1,2]",
		"'b'::ENUM('a', 'b')":                                            `"b"`,
		"union_value(n := 2)::UNION(s VARCHAR, n INTEGER)":               "2",
		"'a longer text, with' || chr(0) || chr(27) || '<'":              `"a longer text, with\u0000\u001b<"`,
		"to_timestamp(1772503200)":                                       `"2026-03-03 02:00:00+00"`,
		"NULL":                                                           "null",
	} {
		var out strings.Builder
		err := e.Query(t.Context(), "FROM (SELECT "+expression+") t(v)", analyze.Output{Writer: &out, Format: output.JSONL})
		if want = `{"v":` + want + "}\n"; err != nil || out.String() != want {
			t.Errorf("%s\n got: %s (%v)\nwant: %s", expression, &out, err, want)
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

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

// The results here are endless, so only a stream gives a first row.
func TestResultsStreamAndStop(t *testing.T) {
	e := newStock(t).open(analyze.Selection{})
	const endless = "FROM range(1000000000000000)"
	for _, format := range []output.Format{output.Table, output.CSV, output.JSON, output.YAML} {
		closed := writerFunc(func([]byte) (int, error) { return 0, fs.ErrClosed })
		if err := e.Query(t.Context(), endless, analyze.Output{Writer: closed, Format: format}); !errors.Is(err, fs.ErrClosed) {
			t.Errorf("%s: %v", format, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancelling := writerFunc(func(data []byte) (int, error) { go cancel(); return len(data), nil })
	if err := e.Query(ctx, "SELECT 1; SELECT sum(range) "+endless, analyze.Output{Writer: cancelling}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	wantRows(t, e, "SELECT 1", "1")
}

func TestAFailureHalfWayIsNotAWholeResult(t *testing.T) {
	var out strings.Builder
	err := newStock(t).open(analyze.Selection{}).Query(t.Context(),
		"SELECT CASE WHEN range < 400000 THEN range ELSE error('late') END FROM range(500000)", analyze.Output{Writer: &out, Format: output.JSON})
	if err == nil || !strings.Contains(err.Error(), "late") || out.Len() == 0 || strings.Contains(out.String(), "]") {
		t.Errorf("error %v after %d bytes", err, out.Len())
	}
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
