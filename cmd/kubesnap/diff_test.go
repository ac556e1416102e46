package main

import (
	"fmt"
	"strings"
	"testing"

	"kubesnap/internal/testenv"
	"kubesnap/internal/testenv/sketch"
)

func TestDiffTellsTheIncident(t *testing.T) {
	t.Parallel()
	u := newIncidentUser(t)
	story := []string{
		"Allocatable CPU -7.91, memory -30Gi. Demand CPU +3.9, memory +63.8Gi, GPU +1. 6 pods newly pending.",
		"- nodes batch-spot-a, batch-spot-b",
		"+ node  batch-fallback-c (compute class batch went from its first choice (spot) to its second choice (on-demand))",
		"~ node  general-c cordoned",
		"~ shop/checkout  app:1.0 -> app:2.0, memory 4Gi -> 12Gi, ready 6 -> 3",
		"~ ml/feature-worker  ready 4 -> 2",
		"+ job   ml/finetune, pending",
		"~ shop/catalog  ready 4 -> 3",
		"! shop/catalog  container main OOMKilled at its 4Gi limit, restarts +5",
	}
	wantStory := func(text string) {
		t.Helper()
		lines := strings.Split(strings.TrimSpace(text), "\n")
		for i, line := range lines {
			if len(lines) != len(story) || !strings.HasPrefix(line, story[i]) {
				t.Fatalf("got:\n%s\nwant lines that start:\n%s", text, strings.Join(story, "\n"))
			}
		}
	}
	wantStory(u.ok("diff", "2026-03-02", "2026-03-03").stdout)

	// Pods and nodes alone tell the same story.
	plain := newUser(t)
	for _, night := range incidentNights[:2] {
		dump := testenv.Fixture("incident/dumps/" + night)
		plain.ok("import", "--at", night, dump+"/pods.json", dump+"/nodes.json")
	}
	wantStory(plain.ok("diff").stdout)

	// Names outlive uids.
	u.says("diff first", "~ nodes batch-spot-a, batch-spot-b replaced under the same name", "+ node general-d")
	u.says("diff", "Pending pods 6 -> 0.", "general-c uncordoned", "memory 12Gi -> 4Gi")
	wantSilentOn(t, u.says("diff 2026-03-02 2026-03-03 -n ml", "Demand in ml: CPU +4", "3 pods newly pending", "general-c cordoned").stdout, "shop/")
	u.wantFigures("diff 2026-03-02 2026-03-03 --top 1", "change kind name cpu_delta mem_delta newly_pending",
		"removed,Node,batch-spot-a,-7.91,-32212254720,0 | changed,Deployment,checkout,0,51539607552,3 | trouble,Deployment,catalog,,,0")
	answers := decodeAnswer[[]struct {
		Totals map[string]struct{ Before, After, Delta float64 }
	}](t, u.ok("diff", "2026-03-02", "2026-03-03", "-o", "json"))
	if got := fmt.Sprint(answers[0].Totals["cpu_demand"]); got != "{37.575 41.475 3.9}" {
		t.Errorf("CPU demand is %s", got)
	}
	wantContains(t, u.runShownSQL("diff 2026-03-02 2026-03-03"), "1772416800,batch-spot-b,batch-spot", "1772503200,shop,Deployment,6,3,3")
	wantContains(t, plain.runShownSQL("diff"), "1772503200,shop,Deployment,6,3,3")
	wantContains(t, u.exits(exitUsage, "diff", "latest", "first").stderr, "Give the earlier time first")
	wantContains(t, u.exits(exitUsage, "diff", "2026-03-04").stderr, "the same snapshot")
	wantContains(t, u.exits(exitUsage, "diff", "soon").stderr, "FROM: ")
}

