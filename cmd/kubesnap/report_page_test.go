package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"kubesnap/internal/testenv"
	"kubesnap/internal/testenv/browser"
	"kubesnap/internal/testenv/sketch"
)

// reader looks at reports in a browser.
type reader struct {
	*browser.Tab
	t *testing.T
}

func newReader(t *testing.T) reader { return reader{browser.Start(t), t} }

// read writes a report with those flags, opens it and returns its path.
func (r reader) read(u *user, flags ...string) string {
	r.t.Helper()
	path := filepath.Join(r.t.TempDir(), "report.html")
	u.ok(append([]string{"report", "--out", path}, flags...)...)
	r.Open(path)
	return path
}

func (r reader) sees(selector string, parts ...string) {
	r.t.Helper()
	wantContains(r.t, r.Text(selector), parts...)
}

func (r reader) seesOnly(selector, want string) {
	r.t.Helper()
	if got := r.Text(selector); got != want {
		r.t.Errorf("%s\n got: %s\nwant: %s", selector, got, want)
	}
}

func (r reader) finds(expression, want string) {
	r.t.Helper()
	if got := r.Eval(expression); got != want {
		r.t.Errorf("%s\n got: %s\nwant: %s", expression, got, want)
	}
}

func (r reader) hover(selector string, share float64, parts ...string) {
	r.t.Helper()
	x, y := r.Point(selector, share)
	r.Do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y))
	r.sees("#tip", parts...)
}

// spans gives where each path that a selector matches begins and ends, in percent of its chart's width.
func (r reader) spans(selector, want string) {
	r.t.Helper()
	r.finds("[...document.querySelectorAll(`"+selector+"`)].map(path => { const b = path.getBBox(), w = path.ownerSVGElement.viewBox.baseVal.width / 100; "+
		"return Math.round(b.x / w) + '-' + Math.round((b.x + b.width) / w) })", want)
}

const (
	cpuChart    = "#cluster figure:nth-child(1) .plot"
	memoryChart = "#cluster figure:nth-child(2) .plot"
	fitsWidth   = "document.documentElement.scrollWidth <= document.documentElement.clientWidth"
)

