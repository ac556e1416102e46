package main

import (
	"strings"
	"testing"

	"kubesnap/sql"
)

// oddities has what the incident lacks: metrics, containers without requests, and services without pods.
const oddities = `
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Pod, metadata: {name: idle, namespace: a, labels: {app: idle}},
   spec: {nodeName: n1, containers: [{name: c, resources: {requests: {cpu: 2}}}]}, status: {phase: Running}}
- {apiVersion: v1, kind: Pod, metadata: {name: busy, namespace: a},
   spec: {nodeName: n1, initContainers: [{name: setup}], containers: [{name: c}]}, status: {phase: Running}}
- {apiVersion: v1, kind: Pod, metadata: {name: stuck, namespace: a, labels: {app: stuck}},
   spec: {containers: [{name: c}]}, status: {phase: Pending}}
- {apiVersion: metrics.k8s.io/v1beta1, kind: PodMetrics, metadata: {name: idle, namespace: a}, containers: [{name: c, usage: {cpu: 250m, memory: 1Mi}}]}
- {apiVersion: metrics.k8s.io/v1beta1, kind: PodMetrics, metadata: {name: busy, namespace: a}, containers: [{name: c, usage: {cpu: 1, memory: 1Mi}}]}
- {apiVersion: v1, kind: Service, metadata: {name: served, namespace: a}, spec: {selector: {app: idle}}}
- {apiVersion: v1, kind: Service, metadata: {name: waiting, namespace: a}, spec: {selector: {app: stuck}}}
- {apiVersion: v1, kind: Service, metadata: {name: typo, namespace: a}, spec: {selector: {app: idel}}}
- {apiVersion: v1, kind: Service, metadata: {name: manual, namespace: a}, spec: {}}
`

// The figures are sums over the fixtures' specs, and kubectl's expected/*/node-allocated.csv.
func TestCookbook(t *testing.T) {
	t.Parallel()
	u := newIncidentUser(t)
	// The recipes must not be led astray by a Kugl user's tables and columns.
	u.write("config/kubesnap/config.yaml", `
create: [{table: services, resource: services, columns: [{name: name, path: metadata.uid}]}]
extend: [{table: pods, columns: [{name: status, path: kind}, {name: pods, path: kind}]}]`)
	odd := []string{"--from", u.write("oddities.yaml", oddities)}
	flags := map[string][]string{
		"spot-exposure": {"--at", "2026-03-02"}, "no-requests": odd, "idle-requests": odd, "empty-services": odd,
	}
	want := map[string]string{
		"accelerators":    "nvidia.com/gpu,2,2,0,1",
		"autoscaler-room": "shop,catalog,4,12,8",
		"biggest-workloads": "shop,Deployment,checkout,3,36.8Gi,5.25 | ml,Job,train,1,32Gi,8 | ml,Deployment,feature-worker,2,16Gi,6 | " +
			"shop,Deployment,catalog,4,8.5Gi,4.4 | shop,StatefulSet,postgres,1,8Gi,2 | kube-system,DaemonSet,log-agent,5,1000Mi,0.5 | " +
			"shop,Deployment,auth-service,3,3Mi,0.075",
		"by-namespace":    "ml,3,14,48Gi,2,2 nvidia.com/gpu | shop,11,11.725,53.2Gi,0, | kube-system,5,0.5,1000Mi,0,",
		"daemon-overhead": "kube-system,log-agent,5,0.5,1000Mi",
		"drain-blockers":  "shop,checkout,3,3,6",
		"empty-services":  "a,typo,0 | a,waiting,1",
		"failed-jobs":     "ml,validate,,BackoffLimitExceeded,1,2026-03-02T01:50:21Z",
		"free-by-pool":    "batch-fallback,1,1.81,1.81,13.8Gi,13.8Gi | general,2,6.12,3.185,10.6Gi,7.4Gi | gpu,1,15.81,15.81,61.8Gi,61.8Gi",
		"fullest-nodes": "general-b,general,60,89,5 | batch-fallback-c,batch-fallback,77,54,3 | general-a,general,63,75,5 | " +
			"gpu-a,gpu,34,34,2 | general-c,general,29,15,4",
		"gpu-holders": "ml,train,nvidia-l4,2,24h,nvidia.com/gpu",
		"growth": "2026-03-02T02:00:00Z,shop,25,0,37.575,107.2Gi | 2026-03-03T02:00:00Z,shop,25,6,41.475,171Gi | " +
			"2026-03-04T02:00:00Z,shop,26,0,33.675,91.3Gi",
		"idle-requests": "a,idle,1,2,0.25,1.75",
		"new-images":    `shop,Deployment,checkout,"[""registry.example/app:1.0""]","[""registry.example/app:2.0""]"`,
		"new-restarts":  "shop,catalog-6dd4745c87-4tkh2,main,5,OOMKilled",
		"no-requests":   "a,busy,c,1,cpu and memory | a,idle,c,1,memory",
		"node-churn": "came,batch-fallback-c,batch-fallback,n2-standard-8,0 | went,batch-spot-a,batch-spot,n2-standard-8,1 | " +
			"went,batch-spot-b,batch-spot,n2-standard-8,1",
		"oom-killed": "shop,catalog-6dd4745c87-4tkh2,main,4Gi,5,2026-03-03T01:50:14Z",
		"overcommit": "general-b,30Gi,28.2Gi,94,4 | general-a,30Gi,24.2Gi,81,3 | general-c,30Gi,8.2Gi,27,3 | " +
			"batch-fallback-c,30Gi,200Mi,1,2 | gpu-a,94Gi,200Mi,0,1",
		"pending":           "ml,feature-worker,2,6,16Gi,0,10m, | ml,finetune,1,4,16Gi,1,9m58s,1 nvidia.com/gpu | shop,checkout,3,5.25,36.8Gi,0,9m56s,",
		"quota-use":         "ml,ml,requests.cpu,24,64,38 | ml,ml,requests.nvidia.com/gpu,3,8,38 | ml,ml,requests.memory,85899345920,274877906944,31",
		"spot-exposure":     "ml,feature-worker,4,4",
		"spot-fallback":     "2026-03-02T02:00:00Z,shop,batch,2,0,0 | 2026-03-03T02:00:00Z,shop,batch,0,1,0 | 2026-03-04T02:00:00Z,shop,batch,2,0,0",
		"unready-workloads": "shop,Deployment,checkout,3,6 | ml,Deployment,feature-worker,2,4 | shop,Deployment,catalog,3,4",
		"warnings": "FailedScheduling,ml,Pod,5,17,2026-03-03T01:50:04Z | FailedScheduling,shop,Pod,4,6,2026-03-03T01:50:04Z | " +
			"UnexpectedJob,ml,CronJob,1,4,2026-03-02T01:50:21Z | FailedComputeMetricsReplicas,shop,HorizontalPodAutoscaler,1,3,2026-03-03T01:50:18Z | " +
			"FailedGetResourceMetric,shop,HorizontalPodAutoscaler,1,3,2026-03-03T01:50:18Z | BackoffLimitExceeded,ml,Job,1,1,2026-03-02T01:50:21Z",
	}
	listed := u.ok("query", "--list").stdout
	for _, recipe := range sql.Cookbook() {
		if flags[recipe.Name] == nil {
			flags[recipe.Name] = []string{"--at", "2026-03-03"}
		}
		if want[recipe.Name] == "" {
			t.Errorf("%s has no expected rows", recipe.Name)
		}
		u.wantRows(recipe.Name, want[recipe.Name], flags[recipe.Name]...)
		wantContains(t, listed, "\n"+recipe.Name+" ", recipe.Question)
	}
}

