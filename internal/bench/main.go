// Bench measures kubesnap and comparable tools in one run, checks every answer, and
// prints the ratios as a Markdown table. `make bench` runs it.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"kubesnap/internal/testenv"
)

// bench holds what the measurements share.
type bench struct {
	kubesnap, jq, duckdb string
	// release is an earlier binary to compare with, or "".
	release string
	// data keeps generated dumps between runs; scratch is emptied by each.
	data, scratch string
	runs          int
	// nights is the length of the history that the group ui reads.
	nights int
	// env has more variables for the commands.
	env []string
}

// released measures the last release in place of this one.
func (b *bench) released() *bench {
	released := *b
	released.kubesnap, released.scratch = b.release, filepath.Join(b.scratch, "released")
	check(os.MkdirAll(released.scratch, 0o700))
	return &released
}

func main() {
	measureIfAsked()
	groups := []struct {
		name string
		run  func(*bench)
	}{
		{"import", (*bench).importDumps},
		{"large", (*bench).largeCluster},
		{"decisions", (*bench).decisions},
		{"trials", (*bench).trials},
		{"plans", (*bench).plans},
		{"query", (*bench).newestSnapshot},
		{"history", (*bench).history},
		{"first", (*bench).firstRuns},
		{"recorded", (*bench).recordedSecond},
		{"sizes", (*bench).sizes},
		{"fleet", (*bench).fleet},
		{"ui", (*bench).explorer},
		{"hourly", (*bench).hourlyYear},
		{"audit", (*bench).auditLogs},
		{"collect", (*bench).collect},
		{"backfill", (*bench).backfill},
	}
	binary := flag.String("kubesnap", "bin/kubesnap", "the binary to measure")
	release := flag.String("release", "", "the absolute path of the last release's binary, without which the rows that compare with it are left out")
	dir := flag.String("dir", "bin/bench", "where to keep about 10 GB of generated data")
	only := flag.String("only", "", "some of import, large, decisions, trials, plans, query, history, first, recorded, sizes, fleet, ui, hourly, audit, backfill and collect, with commas between")
	runs := flag.Int("runs", 5, "runs of each command; the median counts")
	nights := flag.Int("nights", 365, "nightly snapshots in the archive of the group ui")
	flag.Parse()
	log.SetFlags(0)

	root := must(filepath.Abs(*dir))
	b := &bench{
		kubesnap: must(filepath.Abs(*binary)), release: *release, runs: *runs, nights: *nights,
		jq:     filepath.Join(must(testenv.Toolset{Name: "jq", Packages: []string{"jq"}}.Install()), "jq"),
		duckdb: filepath.Join(must(testenv.DuckDB.Install()), "duckdb"),
		data:   filepath.Join(root, "data"), scratch: filepath.Join(root, "scratch"),
	}
	check(os.RemoveAll(b.scratch))
	check(os.MkdirAll(b.scratch, 0o700))
	fmt.Printf("%d cores, %s/%s, %s, DuckDB shell %s\n\n", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH,
		strings.TrimSpace(b.once(b.jq, "--version").stdout), strings.Fields(b.once(b.duckdb, "--version").stdout)[0])
	fmt.Print("| Work | kubesnap | Compared with | Ratio | Target | Met |\n|---|---|---|---|---|---|\n")
	for _, group := range groups {
		if *only == "" || slices.Contains(strings.Split(*only, ","), group.name) {
			group.run(b)
		}
	}
	check(os.RemoveAll(b.scratch))
}

// row prints one line of the table.
func row(work string, ours fmt.Stringer, beside, ratio, target string, met bool) {
	verdict := map[bool]string{true: "yes", false: "**no**"}[met]
	fmt.Printf("| %s | %s | %s | %s | %s | %s |\n", work, ours, beside, ratio, target, verdict)
}

// faster prints a row whose target is to be at least so many times as fast as a peer.
func faster(work string, ours timing, peerName string, peer timing, times float64) {
	ratio := peer.seconds / ours.seconds
	row(work, ours, peerName+" "+peer.String(), fmt.Sprintf("%.1f times as fast", ratio), fmt.Sprintf("at least %g", times), ratio >= times)
}

// within prints a row whose target is to take at most so many times as long as
// something else and, unless it is 0, less than so much memory.
func within(work string, ours timing, baseName string, base timing, times, megabytes float64) {
	ratio, target := ours.seconds/base.seconds, fmt.Sprintf("at most %g", times)
	if megabytes > 0 {
		target += fmt.Sprintf(", under %g MB", megabytes)
	}
	row(work, ours, baseName+" "+base.String(), fmt.Sprintf("%.2f times as long", ratio), target,
		ratio <= times && (megabytes == 0 || ours.megabytes < megabytes))
}

// mostMegabytes is what any command may take, on the largest cluster and on the longest history.
const mostMegabytes = 512

// under prints a row whose target is only one of memory.
func under(work string, ours timing) {
	row(work, ours, "", "", fmt.Sprintf("under %d MB", mostMegabytes), ours.megabytes < mostMegabytes)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// wantAnswer ends the run on a wrong answer: its speed would mean nothing.
func wantAnswer(what, got, want string) {
	if strings.TrimSpace(got) != strings.TrimSpace(want) {
		log.Fatalf("%s is wrong\n got: %.2000s\nwant: %.2000s", what, got, want)
	}
}
