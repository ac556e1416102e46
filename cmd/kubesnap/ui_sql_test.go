package main

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"

	"kubesnap/internal/testenv"
)

func sqlAddress(script string) string { return "/sql?q=" + url.QueryEscape(script) }

// fetchWithToken asks as a proxy that has the token would.
func (ui runningUI) fetchWithToken(t *testing.T, address string) string {
	t.Helper()
	_, body := ui.fetch(t, http.MethodGet, address, ui.token())
	return body
}

func TestTheSQLPage(t *testing.T) {
	t.Parallel()
	u := newIncidentUser(t)
	v := newVisitor(t, u)
	if strings.Contains(v.address(), "token") || v.Eval("document.cookie + document.referrer") != "" {
		t.Errorf("a page at %s can see the token or the cookie", v.address())
	}
	sameAsCommand := func() {
		t.Helper()
		var rows []map[string]any
		v.commandJSON("query", &rows)
		var want []map[string]string
		for _, row := range rows {
			want = append(want, map[string]string{})
			for name, value := range row {
				if number, isNumber := value.(float64); isNumber {
					value = strconv.FormatFloat(number, 'f', -1, 64)
				}
				want[len(want)-1][name] = strings.Replace(fmt.Sprint(value), "<nil>", "NULL", 1)
			}
		}
		if diff := cmp.Diff(want, v.table("#table-rows")); diff != "" || len(want) == 0 {
			t.Errorf("%s: %s", v.address(), diff)
		}
	}

	v.visit("/sql?at=2026-03-03")
	v.screenshot("sql-empty")
	v.Eval(`document.querySelector("textarea").value = "-- By namespace\nSELECT namespace, count(*) AS pods, sum(cpu_req) AS cpu, NULL AS nothing\nFROM pods GROUP BY 1 ORDER BY 2 DESC, 1"`)
	v.Eval(`document.querySelector("textarea").focus()`)
	v.Leave(func() { v.Do(chromedp.KeyEvent("\r", chromedp.KeyModifiers(chromedp.ModifierCtrl))) })
	wantContains(t, v.address(), "at=2026-03-03", "q=--+By+namespace")
	v.finds("document.activeElement.name", "q")
	sameAsCommand()
	v.follow(".views a", "Chart")
	v.finds(`document.querySelector(".bars .meter i").style.width`, "100%")
	v.screenshot("sql-bars")

	v.follow("#cookbook a", "fullest-nodes")
	v.sees("#commands", "kubesnap query fullest-nodes --at 2026-03-03T02:00:00Z")
	sameAsCommand()
	v.screenshot("sql")
	v.Eval(`(lookup => { lookup.value = "cpu_alloc"; lookup.dispatchEvent(new Event("input")) })(document.querySelector("#lookup"))`)
	v.Eval(`document.querySelector("textarea").select(), document.querySelector("#schema li:not([hidden]) button").click()`)
	v.finds(`document.querySelector("textarea").value`, "cpu_alloc")

	v.visit(sqlAddress("SELECT snapshot_time, pool, count(*) AS nodes, sum(mem_alloc) AS memory\nFROM history.nodes GROUP BY ALL") + "&view=chart")
	v.screenshot("sql-lines")
	v.hover(".plot", 0.99, "general", strings.TrimSpace(u.ok("query", "-H", "SELECT count(*) FROM nodes WHERE pool = 'general'").stdout))

	v.visit(sqlAddress("SELECT range AS n FROM range(10001)") + "&rows.sort=-n&rows.page=2")
	v.sees(".result .caveat", "cut at the limit of 10,000 rows")
	v.seesOnly("#table-rows tr:first-child td", "9974")

	const hostile = `</textarea><img src=x onerror=alert(1)>`
	script := fmt.Sprintf(`SELECT '%s' AS "%[1]s", '=1+1' AS formula, 1 AS n`, hostile)
	for _, view := range []string{"chart", "table"} {
		v.visit(sqlAddress(script) + "&view=" + view)
		v.sees(".result", hostile)
		v.finds(`document.querySelectorAll("main img").length + document.querySelector("textarea").value`, "0"+script)
	}
	csv := v.fetchWithToken(t, v.Eval(`document.querySelector("#csv").getAttribute("href")`))
	if want := hostile + ",formula,n\n" + hostile + ",'=1+1,1\n"; csv != want {
		t.Errorf("the CSV is %q", csv)
	}

	v.visit(sqlAddress("SELECT name, cpu_request FROM pods -- --typo"))
	v.sees(".problem", "there is no column cpu_request; did you mean cpu_req?", "FROM pods -- --typo", "^")
	v.screenshot("sql-error")
}