func TestReportOfTheIncident(t *testing.T) {
	u, r := newIncidentUser(t), newReader(t)
	path := r.read(u)

	// The newest snapshot has recovered, and the first screen still tells of the night before.
	r.sees("#findings article:first-child", "would not survive losing a zone")
	r.sees("#findings article:nth-child(2)", "2026-03-03 02:00 UTC, 6 pods were pending", "memory (3), CPU (2), GPU (1)", "None is pending now",
		"batch-spot-a, batch-spot-b", "memory 4Gi → 12Gi", "OOMKilled at its 4Gi limit")
	r.sees("#cluster", "33.675 requested of 71.37", "91.3Gi requested of 274Gi", "peak 41.475", "peak 171Gi", "6 pods pending", "shop/checkout +48Gi")
	r.finds("document.querySelector('#findings').getBoundingClientRect().bottom <= innerHeight", "true")
	r.sees("#pools tbody tr", "general 4 31.64 54% 14.265 120Gi 35% 77.2Gi")
	r.sees("#incident", "shop/checkout x3", "1.75 CPU, 12.25Gi", "general-a short of memory by 4.8Gi", "63.46 → 55.55 -7.91", "107.2Gi → 171Gi +63.8Gi")

	r.hover(cpuChart, 0.55, "2026-03-03 02:00 UTC", "Allocatable 55.55", "Requested 26.225", "Pending 15.25")
	r.hover(memoryChart, 0.05, "2026-03-02 02:00 UTC", "Allocatable 244Gi 261,993,005,056 bytes")
	r.hover("#namespaces figure:nth-child(3) .plot", 0.5, "ml 3", "Total 3")
	r.hover("#spot figure:nth-child(2) .plot", 0.5, "spot 0", "on-demand 7.91")
	r.Do(chromedp.Focus(chromedp.CSS("#cluster .chart")), chromedp.KeyEvent(kb.Home), chromedp.KeyEvent(kb.ArrowRight), chromedp.KeyEvent(kb.ArrowRight))
	r.sees("#tip", "2026-03-04 02:00 UTC", "Requested 33.675")
	// Focus scrolls the page from under the pointer, which then leaves a chart that no longer has the tip.
	r.Eval(`document.querySelector("#spot figure:nth-child(2) .chart").dispatchEvent(new PointerEvent("pointerleave"))`)
	r.sees("#tip", "2026-03-04 02:00 UTC")
	r.Do(chromedp.KeyEvent(kb.Escape))
	r.seesOnly("#tip", "")

	const paper = "getComputedStyle(document.body).backgroundColor"
	r.Emulate("screen", "dark")
	r.finds(paper+".match(/\\d+/g).every(channel => channel < 48)", "true")
	r.Emulate("print", "dark")
	r.finds(paper, "rgb(255, 255, 255)")
	r.seesOnly("nav, .filter", "")
	r.Emulate("screen", "light")

	r.Do(chromedp.EmulateViewport(360, 740, chromedp.EmulateMobile, chromedp.EmulateTouch))
	r.finds(fitsWidth+" && innerWidth", "360")
	r.Do(chromedp.TapXY(r.Point(cpuChart, 0.5)))
	r.sees("#tip", "Pending 15.25")
	r.finds("(b => b.left >= 0 && b.right <= innerWidth)(document.querySelector('#tip').getBoundingClientRect())", "true")
	r.Do(chromedp.EmulateViewport(1280, 900))

	// Mail strips scripts.
	r.Open(u.write("mailed.html", regexp.MustCompile(`(?s)<script.*?</script>`).ReplaceAllString(readFile(t, path), "")))
	r.sees("main", "6 pods were pending", "peak 171Gi", "general-a short of memory by 4.8Gi", "auth-service")
	r.spans(cpuChart+" .pending.area", "0-100")
	r.seesOnly("input[type=search], button", "")

	r.read(u, "--at", "2026-03-03")
	r.sees("#findings article:first-child", "6 pods are pending", "general-a: short of memory by 4.8Gi")
	r.sees("header", "5 nodes", "2 snapshots")
	r.sees("#cluster", "26.225 requested of 55.55, and 15.25 pending", "102.2Gi requested of 214Gi, and 68.8Gi pending")
	r.sees("#pools tbody tr", "general 2 of 3 open 23.73 50% 6.12 90Gi 59% 10.6Gi")
	r.sees("#changes", "Allocatable CPU -7.91, memory -30Gi.", "6 pods newly pending", "general-c cordoned", "first choice (spot) to its second choice (on-demand)")
	r.hover("#nodes .closed", 0.5, "general-c", "cordoned")

	// As text, 1000Mi would come after 8Gi, and 8Gi after 36.8Gi.
	const names, byMemory = "#workloads tbody td:first-child", "#workloads th:nth-child(6) button"
	r.Do(chromedp.Click(chromedp.CSS(byMemory)))
	r.seesOnly(names, "checkout | train | feature-worker | catalog | postgres | log-agent | auth-service | finetune")
	r.Do(chromedp.Click(chromedp.CSS(byMemory)), chromedp.SendKeys(chromedp.CSS("#workloads input"), "ML/"))
	r.seesOnly(names+", #workloads .filter span", "3 of 8 | finetune | feature-worker | train")

	r.read(u, "-n", "shop", "--at", "2026-03-03", "--baseline", "first")
	r.sees("#findings", "3 pods in shop are pending", "Pool gpu has no GPU free")
	r.seesOnly("#namespaces tbody td:first-child", "shop")
}

func TestReportOfTooLittle(t *testing.T) {
	u, r, night := newUser(t), newReader(t), testenv.Fixture("incident/dumps/2026-03-03T0200Z")
	r.read(u, "--from", night)
	r.sees("main", "6 pods are pending", "26.225 requested of 55.55", "too few for a forecast", "general-c cordoned")
	r.seesOnly(".chart, #changes, #incident, .caveat", "")

	r.read(u, "--from", filepath.Join(night, "nodes.json"))
	r.sees("main", "What is pending is unknown: the dump held no Pod", "55.55 allocatable; requests unknown")
	wantSilentOn(t, r.Text("main > :not(#spot)"), " 0%", "No pod is", "NaN")
	r.seesOnly(".meter:not(.spot), #workloads", "")

	r.read(u, "--from", filepath.Join(night, "pods.json"))
	r.sees("main", "6 pods are pending", "the dump held no Node", "26.225 requested of an unknown total, and 15.25 pending", "checkout shop 3 5.25")
	wantSilentOn(t, r.Text("main"), "%", "NaN")
	r.seesOnly("#nodes, #pools", "")
}

