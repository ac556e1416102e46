package main

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"time"
)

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
	sum := append([]string{b.kubesnap, "--all-clusters"}, b.query(fleet, "SELECT cluster, round(1000 * sum(cpu_req)) FROM pods GROUP BY 1 ORDER BY 1")[1:]...)
	results := race(b.runs, capacity, b.answering(requested.String(), sum...))
	within("`capacity --all-clusters`, 200 of 15,000 pods", results[0], "A sum by cluster", results[1], 5, 0)
}
