package main

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"kubesnap/internal/testenv"
)

// sized imports a cluster from gen-sizes, whose nodes have 16 cores and 64 GiB, and whose pods ask for 300m.
func (b *bench) sized(flags string) (archive string) {
	archive = filepath.Join(b.scratch, "sized"+strings.ReplaceAll(flags, " ", ""))
	generate := exec.Command("python3", append([]string{testenv.Fixture("tools/gen-sizes")}, strings.Fields(flags)...)...)
	check(os.WriteFile(archive+".json", must(generate.Output()), 0o600))
	b.once(b.command(archive, "import", archive+".json")...)
	return archive
}

// sizes measures how the time grows when a cluster is ten times the size.
func (b *bench) sizes() {
	tenfold := func(work, beside string, ask func(times int64) func() timing) timing {
		results := race(min(b.runs, 3), b.cold(ask(10)), b.cold(ask(1)))
		within(work, results[0], beside, results[1], 12, mostMegabytes)
		return results[1]
	}
	draining := func(b *bench, times int64) func() timing {
		archive := b.sized(fmt.Sprint("--budgets --namespaces 1 --workloads ", 1000*times, " --pods ", 2000*times, " --nodes ", 100*times))
		return b.reporting(1000*times, "placed", archive, "what-if", "--drain", "pool=p0")
	}
	few := tenfold("`what-if --drain` with 10,000 budgets in one namespace", "With 1,000", func(times int64) func() timing { return draining(b, times) })
	if b.release != "" {
		within("That with 1,000", few, "The last release", race(b.runs, b.cold(draining(b.released(), 1)))[0], 1, 0)
	}
	small := b.sized("--nodes 50")
	tenfold("`what-if --add-node` of 10,000", "Of 1,000", func(times int64) func() timing {
		return b.showing(fmt.Sprint("add ", 1000*times, " nodes"), small, "what-if", "--add-node", fmt.Sprint("pool=p0,count=", 1000*times))
	})
	tenfold("`plan` with 200 pools", "With 20", func(times int64) func() timing {
		archive := b.sized(fmt.Sprint("--pools ", 20*times, " --nodes ", 200*times, " --pods ", 2000*times, " --workloads ", 200*times))
		return b.reporting(200*times, "sum(pools[].nodes)", archive, "plan")
	})
	tenfold("`report` on 5,000 nodes", "On 500", func(times int64) func() timing {
		archive := b.sized(fmt.Sprint("--nodes ", 500*times, " --pods ", 5000*times, " --workloads ", 500*times))
		return b.showing(fmt.Sprint("requested of ", 16*500*times), archive, "report", "--out", "-")
	})
	b.manyPrices(small)
}

func (b *bench) manyPrices(archive string) {
	const nodes, hoursAMonth, costs = 50, 730, "sum([].total_cost)"
	list, path := []byte("instance_type,hourly\n"), filepath.Join(b.scratch, "prices.csv")
	for i := range 100_000 {
		list = fmt.Appendf(list, "t%d,2\n", i)
	}
	check(os.WriteFile(path, list, 0o600))
	estimated := int64(math.Round(nodes * hoursAMonth * (16*0.031611 + 64*0.004237)))
	results := race(b.runs, b.reporting(nodes*hoursAMonth*2, costs, archive, "cost", "--prices", path), b.reporting(estimated, costs, archive, "cost"))
	within("`cost` with 100,000 rows of prices", results[0], "Without prices", results[1], 3, 256)
}