func TestReportDrawsGapsAndForecasts(t *testing.T) {
	// Demand in pool a grows by a quarter of a core a day, and meets its 10 cores on March 31.
	u, r := newUser(t), newReader(t)
	args := []string{"import", "--each"}
	for _, day := range []int{1, 2, 3, 4, 5, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21} {
		objects := []string{sketch.Node("a1", "a"), sketch.Node("b1", "b")}
		if day != 14 {
			objects = append(objects, sketch.Pod("ns/web", "a1", fmt.Sprintf("cpu: %dm", 2250+250*day)))
		}
		args = append(args, u.sketch(fmt.Sprintf("2026-03-%02dT0200Z", day), objects...))
	}
	u.ok(args...)
	r.read(u)
	r.sees("#findings article:first-child", "Pool a runs out of CPU around 2026-03-31, 10 days after")
	r.sees("#cluster", "1 gap, from 2026-03-05 02:00 UTC to 2026-03-11 02:00 UTC", "missing from 1 snapshot")

	// The axis has 20 days behind it and 12 ahead. Day 14 has its nodes, but no pods.
	const pool = ".table + .pool figure:first-child .plot"
	r.seesOnly(cpuChart+" .label.flag", "a runs out Mar 31")
	r.spans(pool+" .gap", "13-31")
	r.spans(pool+" .allocatable.area", "0-13,31-63")
	r.spans(pool+" .requested.area", "0-13,31-38,44-63")
	r.spans(pool+" .forecast.line, "+pool+" .full.dot", "63-100,94-94")
	r.spans("#namespaces .layer.area", "0-20,50-60,70-100")
	r.hover(pool, 0.22, "No snapshots")
	r.hover(pool, 13.0/32, "2026-03-14", "Allocatable 10", "Requested unknown")
	r.hover(pool, 0.999, "Forecast for 2026-04-02", "Likely 10.5")
}

func TestReportShowsMarkupAsText(t *testing.T) {
	markup := func(id string) string {
		return `</script></svg></title>"'><img src=data:, onerror=alert(1) class=planted><b class=planted>&lt;` + id
	}
	quoted := func(id string) string { return fmt.Sprintf("%q", markup(id)) }
	u, r := newUser(t), newReader(t)
	// A slash would end the namespace in a workload's name, and Kubernetes allows none there.
	namespace := `<b class=planted>ns`
	for day, version := range []string{"old", "new"} {
		labels := fmt.Sprintf("cloud.google.com/gke-nodepool: %s, cloud.google.com/compute-class: %s, topology.kubernetes.io/zone: %s, note: %s",
			quoted("pool"), quoted("class"), quoted("zone"), quoted(version+"-label"))
		u.ok("import", "--cluster", "<b class=planted>cluster", u.sketch(fmt.Sprintf("2026-03-0%dT0200Z", day+1),
			strings.Replace(sketch.Node(quoted("node"), "POOL"), "cloud.google.com/gke-nodepool: POOL", labels, 1), sketch.Node("plain", `"a\u202eb"`),
			sketch.Pod(fmt.Sprintf("%q/web", namespace), "plain", "cpu: 5"),
			strings.Replace(sketch.Pod("a/big", "", "cpu: 50"), "phase: Pending",
				"phase: Pending, conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: "+quoted("message")+"}]", 1),
			"{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: a, name: web, uid: d}, spec: {template: {metadata: {annotations: {"+
				quoted("annotation")+": "+quoted(version)+"}}}}}",
			"{apiVersion: v1, kind: Event, metadata: {namespace: a, name: e}, type: Warning, reason: FailedScheduling, message: "+quoted("message")+
				", involvedObject: {kind: Pod, namespace: a, name: big}}"))
	}
	r.read(u)
	r.finds("document.title", "<b class=planted>cluster: capacity on 2026-03-02 02:00 UTC")
	r.sees("#pools h3", markup("pool"), `a\u202eb`)
	r.sees("#spot h4", markup("class"))
	r.sees("#changes", markup("new-label"), markup("annotation"))
	r.sees("#pending", markup("message"), markup("node"))
	r.sees("#namespaces .plot .name", namespace)
	r.hover("#namespaces .plot", 0.5, namespace)
	r.hover(`#nodes [title*="onerror"]`, 0.5, markup("node"), markup("zone"))
	r.finds("document.querySelectorAll('.planted, img, .plot svg :not(path)').length", "0")
	if violations := r.Violations(); violations != nil {
		t.Fatal(violations)
	}

	// Were markup to slip through after all, the page's policy would stop it. This also shows that the tab sees such things.
	r.finds(`fetch("data:,reached").then(() => "reached", () => "refused")`, "refused")
	r.finds(`(document.body.append(Object.assign(document.createElement("script"), {text: "window.ran = true"})), window.ran)`, "undefined")
	r.Eval("new Promise(requestAnimationFrame)")
	wantContains(t, strings.Join(r.Violations(), "\n"), "Content Security Policy")
	r.Open(u.write("asks.html", `<link rel=icon href=data:,><link rel=stylesheet href="file://`+u.write("beside.css", "")+`">`))
	wantContains(t, strings.Join(r.Violations(), "\n"), "request for file://")
}

