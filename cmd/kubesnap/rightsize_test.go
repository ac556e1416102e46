package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"kubesnap/internal/archive"
	"kubesnap/internal/testenv"
	"kubesnap/internal/testenv/sketch"
	"kubesnap/schema"
)

// oversized has five nodes of 10 cores and 10Gi, of which the last is empty. Each of the others has a replica
// of web, at 6 cores. The first has db too, which was killed for its memory. The CronJob is between runs.
func oversized() []string {
	const web, db = "containers: [{name: app, image: 'app:1', resources: {requests: {cpu: 6, memory: 2Gi}, limits: {memory: 2Gi}}}]", "cpu: 500m, memory: 4Gi"
	template := func(app, spec string) string {
		return fmt.Sprintf("selector: {matchLabels: {app: %s}}, template: {metadata: {labels: {app: %[1]s}}, spec: {%s}}", app, spec)
	}
	objects := []string{
		"{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: a, name: web}, spec: {replicas: 4, " + template("web", web) + "}}",
		"{apiVersion: apps/v1, kind: StatefulSet, metadata: {namespace: a, name: db}, spec: {replicas: 1, " +
			template("db", "containers: [{name: app, image: 'db:1', resources: {requests: {"+db+"}}}]") + "}}",
		`{apiVersion: v1, kind: Pod, metadata: {namespace: a, name: db-0, labels: {app: db}, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, controller: true}]},
  spec: {nodeName: p1, containers: [{name: app, image: 'db:1', resources: {requests: {` + db + `}}}]},
  status: {phase: Running, containerStatuses: [{name: app, ready: true, restartCount: 1, state: {running: {}}, lastState: {terminated: {reason: OOMKilled, exitCode: 137}}}]}}`,
		`{apiVersion: batch/v1, kind: CronJob, metadata: {namespace: a, name: report}, spec: {schedule: '0 0 * * *', jobTemplate: {spec: {template: {spec: {restartPolicy: Never,
  initContainers: [{name: proxy, image: 'proxy:1', restartPolicy: Always}], containers: [{name: app, image: 'report:1', resources: {limits: {cpu: 1, memory: 1Gi}}}]}}}}}}`,
	}
	for i := 1; i <= 5; i++ {
		node := fmt.Sprint("p", i)
		objects = append(objects, strings.Replace(sketch.Node(node, "p"), "labels: {", "labels: {node.kubernetes.io/instance-type: m, ", 1))
		if i < 5 {
			objects = append(objects, sketch.Pod("a/web-h1-"+node, node, "cpu: 6, memory: 2Gi"))
		}
	}
	return objects
}

// oversizedUsage has scrapes until ten minutes ago. Each stretch of n+1 scrapes gives n readings.
func oversizedUsage() string {
	var text strings.Builder
	now := time.Now().Unix()/60*60 - 10
	scrape := func(pod, labels string, firstMinute, lastMinute int64, cores float64, mebibytes int64) {
		labels = fmt.Sprintf(`{cluster="lab",namespace="a",pod=%q,%s}`, pod, labels)
		for minute := firstMinute; minute >= lastMinute; minute-- {
			fmt.Fprintf(&text, "container_cpu_usage_seconds_total%s %g %d\n", labels, cores*60*float64(firstMinute-minute), now-60*minute)
			fmt.Fprintf(&text, "container_memory_working_set_bytes%s %d %d\n", labels, mebibytes<<20, now-60*minute)
		}
	}
	const app = `container="app"`
	scrape("web-h1-p1", app+`,job="kubelet"`, 310, 10, 1, 500)
	scrape("web-h1-p1", app+`,job="twice"`, 310, 10, 1, 500)
	scrape("web-h1-p2", app+`,id="before"`, 311, 161, 1, 1000)
	scrape("web-h1-p2", app+`,id="restarted"`, 160, 10, 1, 500)
	scrape("web-5d9c7b6f4-x2x4z", app, 3300, 3200, 2, 500) // Gone, and the busiest.
	scrape("db-0", app, 400, 300, 0.2, 1000)
	scrape("db-0", app, 110, 10, 0.2, 1000)
	scrape("report-29541600-x2x4z", app, 1200, 1000, 2, 100)
	scrape("report-29541600-x2x4z", `container="proxy"`, 1200, 1000, 0.001, 1)
	return text.String()
}

