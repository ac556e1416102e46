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
	const night = 24 * time.Hour
	year := b.repeated("year", b.threeDays(), nights, night)
	// Both must show the last night's demand, which the query above does not give.
	demand := b.ask(year, "SELECT sum(cpu_eff) FROM pods WHERE phase = 'Running'")
	results := race(2*b.runs+1,
		b.bareSum(year, nights, night),
		b.answering(b.sumsBySnapshot(nights, night), b.query(year, fmt.Sprintf(sumBySnapshot, "history.pods"))...),
		b.showing(demand, year, "trend", "--since", "first"), b.showing(demand, year, "report", "--since", "first", "--out", "-"),
		b.costOver(year, nights, night)(b, year))
	const peer = "The bare sum"
	within("A sum by snapshot over 365", results[1], peer, results[0], 1.65, 0)
	within("`trend` over those 365", results[2], peer, results[0], 1.65, 0)
	within("`report` over those 365", results[3], peer, results[0], 5, 0)
	within("`cost` by namespace over those 365", results[4], peer, results[0], 3, 0)
}

// costOver gives the contestant for an archive or a copy of it. It must come to each snapshot's nodes at the default rates.
func (b *bench) costOver(archive string, snapshots int, step time.Duration) func(*bench, string) func() timing {
	const sql = "SELECT sum(cpu_cap * if(is_spot, 0.006655, 0.031611) + mem_cap / 2 ** 30 * if(is_spot, 0.000892, 0.004237) + coalesce(gpu_alloc, 0) * 0.95) FROM history.nodes"
	want, end := math.Round(step.Hours()*must(strconv.ParseFloat(b.ask(archive, sql), 64))), firstSnapshot.Add(time.Duration(snapshots)*step)
	return func(b *bench, archive string) func() timing {
		return b.reporting(int64(want), "sum([].[cpu_cost, mem_cost, gpu_cost][])", archive, "cost", "--since", "first", "--until", fmt.Sprint(end.Unix()-1))
	}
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
	cost := b.costOver(year, 8760, time.Hour)(b, year)
	results := race(1, b.bareSum(year, 8760, time.Hour), b.cold(cost), cost)
	within("`cost` with 8,760 snapshots and a cold cache", results[1], "The bare sum", results[0], 5, mostMegabytes)
	within("The same with a warm cache", results[2], "The bare sum", results[0], 5, mostMegabytes)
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
		b.cold(b.reporting(calm.Running, running, calmArchive, "capacity", "--by", "pool")),
		b.cold(b.answering(fmt.Sprint(troubled.Pods), append([]string{"sh", "-c", `"$@" | grep -c " [0-9]*/[0-9]* "`, "sh"}, b.command(archive, "get", "pods", "-A")...)...)))
	within("`why-pending`, 150,000 pods, 2% pending", results[1], "Their import", results[0], 0.1, mostMegabytes)
	within("`what-if --lose zone=...` on those", results[2], "Their import", results[0], 0.35, mostMegabytes)
	within("`capacity` on those", results[3], "With none pending", results[4], 2, mostMegabytes)
	within("`get pods -A` on those", results[5], "Their import", results[0], 0.3, mostMegabytes)
	report := b.cold(b.showing(fmt.Sprint(troubled.Pending, " pods are pending"), archive, "report", "--out", "-"))()
	within("`report` on those", report, "Their import", results[0], 0.5, mostMegabytes)
	under("`what-if --lose-each zone` on those", ask(troubled.RunningInZoneA, "losses[?name == 'us-central1-a'] | [0] | "+displaced, "what-if --lose-each zone")())
	under("`plan` on those", ask(troubled.Nodes, "sum(pools[].nodes)", "plan")())
	under("`plan --grow 30%` on those", ask(troubled.Nodes, "sum(pools[].nodes)", "plan --grow 30%")())
	// The dump has no usage, but the plan is made all the same.
	under("`rightsize` on those", ask(0, "length(containers[?cpu_recommended])", "rightsize")())
	under("Six pages of `ui` on those", b.largestPages(archive, troubled))
	under("`timeline` on those", b.cold(b.showing(fmt.Sprintf("0/%d nodes are available", troubled.Nodes), archive, "timeline"))())
}
