package main

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"kubesnap/internal/testenv"
)

// differingNodes returns a query that compares node_capacity with what Kubernetes
// itself reported, and gives the names of the nodes on which they differ.
func differingNodes(t *testing.T, view, expected string) string {
	file, err := os.Open(testenv.Fixture(expected))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var rows []string
	for _, record := range records[1:] {
		rows = append(rows, fmt.Sprintf("('%s', %s)", record[0], strings.Join(record[1:], ", ")))
	}
	return fmt.Sprintf(`SELECT count(*), list(name) FILTER ((
			v.pods = k.pods AND pods_free = pods_alloc - k.pods
			AND cpu_eff = cpu_req AND abs(cpu_alloc - cpu_req - cpu_free) < 1e-9
			AND abs(mem_eff - mem_req) < 0.001 AND abs(mem_alloc - mem_req - mem_free) < 0.001) IS NOT TRUE)
		FROM %s v FULL JOIN (VALUES %s) k(%s) USING (name)`, view, strings.Join(rows, ", "), strings.Join(records[0], ", "))
}

func TestQueryTheIncident(t *testing.T) {
	t.Parallel()
	u := newIncidentUser(t)
	u.wantRows("SELECT to_utc(snapshot_ts), sum(cpu_eff), to_size(sum(mem_eff)) FROM history.pods WHERE holds_resources = 1 GROUP BY 1 ORDER BY 1",
		"2026-03-02T02:00:00Z,37.575,107.2Gi | 2026-03-03T02:00:00Z,26.225,102.2Gi | 2026-03-04T02:00:00Z,33.675,91.3Gi")

	const expected = "incident/expected/2026-03-0%dT0200Z/node-allocated.csv"
	u.wantRows(differingNodes(t, "node_capacity", fmt.Sprintf(expected, 4)), "7,", "-n", "shop")
	u.wantRows(differingNodes(t, "baseline.node_capacity", fmt.Sprintf(expected, 3)), "5,")
	u.wantRows(differingNodes(t, "history.node_capacity", fmt.Sprintf(expected, 2)), "6,", "--until", "2026-03-02")
	u.wantRows(differingNodes(t, "node_capacity", "zoo/expected/node-allocated.csv"), "14,", "--from", testenv.Fixture("zoo/dump"))
	u.wantRows("SELECT sum(cpu_free), to_size(sum(mem_free)), sum(gpu_free) FROM node_capacity WHERE pool = 'general' AND is_schedulable", "6.12,10.6Gi,0", "--at", "2026-03-03")

	// Beside the DaemonSets, only the two GPU jobs tolerate the GPU node's taint.
	u.wantRows(`SELECT DISTINCT workload_name FROM pods JOIN pod_tolerations t ON pod_uid = uid JOIN node_taints n ON tolerates(t, n)
		WHERE n.key = 'nvidia.com/gpu' AND NOT is_daemon ORDER BY 1`, "finetune | train", "--at", "2026-03-03")
}

func TestNamespaceFlagNarrows(t *testing.T) {
	t.Parallel()
	u := newIncidentUser(t)
	const inShop = "IN (SELECT uid FROM history.%s WHERE namespace IN ('shop', 'ml'))"
	counts := "SELECT (SELECT count(*) FROM pods %s), (SELECT count(*) FROM history.containers %s), (SELECT count(*) FROM service_pods %s)," +
		" (SELECT count(*) FROM node_labels), (SELECT count(*) FROM objects WHERE kind = 'Node')"
	all := fmt.Sprintf(counts, "", "", "")
	want := u.rows(fmt.Sprintf(counts, "WHERE namespace IN ('shop', 'ml')", "WHERE pod_uid "+fmt.Sprintf(inShop, "pods"), "WHERE service_uid "+fmt.Sprintf(inShop, "services")))
	if want == u.rows(all, "-A", "-a") {
		t.Fatal("the two namespaces hold everything")
	}
	u.wantRows(all, want, "-n", "shop", "-n", "ml")
	u.wantRows("SELECT count(*) FROM pods", "0", "-n", "x' OR true --")
	wantContains(t, u.ok("query", "SELECT count(*) FROM pod_labels", "-n", "shpo").stderr, "did you mean shop?")
}

