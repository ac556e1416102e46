package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"kubesnap/internal/testenv"
)

func (u *user) configure(text string) string {
	u.t.Helper()
	return u.write("config/kubesnap/config.yaml", text)
}

func (u *user) computedFiles() []string {
	files, _ := filepath.Glob(filepath.Join(u.home, "cache/kubesnap/copies/derived-*"))
	return files
}

func (u *user) wantComputedFiles(count int) {
	u.t.Helper()
	if files := u.computedFiles(); len(files) != count {
		u.t.Errorf("%d files are in the cache, want %d", len(files), count)
	}
}

func TestKuglConfigOnAnOlderArchive(t *testing.T) {
	t.Parallel()
	u := newIncidentUser(t)
	u.env = []string{"KUBESNAP_CONFIG=" + testenv.Fixture("kugl")}
	const third = "--at=2026-03-03"

	// Sums of the containers' requests by the team label; the jobs' pods are ml's.
	u.wantRows("owners", "ml,25.25 | payments,6 | storefront,4.4 | platform,2.5 | identity,0.075", third)
	u.wantRows("SELECT DISTINCT instance_type, disk FROM kubernetes.nodes ORDER BY 1", // 98831908Ki
		"e2-standard-8,101203873792 | g2-standard-24,101203873792 | n2-standard-8,101203873792")
	u.wantRows("SELECT class, cores FROM class_rules", "accelerated, | accelerated, | batch,8 | batch,8 | batch,")
	u.wantRows("SELECT service, key, value FROM kubernetes.selectors ORDER BY 1", "auth-service,app,auth-service | catalog,app,catalog | checkout,app,checkout")
	u.wantRows("SELECT key FROM all_taints ORDER BY 1", "cloud.google.com/compute-class | node.kubernetes.io/unschedulable | nvidia.com/gpu", third)

	u.wantRows("SELECT count(*) FROM history.pods WHERE owner = 'platform' GROUP BY snapshot_ts ORDER BY snapshot_ts", "7 | 6 | 8")
	u.wantRows("SELECT cluster, snapshot_ts, count(*) FROM baseline.all_taints GROUP BY ALL", "shop,1772503200,3")
	u.wantRows("SELECT DISTINCT owner FROM pods", "platform", "-n", "kube-system")
	u.wantRows("SELECT (SELECT count(*) FROM selectors), (SELECT count(*) FROM class_rules)", "0,5", "-n", "ml")

	wantContains(t, u.ok("schema", "pods", "-o", "csv").stdout, "owner,VARCHAR,Who pays for this pod")
	wantContains(t, u.ok("schema", "class_rules", "-o", "csv").stdout, "cores,BIGINT,", "snapshot_ts,")
	wantContains(t, u.ok("schema", "-o", "csv").stdout, "selectors,", "instances,\"Unavailable")
	wantContains(t, u.exits(exitFailed, "query", "FROM instances").stderr, "ec2.yaml:8: table instances is unavailable", "never runs a command")
	if _, err := os.Stat(filepath.Join(u.home, "ran-a-command")); err == nil {
		t.Error("a command from the config file was run")
	}
}

func TestOwnColumnsAreComputedOnlyWhenRead(t *testing.T) {
	t.Parallel()
	u := newIncidentUser(t)
	u.configure("extend: [{table: pods, columns: [{name: owner, path: metadata.labels.team}]}]")
	u.wantRows("SELECT count(*), 2 * count(name) FROM pods", "30,60")
	u.wantRows("SELECT sum(pods) FROM node_capacity", "26")
	u.wantRows("SELECT column_name FROM (DESCRIBE pods) WHERE column_name LIKE 'ow%'", "owner")
	u.wantComputedFiles(0)

	for _, unnamed := range []string{
		"FROM pods WHERE name = 'postgres-0'",
		"SELECT to_json(p) FROM pods p WHERE name = 'postgres-0'",
		"SELECT COLUMNS('^own') FROM pods WHERE name = 'postgres-0'",
		"CREATE TEMP VIEW v AS SELECT name, owner AS o FROM pods; SELECT o FROM v WHERE name = 'postgres-0'",
	} {
		if row := u.rows(unnamed); strings.Count(row, "platform") <= strings.Count(row, "team") {
			t.Errorf("%s lacks the owner: %s", unnamed, row)
		}
	}
	u.wantComputedFiles(1)
}

