package main

import (
	"bufio"
	"fmt"
	"html"
	"io"
	"log"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"kubesnap/internal/lists"
)

// ui is a running kubesnap ui.
type ui struct {
	origin, token string
	// stop ends it, and gives its peak of memory.
	stop func() timing
}

// startUI gives the server a cache of its own, so that it and the commands do no work for each other.
func (b *bench) startUI(archive string) *ui {
	home := filepath.Join(b.scratch, "ui-home")
	check(os.MkdirAll(home, 0o700))
	cmd, reading := measured(home, b.command(archive, "ui")...)
	printed := bufio.NewReader(must(cmd.StdoutPipe()))
	check(cmd.Start())
	link := must(url.Parse(strings.TrimSpace(must(printed.ReadString('\n')))))
	u := &ui{origin: "http://" + link.Host, stop: func() timing {
		check(cmd.Process.Signal(os.Interrupt))
		check(cmd.Wait())
		return reading()
	}}
	u.token = link.Query().Get("token")
	u.open("/", "")
	return u
}

// open times a page, which must show some text. Commas are ignored.
func (u *ui) open(address, text string) timing { return u.fetch(address, text, "document") }

func (u *ui) fetch(address, text, destination string) timing {
	request := must(http.NewRequest(http.MethodGet, u.origin+address, nil))
	request.Header.Set("Sec-Fetch-Dest", destination)
	request.Header.Set("Authorization", "Bearer "+u.token)
	start := time.Now()
	response, err := http.DefaultClient.Do(request)
	check(err)
	t := timing{stdout: string(must(io.ReadAll(response.Body)))}
	check(response.Body.Close())
	t.seconds = time.Since(start).Seconds()
	if response.StatusCode != http.StatusOK || strings.Contains(t.stdout, `class="problem"`) || !strings.Contains(strings.ReplaceAll(t.stdout, ",", ""), text) {
		u.stop()
		_, answer, _ := strings.Cut(t.stdout, "<main")
		log.Fatalf("%s (%s) does not show %q:\n%.2000s", address, response.Status, text, answer)
	}
	return t
}

// lateParts finds what a page's script would fetch next.
var lateParts = regexp.MustCompile(`href="([^"]*)" data-follows|data-address="([^"]*)"`)

// openWhole adds the time of those parts.
func (u *ui) openWhole(address, text string) timing {
	t := u.open(address, text)
	for _, part := range lateParts.FindAllStringSubmatch(t.stdout, -1) {
		t.seconds += u.fetch(html.UnescapeString(part[1]+part[2]), "</main>", "empty").seconds
	}
	return t
}

// uiPage is an address, and the commands that give the same answer. In all of them, AT and BEFORE stand for the times of a night and of the one before.
type uiPage struct {
	name, address, shows string
	commands             []string
}

// withSpaces lets a word of a command have spaces, written as in an address.
var withSpaces = strings.NewReplacer("+", " ").Replace

func (p uiPage) at(night int) uiPage {
	stamp := func(night int) string { return firstSnapshot.AddDate(0, 0, night).Format(time.RFC3339) }
	dated := strings.NewReplacer("AT", stamp(night), "BEFORE", stamp(night-1)).Replace
	return uiPage{p.name, dated(p.address), p.shows, lists.Map(p.commands, dated)}
}

func (b *bench) uiPages(archive string) []uiPage {
	pool := b.ask(archive, "SELECT mode(pool) FROM nodes")
	const sql = "SELECT+mode(namespace)+FROM+pods"
	namespace := b.ask(archive, withSpaces(sql))
	node := b.ask(archive, "SELECT name FROM history.nodes GROUP BY name ORDER BY count(*) DESC, name LIMIT 1")
	return []uiPage{
		{"cluster", "/cluster?at=AT", "requested of", []string{"report --out - --at AT"}},
		{"pool", "/pool?at=AT&name=" + pool, "Pool " + pool + " costs", []string{
			"capacity --by pool --at AT", "capacity --by node --at AT", "trend --until AT", "cost --by pool --at AT",
		}},
		{"namespace", "/namespace?at=AT&name=" + namespace, "Namespace " + namespace + " costs", []string{
			"capacity --by workload --at AT -n " + namespace, "trend --until AT -n " + namespace, "cost --at AT -n " + namespace, "why-pending --at AT -n " + namespace,
		}},
		{"diff", "/diff?at=AT", "kind=Node", []string{"diff BEFORE AT --top 0"}},
		{"node", "/object?at=AT&kind=Node&name=" + node, "kubeletVersion", []string{
			"get node " + node + " -o yaml --at AT", "trend node/" + node + " --top 0", "timeline node/" + node + " --top 0",
		}},
		{"search", "/search?at=AT&q=" + node, "kind=Node", []string{"find " + node}},
		{"incident", "/incident?at=AT", "Markdown", []string{"timeline --until AT --top 0"}},
		{"what-if", "/what-if?at=AT&lose=zone=us-central1-a", "--lose zone=", []string{"what-if --at AT --lose zone=us-central1-a"}},
		{"SQL", "/sql?at=AT&q=" + sql, ">" + namespace + "<", []string{"query --at AT " + sql}},
	}
}

