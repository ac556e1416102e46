package main

import (
	"encoding/csv"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"kubesnap/internal/testenv"
	"kubesnap/schema"
)

var incidentNights = []string{"2026-03-02T0200Z", "2026-03-03T0200Z", "2026-03-04T0200Z"}

// expectedRows reads what Kubernetes itself answered, without the header.
func expectedRows(t *testing.T, fixture string) [][]string {
	t.Helper()
	data, err := os.ReadFile(testenv.Fixture(fixture))
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(string(data))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows[1:]
}

func TestZooPodsReadAsInKubectl(t *testing.T) {
	u := newUser(t)
	got := strings.Split(u.rows("SELECT namespace, name, ready, status, restarts FROM pods", "--from", testenv.Fixture("zoo/dump")), " | ")
	want := expectedRows(t, "zoo/expected/pod-status.csv")
	if len(got) != 310 || len(want) != 310 {
		t.Fatalf("%d pods, and %d in kubectl's answer; want 310", len(got), len(want))
	}
	for _, row := range want {
		if !slices.Contains(got, strings.Join(row, ",")) {
			t.Errorf("no pod is %v", row)
		}
	}
}

func TestNodeTotalsAreKubernetesOwn(t *testing.T) {
	const totals = `SELECT node_name, count(1), sum(cpu_eff), sum(cpu_eff_lim), sum(mem_eff), sum(mem_eff_lim)
		FROM pods WHERE holds_resources = 1 GROUP BY 1 ORDER BY 1`
	dumps := map[string]string{"zoo/dump": "zoo/expected"}
	for _, night := range incidentNights {
		dumps["incident/dumps/"+night] = "incident/expected/" + night
	}
	for dump, expected := range dumps {
		var want []string
		for _, row := range expectedRows(t, expected+"/node-allocated.csv") {
			for i, cell := range row[1:] {
				// Numbers that are not whole print to 12 significant digits.
				exact, _ := strconv.ParseFloat(cell, 64)
				rounded, _ := strconv.ParseFloat(strconv.FormatFloat(exact, 'e', 11, 64), 64)
				row[i+1] = strconv.FormatFloat(rounded, 'f', -1, 64)
			}
			want = append(want, strings.Join(row, ","))
		}
		newUser(t).wantRows(totals, strings.Join(want, " | "), "--from", testenv.Fixture(dump))
	}
}

func TestNoCanaryIsStored(t *testing.T) {
	u := newIncidentUser(t)
	u.ok("import", "--cluster", "info", testenv.Fixture("incident/forms/cluster-info-dump.txt"))
	u.ok("import", "--cluster", "yaml", testenv.Fixture("incident/forms/one-list.yaml"))
	var selects []string
	for _, table := range schema.Tables() {
		// The incident has no metrics, limit ranges or optional kinds.
		if !strings.HasSuffix(table.Name, "_usage") && table.Name != "limit_ranges" && !slices.ContainsFunc(table.Needs, schema.Kind.Optional) {
			selects = append(selects, "SELECT t::VARCHAR AS whole_row FROM history."+table.Name+" t")
		}
	}
	everything := "SELECT count(1) FROM (" + strings.Join(selects, " UNION ALL ") + ") WHERE regexp_matches(whole_row, "
	u.wantRows(everything+"'CANARY|Q0FOQVJZ')", "0", "--all-clusters")
	if kept := u.rows(everything+"'--workers=4')", "--all-clusters"); kept == "0" {
		t.Error("the search finds nothing at all")
	}
	u.wantRows("SELECT count(1) FROM history.objects WHERE kind IN ('Secret', 'ConfigMap')", "0", "--all-clusters")
	u.wantRows("SELECT DISTINCT command FROM pods WHERE workload_name = 'checkout'",
		"/bin/checkout --db-password=[redacted] --api-token [redacted] --queue=amqp://[redacted]@queue:5672 --workers=4", "--cluster", "shop")
}

func TestTablesJoinAcrossTheIncident(t *testing.T) {
	u := newIncidentUser(t)
	u.wantRows(`SELECT count(1), to_cpu(sum(p.cpu_req)), to_size(sum(p.mem_req))
		FROM workloads w JOIN services s USING (namespace, name) JOIN service_pods ON service_uid = s.uid JOIN pods p ON p.uid = pod_uid
		WHERE w.name = 'auth-service'`, "3,75m,3Mi")
	u.wantRows(`SELECT count(1) / count(DISTINCT pod_uid), sum(c.cpu_req)
		FROM containers c JOIN pods ON uid = pod_uid WHERE workload_name = 'catalog'`, "2,4.4")
	u.wantRows(`SELECT p.is_spot, count(1) FROM history.nodes n JOIN history.compute_class_priorities p USING (cluster, snapshot_ts)
		WHERE class_name = compute_class AND priority_index = compute_class_priority AND class_name = 'batch'
		GROUP BY snapshot_ts, 1 ORDER BY snapshot_ts`, "1,2 | 0,1 | 1,2")
	u.wantRows("SELECT array_to_string(zones, ' ') FROM compute_class_priorities WHERE class_name = 'batch' ORDER BY priority_index",
		"us-central1-a us-central1-b | us-central1-c | ")
}

func TestOtherToolsReadATablesFolder(t *testing.T) {
	pods := filepath.Join(newIncidentUser(t).archive, "pods")
	const want = "shop,1772416800,28,6\nshop,1772503200,28,6\nshop,1772589600,30,6\n"
	run := func(t *testing.T, program string, args ...string) {
		if out, err := exec.Command(program, args...).CombinedOutput(); err != nil || string(out) != want {
			t.Errorf("%v\n got: %s\nwant: %s", err, out, want)
		}
	}
	t.Run("duckdb", func(t *testing.T) {
		run(t, testenv.DuckDB.Program(t, "duckdb"), "-init", os.DevNull, "-csv", "-noheader", "-c",
			"SELECT cluster, snapshot_ts, count(1), count_if(labels['app'] = 'checkout') FROM '"+pods+"/*/*/*.parquet' GROUP BY ALL ORDER BY 2")
	})
	t.Run("pyarrow", func(t *testing.T) {
		run(t, testenv.PyArrow.Program(t, "python"), "-c", `
import sys, itertools, pyarrow.parquet
rows = pyarrow.parquet.read_table(sys.argv[1]).to_pylist()
for (cluster, time), pods in itertools.groupby(rows, lambda p: (p["cluster"], p["snapshot_ts"])):
    apps = [dict(p["labels"]).get("app") for p in pods]
    print(cluster, time, len(apps), apps.count("checkout"), sep=",")`, pods)
	})
}