func TestCacheOfOwnColumns(t *testing.T) {
	t.Parallel()
	u := newIncidentUser(t)
	const query = "SELECT x FROM pods WHERE name = 'postgres-0'"
	define := func(label, more string) {
		u.configure(more + "extend: [{table: pods, columns: [{name: x, path: metadata.labels." + label + "}]}]")
	}
	define("team", "")
	u.wantRows(query, "platform")
	first := u.computedFiles()[0]
	before, _ := os.Stat(first)
	for path, want := range map[string]fs.FileMode{first: 0o600, filepath.Dir(first): 0o700} {
		if info, _ := os.Stat(path); info.Mode().Perm() != want {
			t.Errorf("%s has mode %v, want %v", path, info.Mode(), want)
		}
	}
	u.wantRows(query, "platform")
	if after, _ := os.Stat(first); !os.SameFile(before, after) {
		t.Error("the column was computed twice")
	}
	if err := os.Truncate(first, 100); err != nil {
		t.Fatal(err)
	}
	u.wantRows(query, "platform")

	anHourAgo := time.Now().Add(-time.Hour)
	if err := os.Chtimes(first, anHourAgo, anHourAgo); err != nil {
		t.Fatal(err)
	}
	define("app", "")
	u.wantRows(query, "postgres")
	u.wantComputedFiles(2)
	define("app", "cache_size: 1Ki\n")
	u.wantRows(query, "postgres", "--at", "first")
	if slices.Contains(u.computedFiles(), first) {
		t.Error("the file that was unused longest is still there")
	}

	other := u.write("other.yaml", "{apiVersion: v1, kind: Pod, metadata: {name: postgres-0, namespace: shop, labels: {app: other}}}")
	kept := len(u.computedFiles())
	u.wantRows(query, "other", "--from", other)
	u.wantComputedFiles(kept)
	u.ok("import", other, "--cluster", "shop", "--at", "2026-03-04T02:00:00Z", "--replace")
	u.wantRows(query, "other")

	for _, cache := range []string{other, filepath.Join(u.home, "a[1]*/k=v")} {
		u.env = []string{"XDG_CACHE_HOME=" + cache}
		u.wantRows(query, "other")
	}
}

func TestOwnDefinitions(t *testing.T) {
	t.Parallel()
	u := newIncidentUser(t)
	path := u.configure(`extend:
- table: Nodes
  columns:
  - {name: pool, label: cloud.google.com/machine-family}
  - {name: cores, type: integer, path: status.allocatable.cpu}
  - {name: 'a"b; --', path: kind}
- {table: node_taints, columns: [{name: node, path: ^metadata.name}]}
- {table: containers, columns: [{name: restart, path: restartPolicy}]}
- {table: pod_labels, columns: [{name: pod, path: ^metadata.name}]}
- {table: workloads, columns: [{name: team, path: spec.template.metadata.labels.team}]}
- {table: services, columns: [{name: port, type: integer, path: "spec.ports[0].port"}]}
create:
- {table: services, resource: svc, columns: [{name: service_name, path: metadata.name}]}
- {table: "it's", resource: nodes, columns: [{name: select, path: kind}]}
`)
	u.wantRows(`SELECT DISTINCT "a""b; --", "select" FROM nodes, "it's"`, "Node,Node")
	u.wantRows("SELECT pool, count(*) FROM node_capacity GROUP BY 1 ORDER BY 1", "e2,4 | g2,1 | n2,2")
	u.wantRows("SELECT node FROM node_taints WHERE key = 'nvidia.com/gpu'", "gpu-a")
	u.wantRows("SELECT name, count(*) FROM containers WHERE restart = 'Always' GROUP BY 1", "mesh,6")
	u.wantRows("SELECT pod FROM pod_labels WHERE key = 'app' AND value = 'postgres'", "postgres-0")
	u.wantRows("SELECT kind FROM workloads WHERE team = 'platform' ORDER BY 1", "DaemonSet | StatefulSet")
	u.wantRows("SELECT service_name, port FROM services", "kubernetes,443", "-n", "default")

	for range 2 { // The second time from the cache.
		got := u.ok("query", "SELECT count(*), count(cores) FROM nodes", "-H", "-o", "csv")
		wantContains(t, got.stdout, "7,0")
		wantContains(t, got.stderr, "warning: nodes.cores ("+path+":5) is NULL for 7 values", `in batch-spot-a, "7910m" is not of type integer`)
	}

	for text, want := range map[string]string{
		"extend:\n- table: pod":                                                    ":2: there is no table pod to extend; did you mean pods?",
		"extend:\n- table: node_capacity":                                          ":2: node_capacity cannot be extended",
		"extend:\n- table: pods\n  columns: [{name: Cluster, path: a}]":            ":3: a column cannot be named Cluster",
		"create:\n- table: t\n  resource: pods\n  columns: [{name: a, path: ^^a}]": ":4: column a climbs 2 steps",
		"extned: []": `:1: unknown key "extned"; did you mean extend?`,
	} {
		u.configure(text)
		wantContains(t, u.exits(exitFailed, "query", "SELECT 1").stderr, path+want)
	}
}

