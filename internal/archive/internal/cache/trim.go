package cache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kubesnap/internal/archive/internal/store"
)

// maxIdle keeps what came from a pruned snapshot from staying for ever.
const maxIdle = 30 * 24 * time.Hour

// Clear empties the user's cache. Running processes keep the files that they have pinned.
func Clear() (err error) {
	dir := userFolder()
	if dir == "" {
		return nil
	}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); {
		case strings.HasPrefix(entry.Name(), pinsPrefix):
			err = errors.Join(err, removeIfAbandoned(path))
		case entry.Name() == copiesFolder: // The folder stays, since running processes add to it.
			copies, readErr := os.ReadDir(path)
			err = errors.Join(err, readErr)
			for _, file := range copies {
				err = errors.Join(err, os.RemoveAll(filepath.Join(path, file.Name())))
			}
		default:
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}

// Trim evicts idle copies, and those used longest ago until the rest are within the bound.
// It does nothing unless this process has added one since the last time.
func (c *Cache) Trim() {
	if !c.grown.Swap(false) {
		return
	}
	copies := statAll(filepath.Join(c.dir, copiesFolder))
	slices.SortFunc(copies, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	room := c.limit
	for _, file := range copies {
		// One file that could never fit must not drive out all the others.
		if file.Size() <= c.limit {
			room -= file.Size()
		}
		if room < 0 || file.Size() > c.limit || time.Since(file.ModTime()) > maxIdle {
			_ = os.Remove(c.copyPath(file.Name()))
		}
	}
}

// removeAbandonedPins clears up after processes that were killed.
func (c *Cache) removeAbandonedPins() {
	for _, folder := range statAll(c.dir) {
		if strings.HasPrefix(folder.Name(), pinsPrefix) {
			_ = removeIfAbandoned(filepath.Join(c.dir, folder.Name()))
		}
	}
}

func removeIfAbandoned(pins string) error {
	// A new, empty folder may belong to a process that is about to lock it.
	if info, err := os.Stat(pins); err != nil || time.Since(info.ModTime()) < time.Minute && len(statAll(pins)) == 0 {
		return nil
	}
	lock, abandoned := store.TryLock(pins)
	if !abandoned {
		return nil
	}
	return errors.Join(os.RemoveAll(pins), lock.Close())
}

func statAll(dir string) []fs.FileInfo {
	entries, _ := os.ReadDir(dir)
	infos := make([]fs.FileInfo, 0, len(entries))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			infos = append(infos, info)
		}
	}
	return infos
}
