// Package store holds an archive's files, in a folder or on S3. Paths are
// relative to the archive's root and have forward slashes.
package store

import (
	"context"
	"errors"
	"io"
	"time"
)

// Store is what an archive needs of the place that holds it. A file that is not
// there gives fs.ErrNotExist; a folder that is not there is empty.
type Store interface {
	// Names returns the names of the files and folders in a folder, in any order.
	Names(ctx context.Context, dir string) ([]string, error)
	// Walk returns every file under a folder, in any order.
	Walk(ctx context.Context, dir string) ([]Entry, error)
	Open(ctx context.Context, path string) (io.ReadCloser, error)
	// Read returns a small file, and the version that Swap and RemoveIf take.
	Read(ctx context.Context, path string) ([]byte, Version, error)
	// Put durably stores a local file, which it may consume, under a name that
	// nobody else uses. The file appears whole, dated now.
	Put(ctx context.Context, path, localFile string) error
	// Swap durably and atomically writes a small file if it is at that version.
	Swap(ctx context.Context, path string, data []byte, old Version) error
	// RemoveIf durably removes a small file if it is at that version.
	RemoveIf(ctx context.Context, path string, old Version) error
	// Remove removes a file, if it is there.
	Remove(ctx context.Context, path string) error
}

// Entry describes a stored file.
type Entry struct {
	Path    string
	Bytes   int64
	Written time.Time
}

// Version tells one content of a file from another.
type Version string

// Absent is the version of a file that is not there.
const Absent Version = ""

// MaxRead is the size of the largest file that Read takes.
const MaxRead = 16 << 20

var (
	// ErrChanged says that a file is not at the version given.
	ErrChanged = errors.New("changed by another process")
	// ErrUnsure marks the failure of a write that may yet prove to have happened.
	ErrUnsure = errors.New("the write may or may not have happened")
)