func TestSQLInTheExplorerIsConfined(t *testing.T) {
	t.Parallel()
	u := newIncidentUser(t)
	beside := filepath.Join(u.archive, "notes.txt")
	u.check(os.WriteFile(beside, []byte("hunter2"), 0o600))
	patient, hasty := u.startUI("--sql-timeout", "5m", "--memory-limit", "256Mi"), u.startUI("--sql-timeout", "1s")
	for _, c := range []struct {
		ui            runningUI
		address, want string
	}{
		{patient, sqlAddress("FROM read_text('" + beside + "')"), "Queries read only the archive"},
		{patient, sqlAddress("CREATE TEMP TABLE left_behind AS SELECT 1"), "has no result to show"},
		{patient, sqlAddress("FROM left_behind"), "here is no table left_behind"},
		{patient, sqlAddress("DELETE FROM pods"), "DELETE is not allowed"},
		{patient, sqlAddress("SELECT len(list(range)) FROM range(1000000000)"), "would not fit in 256Mi"},
		// DuckDB's own limit does not count this.
		{patient, sqlAddress("SELECT length(repeat('x', 600000000 + range)) FROM range(1)"), "would not fit in 256Mi"},
		{patient, sqlAddress("SELECT repeat('x', 1000) FROM range(1000000000000)"), "cut at the limit of 10,000 rows"},
		{patient, sqlAddress("SELECT repeat('x', 5000000) FROM range(5)"), "cut after 3 rows"},
		{patient, "/sql.csv?q=FROM+range(20000)", "\n19999\n"},
		// Nor can DuckDB interrupt this.
		{hasty, sqlAddress("SELECT levenshtein(repeat('a', 1000000), repeat('b', 1000000))"), "stopped after 1s"},
	} {
		if page := c.ui.fetchWithToken(t, c.address); !strings.Contains(page, c.want) || strings.Contains(page, "hunter2") {
			_, answer, _ := strings.Cut(page, "<main")
			t.Errorf("%s lacks %q:\n%.900s", c.address, c.want, answer)
		}
	}
	if left, _ := filepath.Glob(filepath.Join(u.home, "kubesnap-sql-*")); len(left) > 0 {
		t.Errorf("%s were left behind", left)
	}
}

func TestTheExplorerCanStandBehindAProxy(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	path := filepath.Join(u.home, "token")
	first := u.startUI("--token-file", path, "--public-url", "https://Kubesnap.example.com:443/")
	token, err := os.ReadFile(path)
	u.check(err)
	want := "https://kubesnap.example.com/?token=" + strings.TrimSpace(string(token))
	if again := u.startUI("--token-file", path, "--public-url", "https://kubesnap.example.com"); first.link != want || again.link != want {
		t.Errorf("the links are %s and %s, want %s", first.link, again.link, want)
	}
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 {
		t.Errorf("the token's file is %v: %v", info, err)
	}
	u.check(os.WriteFile(path, []byte("short"), 0o600))
	wantContains(t, u.exits(1, "ui", "--token-file", path).stderr, "20 or more")
	wantContains(t, u.exits(2, "ui", "--public-url", "https://example.com/kubesnap").stderr, "without a path")
}

func TestSQLInTheExplorerReadsEverySource(t *testing.T) {
	t.Parallel()
	inBucket, _ := newBucketUser(t, testenv.NewBucket(t))
	recorded, fleet := newJournalled(t).user, newIncidentUser(t)
	fleet.ok("import", "--cluster", "other", "--at", "2026-03-04T00:00:00Z", incidentDump(2))
	const pods = "SELECT cluster, snapshot_ts, name FROM pods ORDER BY ALL"
	for _, c := range []struct {
		user               *user
		script, parameters string
		uiFlags, flags     []string
	}{
		{user: inBucket, script: "SELECT snapshot_ts, count(*) FROM history.pods GROUP BY 1 ORDER BY 1"},
		{user: recorded, script: pods + "; SELECT count(*) FROM changes", parameters: "&at=" + second(25), flags: []string{"--at", second(25)}},
		{user: fleet, script: "fullest-nodes", flags: []string{"--all-clusters"}},
		{user: newUser(t), script: "SELECT name FROM nodes ORDER BY 1", uiFlags: []string{"--from", incidentDump(2)}},
	} {
		got := c.user.startUI(c.uiFlags...).fetchWithToken(t, "/sql.csv?q="+url.QueryEscape(c.script)+c.parameters)
		want := c.user.ok(slices.Concat([]string{"query", c.script, "-o", "csv"}, c.uiFlags, c.flags)...).stdout
		if got != want || strings.Count(got, "\n") < 3 {
			t.Errorf("%s\n got: %.2000s\nwant: %s", c.script, got, want)
		}
	}
}
