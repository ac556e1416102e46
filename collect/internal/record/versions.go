package record

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/resourceversion"

	"kubesnap/collect/internal/live"
)

// versionsKept covers more than the time between two checks.
const versionsKept = 120

// versionLog holds the resource version that one etcd had at the start of each recent second.
// A watch does not say when a change was made, but this log gives the earliest that it can have been.
type versionLog struct {
	// scope is the one that is asked.
	scope live.Scope

	mutex    sync.Mutex
	readings []reading
	// failure is why the last attempt gave no reading, or "".
	failure string
}

// reading is a version that was asked for in a second. Any newer change was made in that second or later.
type reading struct {
	second  int64
	version string
}

// earliest returns the first second in which the change with that version can have been made, or 0.
func (l *versionLog) earliest(version string) int64 {
	return l.last(func(r reading) bool { return isOlder(r.version, version) }).second
}

// versionBefore returns a version that has no change from that second on, or "".
func (l *versionLog) versionBefore(second int64) string {
	return l.last(func(r reading) bool { return r.second+int64(answerTimeout.Seconds()) < second }).version
}

func (l *versionLog) last(matches func(reading) bool) reading {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, r := range slices.Backward(l.readings) {
		if matches(r) {
			return r
		}
	}
	return reading{}
}

// lateReason says why a change may be older than it seems.
func (l *versionLog) lateReason() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return cmp.Or(l.failure, "changes arrived late")
}

func (l *versionLog) add(r reading, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if err != nil {
		l.failure = "the current resource version could not be read: " + err.Error()
		return
	}
	l.readings, l.failure = append(l.readings[max(0, len(l.readings)-versionsKept):], r), ""
}

var errWentBackwards = errors.New("the cluster's resource version went backwards, as it does when etcd is restored")

// keepVersionLog adds a reading each second. Newest is a version that the store has already had.
func (g *recording) keepVersionLog(log *versionLog, newest string) {
	for {
		asked := g.clock.second()
		ctx, cancel := context.WithTimeout(g.watching, answerTimeout)
		version, err := g.Client.CurrentVersion(ctx, log.scope)
		cancel()
		if err == nil && isOlder(version, newest) {
			g.abandon(cmp.Or(g.checkIdentity(g.watching), errWentBackwards))
			return
		}
		log.add(reading{asked, version}, err)
		newest = cmp.Or(version, newest)
		if !sleep(g.watching, max(g.clock.until(asked+1), live.RetryAfter(err))) {
			return
		}
	}
}

// isOlder is false for versions that cannot be compared, as an extension's server may have.
func isOlder(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order < 0
}