func TestOwnTableOfAResourceNotCollected(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: a}}\n---\n"
	u.ok("import", u.write("1.yaml", pod), "--at", "2026-01-01T00:00:00Z")
	u.ok("import", "-n", "a", "--at", "2026-01-02T00:00:00Z", u.write("2.yaml", pod+
		"{apiVersion: example.com/v1, kind: Policy, metadata: {name: w, namespace: a}, spec: {id: 9007199254740993}}"))
	u.configure(`create:
- {table: rules, resource: policies.example.com, columns: [{name: id, type: integer, path: spec.id}]}
- {table: keys, resource: secrets}
- {table: mine, resource: pods, columns: [{name: uid, path: metadata.uid}]}`)
	u.wantRows("SELECT id FROM rules", "9007199254740993")
	u.wantRows("SELECT name FROM pods JOIN mine USING (uid)", "p")
	wantContains(t, u.ok("query", "FROM rules").stderr, "rules may be missing rows", "covers only the namespace a")
	wantContains(t, u.exits(exitFailed, "query", "FROM rules", "-n", "b").stderr, "not collected", "covers only the namespace a")
	wantContains(t, u.exits(exitFailed, "query", "FROM baseline.rules").stderr, "not collected in the snapshot of default at 2026-01-01T00:00:00Z")
	wantContains(t, u.ok("query", "FROM history.rules").stderr, "history.rules has no rows for the snapshot of default at 2026-01-01")
	wantContains(t, u.exits(exitFailed, "query", "FROM keys").stderr, "never stored")
}

func TestExamplesOnExtendingWork(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(testenv.Root("docs", "extending.md"))
	if err != nil {
		t.Fatal(err)
	}
	u := newIncidentUser(t)
	u.configure(strings.Join(codeBlocks(string(page), "yaml"), "\n"))
	for line := range strings.Lines(strings.Join(codeBlocks(string(page), "sh"), "")) {
		_, words, _ := cutCommand(line)
		if got := u.ok(words[1:]...); strings.Count(got.stdout, "\n") < 2 || strings.Contains(got.stderr, "warning") {
			t.Errorf("%s gives %+v", line, got)
		}
	}
}

func TestResourcesOfOwnTablesAreCollected(t *testing.T) {
	u := newLab(t).admin()
	u.configure(`
resources: [{name: gadgets, namespaced: false}, {name: secrets}]
create:
- {table: gadgets, resource: gadgets, columns: [{name: name, path: metadata.name}]}
- {table: numbers, resource: wd, row_source: [items, spec.items], columns: [{name: n, path: "@"}]}
- {table: bare, resource: wd}
- {table: misspelt, resource: widgtes}`)
	u.ok("collect")
	u.wantRows("SELECT name, n FROM gadgets, numbers ORDER BY n", "one,1.5 | one,9007199254740993")
	u.wantRows("SELECT count(*) FROM bare", "1")
	wantContains(t, u.ok("query", "FROM misspelt").stderr, "misspelt is empty: the cluster served no widgtes")
	wantContains(t, u.ok("get", "wd", "-o", "name").stdout, "widget.example.com/one")
}

