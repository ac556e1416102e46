package main

import (
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"kubesnap/internal/testenv"
	"kubesnap/internal/testenv/sketch"
)

// jsonRow is a record that a command printed.
type jsonRow map[string]any

// tableAgrees holds the exact figures behind a table's columns to a command's fields. Rows are
// matched by their first cell, which is the end of the group's name. The table must have those that isShown picks.
func (v visitor) tableAgrees(selector string, rows []jsonRow, isShown func(jsonRow) bool, columns map[string]string) {
	v.t.Helper()
	shown := 0
	for _, row := range rows {
		if isShown != nil && !isShown(row) {
			continue
		}
		shown++
		name := filepath.Base(fmt.Sprint(row["group"]))
		for heading, field := range columns {
			text := v.Eval(fmt.Sprintf("(table => [...table.tBodies[0].rows].find(row => row.cells[0].textContent.trim() == %q)?.cells["+
				"[...table.tHead.rows[0].cells].findIndex(cell => cell.textContent.startsWith(%q))]?.dataset.v)(document.querySelector(%q))", name, heading, selector+" table"))
			got, err := strconv.ParseFloat(text, 64)
			if want, isNumber := row[field].(float64); err != nil || !isNumber || math.Abs(got-want) > 1e-5 {
				v.t.Errorf("%s: %s of %s is %s, and the command gives %v", selector, heading, name, text, want)
			}
		}
	}
	if got := len(v.table(selector)); got != shown || shown == 0 {
		v.t.Errorf("%s has %d rows, and the command %d", selector, got, shown)
	}
}

func (v visitor) commandRows(words string) (rows []jsonRow) {
	v.t.Helper()
	v.commandJSON(words, &rows)
	return rows
}

// awaitFindings waits until those that follow by themselves have come.
func (v visitor) awaitFindings() {
	v.t.Helper()
	v.Eval("new Promise(done => { const look = () => document.querySelector('[data-follows], .postponed progress') ? setTimeout(look, 20) : done(); look() })")
}

var (
	roomFields = map[string]string{"CPU": "cpu_alloc", "Free CPU": "cpu_free", "Memory": "mem_alloc", "Free memory": "mem_free"}
	costFields = map[string]string{"A month": "total_cost", "CPU": "cpu_cost"}
)

