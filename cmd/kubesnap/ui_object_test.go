package main

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"kubesnap/internal/human"
	"kubesnap/internal/testenv/sketch"
)

// awaitParts waits for those that an object's page fetches.
func (v visitor) awaitParts() {
	v.t.Helper()
	v.Eval(`new Promise(done => { const look = () => document.querySelector(".later:not([aria-busy=false])") ? setTimeout(look, 20) : done(); look() })`)
}

func (v visitor) visitObject(query string) {
	v.t.Helper()
	v.visit("/object?" + query)
	v.awaitParts()
}

// charted returns what hovering over the nth chart gives for a reading, at each snapshot.
func (v visitor) charted(nth int, reading string) string {
	v.t.Helper()
	return v.Eval(fmt.Sprintf(`JSON.parse(document.querySelectorAll("#history .chart script")[%d].textContent).past.readings.find(r => r.name.startsWith(%q)).values`, nth, reading))
}

func (v visitor) wantCharted(nth int, reading string, rows []map[string]any, column string) {
	v.t.Helper()
	var want []string
	for _, row := range rows {
		want = append(want, human.Number(row[column].(float64)))
	}
	if got := v.charted(nth, reading); got != strings.Join(want, ",") {
		v.t.Errorf("chart %d has %s %s, but the command has %s %v", nth, reading, got, column, want)
	}
}

