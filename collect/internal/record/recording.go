package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"kubesnap/collect/internal/metricsfile"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
)

const (
	// startTimeout is how long a recording waits for its watches before it begins with a gap.
	startTimeout = 10 * time.Second
	// stopTimeout is within the 30 seconds that a kubelet allows.
	stopTimeout = 20 * time.Second
	// longestPause is how many seconds the process may seem to stand still before that counts as a gap.
	longestPause  = 5
	snapshotRetry = 5 * time.Minute
)

// recording is an unbroken run of segments.
type recording struct {
	*recorder
	first, base *Snapshot
	began       int64

	buffer   *buffer
	known    *knownObjects
	spool    *spool
	sampler  *sampler
	watchers []*watcher
	// listing holds a token for each list under way.
	listing chan struct{}

	// active ends when the recording must, with the reason as its cause.
	active  context.Context
	end     context.CancelCauseFunc
	running sync.WaitGroup
}

// begin takes a snapshot, watches from it, and claims the journal once the watches have caught up.
func (r *recorder) begin(ctx context.Context) (*recording, error) {
	first, err := r.takeSnapshot(ctx)
	if err != nil {
		return nil, err
	}
	if len(first.refused) > 0 {
		r.Warn(fmt.Sprintf("cannot watch %s, so their changes are not recorded\n%s", strings.Join(first.refused, ", "), rightsAdvice))
	}
	// With a snapshot saved, even an interruption leaves a recording.
	grace, cancel := withGrace(ctx)
	defer cancel()
	g := &recording{recorder: r, first: first, base: first, buffer: newBuffer(), listing: make(chan struct{}, listsAtOnce)}
	if g.known, err = loadKnownObjects(grace, r.Archive, first, r.Redaction, g.buffer); err != nil {
		return nil, err
	}
	g.active, g.end = context.WithCancelCause(context.WithoutCancel(ctx))
	for _, list := range first.watchable {
		w := &watcher{recording: g, scope: list.Scope, version: list.ResourceVersion, interruptions: make(chan interruption, 1)}
		g.buffer.openGap(w.scope, time.Now(), "the watch had yet to catch up")
		g.watchers = append(g.watchers, w)
	}
	for _, w := range g.watchers {
		g.running.Go(w.run)
	}
	for deadline := time.Now().Add(startTimeout); len(g.buffer.openGaps()) > 0 && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
	if g.began, err = r.takeClaim(grace, max(time.Now().Unix(), first.Time)); err != nil {
		g.end(err)
		g.running.Wait()
		return nil, err
	}
	g.buffer.begin(g.began)
	g.spool, g.sampler = newSpool(r), newSampler(g)
	r.Note(fmt.Sprintf("Recording %s from %s", r.Cluster, human.UTC(g.began)))
	return g, nil
}

func (r *recorder) takeSnapshot(ctx context.Context) (*Snapshot, error) {
	snapshot, err := r.TakeSnapshot(ctx)
	if err == nil {
		r.update(func(s *metricsfile.Recorder) { s.Snapshot = snapshot.Time })
	}
	return snapshot, err
}

// withGrace returns a context that ends stopTimeout after ctx does.
func withGrace(ctx context.Context) (context.Context, func()) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(stopTimeout, cancel) })
	return later, func() { stop(); cancel() }
}

// run returns why the recording ended, or nil if ctx did and nothing is lost.
func (g *recording) run(ctx context.Context) error {
	grace, cancel := withGrace(ctx)
	defer cancel()
	committed := make(chan error, 1)
	go func() {
		err := g.spool.commitAll(grace)
		g.end(err)
		committed <- err
	}()
	snapshots := make(chan *Snapshot)
	g.running.Go(func() { g.takeSnapshots(snapshots) })
	g.running.Go(g.sampler.run)
	g.running.Go(g.compactWhenDue)

	reason := g.flushUntilEnd(ctx, snapshots)
	g.end(reason)
	g.running.Wait()
	g.spool.close()
	err := <-committed
	g.spool.discard()
	g.update(func(s *metricsfile.Recorder) { s.KindsInGap = 0 })
	if err = cmp.Or(err, reason); err == nil {
		// A recorder that stands by may take over at once. If this fails it only waits longer.
		_ = g.extendClaim(grace, 0, 0)
		g.Note(fmt.Sprintf("Recorded %s through %s", g.Cluster, human.UTC(g.buffer.cutThrough())))
	}
	return err
}

