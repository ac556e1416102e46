package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"kubesnap/internal/archive"
	"kubesnap/internal/testenv"
)

func TestGetAgreesWithKubectl(t *testing.T) {
	t.Parallel()
	u, plane := newUser(t), testenv.NewControlPlane(t)
	kubectl := func(words string) string {
		t.Helper()
		out, err := plane.Kubectl("", strings.Fields(words)...)
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
	kubectl("apply -f testdata/get/definitions.yaml")
	kubectl("wait --for condition=Established crd --all")
	more, err := os.ReadFile("testdata/get/more.yaml")
	if err == nil {
		more, err = yaml.YAMLToJSON(more)
	}
	files, _ := filepath.Glob(testenv.Fixture("incident/dumps/2026-03-03T0200Z/*.json"))
	if err == nil {
		err = plane.Load(append(files, u.write("more.json", string(more)))...)
	}
	if err != nil {
		t.Fatal(err)
	}

	// After a namespaced kind, kubectl gives the others an empty NAMESPACE column. So they come first.
	const kinds = "no,ns,pv,sc,csinodes,pc,runtimeclasses,crd,cc,po,svc,ing,pvc,deploy,sts,ds,rs,rc,jobs,cj,hpa,pdb,quota,limits,widgets"
	dump := u.write("dump.json", kubectl("get -A -o json "+kinds+",events.events.k8s.io"))
	u.ok("import", dump, "--at", time.Now().UTC().Format(time.RFC3339))
	for _, words := range []string{
		kinds + " -A -o wide", kinds + " -A", "events -A -o wide", "ev -n ml --field-selector type=Warning,involvedObject.kind=Pod",
		"all -n shop", "pods -n shop", "Pod -n shop --no-headers -l app=catalog", "pods -A --show-labels -l team,app!=checkout",
		"pods -A --field-selector spec.nodeName=general-a", "pods -A --field-selector spec.nodeName=", "nodes --field-selector spec.unschedulable=false",
		"nodes gpu-a general-a -n shop", "deploy,svc catalog -n shop", "deployments.v1.apps/catalog svc/checkout -n shop", "sts,widgets -A -o name",
		"node/gpu-a -o yaml", "node gpu-a -o json", "widgets,svc -A -o json", "widgets,svc -A -o yaml", "pods -n default -o json", "pods -n default -o yaml",
	} {
		wantLikeKubectl(t, words, u.ok(strings.Fields("get "+words)...).stdout, kubectl("get "+words))
	}
}

// wantLikeKubectl lets only ages differ, by the time between the snapshot and kubectl's run.
func wantLikeKubectl(t *testing.T, words, got, want string) {
	t.Helper()
	sameWord := func(a, b string) bool {
		x, errX := archive.ParseAge(strings.TrimPrefix(a, "("))
		y, errY := archive.ParseAge(strings.TrimPrefix(b, "("))
		const day = 24 * 3600
		return a == b || errX == nil && errY == nil && y >= x && (y-x <= 600 || x >= 2*day && y-x <= day)
	}
	ours, theirs := strings.Split(got, "\n"), strings.Split(want, "\n")
	if len(ours) != len(theirs) || want == "" {
		t.Errorf("get %s\n got:\n%s\nwant:\n%s", words, got, want)
		return
	}
	sameWords := slices.Equal(strings.Fields(got), strings.Fields(want)) // If not, an age may have widened its column.
	for i := range ours {
		if !slices.EqualFunc(strings.Fields(ours[i]), strings.Fields(theirs[i]), sameWord) || sameWords && ours[i] != theirs[i] {
			t.Errorf("get %s\n got: %q\nwant: %q", words, ours[i], theirs[i])
		}
	}
}

func TestGetFromThePast(t *testing.T) {
	t.Parallel()
	u := newIncidentUser(t)
	// Created at 01:50:03 the day before, and last killed at 01:50:14.
	got := u.ok("get", "pod/catalog-6dd4745c87-4tkh2", "--at", "2026-03-03").stdout
	if want := "NAMESPACE   NAME                       READY   STATUS             RESTARTS        AGE\n" +
		"shop        catalog-6dd4745c87-4tkh2   1/2     CrashLoopBackOff   5 (9m46s ago)   24h\n"; got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	if text := u.ok("get", "all", "-o", "yaml").stdout; strings.Contains(text, "CANARY") || !strings.Contains(text, "[redacted]") {
		t.Error("the objects are not shown redacted")
	}
	wantContains(t, u.ok("get", "pods", "-n", "nowhere").stderr, "No resources found in nowhere namespace.")
	partly := u.exits(exitFailed, "get", "nodes", "general-a", "general-d", "--at", "first")
	wantContains(t, partly.stdout, "general-a   Ready")
	wantContains(t, partly.stderr, `nodes "general-d" not found in the snapshot of shop at 2026-03-02T02:00:00Z`)
	for words, want := range map[string]string{
		"ingress": "not collected", "pdos": "did you mean pods?", "secrets": "never stored",
		"pods --field-selector spec.nodename=a": "did you mean spec.nodeName?",
	} {
		wantContains(t, u.exits(exitFailed, strings.Fields("get "+words)...).stderr, want)
	}
	for _, words := range []string{"", "pods -o jsonpath={.x}", "pods -l a=(", "pods a -l b", "pods shop/a", "pods, svc", "pod/"} {
		u.exits(exitUsage, strings.Fields("get "+words)...)
	}
}

func TestGetFromHandWrittenObjects(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	dump := u.write("dump.json", `[
{"apiVersion":"v1","kind":"Service","metadata":{"name":"s","namespace":"a","labels":{"v":2}},"spec":{"selector":{"v":2}}},
{"apiVersion":"v1","kind":"Event","metadata":{"name":"e","namespace":"a"},"message":"\u001b[H a\tb\nc"},
{"apiVersion":"networking.k8s.io/v1","kind":"Ingress","metadata":{"name":"odd","namespace":"a"},"spec":{"rules":7}},
{"apiVersion":"autoscaling/v1","kind":"HorizontalPodAutoscaler","metadata":{"name":"h","namespace":"a"},
 "spec":{"targetCPUUtilizationPercentage":80,"maxReplicas":3},"status":{"currentCPUUtilizationPercentage":12}}]`)
	wantContains(t, u.ok("get", "svc", "-l", "v=2", "-o", "wide", "--from", dump).stdout, "<unknown>   v=2")
	got := u.ok("get", "ev,ing,hpa", "--from", dump)
	wantContains(t, got.stdout, `\x1b[H a\tb\nc`, "cpu: 12%/80%", "/odd   <unknown>")
	wantContains(t, got.stderr, "warning: Ingress odd cannot be summed up")
}