// runAll adds up the times of a page's commands.
func (b *bench) runAll(archive string, p uiPage) (all timing) {
	for _, command := range p.commands {
		t := b.once(b.command(archive, lists.Map(strings.Fields(command), withSpaces)...)...)
		all.seconds, all.megabytes = all.seconds+t.seconds, max(all.megabytes, t.megabytes)
	}
	return all
}

// explorer gives every run a night that neither side has seen, so that no answer is merely remembered.
func (b *bench) explorer() {
	if least := 3*b.runs + 2; b.nights < least {
		log.Fatalf("%d runs need at least %d nights", b.runs, least)
	}
	year := b.repeated("ui", b.threeDays(), b.nights, 24*time.Hour)
	pages, newest := b.uiPages(year), b.nights-1
	u := b.startUI(year)
	for _, p := range pages { // Both sides sum up the history once.
		u.openWhole(p.at(newest).address, p.shows)
		b.runAll(year, p.at(newest))
	}
	u.stop()

	// A reader looks at a page for this long, in which the server may work out the next.
	const glance = 2 * time.Second
	for _, p := range pages {
		u, night := b.startUI(year), newest
		page := func() timing {
			night--
			defer time.Sleep(glance)
			return u.openWhole(p.at(night).address, p.shows)
		}
		farPage := func() timing {
			night--
			return page()
		}
		commands := func() timing { return b.runAll(year, p.at(night)) }
		results := race(b.runs, farPage, commands, page, commands)
		u.stop()
		within(fmt.Sprintf("The %s page, on 15,000 pods and %d nights", p.name, b.nights), results[0], "Its commands", results[1], 1, 0)
		within("Moving it to the next snapshot", results[2], "Its commands", results[3], 0.5, 0)
	}
	under("`ui` with ten readers, each at a night of their own", b.tenReaders(year, pages))
}

func (b *bench) tenReaders(archive string, pages []uiPage) timing {
	u := b.startUI(archive)
	var readers sync.WaitGroup
	for reader := range 10 {
		readers.Go(func() {
			night := 1 + reader*(b.nights-1)/10
			for _, p := range pages {
				u.openWhole(p.at(night).address, p.shows)
			}
			u.open(uiPage{address: "/cluster?at=AT&simulate=AT"}.at(night).address, "losing")
		})
	}
	readers.Wait()
	return u.stop()
}

// largestPages opens the pages that take the most memory, one after another, on the largest cluster.
func (b *bench) largestPages(archive string, d dump) timing {
	at, began := "="+b.ask(archive, "SELECT to_utc(snapshot_ts) FROM snapshots"), time.Now()
	pool, namespace := b.ask(archive, "SELECT mode(pool) FROM nodes"), b.ask(archive, "SELECT mode(namespace) FROM pods")
	u := b.startUI(archive)
	u.open("/cluster?details"+at, fmt.Sprint(d.Pending, " pods are pending"))
	u.open("/pool?name="+pool, "Pool "+pool+" costs")
	u.open("/namespace?name="+namespace, "Namespace "+namespace+" costs")
	u.open("/incident", "Markdown")
	u.open("/what-if?lose=zone=us-central1-a", fmt.Sprint(d.RunningInZoneA, " displaced pods"))
	u.open("/cluster?simulate"+at, "losing")
	t := u.stop()
	t.seconds = time.Since(began).Seconds()
	return t
}
