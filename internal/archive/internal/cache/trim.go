package cache

import (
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
func Clear() error {
	if dir := userFolder(); dir != "" {
		return os.RemoveAll(filepath.Join(dir, copiesFolder))
	}
	return nil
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
		path := filepath.Join(c.dir, folder.Name())
		// A new folder may belong to a process that is about to lock it.
		if !strings.HasPrefix(folder.Name(), pinsPrefix) || time.Since(folder.ModTime()) < time.Minute {
			continue
		}
		if lock, abandoned := store.TryLock(path); abandoned {
			_ = os.RemoveAll(path)
			_ = lock.Close()
		}
	}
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
