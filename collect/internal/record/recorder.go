// Package record keeps a journal of a cluster's changes.
//
// A recorder makes one recording after another, each from a snapshot. In a recording, a
// watcher for each list puts changes and gaps into the buffer. Each flush cuts a segment
// from the buffer into the spool, from where it is committed, and later compacted.
package record

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"kubesnap/collect/internal/live"
	"kubesnap/collect/internal/metricsfile"
	"kubesnap/internal/archive"
	"kubesnap/internal/config"
	"kubesnap/internal/human"
)

// Options says what to record, and where. Every field but MetricsFile is needed.
type Options struct {
	Archive   *archive.Archive
	Client    *live.Client
	Cluster   string
	Redaction config.Redaction
	// PodMetrics is where usage is sampled.
	PodMetrics []live.Scope
	// TakeSnapshot adds a snapshot to the archive.
	TakeSnapshot func(context.Context) (*Snapshot, error)
	Every, Flush time.Duration
	SpoolBytes   int64
	MetricsFile  string
	// Note and Warn are called from any goroutine.
	Note, Warn func(message string)
}

const hour = 60 * 60

type recorder struct {
	Options
	// holder is this process's name in the claim.
	holder string

	mutex  sync.Mutex
	status metricsfile.Recorder
}

// Run records until ctx ends, and then returns nil if all that it received is in the archive.
// Once a first recording has begun, it outlasts the failures of the cluster and of the store.
func Run(ctx context.Context, options Options) error {
	host, _ := os.Hostname()
	r := &recorder{Options: options, holder: fmt.Sprintf("%s/%d/%s", host, os.Getpid(), rand.Text()[:8])}
	r.status.Cluster = r.Cluster
	defer r.reportMetrics()()
	for hasBegun, delay := false, time.Second; ; delay = min(2*delay, snapshotRetry) {
		recording, err := r.begin(ctx)
		if err == nil {
			hasBegun, delay = true, time.Second
			err = recording.run(ctx)
		} else if hasBegun && ctx.Err() != nil {
			return nil
		}
		switch {
		case err == nil || ctx.Err() != nil || !hasBegun || errors.Is(err, errOtherCluster):
			return err
		case errors.Is(err, errClaimLost):
			r.Warn(err.Error() + "; standing by until that one stops")
		default:
			r.Warn(err.Error() + "\nA new recording will begin with a new snapshot. The time until then is a gap.")
		}
		if !sleep(ctx, delay) || !r.standBy(ctx) {
			return nil
		}
	}
}

// standBy waits until the store answers and no other recorder is at work. It is false if ctx ends first.
func (r *recorder) standBy(ctx context.Context) bool {
	defer r.update(func(s *metricsfile.Recorder) { s.StandingBy = false })
	for {
		claim, err := r.Archive.Claim(ctx, r.Cluster)
		if err == nil && (claim.Name == r.holder || claim.Expires < time.Now().Unix()) {
			return true
		}
		r.update(func(s *metricsfile.Recorder) { s.StandingBy = err == nil })
		if !sleep(ctx, min(r.Flush, 10*time.Second)) {
			return false
		}
	}
}

var errClaimLost = errors.New("another recorder has taken over")

// takeClaim takes the journal from whoever has it, and returns the first second that is free.
func (r *recorder) takeClaim(ctx context.Context, earliest int64) (int64, error) {
	const toleratedSkew = 60
	claim, err := r.Archive.UpdateClaim(ctx, r.Cluster, func(held archive.Claim) (archive.Claim, error) {
		if held.Through > time.Now().Unix()+toleratedSkew {
			return held, fmt.Errorf("the journal of %s is claimed until %s, which is in the future\nCheck this machine's clock, and that of %s.",
				r.Cluster, human.UTC(held.Through), held.Name)
		}
		return archive.Claim{Recorder: archive.Recorder{Name: r.holder, Expires: r.claimExpiry()}, Through: max(held.Through, earliest-1)}, nil
	})
	return claim.Through + 1, err
}

func (r *recorder) extendClaim(ctx context.Context, through, expires int64) error {
	_, err := r.Archive.UpdateClaim(ctx, r.Cluster, func(held archive.Claim) (archive.Claim, error) {
		switch held.Name {
		case r.holder:
			return archive.Claim{Recorder: archive.Recorder{Name: r.holder, Expires: expires}, Through: max(held.Through, through)}, nil
		case "":
			return held, fmt.Errorf("%w, or the journal of %s was removed", errClaimLost, r.Cluster)
		}
		return held, fmt.Errorf("%w %s (%s)", errClaimLost, r.Cluster, held.Name)
	})
	return err
}

func (r *recorder) claimExpiry() int64 { return time.Now().Add(3*r.Flush + 10*time.Second).Unix() }

func (r *recorder) update(change func(*metricsfile.Recorder)) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	change(&r.status)
}

// reportMetrics keeps the metrics file current until stop is called.
func (r *recorder) reportMetrics() (stop func()) {
	if r.MetricsFile == "" {
		return func() {}
	}
	ctx, cancel := context.WithCancel(context.Background())
	var reporting sync.WaitGroup
	reporting.Go(func() {
		started := time.Now()
		for running, failing := true, false; running; {
			running = sleep(ctx, min(r.Flush, 5*time.Second))
			var status metricsfile.Recorder
			r.update(func(s *metricsfile.Recorder) { status = *s })
			err := status.Write(r.MetricsFile, started, time.Now())
			if err != nil && !failing {
				r.Warn(fmt.Sprintf("cannot write the metrics file %s: %v", r.MetricsFile, err))
			}
			failing = err != nil
		}
	})
	return func() {
		cancel()
		reporting.Wait()
	}
}

// sleep is false if ctx ends first.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

func untilNextSecond() time.Duration {
	return time.Until(time.Now().Truncate(time.Second).Add(time.Second))
}

// signal wakes whoever waits on a channel with room for one.
func signal[T any](channel chan<- T, value T) {
	select {
	case channel <- value:
	default:
	}
}
