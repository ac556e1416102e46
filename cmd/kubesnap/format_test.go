package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kubesnap/internal/testenv"
)

// The archives in testdata/archives/format-1 are frozen as released versions wrote them.
// Never make them again: they stand for the archives that users have.

// every-table is the incident's second night, with a CronJob and two readings of
// usage added. The counts are those of its dump.
func TestEveryTableOfFormat1StaysReadable(t *testing.T) {
	o := owner{user: newUser(t)}
	o.check(os.CopyFS(o.archive, os.DirFS(testenv.Fixture("archives/format-1/every-table"))))
	o.ok("verify", "--full")
	const counts = `pods=28 pod_labels=106 jobs=6 job_labels=11 nodes=5 node_labels=37 node_taints=3 objects=185
		containers=44 pod_resources=58 node_resources=21 pod_tolerations=87 node_conditions=5 cronjobs=2 cronjob_labels=2
		workloads=6 services=5 service_pods=13 namespaces=6 events=113 volume_claims=1 volumes=1 quotas=3 autoscalers=1
		disruption_budgets=1 compute_classes=2 compute_class_priorities=5 pod_usage=1 node_usage=1`
	for entry := range strings.FieldsSeq(counts) {
		table, rows, _ := strings.Cut(entry, "=")
		files, _ := filepath.Glob(filepath.Join(o.archive, table, "*", "*", "*.parquet"))
		stored := fmt.Sprintf("read_parquet('%s', hive_partitioning = false)", files[0])
		// Every value is read, and no column of the file is gone or has another type.
		o.wantRows(fmt.Sprintf(`SELECT count(t::VARCHAR), (SELECT count(1) FROM (
			SELECT column_name, column_type FROM (DESCRIBE FROM %s) EXCEPT SELECT column_name, column_type FROM (DESCRIBE FROM %s)))
			FROM %[2]s t`, stored, table), rows+",0")
	}
	o.wantRows("SELECT sum(cpu_eff), to_size(sum(mem_eff)) FROM node_capacity", "26.225,102.2Gi")
	o.wantRows("SELECT name, cpu_used FROM pods JOIN pod_usage ON pod_uid = uid", "postgres-0,0.75")
}

// pods-and-nodes is awkward/finished-pods.yaml.
func TestFormat1StaysReadable(t *testing.T) {
	o := owner{user: newUser(t)}
	o.check(os.CopyFS(o.archive, os.DirFS(testenv.Fixture("archives/format-1/pods-and-nodes"))))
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
