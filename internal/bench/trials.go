package main

import (
	"path/filepath"
	"slices"
	"strings"
)

// trials measures the loss of a zone against the last release, which tried a few fixed orders.
// Added nodes take the reference cluster from a proven No, through trials, to a proven Yes.
func (b *bench) trials() {
	if b.release == "" {
		return
	}
	reference, released := b.generated(referencePods, 0), b.released()
	b.importing("ours", reference)()
	released.importing("released", reference)()
	for _, each := range []struct {
		work, more, releasedFlags string
		times                     float64
	}{
		{"`what-if --lose zone=...`, 15,000 pods: No, by proof", "", "--strict", 5},
		{"With 10 more nodes: risky, after 50 trials", "--add-node pool=pool-1,count=10", "--strict", 5},
		{"With 30 more nodes: Yes, after 200 trials", "--add-node pool=pool-1,count=30", "--strict", 5},
		{"With 150 more nodes: Yes, by proof", "--add-node pool=pool-1,count=150", "", 1},
	} {
		ask := func(who *bench, archive, flags string) func() timing {
			args := slices.Concat([]string{"what-if", "--lose", "zone=us-central1-a"}, strings.Fields(each.more), strings.Fields(flags))
			return who.reporting(reference.RunningInZoneA, "sum([placed, unplaced])", filepath.Join(who.scratch, archive), args...)
		}
		results := race(b.runs, ask(b, "ours", ""), ask(released, "released", each.releasedFlags))
		within(each.work, results[0], strings.TrimSpace("The last release "+each.releasedFlags), results[1], each.times, 0)
	}
}