func TestQueriesWrittenForKugl(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	dump := u.write("dump.yaml", `
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Node, metadata: {name: n1, uid: n1, labels: {shape: big}}, spec: {taints: [{key: a, effect: NoSchedule}, {key: b, effect: NoSchedule}]},
   status: {allocatable: {cpu: "4", memory: 16Gi}, capacity: {cpu: "4", memory: 16Gi}}}
- {apiVersion: v1, kind: Node, metadata: {name: n2, uid: n2, labels: {shape: small}}, status: {allocatable: {cpu: "2", memory: 8Gi}, capacity: {cpu: "2", memory: 8Gi}}}
- {apiVersion: v1, kind: Pod, metadata: {name: web, namespace: a, uid: p1, creationTimestamp: "2000-01-01T00:00:00Z"}, status: {phase: Running},
   spec: {nodeName: n1, containers: [{name: c, resources: {requests: {cpu: 25m, memory: 1Gi}}}]}}
- {apiVersion: v1, kind: Pod, status: {phase: Running}, spec: {nodeName: n1, containers: [{name: c, resources: {requests: {cpu: 50m}}}]},
   metadata: {name: agent, namespace: a, uid: p2, ownerReferences: [{kind: DaemonSet, name: d, apiVersion: apps/v1, controller: true}]}}
`)
	u.ok("import", dump)
	for query, want := range map[string]string{
		`WITH t AS (SELECT node_uid, group_concat(key) AS taints FROM node_taints WHERE effect IN ('NoSchedule', 'NoExecute') GROUP BY 1)
		SELECT value, count(1), sum(cpu_alloc), to_size(sum(mem_alloc)), t.taints
		FROM nodes LEFT OUTER JOIN t ON t.node_uid = nodes.uid JOIN node_labels l ON l.node_uid = uid GROUP BY 1, 5 ORDER BY 1, 5`: `big,1,4,16Gi,"a,b" | small,1,2,8Gi,`,
		"SELECT name FROM pods WHERE is_daemon":                                                           "agent",
		"SELECT name FROM kubernetes.pods WHERE NOT is_daemon AND to_age(now() - creation_ts) LIKE '__y'": "web",
		"SELECT node_name, sum(cpu_req), max(cpu_alloc), sum(is_daemon) FROM pods JOIN nodes ON node_name = nodes.name WHERE phase == 'Running' AND namespace = 'a' GROUP BY 1": "n1,0.075,4,1",
		"SELECT ifnull(gpu_req, 0), iif(is_daemon, 'd', 'p'), instr(name, 'e'), printf('%.2f', cpu_req), name || ':' || is_daemon FROM pods WHERE name GLOB 'w*'":               "0,p,2,0.03,web:0",
		"SELECT datetime(min(creation_ts), 'unixepoch'), total(gpu_req) FROM pods":                                                                                              "2000-01-01 00:00:00,0",
	} {
		u.wantRows(query, want)
	}
}

func TestFromLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	night := func(day int) string { return testenv.Fixture(fmt.Sprintf("incident/dumps/2026-03-0%dT0200Z", day)) }
	u.wantRows("SELECT count(*) FROM pods, nodes", "140", "--from", night(3)+"/pods.json", "--from", night(3)+"/nodes.json")
	u.wantRows("SELECT count(*) FROM history.nodes GROUP BY snapshot_ts ORDER BY snapshot_ts", "6 | 7", "--from", night(2), "--from", night(4))
	wantContains(t, u.exits(exitFailed, "query", "FROM pods", "--from", filepath.Dir(night(3))).stderr, "a --from of its own")
	wantContains(t, u.exits(exitFailed, "query", "FROM jobs", "--from", night(3)+"/pods.json").stderr, "jobs was not collected")
	u.exits(exitFailed, "query", "FROM pods", "--from", testenv.Fixture("incident/forms/table-not-a-dump.txt"))
	wantEmptyFolder(t, u.home)
}

func wantEmptyFolder(t *testing.T, folder string) {
	t.Helper()
	if entries, err := os.ReadDir(folder); err != nil || len(entries) > 0 {
		t.Errorf("left behind: %v %v", entries, err)
	}
}

// startEndless returns once a query on a dump has printed its first line.
func startEndless(t *testing.T, u *user, script string) (*exec.Cmd, io.Closer, *strings.Builder) {
	cmd := u.command("query", script, "-o", "csv", "--from", testenv.Fixture("awkward/finished-pods.yaml"))
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	if _, err := bufio.NewReader(stdout).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	return cmd, stdout, &stderr
}