func TestOnlyColumnsThatChangedAndAreReadAreComputed(t *testing.T) {
	t.Parallel()
	u := newIncidentUser(t)
	define := func(second string) {
		u.configure("extend: [{table: pods, columns: [{name: a, path: kind}, {name: b, path: " + second + "}, {name: c, path: apiVersion}, {name: owner, label: team}]}]")
	}
	const pod = " FROM pods WHERE name = 'postgres-0'"
	define("metadata.name")
	u.wantRows("SELECT owner"+pod, "platform")
	u.wantComputedFiles(0)
	u.wantRows("SELECT b"+pod, "postgres-0")
	u.wantComputedFiles(1)
	u.wantRows("SELECT a, b, c, owner"+pod, "Pod,postgres-0,v1,platform")
	u.wantComputedFiles(3)
	define("metadata.namespace")
	u.wantRows("SELECT a, b, c"+pod, "Pod,shop,v1")
	u.wantComputedFiles(4)
}

// A path always reads the objects, and a label does only if the stored labels could give another value.
func TestLabelColumnsAgreeWithPaths(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	cases := []struct{ kind, json, want string }{
		{"text", `"it's"`, "it's"}, {"text", `"7"`, "7"}, {"integer", `"9007199254740993"`, "9007199254740993"}, {"integer", "-7", "-7"},
		{"real", `"1e-7"`, "0.0000001"}, {"size", `"1.5Gi"`, "1610612736"}, {"cpu", `"300m"`, "0.3"}, {"age", `"4h30m"`, "16200"}, {"date", `"2026-03-03"`, "1772496000"},
		{"text", "1.10", "1.1"}, {"text", `"1.10"`, "1.10"}, {"text", "null", ""}, {"integer", "true", "1"}, {"integer", `"many"`, ""},
	}
	const fromStoredLabels = 9
	var labels, columns []string
	for i, c := range cases {
		labels = append(labels, fmt.Sprintf(`"k%d": %s`, i, c.json))
		columns = append(columns, fmt.Sprintf("{name: l%d, type: %s, label: [absent, k%[1]d]}, {name: p%[1]d, type: %[2]s, path: metadata.labels.k%[1]d}", i, c.kind))
	}
	u.ok("import", "--at", "2026-03-03", u.write("pods.json", `{"kind": "Pod", "metadata": {"name": "bare"}}
		{"kind": "Pod", "metadata": {"name": "labelled", "labels": {`+strings.Join(labels, ",")+`}}}`))
	u.configure("extend: [{table: pods, columns: [" + strings.Join(columns, ",") + "]}]")
	for i, c := range cases {
		u.wantRows(fmt.Sprintf("SELECT name, l%d FROM pods ORDER BY name", i), "bare, | labelled,"+c.want)
		u.wantComputedFiles(max(0, i+1-fromStoredLabels))
	}
	for i := range cases {
		u.wantRows(fmt.Sprintf("SELECT bool_and(l%d IS NOT DISTINCT FROM p%[1]d AND typeof(l%[1]d) = typeof(p%[1]d)) FROM pods", i), "true")
	}
	wantContains(t, u.ok("query", "SELECT l13 FROM pods").stderr, "is NULL for 1 value", `in labelled, "many" is not of type integer`)
}

func TestCostsGoByOwnInstanceType(t *testing.T) {
	t.Parallel()
	u := newIncidentUser(t)
	u.configure("extend: [{table: nodes, columns: [{name: instance_type, path: kind}]}]")
	// Seven nodes for 730 hours.
	u.wantRows("SELECT round(sum(total_cost - volume_cost)) FROM costs", "5110", "--prices", u.write("prices.csv", "instance_type,hourly\nNode,1\n"))
}
