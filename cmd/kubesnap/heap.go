package main

import (
	"cmp"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/urfave/cli/v2"
	"k8s.io/apimachinery/pkg/api/resource"

	"kubesnap/internal/human"
)

// delayFirstCollection lets the heap reach 40 MB, not 4, before the garbage
// collector first runs. Most queries end before that.
func delayFirstCollection() {
	if os.Getenv("GOGC") == "" {
		usual := debug.SetGCPercent(1000)
		endOfDelay = runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
	}
}

var endOfDelay runtime.Cleanup

// collectOnlyAtLimit is for a simulation, which keeps most of what it allocates. On 150,000 pods it saves a fifth of the time.
// It saves as much in the import of an audit log, which keeps so little that collections would follow each other closely.
func collectOnlyAtLimit() {
	endOfDelay.Stop()
	limitNeverFalls.Store(true)
}

// limitNeverFalls suits a command that drops its data between two tries, and soon has as much again.
var limitNeverFalls atomic.Bool

const leastMemory = 128 << 20

// memoryLimit is 0 if there is none.
func memoryLimit(c *cli.Context) (int64, error) {
	if !c.IsSet("memory-limit") {
		limit, _ := memlimit.FromCgroup() // It fails where there is no limit.
		return int64(min(limit, math.MaxInt64)), nil
	}
	size, err := resource.ParseQuantity(c.String("memory-limit"))
	if err != nil || size.Value() < leastMemory {
		return 0, human.Usagef("--memory-limit cannot be %q\nGive a size of 128Mi or more, such as 512Mi.", c.String("memory-limit"))
	}
	return size.Value(), nil
}

// limitHeap keeps garbage from doubling the memory of a command, which often runs in a small pod.
func limitHeap(c *cli.Context) error {
	limit, err := memoryLimit(c)
	if err == nil && os.Getenv("GOMEMLIMIT") == "" {
		followLiveHeap(limit)
	}
	return err
}

// followLiveHeap sets Go's soft limit, and does so again after each collection.
func followLiveHeap(limit int64) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	soft := softLimit(int64(live[0].Value.Uint64()), limit) //nolint:gosec // No heap has 2^63 bytes.
	if limitNeverFalls.Load() {
		soft = max(soft, debug.SetMemoryLimit(-1))
	}
	debug.SetMemoryLimit(soft)
	runtime.AddCleanup(new([32]byte), followLiveHeap, limit)
}

// softLimit leaves room above the live heap, because near a fixed limit the garbage collector would never stop.
// It stays below the hard limit, because the program's code and DuckDB need memory too.
func softLimit(live, limit int64) int64 {
	const usual, within512MB, besidesHeap = 280 << 20, 330 << 20, 16 << 20
	soft := min(max(usual, live+live/2), cmp.Or(limit, math.MaxInt64)/4*3)
	if live < within512MB {
		soft = min(soft, within512MB)
	}
	return max(soft, live+live/8+besidesHeap)
}