func TestUIShowsTheClusterOfTheIncident(t *testing.T) {
	t.Parallel()
	v := newVisitor(t, newIncidentUser(t))
	v.awaitFindings()
	v.sees("#findings", "would not survive losing a zone", "2026-03-03 02:00 UTC, 6 pods were pending")
	v.sees("#zones", "Zone lost")
	v.screenshot("cluster")

	v.visit("/cluster?at=2026-03-03")
	v.awaitFindings()
	v.sees("#cluster", "26.225 requested of 55.55, and 15.25 pending")
	v.tableAgrees("#pools", v.commandRows("capacity --by pool"), nil, roomFields)
	v.tableAgrees("#cost", v.commandRows("cost"), nil, costFields)
	v.screenshot("cluster-pending")
	v.hover(cpuChart, 0.99, "2026-03-03 02:00 UTC", "Pending 15.25")
	for selector, address := range map[string]string{
		"#findings": "kind=Deployment&name=checkout&namespace=shop", "#pools td": "/pool?at=2026-03-03&cluster=", "#pools h3": "name=gpu",
		"#namespaces .legend": "/namespace?", "#namespaces td": "name=shop", "#cost td": "name=ml", "#nodes": "kind=Node&name=general-c",
		"#changes": "kind=Node&name=general-c", "#pending dt": "kind=Node&name=general-a", "#pending h3": "name=checkout", "#workloads td": "kind=StatefulSet&name=postgres",
	} {
		wantContains(t, v.Eval("[...document.querySelectorAll(`"+selector+" a`)].map(a => a.getAttribute('href'))"), address)
	}

	v.follow("#pools td a", "general")
	v.sees("main", "1 of 3 nodes is cordoned", "Pool general costs")
	inPool := func(row jsonRow) bool { return strings.HasPrefix(fmt.Sprint(row["group"]), "general-") }
	v.tableAgrees("#nodes", v.commandRows("capacity --by node"), inPool, roomFields)
	for _, row := range v.commandRows("cost --by pool") {
		if row["group"] == "general" {
			v.sees("#cost tfoot", fmt.Sprintf("%.2f", row["total_cost"]))
		}
	}
	v.screenshot("pool")
	v.hover("#capacity .plot", 0.99, "2026-03-03 02:00 UTC", "Allocatable 23.73", "Free 6.12")
	v.Leave(func() {
		v.Do(chromedp.Focus(chromedp.CSS(".tiles")), chromedp.KeyEvent(kb.End), chromedp.KeyEvent(kb.Enter))
	})
	wantContains(t, v.address(), "/object?", "kind=Node&name=general-")

	v.visit("/namespace?name=shop&at=2026-03-03")
	v.sees("#findings", "3 pods in shop are pending")
	v.tableAgrees("#workloads", v.commandRows("capacity"), nil, map[string]string{"Pods": "pods_eff", "CPU": "cpu_eff", "Memory": "mem_eff", "Pending pods": "pods_pending"})
	v.sees("#cost", "Namespace shop costs")
	v.screenshot("namespace")
	v.hover("#demand .plot", 0.99, "checkout 10.5") // Six replicas of 1.75 cores.

	v.visit("/pool?name=nowhere")
	v.sees("main", "Pool nowhere has no node in the snapshot of 2026-03-04", "general")
	v.visit("/namespace?name=nowhere")
	v.sees(".problem", "no namespace nowhere")

	v.visit("/diff?baseline=2026-03-02&at=2026-03-03")
	v.diffAgrees()
	v.sees("#changes", "6 pods newly pending", "63.46 → 55.55")
	v.Eval("document.querySelectorAll('details').forEach(part => part.open = true)")
	v.sees("#workloads", "resources.requests.memory", "4Gi", "12Gi")
	v.screenshot("diff")
	v.visit("/diff?baseline=2026-03-04&at=2026-03-03")
	v.seesOnly("h1", "2026-03-03 02:00 UTC to 2026-03-04 02:00 UTC")
	v.visit("/diff?at=2026-03-02")
	v.finds("document.querySelectorAll('.problem, .two-times').length", "2")
}

// diffAgrees takes a diff whose tables have one page each.
func (v visitor) diffAgrees() {
	v.t.Helper()
	var diffs []struct {
		Changes []struct {
			Name    string
			Details []string
			Fields  []struct{ Path string }
			By      []struct{ Manager string }
		}
	}
	v.commandJSON("diff", &diffs)
	rows := strings.Split(v.Eval("[...document.querySelectorAll('.table tbody tr')].map(row => row.textContent).join('\\0')"), "\x00")
	if len(rows) != len(diffs[0].Changes) {
		v.t.Fatalf("the page has %d entries, and the command %d", len(rows), len(diffs[0].Changes))
	}
	for i, entry := range diffs[0].Changes {
		parts := []string{entry.Name, strings.ReplaceAll(strings.Join(entry.Details, ", "), " -> ", " → ")}
		for _, field := range entry.Fields {
			parts = append(parts, field.Path)
		}
		for _, writer := range entry.By {
			parts = append(parts, writer.Manager)
		}
		wantContains(v.t, rows[i], parts...)
	}
}

