package record

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/watch"

	"kubesnap/collect/internal/live"
	"kubesnap/collect/internal/pipeline"
)

const (
	// A server sends the changes that it holds without a pause, so after this silence there are no more.
	caughtUpAfter = time.Second
	answerTimeout = 10 * time.Second
	// refusalTimeout outlasts the refusals of an API server that is starting.
	refusalTimeout = 10 * time.Second
	firstDelay     = 100 * time.Millisecond
	longestDelay   = 4 * time.Second
)

var errOtherCluster = errors.New("the API server now serves another cluster: the uid of kube-system has changed\n" +
	"If the cluster was rebuilt, record again with --new-identity.")

// watcher keeps one scope watched.
type watcher struct {
	*recording
	scope live.Scope
	// version is the last resource version received. It is "" when the scope must be listed again.
	version       string
	interruptions chan interruption
}

// interruption is the end of a watch, which may have been of no use for a while.
type interruption struct {
	since  time.Time
	reason string
}

func (i interruption) Error() string { return i.reason }

func (w *watcher) run() {
	defer func() { w.buffer.openGap(w.scope, time.Now(), "the recording was ending") }()
	for delay, accepted := firstDelay, time.Now(); ; delay = min(2*delay, longestDelay) {
		start := time.Now()
		err := w.watch()
		if w.active.Err() != nil {
			return
		}
		why, ok := errors.AsType[interruption](err)
		if !ok {
			why = interruption{time.Now(), err.Error()}
		}
		w.buffer.openGap(w.scope, why.since, why.reason)
		if time.Since(start) > longestDelay {
			delay = firstDelay
		}
		if !live.IsRefused(err) {
			accepted = time.Now()
		} else if time.Since(accepted) > refusalTimeout {
			// A definition was removed, or a right. The gap would never end.
			w.end(fmt.Errorf("%s can no longer be watched: %w", w.scope.Resource(), err))
		}
		if !sleep(w.active, max(delay+rand.N(delay/2), min(live.RetryAfter(err), time.Minute))) {
			return
		}
	}
}

// watch connects, and returns why the connection ended.
func (w *watcher) watch() error {
	ctx, cancel := context.WithCancel(w.active)
	defer cancel()
	select {
	case <-w.interruptions: // It was meant for the last connection.
	default:
	}
	if w.version == "" {
		if err := w.listAgain(ctx); err != nil {
			return err
		}
	}
	current, err := w.currentVersion(ctx)
	if err != nil {
		return err
	}
	if isOlder(current, w.version) {
		w.version = ""
		return errors.New("the cluster's resource version went backwards, as after a restore of etcd")
	}
	events, err := w.Client.Watch(ctx, w.scope, w.version)
	if err == nil {
		err = w.receive(ctx, events, current)
	}
	if live.IsExpired(err) {
		w.version = ""
	}
	return err
}

func (w *watcher) currentVersion(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	return w.Client.CurrentVersion(ctx, w.scope)
}

// receive closes the gap on reaching the version that was current on connecting, or on silence.
func (w *watcher) receive(ctx context.Context, events <-chan live.Event, current string) error {
	alive, probeFrom, isBehind := time.Now(), w.version, w.version != current
	var probed chan probeResult
	for {
		silence := caughtUpAfter
		if !isBehind {
			w.buffer.closeGap(w.scope)
			silence = w.probeAfter()
		}
		select {
		case event := <-events:
			if live.IsExpired(event.Err) {
				return errors.Join(interruption{alive, event.Err.Error()}, event.Err)
			} else if event.Err != nil {
				return event.Err
			}
			if event.Type != watch.Bookmark {
				if !isBehind && isOlder(w.version, current) && !isOlder(current, event.ResourceVersion) {
					isBehind = true
					w.buffer.openGap(w.scope, alive, "the server was slow to send earlier changes")
				}
				w.store(event.Item, event.Type == watch.Deleted)
			}
			w.version, probeFrom, alive, probed = event.ResourceVersion, event.ResourceVersion, time.Now(), nil
			isBehind = isBehind && isOlder(w.version, current)
		case <-time.After(silence):
			if isBehind {
				isBehind = false
			} else if probed == nil {
				probed = make(chan probeResult, 1)
				go w.probe(ctx, probeFrom, probed)
			}
		case result := <-probed:
			if result.err != nil {
				// What kills one connection in silence has probably killed the others.
				why := interruption{alive, "a watch went silent: " + result.err.Error()}
				w.interrupt(why)
				return why
			}
			alive, probeFrom, probed = result.at, result.version, nil
		case why := <-w.interruptions:
			return why
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// probeAfter is short for two kinds, which stand for the rest. For those it is
// longer than the minute between bookmarks, so most are never probed.
func (w *watcher) probeAfter() time.Duration {
	if kind := w.scope.Kind(); kind == podKind || kind == nodeKind {
		return 8 * time.Second
	}
	return 90 * time.Second
}

// probeResult says, unless it has an error, that nothing had changed by that time and version.
type probeResult struct {
	at      time.Time
	version string
	err     error
}

// probe tells a quiet watch from a dead one, by a second watch from the same version.
func (w *watcher) probe(ctx context.Context, from string, done chan<- probeResult) {
	result := probeResult{at: time.Now()}
	defer func() { done <- result }()
	if result.version, result.err = w.currentVersion(ctx); result.err != nil || result.version == from {
		return
	}
	probing, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	var events <-chan live.Event
	if events, result.err = w.Client.Watch(probing, w.scope, from); result.err != nil {
		return
	}
	select {
	case event := <-events:
		if result.err = event.Err; event.Err == nil && event.Type != watch.Bookmark {
			result.err = errors.New("it missed a change")
			// If the first watch delivers it meanwhile, this result is never read.
			sleep(ctx, 2*caughtUpAfter)
		}
	case <-time.After(caughtUpAfter):
	}
}

// listAgain records how the scope differs from what is known of it.
func (w *watcher) listAgain(ctx context.Context) error {
	select {
	case w.listing <- struct{}{}:
		defer func() { <-w.listing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if uid := w.Client.ClusterUID(ctx); uid != "" && w.first.ClusterUID != "" && uid != w.first.ClusterUID {
		w.end(errOtherCluster)
		return errOtherCluster
	}
	names := map[objectName]bool{}
	list, err := w.Client.ListPages(ctx, w.scope, func(item pipeline.Item) error {
		names[w.store(item, false)] = true
		return nil
	})
	if err == nil {
		w.known.keepOnly(w.scope, names)
		w.version = list.ResourceVersion
	}
	return err
}

func (w *watcher) store(item pipeline.Item, deleted bool) objectName {
	name, err := w.known.receive(w.scope, item, deleted)
	if err != nil {
		reason := "a change could not be stored: " + err.Error()
		w.buffer.markGap(w.scope, reason)
		w.Warn(reason)
	}
	return name
}

// isOlder is false for versions that cannot be compared, as an extension's server may have.
func isOlder(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order < 0
}
