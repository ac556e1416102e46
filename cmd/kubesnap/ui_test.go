package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"kubesnap/cmd/kubesnap/internal/explorer"
	"kubesnap/internal/testenv/sketch"
)

// fetch asks as a program would, with that token or with none.
func (ui runningUI) fetch(t *testing.T, method, address, token string) (status int, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, ui.origin+address, nil)
	if err != nil {
		t.Fatal(err)
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	if err != nil {
		t.Fatal(err)
	}
	return reply.StatusCode, string(text)
}

func (ui runningUI) token() string {
	link, _ := url.Parse(ui.link) // It was parsed before.
	return link.Query().Get("token")
}

func (u *user) importNight(cluster string, night int, objects ...string) {
	u.t.Helper()
	u.ok("import", "--cluster", cluster, "--at", second(int64(night)*86400), u.write("night.yaml", sketch.Dump(objects...)))
}

func TestNoPageOfTheUIGivesDataWithoutTheToken(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.importNight("private", 0, sketch.Calm()...)
	ui := u.startUI()
	for _, path := range append(explorer.Paths(), "/static/style.css", "/static/../cluster", "/nowhere") {
		for _, method := range []string{http.MethodGet, http.MethodPost} {
			for _, token := range []string{"", "wrong"} {
				status, body := ui.fetch(t, method, path+"?token="+token, token)
				if status != http.StatusUnauthorized || strings.Contains(body, "cluster=private") {
					t.Errorf("%s %s with the token %q: %d\n%s", method, path, token, status, body)
				}
			}
		}
		if status, _ := ui.fetch(t, http.MethodGet, path, ui.token()); status == http.StatusUnauthorized {
			t.Errorf("%s refuses the token too", path)
		}
	}
}

func TestNoOtherLocalServerGetsTheCookie(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.importNight("private", 0, sketch.Calm()...)
	u.importNight("private", 1, sketch.Calm()...)
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "<!doctype html><p>%d cookies</p>", len(r.Cookies()))
	}))
	t.Cleanup(other.Close)
	v := newVisitor(t, u)
	v.Visit(other.URL + "/cluster")
	v.sees("p", "0 cookies")

	// A bookmark of an earlier start, and an address as the manual gives it, lead to the page all the same.
	for _, root := range []string{"/0123456789abcdef", ""} {
		v.Visit(v.origin + root + "/sql?since=first")
		v.isAt("2026-03-03 02:00:00")
	}
	v.follow("#time-earlier", "")
	v.finds("location.search", "?at=2026-03-02T02:00:00Z&since=first")
}

func TestTheUIExplainsWhatItCannotShow(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	ui := u.startUI()
	says := func(address string, wantStatus int, parts ...string) {
		t.Helper()
		status, body := ui.fetch(t, http.MethodGet, address, ui.token())
		wantContains(t, body, parts...)
		advice := regexp.MustCompile(`(?s)<div class="problem".*?</div>|<p class="caveat">.*?</p>`).FindAllString(body, -1)
		isSlow := strings.Contains(body, `class="progress"`) // Then the status was sent before the answer was known.
		if status != wantStatus && !isSlow || strings.Contains(strings.Join(advice, ""), " --") {
			t.Errorf("%s: status %d, want %d and no flags in %q", address, status, wantStatus, advice)
		}
	}
	says("/", http.StatusOK, "The archive is empty", "kubesnap collect")

	// Snapshots that arrive while it runs show.
	for _, night := range []int{0, 1, 2, 9} {
		u.importNight("shop", night, sketch.Calm()...)
	}
	says("/cluster", http.StatusOK, "Snapshot 4 of 4")
	u.importNight("shop", 10, sketch.Strained()...)
	says("/cluster", http.StatusOK, "Snapshot 5 of 5", "pending")

	says("/cluster?at=2026-03-07", http.StatusOK, "The archive has nothing for 2026-03-07", "before it, 2026-03-04 02:00 UTC", "that of 2026-03-11 02:00 UTC")
	says("/cluster?at=2020-01-01", http.StatusNotFound, "No snapshot for that time", "Its first is at 2026-03-02")
	says("/cluster?at=%3Cb%3Esoon", http.StatusBadRequest, "&lt;b&gt;soon&#34; is not a time")
	says("/cluster?at=%zz", http.StatusBadRequest, "cannot be read")
	says("/cluster?cluster=shpo", http.StatusNotFound, "No such cluster", `<a href="`+ui.root()+`/cluster?cluster=shop">shop</a>`)
	says("/diff?at=first", http.StatusOK, "Choose a later time on the time bar.")
	says("/nowhere", http.StatusNotFound, "No such page")
	u.importNight("lab", 0, sketch.Calm()...)
	says("/diff", http.StatusOK, "Choose a cluster", `<a href="`+ui.root()+`/diff?cluster=lab">lab</a>`)
}

// isAt waits for the marks too.
func (v visitor) isAt(moment string) {
	v.t.Helper()
	v.finds(`document.querySelector("#time-bar input[name=at]").value`, moment)
	v.Eval(`new Promise(function wait(done) { document.querySelector("[data-marks]") ? setTimeout(wait, 20, done) : done() })`)
}

