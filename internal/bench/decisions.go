package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
)

// decisions measures the answers that simulate, on the largest cluster. Each is the first question after an import.
func (b *bench) decisions() {
	troubled, calm := b.generated(10*referencePods, 0, "--pending", "0.022"), b.generated(10*referencePods, 0)
	b.importing("calm", calm)()
	pending := fmt.Sprint(troubled.Pending, " pods are pending")
	results := race(min(b.runs, 3), b.importing("troubled", troubled),
		b.firstAsked("troubled", fmt.Sprintf("%s: held up by CPU (%d).", pending, troubled.Pending), "why-pending"),
		b.firstAsked("troubled", fmt.Sprintf(" %d displaced pods", troubled.RunningInZoneA), "what-if", "--lose", "zone=us-central1-a"),
		b.capacityOf("troubled", troubled), b.capacityOf("calm", calm))
	within("`why-pending`, 150,000 pods, 2% pending", results[1], "Their import", results[0], 0.1, mostMegabytes)
	within("`what-if --lose zone=...` on those", results[2], "Their import", results[0], 0.2, mostMegabytes)
	within("`capacity` on those", results[3], "With none pending", results[4], 2, mostMegabytes)
	report := []string{"report", "--out", "-"}
	within("`report` on those", b.firstAsked("troubled", pending, report...)(), "With none pending", b.firstAsked("calm", "No pod is waiting for a node", report...)(), 2, mostMegabytes)

	nodes := fmt.Sprint(troubled.Nodes)
	for _, other := range []struct{ args, shows string }{
		{"what-if --lose-each zone", fmt.Sprint(troubled.RunningInZoneA)},
		{"plan", nodes + " now"},
		{"rightsize", "No advice"}, // The dump has no usage, but the plan is made all the same.
		{"timeline", "pending: 0/" + nodes + " nodes"},
	} {
		under("`"+other.args+"` on those", b.firstAsked("troubled", other.shows, strings.Fields(other.args)...)())
	}
}

// firstAsked is a contestant that starts with an empty cache, and must show some text.
func (b *bench) firstAsked(archive, text string, args ...string) func() timing {
	return b.cold(b.showing(text, filepath.Join(b.scratch, archive), args...))
}

// capacityOf asks by pool, which must find out where each pending pod could run.
func (b *bench) capacityOf(archive string, d dump) func() timing {
	return func() timing {
		t := b.firstAsked(archive, "pool-0", "capacity", "--by", "pool", "-o", "json")()
		var pools []struct {
			Pods float64 `json:"pods_eff"`
		}
		check(json.Unmarshal([]byte(t.stdout), &pools))
		var running float64
		for _, pool := range pools {
			running += pool.Pods
		}
		wantAnswer("the pods on nodes", fmt.Sprint(running), fmt.Sprint(d.Running))
		return t
	}
}
