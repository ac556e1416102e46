// Package store holds an archive's files, in a folder or on S3. Paths are
// relative to the archive's root and have forward slashes.
package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

// Store is what an archive needs of the place that holds it. A file that is not
// there gives fs.ErrNotExist; a folder that is not there is empty.
type Store interface {
	// Names returns the names of the files and folders in a folder, in any order.
	// With a limit other than All, it may stop once it has that many.
	Names(ctx context.Context, dir string, limit int) ([]string, error)
	// Walk returns every file under a folder, in any order.
	Walk(ctx context.Context, dir string) ([]Entry, error)
	Size(ctx context.Context, path string) (int64, error)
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
	// Version is set where a listing gives it.
	Version Version
	// Abandoned marks a folder from MakeTemp whose process is known to have ended.
	Abandoned bool
}

// All is the limit that lists every name.
const All = 0

// Version tells one content of a file from another.
type Version string

// Absent is the version of a file that is not there.
const Absent Version = ""

// MaxRead is the size of the largest file that Read takes.
const MaxRead = 16 << 20

var (
	// ErrChanged says that a file is not at the version given.
	ErrChanged = errors.New("changed by another process")
	// ErrOvertaken is ErrChanged for a write that may have happened, and then have
	// been overwritten. Only a store whose Put leaves the local file gives it.
	ErrOvertaken = fmt.Errorf("%w, perhaps after this write", ErrChanged)
	// ErrUnreadable says that the store works, but one file cannot be read.
	ErrUnreadable = errors.New("unreadable")
	// ErrUnsure marks the failure of a write that may yet prove to have happened.
	ErrUnsure = errors.New("the write may or may not have happened")
)

// marked is an error that is also one of the sentinels, with its message unchanged.
type marked struct {
	error
	mark error
}

func (m marked) Unwrap() []error { return []error{m.error, m.mark} }

func readSmall(name string, from io.Reader, size int64) ([]byte, error) {
	if size > MaxRead {
		return nil, marked{fmt.Errorf("%s has %d bytes, too many for a manifest", name, size), ErrUnreadable}
	}
	if size < 0 {
		return io.ReadAll(io.LimitReader(from, MaxRead))
	}
	data := make([]byte, size)
	_, err := io.ReadFull(from, data)
	return data, err
}