func TestUsageFromPrometheusToSavings(t *testing.T) {
	t.Parallel()
	prometheus := testenv.StartPrometheus(t, oversizedUsage())
	l := lab{testenv.NewControlPlane(t), t}
	u := l.admin()
	var items []string
	for i, object := range oversized() {
		item, err := yaml.YAMLToJSON([]byte(strings.Replace(object, "metadata: {", fmt.Sprintf("metadata: {uid: u%d, ", i), 1)))
		if err != nil {
			t.Fatal(err)
		}
		items = append(items, string(item))
	}
	if err := l.Load(u.write("cluster.json", `{"apiVersion": "v1", "kind": "List", "items": [`+strings.Join(items, ",")+"]}")); err != nil {
		t.Fatal(err)
	}

	failed := u.ok("collect", "--quiet", "--prometheus", prometheus, "--prometheus-selector", `cluster="typo"`)
	wantContains(t, failed.stderr, "warning: usage from Prometheus at "+prometheus+" is missing: it has no samples of", `cluster="typo"`)
	wantContains(t, u.exits(1, "collect", "--context", "lab", "--context", "other", "--prometheus", prometheus).stderr, "every cluster would get the same series")
	config := u.write("config.yaml", fmt.Sprintf(`prometheus: {url: %q, selector: 'cluster="$CLUSTER"'}`, prometheus))
	wantContains(t, u.ok("collect", "--config", config).stdout, "2 windows from Prometheus")
	u.ok("collect", "--config", config)
	u.wantRows(`SELECT workload_name, container, count(*), sum(samples), round(max(cpu_p95), 6), to_size(max(mem_peak)) FROM container_usage_windows GROUP BY ALL ORDER BY ALL`,
		"db,app,1,200,0.2,1000Mi | report,app,1,200,2,100Mi | report,proxy,1,200,0.001,1Mi | web,app,3,700,2,1000Mi")
	u.ok("verify", "--full")

	// Web's busiest pod used 2 cores and its largest 1000Mi. With 15% more, its four replicas and db fit one node.
	prices := u.write("prices.csv", "instance_type,hourly\nm,0.50\n")
	wantContains(t, strings.Join(strings.Fields(u.ok("rightsize", "--prices", prices).stdout), " "),
		"Change the requests of 4 of 4 containers. Over all replicas, that comes to -15.07 CPU and -3.5Gi of memory",
		"deployment/web app 4 6 → 2300m 2 2Gi → 1150Mi 1000Mi 6.6h",
		"statefulset/db app 1 500m → 230m 200m 4Gi 1000Mi 3.3h OOM-killed, so memory is not lowered",
		"Do the new requests fit on today's nodes? Yes",
		"The cluster has 5 nodes. Even with today's requests, 'kubesnap plan' frees 1 node and saves 365.00 a month.",
		"Beyond that, the advice frees 3 nodes and saves 1,095.00 a month, leaving 1.")
	wantContains(t, u.ok("rightsize", "--prices", prices, "-o", "jsonl").stdout,
		`"fits":true,"savings":{"nodes":5,"nodes_freed":3,"monthly":1095,"estimated":0,"nodes_freed_anyway":1,"monthly_anyway":365,"estimated_anyway":0,`)
	wantContains(t, u.ok("rightsize").stdout, "saves 785.07 a month", "All of that money is an estimate")
	wantContains(t, u.ok("rightsize", "--since", "1d", "-o", "csv").stdout, "a,Deployment,web,app,4,6,1.15,usage,2147483648,1205862400,usage,1,1,1,1048576000,600,300,")

	script := exec.Command("sh", "-e", "-c", u.ok("rightsize", "-o", "patch").stdout)
	script.Env = l.KubectlCommand().Env
	script.Env = append(script.Env, "PATH="+filepath.Dir(l.KubectlCommand().Path))
	if out, err := script.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	got := l.kubectl("", "get", "-n", "a", "deploy,sts,cronjob", "-o", `jsonpath={range .items[*]}{..containers[*].resources}{..initContainers[*].resources}{"\n"}{end}`)
	if want := `{"limits":{"memory":"2Gi"},"requests":{"cpu":"2300m","memory":"1150Mi"}}
{"requests":{"cpu":"230m","memory":"4Gi"}}
{"limits":{"cpu":"2300m","memory":"1Gi"},"requests":{"cpu":"2300m","memory":"115Mi"}}{"requests":{"cpu":"10m","memory":"32Mi"}}
`; got != want {
		t.Errorf("after the patches:\n%swant:\n%s", got, want)
	}

	// The windows end two days apart.
	const windows = "SELECT count(DISTINCT end_ts) FROM container_usage_windows"
	u.ok("prune", "--keep-last", "1", "--keep-changes", "1h")
	u.ok("prune", "--keep-usage", "49h")
	u.wantRows(windows, "2")
	wantContains(t, u.ok("prune", "--config", u.write("config.yaml", "retention: {usage: 2d}")).stderr, "Removed 1 usage window")
	u.wantRows(windows, "1")
}

func TestRightsizeKnowsOfARecordedOOMKill(t *testing.T) {
	t.Parallel()
	j := &journalled{user: newUser(t)}
	j.ok("import", "--cluster", "c", "--at", second(0), j.write("calm.yaml", sketch.Dump(sketch.Calm()...)))
	const row = "a,Deployment,web,app,1,4,,no_data,,,no_data,,,,,0,0,,,"
	wantContains(t, j.ok("rightsize", "-o", "csv").stdout, row+"false")
	killed := strings.Replace(sketch.Pod("a/web-h1-brief", "p2", "cpu: 4"), "running: {}", "terminated: {reason: OOMKilled}", 1)
	j.segment(1, archive.Segment{End: 100, Began: 1}, j.change(10, schema.Added, killed), j.change(20, schema.Deleted, killed))
	wantContains(t, j.ok("rightsize", "-o", "csv").stdout, row+"true")
}