func TestShortcuts(t *testing.T) {
	t.Parallel()
	u := newIncidentUser(t)
	path := u.write("config/kubesnap/config.yaml", `shortcuts:
- {name: ml, comment: Pods of ml, args: [-n, ml, --at, 2026-03-02, -o, jsonl, SELECT count(*) AS n FROM pods]}
- {name: kugl, args: [-a, -u, -t, 5m, --no-header, SELECT count(*) FROM pods]}
- {name: pending, args: ["SELECT 'mine'"]}
- {name: broken, args: [--al, SELECT 1]}
- {name: unquoted, args: [SELECT, "1"]}
`)
	for words, want := range map[string]string{
		"ml": `{"n":8}`, "ml -n shop": `{"n":14}`, "ml -A --at 2026-03-03 -o csv": "n\n28", "kugl -n ml": "9", "pending -H": "mine",
	} {
		if got := u.ok(strings.Fields("query " + words)...).stdout; strings.TrimSpace(got) != want {
			t.Errorf("query %s = %q, want %q", words, got, want)
		}
	}
	wantContains(t, u.ok("query", "--list", "-o", "csv").stdout, "ml,config,Pods of ml,", "pending,config,,", "growth,built-in,")
	wantContains(t, u.exits(exitUsage, "query", "oom-kiled").stderr, "did you mean oom-killed?", "--list")
	wantContains(t, u.exits(exitFailed, "query", "broken").stderr, path+":5: shortcut broken: query has no flag --al")
	wantContains(t, u.exits(exitFailed, "query", "unquoted").stderr, path+":6: ", "one piece of SQL")

	piped := u.command("query", "once", "--config", "/dev/stdin", "-H")
	piped.Stdin = strings.NewReader("{extend: [{table: nodes, columns: [{name: k, path: kind}]}], shortcuts: {once: [SELECT DISTINCT k FROM nodes]}}")
	if got := u.finish(piped); got.stdout != "Node\n" {
		t.Errorf("a config that can be read only once gave %+v", got)
	}
}
