package main

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

func (b *bench) newestSnapshot() {
	d := b.generated(referencePods, 0)
	jq := []string{b.jq, "-r", jqMillicores + `[.items[] | [.metadata.namespace, millicores]] | group_by(.[0])[] | "\(.[0][0]),\(map(.[1]) | add)"`, d.podsFile()}
	want := b.once(jq...).stdout
	const sql = "SELECT namespace, round(1000 * sum(cpu_req)) FROM pods GROUP BY 1 ORDER BY 1"
	one := b.answering(want, b.query(b.repeated("one", []dump{d}, 1, time.Hour), sql)...)
	hourly := b.answering(want, b.query(b.repeated("hourly", []dump{d}, 8760, time.Hour), sql)...)
	results := race(5*b.runs, one, hourly)
	faster("A sum by namespace", results[0], "jq", race(b.runs, b.answering(want, jq...))[0], 30)
	within("The same with 8,760 snapshots", results[1], "One snapshot", results[0], 1.5, 0)
}

func (b *bench) history() {
	const nights = 365
	days := b.threeDays()
	year := b.repeated("year", days, nights, 24*time.Hour)
	var want strings.Builder
	for night := range nights {
		fmt.Fprintf(&want, "%d,%d\n", firstSnapshot.AddDate(0, 0, night).Unix(), days[night%len(days)].Millicores)
	}
	const sql = "SELECT snapshot_ts, round(1000 * sum(cpu_req))::BIGINT FROM %s GROUP BY 1 ORDER BY 1"
	// Both must show the last night's demand, which the query above does not give.
	demand := b.ask(year, "SELECT sum(cpu_eff) FROM pods WHERE phase = 'Running'")
	results := race(2*b.runs+1,
		b.answering(want.String(), b.duckdbShell(fmt.Sprintf(sql, "'"+year+"/pods/*/*/*.parquet'"))...),
		b.answering(want.String(), b.query(year, fmt.Sprintf(sql, "history.pods"))...),
		b.showing(demand, year, "trend", "--since", "first"), b.showing(demand, year, "report", "--since", "first", "--out", "-"),
		b.costOfYear(year, 24))
	const peer = "That sum in the DuckDB shell"
	within("A sum by snapshot over 365", results[1], peer, results[0], 1.65, 0)
	within("`trend` over those 365", results[2], peer, results[0], 1.65, 0)
	within("`report` over those 365", results[3], peer, results[0], 5, 0)
	within("`cost` by namespace over those 365", results[4], peer, results[0], 3, 0)
}

// costOfYear must come to each snapshot's nodes at the default rates, for so many hours.
func (b *bench) costOfYear(year string, hours float64) func() timing {
	const sql = "SELECT sum(cpu_cap * if(is_spot, 0.006655, 0.031611) + mem_cap / 2 ** 30 * if(is_spot, 0.000892, 0.004237) + coalesce(gpu_alloc, 0) * 0.95) FROM history.nodes"
	want := math.Round(hours * must(strconv.ParseFloat(b.ask(year, sql), 64)))
	return b.reporting(int64(want), "sum([].[cpu_cost, mem_cost, gpu_cost][])", year, "cost", "--since", "first", "--until", fmt.Sprint(firstSnapshot.AddDate(1, 0, 0).Unix()-1))
}

func (b *bench) fleet() {
	const clusters = 200
	days := b.threeDays()
	name := func(i int) string { return fmt.Sprintf("cluster-%03d", i) }
	fleet := b.linked("fleet", days, clusters, func(i int) (string, time.Time) { return name(i), firstSnapshot })
	var requested strings.Builder
	allocatable := map[string]int64{}
	for i := range clusters {
		fmt.Fprintf(&requested, "%s,%d\n", name(i), days[i%len(days)].Millicores)
		allocatable[name(i)] = days[i%len(days)].Allocatable
	}
	capacity := func() timing {
		t := b.once(b.kubesnap, "capacity", "--archive", fleet, "--all-clusters", "-o", "json")
		var pools []struct {
			Cluster string  `json:"cluster"`
			Cores   float64 `json:"cpu_alloc"`
		}
		check(json.Unmarshal([]byte(t.stdout), &pools))
		got := map[string]int64{}
		for _, pool := range pools {
			got[pool.Cluster] += int64(math.Round(1000 * pool.Cores))
		}
		wantAnswer("each cluster's allocatable CPU", fmt.Sprint(got), fmt.Sprint(allocatable))
		return t
	}
	sum := append(b.query(fleet, "SELECT cluster, round(1000 * sum(cpu_req)) FROM pods GROUP BY 1 ORDER BY 1"), "--all-clusters")
	results := race(b.runs, capacity, b.answering(requested.String(), sum...))
	within("`capacity --all-clusters`, 200 of 15,000 pods", results[0], "A sum by cluster", results[1], 5, 0)
}

