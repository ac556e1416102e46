package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kubesnap/collect/internal/metricsfile"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
	"kubesnap/internal/lists"
)

const (
	// longestUnchecked is how many seconds a dead watch may go unnoticed, however rare the flushes.
	longestUnchecked = 30
	// checkTimeout is how long the watches have to answer a check.
	checkTimeout = 5 * time.Second
)

// watchCheck asks every watcher to raise its watermark to a second.
type watchCheck struct {
	second int64
	// untilNext ends when the next check begins.
	untilNext context.Context
	end       context.CancelFunc
}

func (g *recording) beginCheck(second int64) {
	next := &watchCheck{second: second}
	next.untilNext, next.end = context.WithCancel(g.watching)
	if last := g.check.Swap(next); last != nil {
		last.end()
	}
}

func (g *recording) awaitCheck(second int64) {
	const pollEvery = 20 * time.Millisecond
	// Counting, unlike a deadline, still gives the watches their time if the process is paused.
	for range checkTimeout / pollEvery {
		if g.buffer.isProvenBefore(second) || !sleep(g.watching, pollEvery) {
			return
		}
	}
}

// settle decides, for the time before a second, what is exact and what is a gap.
func (g *recording) settle(second int64) {
	g.beginCheck(second)
	g.awaitCheck(second)
	doubt := context.Cause(g.watching)
	if doubt == nil {
		doubt = g.checkClock(g.watching)
	}
	if errors.Is(doubt, errClockStepped) {
		g.abandon(doubt)
	}
	var reason string
	if doubt != nil {
		reason, _, _ = strings.Cut(doubt.Error(), "\n")
	}
	gaps, open := g.buffer.settle(second, reason)
	g.update(func(s *metricsfile.Recorder) { s.KindsInGap = len(open) })
	if g.watching.Err() != nil {
		return // The reason for ending is reported instead.
	}

	// One warning speaks for all the kinds that an outage hits.
	if len(gaps) > 0 && !g.inGap {
		kinds := lists.Map(gaps, func(gap archive.Gap) string { return cmp.Or(gap.Kind, "every kind") })
		slices.Sort(kinds)
		g.Warn(fmt.Sprintf("a gap began at %s for %s: %s", human.UTC(gaps[0].Start), human.List(slices.Compact(kinds), 3), gaps[0].Reason))
		g.inGap = true
	}
	if g.inGap && !g.buffer.hadGapSince(second-1) {
		g.Note("Caught up at " + human.UTC(second-1))
		g.inGap = false
	}
}