func TestUIShowsAFleet(t *testing.T) {
	t.Parallel()
	u, fleet := newUser(t), testenv.Fleet(t, 2)
	for _, cluster := range []string{"prod-eu", "staging"} {
		nights, err := filepath.Glob(filepath.Join(fleet, cluster, "*.json"))
		u.check(err)
		u.ok(append([]string{"import", "--cluster", cluster, "--each"}, nights...)...)
	}
	v := newVisitor(t, u, "--prices", filepath.Join(fleet, "prices.csv"))
	v.awaitFindings()
	v.sees("#findings", "would survive losing any one zone")
	wantSilentOn(t, v.Text("main"), "not simulated yet")
	v.tableAgrees("#ranking", v.commandRows("capacity"), nil, map[string]string{"Nodes": "nodes"})
	v.sees("#ranking", "7,800.78") // (9 × 0.768 + 3 × 1.008 + 3 × 0.25) × 730
	v.follow("#ranking td a", "staging")
	v.awaitFindings()
	v.sees("#findings", "staging costs 7,800.78 a month")
	v.visit("/cluster?cluster=staging&by=namespace-label:cost-center")
	v.sees("#cost", "Cost by cost-center")
	v.follow(".masthead nav a", "Fleet")
	v.awaitFindings()
	v.seesOnly("h1", "2 clusters")
}

func TestUILeavesNoRowOutAndShowsMarkupAsText(t *testing.T) {
	t.Parallel()
	const planted, workloads = "<b>planted", 70
	u := newUser(t)
	for night := 1; night <= 2; night++ {
		objects := []string{sketch.Node(strconv.Quote(planted+"-node"), strconv.Quote(planted+"-pool")), sketch.Pod(fmt.Sprintf("night%d/job", night), "", "cpu: 1")}
		for i := range workloads * (night - 1) {
			objects = append(objects, sketch.Pod(fmt.Sprintf("%q/app%d", planted, i), "", fmt.Sprint("cpu: ", 100+i)))
		}
		objects = append(objects, fmt.Sprintf("{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: a, name: web, uid: d}, spec: {template: {metadata: {annotations: {note: '%s-%d'}}}}}", planted, night))
		u.ok("import", "--cluster", planted, u.sketch(fmt.Sprintf("2026-03-0%dT0200Z", night), objects...))
	}
	v := newVisitor(t, u)
	seesAsText := func(selector string, parts ...string) {
		t.Helper()
		v.sees(selector, parts...)
		v.finds("[...document.querySelectorAll('main b')].filter(b => b.textContent.startsWith('planted')).length", "0")
	}
	v.awaitFindings()
	seesAsText("#findings a", planted+"/app", planted+"-node")
	v.follow("#pools td a", planted)
	seesAsText("#nodes", planted+"-node")

	v.follow(".eyebrow a", planted)
	v.follow("#namespaces td a", planted)
	seesAsText("#findings", "70 pods in "+planted+" are pending")
	v.follow("#pending .pager a", "Last")
	v.sees("#pending .pager", "Rows 51–70 of 70")

	v.visit("/namespace?name=night1")
	v.sees("main", "The namespace night1 has no unfinished pod", "Demand for CPU in night1 went from 1 to 0")

	v.visit("/diff?workloads.sort=CPU&workloads.page=3")
	seesAsText("#workloads", "Rows 51–73 of 73")
	v.sees("#workloads tbody tr:last-child", "app69", "+169")
	v.visit("/diff?workloads.filter=web")
	v.Eval("document.querySelector('#workloads details').open = true")
	seesAsText("#workloads dl", planted+"-1", planted+"-2")
}

func TestUISimulatesALargeClusterOnRequest(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	objects := []string{sketch.Pod("a/huge", "", "cpu: 50")}
	for node := range 50 {
		objects = append(objects, nodeInZone(fmt.Sprint("n", node), fmt.Sprint("zone-", node%2)))
		for pod := range 100 {
			objects = append(objects, sketch.Pod(fmt.Sprintf("a/web-h1-%dx%d", node, pod), fmt.Sprint("n", node), "cpu: 100m"))
		}
	}
	u.ok("import", u.sketch("2026-03-01T0200Z", objects...))
	v := newVisitor(t, u)
	v.awaitFindings()
	v.sees("#findings", "1 pod is pending: held up by CPU", "Losing a zone has not been simulated yet")
	v.Eval("document.querySelector('.postponed a').click()")
	v.awaitFindings()
	// Every node is full, so none of a zone's 25 × 100 pods can move.
	v.sees("#findings", "2500 pods will have no node")
	v.seesOnly(".postponed", "")
	wantContains(t, v.address(), "simulate=2026-03-01T02:00:00Z")
}