// sketchDeployment takes the rest of its metadata, and of its pods' spec.
func sketchDeployment(name string, replicas int, metadata, spec string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: a, name: %s, %s}, status: {readyReplicas: %d},
  spec: {replicas: %[3]d, template: {spec: {containers: [{name: app, image: 'app:1'}], %s}}}}`, name, metadata, replicas, spec)
}

const sketchWriters = `managedFields: [{manager: helm, operation: Update, time: '2026-02-01T00:00:00Z'},
  {manager: kubectl-scale, operation: Update, subresource: scale, time: '2026-03-02T17:30:00Z'},
  {manager: kube-controller-manager, operation: Update, subresource: status, time: '2026-03-02T17:31:00Z'}]`

func TestDiffNamesEachKindOfChange(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	running := "ready: true, restartCount: 0, state: {running: {}}"
	job := func(name, status string) string {
		return "{apiVersion: batch/v1, kind: Job, metadata: {namespace: a, name: " + name + "}, status: {conditions: [{type: " + status + ", status: 'True', reason: Why}]}}"
	}
	u.ok("import", "--each",
		u.sketch("2026-03-02T0200Z", sketch.Node("n1", "p"), sketch.Node("n2", "p"),
			sketchDeployment("web", 1, "", ""), sketchDeployment("moved", 0, "", ""), sketchDeployment("old", 0, "", ""), job("yesterday", "Complete"),
			sketch.Pod("a/web-h1-a", "n1", "cpu: 1"), sketch.Pod("a/calm-h1-a", "n1", "cpu: 1"), sketch.Pod("a/tuned-h1-a", "n1", "cpu: 1"),
			sketch.Pod("a/hog-h1-a", "n1", "cpu: 1"), sketch.Pod("a/pull-h1-a", "n1", "cpu: 1"), sketch.Pod("a/victim-h1-a", "n1", "cpu: 1"), sketch.Pod("a/stuck", "", "cpu: 1")),
		u.sketch("2026-03-03T0200Z", sketch.Node("n1", "p", "taints: [{key: x, value: z, effect: NoExecute}]"), strings.Replace(sketch.Node("n2", "p"), `"True"`, `"False"`, 1),
			sketchDeployment("web", 2, sketchWriters, ""), sketchDeployment("moved", 0, "", "nodeSelector: {disk: ssd}"), sketchDeployment("fresh", 0, "", ""),
			job("today", "Complete"), job("doomed", "Failed"),
			sketch.Pod("a/web-h1-a", "n1", "cpu: 1"), sketch.Pod("a/web-h1-b", "n1", "cpu: 1"), sketch.Pod("a/calm-h1-b", "n2", "cpu: 1"), sketch.Pod("a/tuned-h1-a", "n1", "cpu: 2"),
			strings.Replace(sketch.Pod("a/hog-h1-a", "n1", "cpu: 1"), "phase: Running", "phase: Failed, reason: Evicted", 1), sketch.Pod("a/hog-h1-b", "n1", "cpu: 1"),
			strings.Replace(sketch.Pod("a/pull-h1-a", "n1", "cpu: 1"), running, "ready: false, restartCount: 0, state: {waiting: {reason: ImagePullBackOff}}", 1),
			sketch.Pod("a/victim-h1-b", "n1", "cpu: 1"), sketch.Pod("a/stuck", "", "cpu: 1"),
			`{apiVersion: v1, kind: Event, metadata: {namespace: a, name: e}, reason: Preempted, lastTimestamp: '2026-03-03T01:00:00Z',
  involvedObject: {kind: Pod, namespace: a, name: victim-h1-a}}`))
	got := u.says("diff", "~ node n1 taint x=z:NoExecute added", "~ node n2 not ready",
		"~ a/web scaled 1 -> 2 (by kubectl-scale at 03-02 17:30)", "~ a/moved nodeSelector.disk (unset) -> ssd", "~ a/tuned CPU 1 -> 2",
		"+ deployment a/fresh", "- deployment a/old", "! a/hog 1 pod evicted", "! a/pull container app cannot start: ErrImagePull",
		"! a/victim 1 pod preempted", "! a/doomed job failed: Why", "Pending pods 1 -> 1.")
	wantSilentOn(t, got.stdout, "calm", "today", "yesterday", "stuck", "helm", "kube-controller-manager")
}

func TestDiffNeverCallsUncollectedLost(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	node, web, db := sketch.Node("n1", "p"), sketch.Pod("a/web-h1-a", "n1", "cpu: 1"), sketch.Pod("b/db", "n1", "cpu: 1")
	whole := []string{node, web, db, sketchDeployment("web", 1, "", ""), sketchDeployment("idle", 0, "", "")}
	u.ok("import", "--each", u.sketch("2026-03-01T0200Z", whole...), u.sketch("2026-03-09T0200Z", whole...),
		u.sketch("2026-03-02T0200Z", node), u.sketch("2026-03-03T0200Z", web, db), u.sketch("2026-03-04T0200Z", node, web, db))
	u.ok("import", "-n", "b", u.sketch("2026-03-05T0200Z", node, db))
	u.ok("import", "-n", "a", u.sketch("2026-03-06T0200Z", node, web))
	u.importSalvaged("2026-03-07T0200Z", node, db)
	for day := 2; day <= 7; day++ {
		u.wantFigures(fmt.Sprintf("diff first 2026-03-0%d", day), "change name", "")
		u.wantFigures(fmt.Sprintf("diff 2026-03-0%d", day), "change name", "")
	}
	u.says("diff first 2026-03-02", "Allocatable unchanged. Demand unknown.", "the dump held no Pod")
	u.says("diff first 2026-03-03", "Allocatable unknown. Demand unchanged.")
	u.says("diff first 2026-03-05", "Demand in b: unchanged.", "covers only -n b")
	u.says("diff 2026-03-05 2026-03-06", "Demand unknown.", "Nothing that could be compared changed.")
	u.says("diff first", "No node or workload changed.")

	u.ok("import", "--each", "--cluster", "other", u.sketch("2026-04-01T0200Z", node, web), u.sketch("2026-04-02T0200Z", node, db))
	u.wantFigures("diff --all-clusters", "cluster change name", "other,removed,web | other,added,db")
}
