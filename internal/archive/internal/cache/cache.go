// Package cache is the one disk cache: it keeps copies of a remote archive's files
// and whatever is computed from an archive, within a bound, for any number of processes at once.
//
// The copies are in one folder, named by hash. A process reads a copy through a
// hard link in a folder of its own, so evicting it never disturbs a query, and a
// query may use more than the bound for as long as it runs.
package cache

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"kubesnap/internal/archive/internal/store"
)

const (
	copiesFolder = "copies"
	pinsPrefix   = "pins-"
)

// Cache is one process's use of the cache. It touches no file until it is used.
type Cache struct {
	// dir is empty when there is nowhere to keep copies between runs.
	dir   string
	limit int64
	// link is os.Link, which a test takes away.
	link func(from, to string) error

	start sync.Once
	// pins is this process's folder, and lock tells others that it is alive.
	pins string
	lock *os.File
	err  error

	pinned sync.Map
	grown  atomic.Bool
}

// New returns the user's cache, which Trim keeps to limit bytes.
func New(limit int64) *Cache {
	return &Cache{dir: userFolder(), limit: limit, link: os.Link}
}

// NewTemporary returns a cache that keeps nothing after Close.
func NewTemporary() *Cache { return &Cache{link: os.Link} }

// Limit returns the bound that New was given.
func (c *Cache) Limit() int64 { return c.limit }

// userFolder is "" for a user who has no home.
func userFolder() string {
	base := os.Getenv("XDG_CACHE_HOME")
	if !filepath.IsAbs(base) {
		base, _ = os.UserCacheDir()
	}
	if !filepath.IsAbs(base) {
		return ""
	}
	return filepath.Join(base, "kubesnap")
}

func (c *Cache) open() error {
	c.start.Do(func() {
		if c.dir != "" && os.MkdirAll(filepath.Join(c.dir, copiesFolder), 0o700) == nil {
			c.pins, _ = os.MkdirTemp(c.dir, pinsPrefix)
		}
		if c.pins == "" {
			// A pod may have no home folder, or one that is read-only.
			c.dir = ""
			c.pins, c.err = os.MkdirTemp("", "kubesnap-"+pinsPrefix)
			if c.err != nil {
				c.err = cannotCache(c.err)
			}
			return
		}
		c.lock, _ = store.TryLock(c.pins)
		c.removeAbandonedPins()
	})
	return c.err
}

func cannotCache(err error) error {
	return fmt.Errorf("cannot write to the cache: %w\nSet XDG_CACHE_HOME to a writable folder with room.", err)
}

// Root returns the folder that Pin's paths are under, or "" if there is nowhere to write.
func (c *Cache) Root() string {
	if c.open() != nil {
		return ""
	}
	return c.pins
}

// Close removes this process's pins.
func (c *Cache) Close() {
	c.start.Do(func() { c.err = os.ErrClosed })
	if c.pins != "" {
		_ = os.RemoveAll(c.pins)
	}
	if c.lock != nil {
		_ = c.lock.Close()
	}
}

// Pin makes the file with that hash readable at Root()/name until Close. It takes
// the cached copy if check accepts it, and otherwise what fill writes.
func (c *Cache) Pin(hash, name string, check func(io.Reader) error, fill func(io.Writer) error) (string, error) {
	if err := c.open(); err != nil {
		return "", err
	}
	if !filepath.IsLocal(name) || !filepath.IsLocal(hash) {
		return "", fmt.Errorf("%q cannot be cached", name)
	}
	target := filepath.Join(c.pins, filepath.FromSlash(name))
	if held, _ := c.pinned.Load(name); held == hash {
		return target, nil
	}
	draft := c.draft()
	defer os.Remove(draft)
	if !c.reuse(hash, draft, check) {
		_ = os.Remove(draft)
		if err := create(draft, fill); err != nil {
			return "", err
		}
		c.keep(hash, func(to string) error { return c.duplicate(draft, to) })
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(target), 0o700), os.Rename(draft, target)); err != nil {
		return "", cannotCache(err)
	}
	c.pinned.Store(name, hash)
	return target, nil
}

func (c *Cache) reuse(hash, draft string, check func(io.Reader) error) bool {
	if c.dir == "" || c.duplicate(c.copyPath(hash), draft) != nil {
		return false
	}
	file, err := os.Open(draft)
	if err != nil {
		return false
	}
	defer file.Close()
	c.touch(hash)
	return check(file) == nil
}

// Get returns what Put stored under a key, if it is still there and whole.
func (c *Cache) Get(key string) ([]byte, bool) {
	if c.open() != nil || c.dir == "" {
		return nil, false
	}
	name := keyName(key)
	stored, err := os.ReadFile(c.copyPath(name))
	if err != nil || len(stored) < sha256.Size {
		return nil, false
	}
	c.touch(name)
	data := stored[sha256.Size:]
	sum := sha256.Sum256(data)
	return data, bytes.Equal(sum[:], stored[:sha256.Size])
}

// Put stores a small value, if it can.
func (c *Cache) Put(key string, data []byte) {
	if c.open() == nil {
		sum := sha256.Sum256(data)
		c.keep(keyName(key), func(to string) error { return os.WriteFile(to, append(sum[:], data...), 0o600) })
	}
}

func keyName(key string) string {
	sum := sha256.Sum256([]byte(key))
	return "key-" + hex.EncodeToString(sum[:])
}

// keep adds a copy. Failing to do so costs only the work of making it again.
func (c *Cache) keep(name string, write func(to string) error) {
	if c.dir == "" {
		return
	}
	draft := c.draft()
	if write(draft) == nil && os.Rename(draft, c.copyPath(name)) == nil {
		c.grown.Store(true)
	} else {
		_ = os.Remove(draft)
	}
}

func (c *Cache) touch(name string) { _ = os.Chtimes(c.copyPath(name), time.Time{}, time.Now()) }

func (c *Cache) copyPath(name string) string { return filepath.Join(c.dir, copiesFolder, name) }

func (c *Cache) draft() string { return filepath.Join(c.pins, "."+rand.Text()) }

// duplicate links a file, or copies it where there are no hard links.
func (c *Cache) duplicate(from, to string) error {
	if c.link(from, to) == nil {
		return nil
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	return create(to, func(w io.Writer) error {
		_, err := io.Copy(w, source)
		return err
	})
}

func create(name string, fill func(io.Writer) error) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return cannotCache(err)
	}
	return errors.Join(fill(file), file.Close())
}
