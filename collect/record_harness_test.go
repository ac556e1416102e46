package collect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"

	"kubesnap/collect/internal/live"
	"kubesnap/internal/archive"
	"kubesnap/internal/config"
	"kubesnap/internal/tablefile"
	"kubesnap/schema"
)

// recorderLab runs the whole recorder against a faultyCluster and an archive in a folder, on synctest's clock.
type recorderLab struct {
	*faultyCluster
	t       *testing.T
	folder  string
	archive *archive.Archive
	options RecordOptions
	said    []string
	// stop ends the recorder as SIGTERM does.
	stop func() error
}

func inRecorderLab(t *testing.T, test func(*recorderLab)) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	// A channel that is made in a bubble cannot be used outside it. The compressor that all share
	// makes one on first use, and pooled decompressors have them until two collections empty the pool.
	if _, err := tablefile.Write(t.TempDir(), schema.Changes(), func(out *tablefile.Writer) error { return out.WriteRow(tablefile.Change{}.Row()) }); err != nil {
		t.Fatal(err)
	}
	defer runtime.GC()
	defer runtime.GC()
	synctest.Test(t, func(t *testing.T) {
		l := &recorderLab{t: t, folder: folder, faultyCluster: &faultyCluster{revisions: map[bool]int{false: 1000, true: 50}}}
		l.options = RecordOptions{Every: 24 * time.Hour, Flush: 10 * time.Second, SpoolBytes: 1 << 20, OnNote: l.hear, OnWarning: l.hear}
		l.options.Collect = LiveOptions{
			Cluster: "lab", Timeout: 15 * time.Minute, Config: &config.Config{}, MetricsFile: filepath.Join(folder, "record.prom"),
		}
		l.check(os.Mkdir(filepath.Join(folder, "archive"), 0o700))
		l.linkArchiveTo("archive")
		var err error
		l.archive, err = archive.Open(t.Context(), filepath.Join(folder, "link"), archive.Options{})
		l.check(err)
		defer l.archive.Close()
		defer func() {
			if l.stop != nil {
				_ = l.stop()
			}
			if t.Failed() {
				t.Logf("the recorder said:\n%s", l.output())
			}
			time.Sleep(time.Minute) // The bubble must outlast every timer.
		}()
		for resource := range kindOfResource {
			l.change(resource, "a", "")
		}
		test(l)
	})
}

