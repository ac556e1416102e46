package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/urfave/cli/v2"
)

// delayFirstCollection lets the heap reach 40 MB, not 4, before the garbage
// collector first runs. Most queries end before that.
func delayFirstCollection() {
	if os.Getenv("GOGC") == "" {
		usual := debug.SetGCPercent(1000)
		runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
	}
}

// limitHeap keeps garbage from doubling the memory of a capture, which often runs
// in a small pod. The limit is soft: past it, the collector only works harder.
func limitHeap(*cli.Context) error {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(280 << 20)
	}
	return nil
}