func TestAClosedPipeEndsAQueryQuietly(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	cmd, stdout, stderr := startEndless(t, u, "FROM range(1000000000000000)")
	stdout.Close()
	if err := cmd.Wait(); err != nil || strings.Contains(stderr.String(), "kubesnap:") {
		t.Errorf("%v\n%s", err, stderr)
	}
	wantEmptyFolder(t, u.home)
}

func TestCtrlCEndsAQuery(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"computing":              "SELECT 1; SELECT sum(range) FROM range(1000000000000000)",
		"waiting for its reader": "FROM range(1000000000000000)",
	} {
		u := newUser(t)
		cmd, _, stderr := startEndless(t, u, script)
		if err := cmd.Process.Signal(os.Interrupt); err != nil {
			t.Fatal(err)
		}
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != exitInterrupted {
			t.Errorf("%s: %v\n%s", name, cmd.ProcessState, stderr)
		}
		wantEmptyFolder(t, u.home)
	}
}

func TestQueryFetchesOnlyWhatItNeedsFromS3(t *testing.T) {
	t.Parallel()
	bucket, u := testenv.NewBucket(t), newUser(t)
	u.archive, u.env = bucket.URL("a"), bucket.Env()
	for _, day := range []string{"02", "03", "04"} {
		u.ok("import", testenv.Fixture("incident/dumps/2026-03-"+day+"T0200Z"))
	}
	u.wantRows("SELECT count(*) AS jobs, (SELECT count(*) FROM history.nodes), (SELECT count(*) FROM snapshots) FROM pods", "30,12,2", "--since", "2026-03-03")
	var rows []int64
	err := filepath.WalkDir(u.home, func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); bytes.HasPrefix(data, []byte("PAR1")) {
			file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
			if err != nil {
				return err
			}
			rows = append(rows, file.NumRows())
		}
		return err
	})
	// The nodes of two nights, and the pods of one.
	if slices.Sort(rows); err != nil || !slices.Equal(rows, []int64{5, 7, 30}) {
		t.Errorf("the cache holds files of %v rows (%v)", rows, err)
	}
}

func TestSnapshotsForPrograms(t *testing.T) {
	t.Parallel()
	var listed []struct {
		Cluster, Time, Status string
		SnapshotTS            int64 `json:"snapshot_ts"`
		Nodes, Pods           int
	}
	err := json.Unmarshal([]byte(newIncidentUser(t).ok("snapshots", "-o", "json", "--since", "2026-03-03").stdout), &listed)
	want := "[{shop 2026-03-03T02:00:00Z complete 1772503200 5 28} {shop 2026-03-04T02:00:00Z complete 1772589600 7 30}]"
	if got := fmt.Sprint(listed); err != nil || got != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}

// The page on Kugl has two tables of SQL: with what DuckDB answers, and with what fails.
func TestDifferencesFromSQLiteAreAsDocumented(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(testenv.Root("docs", "kugl.md"))
	if err != nil {
		t.Fatal(err)
	}
	u, checked := newIncidentUser(t), 0
	_, sections, _ := strings.Cut(string(page), "## SQL that gives")
	for line := range strings.Lines(sections) {
		cells := strings.Split(strings.Trim(line, "| \n"), " | ")
		if !strings.HasPrefix(line, "| `") {
			continue
		}
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(strings.Trim(cell, "`"))
		}
		if checked++; len(cells) == 2 {
			if stderr := u.exits(exitFailed, "query", cells[0]).stderr; !regexp.MustCompile(`\b(use|Use|Write|Quote|add)\b`).MatchString(stderr) {
				t.Errorf("%s fails without advice:\n%s", cells[0], stderr)
			}
			continue
		}
		got := strings.Fields(u.ok("query", "-H", "SELECT "+cells[0]+"; SELECT "+cells[3]).stdout)
		if len(got) != 2 || got[0] != cells[2] || strings.Replace(got[1], "true", "1", 1) != cells[1] {
			t.Errorf("DuckDB answers %q to %s", got, line)
		}
	}
	if checked < 20 {
		t.Errorf("only %d rows were found", checked)
	}
}
