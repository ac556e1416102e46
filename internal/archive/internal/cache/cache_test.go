package cache

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// client pins 100-byte files whose content follows from their name.
type client struct {
	*Cache
	t         *testing.T
	downloads int
}

func newClient(t *testing.T, limit int64) *client {
	c := &client{Cache: New(limit), t: t}
	t.Cleanup(c.Close)
	return c
}

func content(name string) string { return fmt.Sprintf("%100s", name) }

func (c *client) pin(name string) string {
	path, err := c.Pin(name, "pods/cluster=a/"+name, func(r io.Reader) error {
		if got, _ := io.ReadAll(r); string(got) != content(name) {
			return errors.New("damaged")
		}
		return nil
	}, func(w io.Writer) error {
		c.downloads++
		_, err := io.WriteString(w, content(name))
		return err
	})
	if err != nil {
		c.t.Error(err)
	}
	return path
}

func (c *client) wantReadable(path string) {
	c.t.Helper()
	if got, err := os.ReadFile(path); string(got) != content(filepath.Base(path)) || !strings.HasPrefix(path, c.Root()) {
		c.t.Errorf("%s holds %q (%v)", path, got, err)
	}
}

func (c *client) cached() string {
	var names []string
	for _, file := range statAll(filepath.Join(c.dir, copiesFolder)) {
		names = append(names, file.Name())
	}
	return strings.Join(names, " ")
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestCopyIsReusedUnlessDamaged(t *testing.T) {
	for _, link := range []func(string, string) error{os.Link, func(string, string) error { return syscall.EPERM }} {
		t.Setenv("XDG_CACHE_HOME", t.TempDir())
		for run, want := range []int{1, 0, 1, 0} {
			c := newClient(t, 1000)
			c.link = link
			if run == 2 {
				check(t, os.WriteFile(c.copyPath("a"), []byte(content("b")), 0o600))
			}
			if c.wantReadable(c.pin("a")); c.downloads != want {
				t.Errorf("run %d made %d downloads, want %d", run, c.downloads, want)
			}
			c.Close()
		}
	}
}

func TestLeastRecentlyUsedGoes(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	first := newClient(t, 250)
	for i, name := range []string{"a", "b"} {
		first.pin(name)
		check(t, os.Chtimes(first.copyPath(name), time.Time{}, time.Unix(int64(1000+i), 0)))
	}
	second := newClient(t, 250)
	second.pin("a")
	second.pin("c")
	second.Trim()
	if got := second.cached(); got != "a c" {
		t.Errorf("the cache holds %q, want a and c", got)
	}
}

func TestQueriesLargerThanTheBoundRunTogether(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	var group sync.WaitGroup
	for range 8 {
		c := newClient(t, 300)
		group.Go(func() {
			var paths []string
			for i := range 20 {
				paths = append(paths, c.pin(fmt.Sprint(i)))
				c.Trim()
			}
			for _, path := range paths {
				c.wantReadable(path)
			}
			c.Close()
		})
	}
	group.Wait()
	c := newClient(t, 300)
	if kept, folders := strings.Fields(c.cached()), statAll(c.dir); len(kept) > 3 || len(folders) != 1 {
		t.Errorf("left copies %v in %d folders; the bound is 3 in 1", kept, len(folders))
	}
}

func TestOnlyAbandonedPinsAreRemoved(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	alive, killed := newClient(t, 1000), newClient(t, 1000)
	path := alive.pin("a")
	killed.pin("b")
	check(t, killed.lock.Close())
	for _, c := range []*client{alive, killed} {
		check(t, os.Chtimes(c.pins, time.Time{}, time.Unix(1000, 0)))
	}
	newClient(t, 1000).Root()
	alive.wantReadable(path)
	if _, err := os.Stat(killed.pins); err == nil {
		t.Error("a dead process's pins are still there")
	}
}

func TestWorksWithoutACacheFolder(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", filepath.Join(os.DevNull, "cache"))
	t.Setenv("TMPDIR", t.TempDir())
	c := newClient(t, 1000)
	c.wantReadable(c.pin("a"))
	c.Put("key", []byte("value"))
	c.Trim()
	c.Close()
	if left := statAll(os.TempDir()); len(left) != 0 {
		t.Errorf("left %s", left[0].Name())
	}
}

func TestFailedDownloadIsNotKept(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	c, cut := newClient(t, 1000), errors.New("cut")
	_, err := c.Pin("a", "a", nil, func(w io.Writer) error {
		_, _ = io.WriteString(w, "half")
		return cut
	})
	if !errors.Is(err, cut) || c.cached() != "" || len(statAll(c.pins)) != 0 {
		t.Errorf("got %v, with %q cached", err, c.cached())
	}
}

func TestDamagedValueIsAMiss(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	c := newClient(t, 1000)
	c.Put("key", []byte("value"))
	if got, ok := c.Get("key"); !ok || !slices.Equal(got, []byte("value")) {
		t.Fatalf("got %q, %v", got, ok)
	}
	check(t, os.Truncate(c.copyPath(keyName("key")), 35))
	if got, ok := c.Get("key"); ok {
		t.Errorf("got %q from a truncated copy", got)
	}
}

func TestClearingACacheThatIsInUse(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	killed, busy := newClient(t, 1000), newClient(t, 1000)
	held, abandoned := busy.pin("held"), killed.pin("abandoned")
	check(t, killed.lock.Close())
	var writing sync.WaitGroup
	var done atomic.Bool
	writing.Go(func() {
		for i := 0; !done.Load(); i++ {
			busy.Put(fmt.Sprint(i%50), nil)
		}
	})
	for range 300 {
		if err := Clear(); err != nil {
			t.Error(err)
		}
	}
	done.Store(true)
	writing.Wait()
	busy.wantReadable(held)
	if _, err := os.Stat(abandoned); err == nil || strings.Contains(busy.cached(), "held") {
		t.Errorf("a killed process's file or a copy is left: %s", busy.cached())
	}
}