// hourlyYear measures memory, which needs only one run. Each starts with an empty cache.
func (b *bench) hourlyYear() {
	days := b.threeDays()
	year := b.repeated("hourly-year", days, 8760, time.Hour)
	demand := b.ask(year, "SELECT sum(cpu_eff) FROM pods WHERE phase = 'Running'")
	node := b.ask(year, "SELECT name FROM history.nodes GROUP BY name HAVING count(*) = 8760 ORDER BY name LIMIT 1")
	containers := b.ask(year, "SELECT count(DISTINCT (p.namespace, workload_name, c.name)) FROM containers c JOIN pods p ON pod_uid = uid WHERE phase = 'Running' AND type = 'regular'")
	measure := func(work string, run func() timing) {
		under("`"+work+"` with 8,760 snapshots and a cold cache", b.cold(run)())
	}
	for _, command := range []struct{ args, shows string }{
		{"trend --since first", demand},
		{"report --since first --out -", demand},
		{"timeline node/" + node + " --since first", "in 8760 of 8760 snapshots"},
		{"check --min-days-left 0 --at latest --since first -o json", `"result":"passed"`},
		{"rightsize", containers + " containers"},
		{"diff -o json", `"cpu_demand":{"before":` + demand},
		{"snapshots", "2025-12-31T23:00:00Z"},
		{"verify", "default 8760 0 0"},
		{"prune --dry-run --keep-last 3 --include-imports", "remove default 2025-12-31T21:00:00Z"},
	} {
		args := strings.Fields(command.args)
		measure(args[0], b.showing(command.shows, year, args...))
	}
	measure("cost", b.costOfYear(year, 1))
}

// decisions measures the answers that simulate, on the largest cluster. Each is the first question after an import.
func (b *bench) decisions() {
	troubled, calm := b.generated(10*referencePods, 0, "--pending", "0.022"), b.generated(10*referencePods, 0)
	b.importing("calm", calm)()
	archive, calmArchive := filepath.Join(b.scratch, "troubled"), filepath.Join(b.scratch, "calm")
	ask := func(want int64, figure, args string) func() timing {
		return b.cold(b.reporting(want, figure, archive, strings.Fields(args)...))
	}
	const displaced, running = "sum([placed, unplaced])", "sum([].pods_eff)"
	results := race(min(b.runs, 3), b.importing("troubled", troubled),
		ask(troubled.Pending, "length([?cause == 'CPU'])", "why-pending"),
		ask(troubled.RunningInZoneA, displaced, "what-if --lose zone=us-central1-a"),
		ask(troubled.Running, running, "capacity --by pool"), // It must find out in which pools each pending pod could run.
		b.cold(b.reporting(calm.Running, running, calmArchive, "capacity", "--by", "pool")))
	within("`why-pending`, 150,000 pods, 2% pending", results[1], "Their import", results[0], 0.1, mostMegabytes)
	within("`what-if --lose zone=...` on those", results[2], "Their import", results[0], 0.2, mostMegabytes)
	within("`capacity` on those", results[3], "With none pending", results[4], 2, mostMegabytes)
	report := func(archive, text string) timing { return b.cold(b.showing(text, archive, "report", "--out", "-"))() }
	within("`report` on those", report(archive, fmt.Sprint(troubled.Pending, " pods are pending")), "With none pending", report(calmArchive, "No pod is waiting for a node"), 2, mostMegabytes)
	under("`what-if --lose-each zone` on those", ask(troubled.RunningInZoneA, "losses[?name == 'us-central1-a'] | [0] | "+displaced, "what-if --lose-each zone")())
	under("`plan` on those", ask(troubled.Nodes, "sum(pools[].nodes)", "plan")())
	// The dump has no usage, but the plan is made all the same.
	under("`rightsize` on those", ask(0, "length(containers[?cpu_recommended])", "rightsize")())
	under("`timeline` on those", b.cold(b.showing(fmt.Sprintf("0/%d nodes are available", troubled.Nodes), archive, "timeline"))())
}