// flushUntilEnd wakes as each second ends.
func (g *recording) flushUntilEnd(ctx context.Context, snapshots <-chan *Snapshot) error {
	for woke, inGap := time.Now(), false; ; {
		// After an interruption, the present second is still recorded to its end.
		isLast := !sleep(ctx, untilNextSecond())
		if isLast {
			time.Sleep(untilNextSecond())
		}
		if time.Now().Unix()-woke.Unix() > longestPause {
			g.interrupt(interruption{woke, "the recorder stood still, or its clock jumped"})
		}
		woke = time.Now()
		if g.active.Err() == nil {
			inGap = g.reportGaps(inGap)
		}
		var later *Snapshot
		select {
		case later = <-snapshots:
		default:
		}
		isLast = isLast || g.active.Err() != nil
		if isLast || later != nil || g.buffer.isDue(g.Flush) {
			if err := g.flush(isLast); err != nil {
				return err
			}
		}
		if isLast {
			return context.Cause(g.active)
		}
		if later != nil {
			g.adopt(later)
		}
	}
}

// flush spools every second that is over, and the usage of an hour that is.
func (g *recording) flush(isLast bool) error {
	for {
		cut, ok := g.buffer.cut()
		if !ok {
			return g.sampler.flush(g.buffer.cutThrough()+1, isLast)
		}
		m := g.manifest(cut.start)
		m.Source, m.Redaction = archive.SourceRecord, g.first.Redaction
		m.Segment = &archive.Segment{
			End: cut.end, Began: g.began, Base: g.base.Time, BaseDigest: g.base.Digest, Unwatched: g.base.unwatched(g.first), Gaps: cut.gaps,
		}
		if err := g.spool.add(g.Archive.Journal(), m, func(dir string) error { return writeSegment(dir, m, cut.changes) }); err != nil {
			return err
		}
	}
}

func (g *recording) manifest(time int64) *archive.Manifest {
	return &archive.Manifest{Version: g.first.Version, Cluster: g.Cluster, ClusterUID: g.first.ClusterUID, Time: time, TimeSource: "clock"}
}

func (g *recording) takeSnapshots(taken chan<- *Snapshot) {
	for due := time.Unix(g.first.Time, 0).Add(g.Every); sleep(g.active, time.Until(due)); {
		snapshot, err := g.takeSnapshot(g.active)
		if err != nil {
			retry := min(g.Every, snapshotRetry)
			if due = time.Now().Add(retry); g.active.Err() == nil {
				g.Warn(fmt.Sprintf("no snapshot was taken; trying again in %s: %v", retry, err))
			}
			continue
		}
		due = time.Unix(snapshot.Time, 0).Add(g.Every)
		// The second in which listing ended must stay with the old base.
		time.Sleep(untilNextSecond())
		select {
		case taken <- snapshot:
		case <-g.active.Done():
		}
	}
}

var errMoreKinds = errors.New("the cluster now has more kinds that can be watched")

// adopt makes a later snapshot the base of the segments to come, if their moments would be right.
func (g *recording) adopt(later *Snapshot) {
	switch {
	case !later.isAsCompleteAs(g.base):
	case !g.first.coversListsOf(later):
		g.end(errMoreKinds)
	// What a watch receives late may be older than what the snapshot holds.
	case later.Time == later.listedFrom && !g.buffer.hadGapSince(later.Time):
		g.base = later
	}
}

// interrupt starts every watch again, with a gap.
func (g *recording) interrupt(why interruption) {
	for _, w := range g.watchers {
		g.buffer.openGap(w.scope, why.since, why.reason)
		signal(w.interruptions, why)
	}
}

// reportGaps speaks once for all the kinds that an outage hits.
func (g *recording) reportGaps(wasInGap bool) (inGap bool) {
	gaps := g.buffer.openGaps()
	g.update(func(s *metricsfile.Recorder) { s.KindsInGap = len(gaps) })
	switch inGap = len(gaps) > 0; {
	case inGap && !wasInGap:
		var kinds []string
		for _, gap := range gaps {
			kinds = append(kinds, gap.Kind)
		}
		g.Warn(fmt.Sprintf("a gap began at %s for %s: %s", human.UTC(gaps[0].Start), human.List(kinds, 3), gaps[0].Reason))
	case wasInGap && !inGap:
		g.Note("Caught up at " + human.UTC(time.Now().Unix()))
	}
	return inGap
}

func (g *recording) compactWhenDue() {
	for from := int64(0); ; {
		select {
		case <-g.active.Done():
			return
		case through := <-g.spool.compactionDue:
			var err error
			if from, err = compact(g.active, g.Archive.Journal(), g.Cluster, from, through); err != nil && g.active.Err() == nil {
				g.Warn(fmt.Sprintf("some of the journal's small files stay as they are: %v", archive.InJournal(err)))
			}
		}
	}
}