func (v visitor) press(key string) { v.Leave(func() { v.Do(chromedp.KeyEvent(key)) }) }

// drag takes two shares of the time bar's width.
func (v visitor) drag(from, to float64, options ...chromedp.MouseOption) {
	options = append(options, chromedp.ButtonLeft, chromedp.ClickCount(1))
	start, _ := v.Point("#time-bar .rail", from)
	end, y := v.Point("#time-bar .rail", to)
	v.Leave(func() {
		v.Do(chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, start, y, options...),
			chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, end, y, options...),
			chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, end, y, options...))
	})
}

func (v visitor) titles(selector, want string) {
	v.t.Helper()
	v.finds("[...document.querySelectorAll(`"+selector+"`)].map(e => e.title).join(' | ')", want)
}

func TestTheTimeBarMovesThePage(t *testing.T) {
	t.Parallel()
	// The recording has a pod that waits from second 20 to 140, one that is there for no time at all, and a gap.
	u := newJournalled(t).user
	nights, calm := []int{0, 1, 2, 3, 8, 9}, sketch.Calm()
	for _, night := range nights {
		objects := calm
		if night == 2 {
			objects = slices.Concat(calm[1:], []string{sketch.Pod("a/one", "", "cpu: 50"), sketch.Pod("a/two", "", "cpu: 50")})
		}
		u.importNight("nightly", night, objects...)
	}
	v := newVisitor(t, u)

	v.visit("/cluster?cluster=nightly")
	v.isAt("2026-03-11 02:00:00")
	v.titles("#time-bar a.waited, #time-bar a.went", strings.Repeat(" | 2026-03-04 02:00:00: 2 pods pending, 1 node gone since the snapshot before", 2)[3:])
	v.titles("#time-bar .missed", "No snapshots from 2026-03-05 02:00:00 to 2026-03-10 02:00:00")
	v.screenshot("time-bar")
	v.press(kb.ArrowLeft)
	v.isAt("2026-03-10 02:00:00")
	v.drag(0.9, 0.23)
	v.isAt("2026-03-04 02:00:00")
	v.sees("main", "2 pods are pending")
	v.Leave(func() { v.Eval("history.back()") })
	v.isAt("2026-03-10 02:00:00")
	v.follow("#mark-earlier", "")
	v.isAt("2026-03-04 02:00:00")

	changes := v.root() + "/diff?at=2026-03-04T02:00:00Z&baseline=2026-03-03T02:00:00Z&cluster=nightly"
	sorted := `(query => (query.sort(), location.pathname + "?" + decodeURIComponent(query)))(new URLSearchParams(location.search))`
	v.follow("#time-bar a", "Compare")
	v.follow("#time-earlier", "")
	v.screenshot("time-bar-comparing")
	v.follow("#time-bar a", "Show the changes")
	v.finds(sorted, changes)
	v.visit("/cluster?cluster=nightly")
	v.drag(0.1, 0.23, chromedp.ButtonModifiers(kb.ModifierShift))
	v.finds(sorted, changes)

	v.visit("/cluster?cluster=c&bar.zoom=2m&at=" + second(19))
	v.isAt("2026-03-02 02:00:19")
	v.titles("#time-bar a.waited", "2026-03-02 02:00:20: 1 pod began to wait for a node")
	v.press(kb.ArrowRight)
	v.isAt("2026-03-02 02:00:20")
	v.sees("main", "1 pod is pending")
	v.visit("/cluster?cluster=c&bar.zoom=2m&at=" + second(155))
	v.isAt("2026-03-02 02:02:29")
	v.sees(".caveat", "lies in a gap in the recording of Pod (the watch ended)")
	v.screenshot("time-bar-recorded")
	v.press(kb.ArrowRight)
	v.isAt("2026-03-02 02:02:40")
}

func TestTheUIArrangesTablesOnTheServer(t *testing.T) {
	t.Parallel()
	u, objects := newUser(t), []string{sketch.Node("n1", "p")}
	for n := 1; n <= 60; n++ {
		objects = append(objects, sketch.Pod(fmt.Sprintf("team-%d/job", n), "n1", fmt.Sprintf("cpu: %dm", n)))
	}
	u.importNight("shop", 0, objects...)
	v := newVisitor(t, u)
	startsWith := func(namespace, extent string) {
		t.Helper()
		v.seesOnly("#table-namespaces tbody tr:first-child td:first-child, #table-namespaces .pager p", namespace+" | "+extent)
	}
	startsWith("team-60", "Rows 1–25 of 60 namespaces")
	v.follow("#table-namespaces th a", "Namespace")
	v.follow("#table-namespaces .pager a", "Next")
	startsWith("team-26", "Rows 26–50 of 60 namespaces")
	v.finds("document.activeElement.textContent", "Next")
	v.seesOnly("#table-workloads .pager p", "Rows 1–25 of 60 workloads")

	v.Eval(`document.querySelector("#table-namespaces input[type=search]").focus()`)
	v.press("team-5" + kb.Enter)
	startsWith("team-5", "Rows 1–11 of 11, filtered from 60 namespaces")
	v.Leave(func() { v.Eval("history.back()") })
	startsWith("team-26", "Rows 26–50 of 60 namespaces")
}