func (l *recorderLab) check(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

func (l *recorderLab) hear(message string) { l.locked(func() { l.said = append(l.said, message) }) }

func (l *recorderLab) output() (text string) {
	l.locked(func() { text = strings.Join(l.said, "\n") })
	return text
}

func (l *recorderLab) wantSaid(text string) {
	l.t.Helper()
	if !strings.Contains(l.output(), text) {
		l.t.Errorf("the recorder did not say %q", text)
	}
}

// start returns after five seconds, by when a recorder without trouble has begun.
func (l *recorderLab) start() {
	client, err := live.NewClient(&rest.Config{Host: "http://127.0.0.1:1", Transport: l.faultyCluster}, live.RetryPolicyWithin(l.options.Collect.Timeout))
	l.check(err)
	run := &liveRun{LiveOptions: l.options.Collect, archive: l.archive, target: &live.Target{}, client: client}
	ctx, cancel := context.WithCancel(l.t.Context())
	done := make(chan error, 1)
	go func(options RecordOptions) { done <- run.record(ctx, options, l.machineClock) }(l.options)
	l.stop = sync.OnceValue(func() error {
		cancel()
		return <-done
	})
	time.Sleep(5 * time.Second)
}

// linkArchiveTo puts the archive out of reach unless the target is "archive".
func (l *recorderLab) linkArchiveTo(target string) {
	link := filepath.Join(l.folder, "link")
	l.check(errors.Join(os.Symlink(target, link+".new"), os.Rename(link+".new", link)))
}

// slowArchive holds up every write of the claim, and so every commit, until the function returned is called.
func (l *recorderLab) slowArchive() (end func()) {
	folder, err := os.Open(filepath.Dir(l.claimFile()))
	l.check(err)
	l.check(syscall.Flock(int(folder.Fd()), syscall.LOCK_EX))
	return func() { _ = folder.Close() }
}

func (l *recorderLab) claimFile() string {
	return filepath.Join(l.folder, "archive/journal/claims/cluster=lab/claim.json")
}

func (l *recorderLab) spools() []string {
	dirs, _ := filepath.Glob(filepath.Join(l.folder, "kubesnap-spool-*"))
	return dirs
}

// churn changes pods often, and nodes and events rarely, for that long. Services stay quiet.
func (l *recorderLab) churn(random *rand.Rand, duration time.Duration) {
	for end := time.Now().Add(duration); time.Now().Before(end); {
		time.Sleep(time.Duration(random.IntN(1500)) * time.Millisecond)
		resource := []string{"pods", "pods", "pods", "pods", "pods", "pods", "nodes", "events"}[random.IntN(8)]
		value := []string{"", "", deletedValue}[random.IntN(3)]
		l.change(resource, []string{"a", "b", "c"}[random.IntN(3)], value)
	}
}

func (l *recorderLab) segments() []*archive.Manifest {
	segments, err := l.archive.Segments(context.Background(), "lab", 0, 1<<34)
	l.check(err)
	return segments
}

func (l *recorderLab) gaps() []archive.Gap {
	recording, err := l.archive.Recording(context.Background(), "lab", 0, 1<<34)
	l.check(err)
	return recording.Gaps(recording.Segments[0].Time, recording.Segments[len(recording.Segments)-1].Segment.End)
}

func (l *recorderLab) wantNoGaps() {
	l.t.Helper()
	if gaps := l.gaps(); len(gaps) > 0 {
		l.t.Errorf("there are gaps: %+v", gaps)
	}
}

// judge holds each recorded second to the cluster's log, and returns those in which no kind has a gap.
// An object must be as it was at some moment of that second.
func (l *recorderLab) judge() (exact map[int64]bool) {
	l.t.Helper()
	exact = map[int64]bool{}
	gaps, changes, bases := l.gaps(), map[int64][]tablefile.Change{}, map[int64][]tablefile.Change{}
	for _, m := range l.segments() {
		changes[m.Segment.Began] = append(changes[m.Segment.Began], l.readChanges(m)...)
		for second := m.Time; second <= m.Segment.End; second++ {
			exact[second] = true
			for resource, kind := range kindOfResource {
				if slices.ContainsFunc(gaps, func(gap archive.Gap) bool {
					return gap.Start <= second && second <= gap.End && (gap.Kind == "" || gap.Kind == kind)
				}) {
					delete(exact, second)
					continue
				}
				if bases[m.Segment.Base] == nil {
					bases[m.Segment.Base] = l.readSnapshot(m.Segment.Base)
				}
				state := map[string]string{}
				for _, change := range slices.Concat(bases[m.Segment.Base], changes[m.Segment.Began]) {
					if change.Kind.Name == kind && m.Segment.Base <= change.Time && change.Time <= second {
						state[change.Name] = valueOf(change)
					}
				}
				l.judgeState(resource, second, state)
			}
		}
	}
	return exact
}

func (l *recorderLab) judgeState(resource string, second int64, state map[string]string) {
	l.t.Helper()
	l.mutex.Lock()
	defer l.mutex.Unlock()
	before := l.stateAt(resource, time.Unix(second, 0))
	for _, name := range []string{"a", "b", "c", "odd"} {
		possible := []string{cmp.Or(before[name].value, deletedValue)}
		for _, change := range l.log {
			if change.resource == resource && change.name == name && change.at.Unix() == second {
				possible = append(possible, change.value)
			}
		}
		if got := cmp.Or(state[name], deletedValue); !slices.Contains(possible, got) {
			l.t.Errorf("at %s, which is in no gap, %s/%s is %s, but was %v", time.Unix(second, 0).UTC().Format(time.TimeOnly), resource, name, got, possible)
		}
	}
}

func valueOf(change tablefile.Change) string {
	var object struct {
		Metadata struct{ Labels struct{ Value string } }
	}
	if change.Type == schema.Deleted || json.Unmarshal(change.JSON, &object) != nil {
		return deletedValue
	}
	return object.Metadata.Labels.Value
}

func (l *recorderLab) readChanges(m *archive.Manifest) (changes []tablefile.Change) {
	l.check(l.archive.Journal().ReadTable(context.Background(), m, "changes", func(content *os.File) error {
		return tablefile.ReadChangesFrom(context.Background(), content, tablefile.Search{}, nil, func(change tablefile.Change) error {
			change.JSON = slices.Clone(change.JSON)
			changes = append(changes, change)
			return nil
		})
	}))
	slices.SortFunc(changes, func(a, b tablefile.Change) int { return cmp.Compare(a.Sequence, b.Sequence) })
	return changes
}

// readSnapshot returns its objects as changes that were made at its time.
func (l *recorderLab) readSnapshot(second int64) (changes []tablefile.Change) {
	m, err := l.archive.Manifest(context.Background(), archive.Ref{Cluster: "lab", Time: second})
	l.check(err)
	// A snapshot that could not store the object says so, as does each second that is replayed on it.
	if pods, _ := m.Kind("", "Pod"); pods.Outcome == archive.Salvaged {
		odd := tablefile.Object{Kind: schema.Kind{Name: "Pod"}, Name: "odd", JSON: []byte(loggedChange{value: unstorableValue}.object())}
		changes = append(changes, tablefile.Change{Time: second, Type: schema.Added, Object: odd})
	}
	l.check(tablefile.ReadSnapshot(context.Background(), l.archive, m, tablefile.Search{}, func(object tablefile.Object) error {
		object.JSON = slices.Clone(object.JSON)
		changes = append(changes, tablefile.Change{Time: second, Type: schema.Added, Object: object})
		return nil
	}))
	return changes
}

// wantExact checks that the recording is right, and has no gap from one second through another.
func (l *recorderLab) wantExact(from, through int64) {
	l.t.Helper()
	exact := l.judge()
	for second := from; second <= through; second++ {
		if !exact[second] {
			l.t.Errorf("%s is not exact; the gaps are %+v", time.Unix(second, 0).UTC().Format(time.TimeOnly), l.gaps())
			return
		}
	}
}
