package archive

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"kubesnap/internal/archive/internal/store"
)

// hookedStore calls a hook around each change to the store.
type hookedStore struct {
	store.Store
	hook func(op string, do func() error) error
}

func (h hookedStore) Put(ctx context.Context, path, file string) error {
	return h.hook("put", func() error { return h.Store.Put(ctx, path, file) })
}

func (h hookedStore) Swap(ctx context.Context, path string, data []byte, old store.Version) error {
	if strings.HasSuffix(path, ".kubesnap-pending") {
		return h.hook("mark", func() error { return h.Store.Swap(ctx, path, data, old) })
	}
	return h.hook("swap", func() error { return h.Store.Swap(ctx, path, data, old) })
}

func (h hookedStore) RemoveIf(ctx context.Context, path string, old store.Version) error {
	return h.hook("remove", func() error { return h.Store.RemoveIf(ctx, path, old) })
}

func (h hookedStore) Remove(ctx context.Context, path string) error {
	return h.hook("remove", func() error { return h.Store.Remove(ctx, path) })
}

func (f fixture) hooked(hook func(op string, do func() error) error) fixture {
	other := f.another()
	other.store = hookedStore{other.store, hook}
	return other
}

var errInjected = errors.New("injected")

func (f fixture) digests() string {
	var digests []string
	for _, m := range f.manifests() {
		digests = append(digests, m.Digest)
	}
	return strings.Join(digests, " ")
}

func (f fixture) manifests() []*Manifest {
	return must(f.Manifests(f.t.Context(), must(f.ListAll(f.t.Context(), ""))))
}

// A crash is a process whose changes stop taking effect. Each operation is cut
// short after every possible number of them.
func TestCrashAfterEachStep(t *testing.T) {
	source := inFolder(t)
	source.commit(night(2), "c")
	commit := func(ref Ref) func(fixture) error {
		return func(f fixture) error {
			_, _, err := f.tryCommit(ref, "c", true)
			return err
		}
	}
	for _, c := range []struct {
		name  string
		run   func(fixture) error
		after string
	}{
		{"create", commit(night(2)), "a b c"},
		{"replace", commit(night(1)), "a c"},
		{"prune", func(f fixture) error { return f.prune(Policy{Last: 1}) }, "b"},
		{"copy", func(f fixture) error {
			_, err := source.Copy(t.Context(), f.Archive, []Ref{night(2)}, CopyOptions{})
			return err
		}, "a b c"},
	} {
		for steps, crashed := int64(0), true; crashed && !t.Failed(); steps++ {
			crashed = false
			t.Run(fmt.Sprint(c.name, " after ", steps), func(t *testing.T) {
				onEachStore(t, func(t *testing.T, f fixture) {
					f.commit(night(0), "a")
					f.commit(night(1), "b")
					var taken atomic.Int64
					err := c.run(f.hooked(func(_ string, do func() error) error {
						if taken.Add(1) > steps {
							return errInjected
						}
						return do()
					}))
					crashed = taken.Load() > steps
					want(t, "damage", f.damage(true), "")
					want(t, "orphans", f.orphans(), "")
					if got := f.digests(); got != c.after && (err == nil || got != "a b") {
						t.Errorf("the archive holds %q, after error %v", got, err)
					}
					wantError(t, errors.Join(c.run(f), f.later(sweepAge+time.Hour).prune(Policy{})), nil)
					want(t, "after another run", f.digests(), c.after)
					f.wantOnly(f.manifests()...)
				})
			})
		}
	}
}

func TestFailedWriterRemovesItsFiles(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		before := f.commit(night(0), "a")
		// A marker, two files, a marker for the old files, which a write can do without, and the manifest.
		for _, failing := range []int64{0, 1, 2, 4} {
			var step atomic.Int64
			_, _, err := f.hooked(func(_ string, do func() error) error {
				if step.Add(1)-1 == failing {
					return errInjected
				}
				return do()
			}).tryCommit(night(0), "b", true)
			wantError(t, err, errInjected)
			f.wantOnly(before)
		}
	})
}

func TestManifestWrittenButReportedAsNot(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		for i, c := range []struct{ reported, want error }{{store.ErrUnsure, store.ErrUnsure}, {store.ErrChanged, nil}} {
			_, _, err := f.hooked(func(op string, do func() error) error {
				if err := do(); err != nil || op != "swap" {
					return err
				}
				return c.reported
			}).tryCommit(night(int64(i)), "a", false)
			wantError(t, err, c.want)
		}
		want(t, "snapshots", f.digests(), "a a")
		wantError(t, f.prune(Policy{}), nil) // It removes the marker of the write that stayed in doubt.
		f.wantOnly(f.manifests()...)
	})
}

// A laptop sleeps for two days in the middle of a commit, while a server sweeps.
func TestStalledWriterIsNotAcknowledged(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		other := f.commit(night(1), "b")
		for _, stallAt := range []string{"put", "swap"} {
			var stalled atomic.Int64
			writer := f.hooked(func(op string, do func() error) error {
				if op == stallAt {
					stalled.Store(int64(2 * sweepAge))
					if err := f.later(2 * sweepAge).prune(Policy{}); err != nil && stallAt == "swap" {
						t.Error(err)
					}
				}
				return do()
			})
			writer.width = 1
			writer.now = func() time.Time { return time.Now().Add(time.Duration(stalled.Load())) }
			if _, _, err := writer.tryCommit(night(0), "a", false); err == nil {
				t.Errorf("a writer that stalled at %s succeeded", stallAt)
			}
			if stallAt == "put" {
				f.wantOnly(other)
			}
		}
		want(t, "what the writer said to verify", f.damage(false), "0")
	})
}

// The reply is lost, and before the writer can look, another has replaced its
// snapshot and removed its files.
func TestOvertakenWriterStoresItsFilesAgain(t *testing.T) {
	f := onS3(t)
	overtaken := false
	m, result, err := f.hooked(func(op string, do func() error) error {
		if err := do(); err != nil || op != "swap" || overtaken {
			return err
		}
		overtaken = true
		_, _, err := f.tryCommit(night(0), "theirs", true)
		return errors.Join(err, store.ErrOvertaken)
	}).tryCommit(night(0), "ours", true)
	wantError(t, err, nil)
	want(t, "result", result, Replaced)
	want(t, "content", f.digests(), "ours")
	f.wantOnly(m)
}
