package main

import (
	"strings"
	"time"
)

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
		{"check --min-days-left 0 --since first -o json", `"result":"passed"`},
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
