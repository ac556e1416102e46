package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"kubesnap/internal/testenv"
)

// testdata/archives/format-1 is awkward/finished-pods.yaml as the first release
// imported it. Never make it again: it stands for the archives that users have.
func TestFormat1StaysReadable(t *testing.T) {
	o := owner{user: newUser(t)}
	o.check(os.CopyFS(o.archive, os.DirFS(testenv.Fixture("archives/format-1"))))
	wantColumns(t, o.ok("verify", "--full", "-o", "json"), "cluster time status", "eu/Prod 2026-03-03T02:00:00Z ok")
	o.wantRows("SELECT name, cpu_eff FROM pods WHERE holds_resources = 1", "running,0.1")
	o.wantRows("SELECT name, cpu_alloc, to_size(mem_alloc) FROM nodes", "n1,4,16Gi")
	o.ok("import", o.podDump(2), "--at", "2026-03-04 02:00")
	o.wantRows("SELECT count(*) FROM (FROM history.pods) GROUP BY snapshot_ts ORDER BY snapshot_ts", "3 | 2")
	o.ok("copy", "elsewhere")
	o.ok("verify", "--full", "--archive", "elsewhere")
}

// Each of these means something else to a path, a glob, SQL or a Hive reader.
func TestClusterNamesAreOnlyText(t *testing.T) {
	names := []string{"007", "..", "NULL", "null", "__HIVE_DEFAULT_PARTITION__", "prod", "Prod", "%50rod", "a b+c=d", "g[1]*", "it's", "生产"}
	o := owner{user: newUser(t)}
	for _, name := range names {
		o.importNights(name, 1)
	}
	slices.Sort(names)
	o.wantRows("SELECT cluster FROM history.pods ORDER BY 1", strings.Join(names, " | "), "--all-clusters")
	o.wantRows("SELECT cluster FROM pods", "null", "--cluster", "null")

	shell := o.command()
	shell.Path, shell.Dir = testenv.DuckDB.Program(t, "duckdb"), o.archive
	shell.Args = []string{"duckdb", "-list", "-noheader", "-c",
		"SELECT '=' || cluster FROM read_parquet('pods/*/*/*.parquet', hive_types = {cluster: VARCHAR, snapshot_ts: BIGINT}) ORDER BY 1"}
	if got := o.finish(shell); got.stdout != "="+strings.Join(names, "\n=")+"\n" {
		t.Errorf("the DuckDB shell reads the clusters as:\n%s%s", got.stdout, got.stderr)
	}
}
