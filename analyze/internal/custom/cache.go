package custom

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"kubesnap/analyze/internal/engine"
)

const (
	defaultCacheBytes = 2 << 30
	// maxIdle keeps what came from a pruned snapshot from staying for ever.
	maxIdle = 30 * 24 * time.Hour
	// grace spares files that another process may be about to read.
	grace = time.Minute
)

// cache is a folder of computed files, which may be deleted at any time between queries.
type cache struct {
	// dir is empty if nothing is to be kept.
	dir   string
	limit int64
}

func newCache(limit int64, keep bool) cache {
	c := cache{limit: cmp.Or(limit, defaultCacheBytes)}
	root := os.Getenv("XDG_CACHE_HOME")
	if !filepath.IsAbs(root) {
		root, _ = os.UserCacheDir()
	}
	if keep && filepath.IsAbs(root) {
		c.dir = filepath.Join(root, "kubesnap", "custom")
	}
	return c
}

// open returns the folder to use, with a separator at its end. Where the cache
// cannot be written, as in a container, the session's own folder stands in.
func (c cache) open(e *engine.Engine) string {
	if c.dir != "" && os.MkdirAll(c.dir, 0o700) == nil && os.Chmod(c.dir, 0o700) == nil {
		return c.dir + string(filepath.Separator)
	}
	return e.Scratch() + string(filepath.Separator)
}

// writeWhole puts a private file at path only once it is complete.
func writeWhole(path string, write func(io.Writer) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), "partial-*")
	if err != nil {
		return fmt.Errorf("%w\nSet XDG_CACHE_HOME to a folder that can be written.", err)
	}
	defer os.Remove(file.Name())
	if err := errors.Join(write(file), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// trim removes the files that have gone unused longest, until the rest fit.
// Those in use since started stay, even if they alone are too many.
func (c cache) trim(started time.Time) {
	entries, _ := os.ReadDir(c.dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, file := range files {
		total += file.Size()
		if idle := started.Sub(file.ModTime()); idle > maxIdle || idle > grace && total > c.limit {
			_ = os.Remove(filepath.Join(c.dir, file.Name())) // Another process may have been first.
		}
	}
}