// repeatForAYear fills the 365 days up to the newest snapshot with copies of those in the archive.
func (u *user) repeatForAYear(cluster string) {
	u.t.Helper()
	models := u.collected(cluster)
	stamp := func(seconds int64) string { return time.Unix(seconds, 0).UTC().Format("20060102T150405Z") }
	for back := len(models); back < 365; back++ {
		model, at := models[back%len(models)], models[len(models)-1].Time-int64(back)*86400
		moved, repeat := strings.NewReplacer(fmt.Sprint(model.Time), fmt.Sprint(at), stamp(model.Time), stamp(at)), *model
		repeat.Time, repeat.Files = at, nil
		for _, file := range model.Files {
			original := filepath.Join(u.archive, file.Path)
			file.Path = moved.Replace(file.Path)
			if err := os.MkdirAll(filepath.Dir(filepath.Join(u.archive, file.Path)), 0o700); err != nil {
				u.t.Fatal(err)
			}
			if err := os.Link(original, filepath.Join(u.archive, file.Path)); err != nil {
				u.t.Fatal(err)
			}
			repeat.Files = append(repeat.Files, file)
		}
		manifest, _ := repeat.Encode()
		u.write("archive/snapshots/cluster="+cluster+"/"+stamp(at)+".json", string(manifest))
	}
}

func TestReportOfAYearOfTheLargestCluster(t *testing.T) {
	const nodes, pools = 5000, 400
	u, r := newUser(t), newReader(t)
	for day := 1; day <= 2; day++ { // Every figure differs from one day to the next, so that no line is a short one.
		var objects []string
		for i := range nodes - pools*(2-day) {
			name := fmt.Sprintf("gke-production-europe-west4-pool-%03d-5f3a9c1e-%04d", i%pools, i)
			objects = append(objects, sketch.Node(name, fmt.Sprint("pool-", i%pools)))
			if i < 2*pools {
				objects = append(objects, sketch.Pod(fmt.Sprintf("team%d/app%d", i%40, i), name, fmt.Sprintf("cpu: %dm, memory: %dMi", 3001*day+i, 4001*day+i)))
			}
		}
		u.ok("import", "--cluster", "big", u.sketch(fmt.Sprintf("2026-03-0%dT0200Z", day), objects...))
	}
	u.repeatForAYear("big")
	size := len(readFile(t, r.read(u)))
	if t.Logf("%d bytes", size); size >= 5_000_000 {
		t.Errorf("the page has %d bytes", size)
	}
	r.sees("header", "5,000 nodes", "365 snapshots")
	r.sees("#cluster", "5,121 requested of 50,000") // 800 × 6.002 + (0 + 1 + ... + 799) / 1000
	r.finds("['.dense i', '#pools tbody tr', '#workloads tbody tr'].map(all => document.querySelectorAll(all).length)", "5000,400,800")
	r.finds("document.querySelectorAll('.pool').length > 200 && "+fitsWidth, "true")
	r.hover(".dense i", 0.5, "gke-production-europe-west4-pool-", "Pods 1 of 110")

	// That node is 68% full by CPU, and 85% by memory.
	const shade = "(shaded => shaded('.dense i') == shaded('.shades .%s'))(all => getComputedStyle(document.querySelector(all)).backgroundColor)"
	r.finds(fmt.Sprintf(shade, "f3"), "true")
	r.Do(chromedp.Click(chromedp.CSS("#shade-cpu")))
	r.finds(fmt.Sprintf(shade, "f2"), "true")
}