func TestUIShowsAnObject(t *testing.T) {
	t.Parallel()
	u := newIncidentUser(t)
	markup := `</script>"'><img src=data:, onerror=alert(1) class=planted><b class=planted>`
	name := `x"'><b class=planted>&amp;`
	for day := range 2 {
		objects := []string{sketch.Node("n", "p"), fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {namespace: a, name: %q, labels: {note: %q}}, spec: {containers: [{name: app, resources: {requests: {cpu: 50}}}]},
  status: {phase: Pending, conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: %[2]q}]}}`, name, fmt.Sprint(markup, day))}
		for i := range 30 * (1 - day) {
			objects = append(objects, sketch.Pod(fmt.Sprintf("a/checkout-h1-%d", i), "n", "cpu: 10m"))
		}
		u.ok("import", "--cluster", "odd", u.sketch(fmt.Sprintf("2026-03-0%dT0200Z", day+2), objects...))
	}
	v := newVisitor(t, u)

	t.Log("a workload")
	v.visitObject("cluster=shop&kind=Deployment&namespace=shop&name=checkout&at=2026-03-03")
	v.screenshot("object-workload")
	v.sees("#summary", "3/6", "registry.example/app:2.0")
	v.sees("#history figcaption", "3 ready of 6 desired, 3 pending", "5.25 requested, 5.25 pending")
	var history, pods, entries, costs []map[string]any
	v.commandJSON("trend", &history)
	v.wantCharted(0, "Ready", history, "ready_replicas")
	v.wantCharted(0, "Pending", history, "pods_pending")
	v.wantCharted(1, "Requested", history, "cpu_eff")
	v.wantCharted(2, "Requested", history, "mem_eff")
	v.commandJSON("query", &pods)
	shown := v.table("#pods")
	if len(shown) != 6 || len(pods) != 6 {
		t.Fatalf("the page has %d pods and the command %d, of 6", len(shown), len(pods))
	}
	for i, pod := range pods {
		if row := shown[i]; row["Pod"] != pod["name"] || row["Status"] != pod["status"] || row["CPU"] != fmt.Sprint(pod["cpu_eff"]) {
			t.Errorf("the page has %v, and the command %v", row, pod)
		}
	}
	v.sees("#pending", "3 pods of Deployment/checkout are pending", "memory")
	v.commandJSON("timeline", &entries)
	slices.Reverse(entries)
	for i, row := range v.table("#timeline") {
		if want := strings.ReplaceAll(entries[i]["text"].(string), " -> ", " → "); row["Details"] != want || row["What"] != entries[i]["type"] {
			t.Errorf("the timeline has %v, and the command %v", row, entries[i])
		}
	}
	v.sees("#yaml ins", "memory: 12Gi")
	v.sees("#yaml del", "memory: 4Gi")
	yaml := u.ok(strings.Fields("get deploy/checkout -n shop --cluster shop --at 2026-03-03 -o yaml")...).stdout
	v.finds(`[...document.querySelectorAll(".yaml :is(span, ins)")].map(line => line.textContent + "\n").join("")`, yaml)
	v.sees("#history", "Usage is unknown", "The cost is an estimate")
	v.hover("#history .plot", 0.5, "2026-03-03 02:00", "Pending")
	v.follow("#timeline th a", "What")
	v.awaitParts()
	v.finds(`location.pathname + document.querySelector("#timeline td + td").textContent`, v.root()+"/objectavailable")

	t.Log("a node, and one of its pods")
	v.follow("#pods td a", "general-a")
	v.awaitParts()
	v.screenshot("object-node")
	v.commandJSON("trend", &history)
	v.wantCharted(2, "Allocatable", history, "mem_alloc")
	u.check(jsonOf(u, "cost --by node --cluster shop --at 2026-03-03", &costs))
	own := costs[slices.IndexFunc(costs, func(row map[string]any) bool { return row["group"] == "general-a" })]
	v.sees("#history figcaption", fmt.Sprintf("%.2f USD a month", own["total_cost"]))
	v.follow("#pods td a", "checkout-")
	v.awaitParts()
	v.sees("#summary", "ReplicaSet checkout-66d85bdcdb", "Deployment checkout", "general-a")
	v.screenshot("object-pod")
	v.visitObject("cluster=shop&kind=svc&name=checkout")
	v.finds(`document.querySelectorAll("#pods tbody tr").length + " " + document.querySelector("#history")`, "6 null")

	t.Log("what is not there")
	v.visitObject("cluster=shop&kind=Node&name=batch-fallback-c")
	v.sees("#absence", "This Node does not exist at 2026-03-04 02:00 UTC", "2026-03-03 02:00 UTC")
	v.screenshot("object-gone")
	v.follow("#absence a", "last seen")
	v.sees("#yaml", "It is new since the snapshot of 2026-03-02")
	v.visitObject("cluster=shop&kind=Pod&namespace=shop&name=never")
	v.sees("#absence", "No snapshot or recording of shop has it")
	v.visitObject("cluster=odd&kind=Deployment&namespace=a&name=checkout&at=2026-03-02")
	v.sees("#absence", "known only by its pods")
	v.sees("#pods .pager", "of 30 pods")

	t.Log("search")
	v.visit("/search?cluster=shop&q=checkout")
	v.screenshot("search")
	var matches []map[string]any
	v.commandJSON("find", &matches)
	rows := v.table(".search")
	for v.Eval(`!!document.querySelector("a[rel=next]")`) == "true" {
		v.follow("a[rel=next]", "Next")
		rows = append(rows, v.table(".search")...)
	}
	if len(rows) != len(matches) || rows[0]["Kind"] != "Deployment" || rows[0]["Cluster"] != "shop" {
		t.Fatalf("the page has %d matches, from %v on, and the command %d", len(rows), rows[0], len(matches))
	}
	for i, match := range matches {
		if row := rows[i]; row["Name"] != match["name"] || row["Kind"] != match["kind"] || row["State"] != match["state"] {
			t.Errorf("the page has %v, and the command %v", row, match)
		}
	}
	v.visit("/search?q=-fallback-")
	v.commandJSON("find", &matches)
	v.follow("td a", "batch-fallback-c")
	wantContains(t, v.address(), "at=2026-03-03T02:00:00Z", "cluster=shop", "kind=Node")

	t.Log("markup")
	v.visit("/search?q=" + url.QueryEscape("<b class=planted>"))
	v.finds(`document.querySelector(".planted")`, "null")
	v.follow("td a", "planted")
	v.awaitParts()
	v.seesOnly("h1", name)
	for _, part := range []string{"#summary", "#pending", "#yaml ins"} {
		v.sees(part, "<b class=planted>1")
	}
	v.sees("#timeline", "planted")
	v.commandJSON("trend", &history)
	v.finds(`document.querySelector(".planted")`, "null")
}

func TestUIShowsAnObjectInALongHistoryAndInARecording(t *testing.T) {
	t.Parallel()
	j := newJournalled(t)
	j.ok("import", "--cluster", "year", j.sketch("2026-03-02T0200Z", sketch.Calm()...))
	j.repeatForAYear("year")
	v := newVisitor(t, j.user)

	v.visit("/search?q=big")
	v.follow("td a", "big")
	v.awaitParts()
	wantContains(t, v.address(), "at=2026-03-02T02:02:19Z")
	v.sees("#pending", "1 pod is pending")
	v.sees("#timeline", "in no snapshot of this period, but it was recorded", "02:02:20 deleted")
	v.screenshot("object-recorded")
	v.follow("#timeline td a", "02:02:20")
	v.sees("#absence", "does not exist at 2026-03-02 02:02:20 UTC", "last seen at 2026-03-02 02:02:19 UTC")

	snapshotsCharted := func() int { return len(strings.Split(v.charted(1, "Requested"), ",")) }
	v.visitObject("cluster=year&kind=node&name=p1&at=2025-09-01")
	v.sees("#history .heading", "90 of 365 snapshots")
	v.sees("#timeline .lead", "Within this period")
	var history []map[string]any
	v.commandJSON("trend", &history)
	v.wantCharted(1, "Requested", history, "cpu_eff")
	bounded := snapshotsCharted()
	v.follow("#history .heading a", "whole history")
	v.awaitParts()
	if all := snapshotsCharted(); bounded != 90 || all != 365 {
		t.Errorf("the chart has %d snapshots, and then %d", bounded, all)
	}
	v.Leave(func() { v.Do(chromedp.MouseClickXY(v.Point("#history .plot", 0))) })
	wantContains(t, v.address(), "at=2025-03-0", "period=all")
}

func jsonOf(u *user, command string, into *[]map[string]any) error {
	return json.Unmarshal([]byte(u.ok(append(strings.Fields(command), "-o", "json")...).stdout), into)
}
