package record

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"kubesnap/collect/internal/live"
	"kubesnap/internal/archive"
	"kubesnap/internal/tablefile"
)

// sequencesPerSecond makes sequences rise from one recording to the next.
const sequencesPerSecond = 1_000_000

// buffer dates changes and gaps, and holds them until they are cut into a segment.
type buffer struct {
	clock func() time.Time

	mutex sync.Mutex
	// start is the first second that is not yet cut, and latest the last that the clock has shown.
	start, latest int64
	sequence      int64
	changes       []tablefile.Change
	bytes         int
	// open has the gaps that go on, by the path of their watch.
	open   map[string]archive.Gap
	closed []archive.Gap
	// lastGapEnd outlasts the cutting of that gap.
	lastGapEnd int64
}

func newBuffer() *buffer { return &buffer{clock: time.Now, open: map[string]archive.Gap{}} }

// now never runs backwards.
func (b *buffer) now() int64 {
	b.latest = max(b.latest, b.clock().Unix())
	return b.latest
}

// begin sets the recording's first second. What was received before counts as received in it.
func (b *buffer) begin(second int64) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.start, b.latest, b.sequence = second, max(b.latest, second), second*sequencesPerSecond
	// A watch that caught up within that second was complete by its end.
	b.closed = slices.DeleteFunc(b.closed, func(gap archive.Gap) bool { return gap.End <= second })
	for i := range b.changes {
		b.changes[i].Time = max(b.changes[i].Time, second)
	}
}

func (b *buffer) add(changeType string, object tablefile.Object) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.changes = append(b.changes, tablefile.Change{Time: b.now(), Type: changeType, Object: object})
	b.bytes += len(object.JSON)
}

// openGap keeps the reason of a gap that is open already.
func (b *buffer) openGap(scope live.Scope, since time.Time, reason string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	gap, isOpen := b.open[scope.Path()]
	if !isOpen {
		gap = archive.Gap{Kind: scope.Kind().String(), Start: b.now(), Reason: reason}
	}
	gap.Start = min(gap.Start, since.Unix())
	b.open[scope.Path()] = gap
}

func (b *buffer) closeGap(scope live.Scope) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if gap, isOpen := b.open[scope.Path()]; isOpen {
		delete(b.open, scope.Path())
		gap.End, b.lastGapEnd = b.now(), b.now()
		b.closed = append(b.closed, gap)
	}
}

// markGap makes the present second a gap.
func (b *buffer) markGap(scope live.Scope, reason string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	now := b.now()
	b.closed = append(b.closed, archive.Gap{Kind: scope.Kind().String(), Start: now, End: now, Reason: reason})
}

// openGaps returns one gap for each kind that has any, oldest first.
func (b *buffer) openGaps() []archive.Gap {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return joinGaps(b.openThrough(b.now()))
}

func (b *buffer) openThrough(end int64) []archive.Gap {
	gaps := slices.Collect(maps.Values(b.open))
	for i := range gaps {
		gaps[i].End = end
	}
	return gaps
}

func (b *buffer) hadGapSince(second int64) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return len(b.open) > 0 || b.lastGapEnd >= second
}

// isDue is true early when much has come.
func (b *buffer) isDue(flush time.Duration) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.now()-b.start >= int64(flush.Seconds()) || b.bytes >= batchBytes/2
}

func (b *buffer) cutThrough() int64 {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.start - 1
}

// cut is the content of one segment.
type cut struct {
	start, end int64
	changes    []tablefile.Change
	gaps       []archive.Gap
}

// cut takes out the seconds that are over, up to the end of the first one's hour. It is false if there are none.
func (b *buffer) cut() (cut, bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	c := cut{start: b.start, end: min(b.now(), (b.start/hour+1)*hour) - 1}
	if c.end < c.start {
		return cut{}, false
	}
	b.start = c.end + 1

	count, _ := slices.BinarySearchFunc(b.changes, b.start, func(change tablefile.Change, second int64) int { return cmp.Compare(change.Time, second) })
	c.changes, b.changes = b.changes[:count], slices.Clone(b.changes[count:])
	for i := range c.changes {
		c.changes[i].Sequence = b.sequence
		b.sequence++
		b.bytes -= len(c.changes[i].JSON)
	}

	for _, gap := range append(b.openThrough(c.end), b.closed...) {
		if gap.Start, gap.End = max(gap.Start, c.start), min(gap.End, c.end); gap.Start <= gap.End {
			c.gaps = append(c.gaps, gap)
		}
	}
	c.gaps = joinGaps(c.gaps)
	b.closed = slices.DeleteFunc(b.closed, func(gap archive.Gap) bool { return gap.End <= c.end })
	return c, true
}

// joinGaps makes one of the gaps of a kind that touch, with the first one's reason, and orders all by their start.
func joinGaps(gaps []archive.Gap) (joined []archive.Gap) {
	slices.SortStableFunc(gaps, func(a, b archive.Gap) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.Kind, b.Kind)) })
	lastOfKind := map[string]int{}
	for _, gap := range gaps {
		if i, ok := lastOfKind[gap.Kind]; ok && gap.Start <= joined[i].End+1 {
			joined[i].End = max(joined[i].End, gap.End)
			continue
		}
		lastOfKind[gap.Kind] = len(joined)
		joined = append(joined, gap)
	}
	return joined
}
