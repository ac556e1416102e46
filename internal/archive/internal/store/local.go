package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/zeebo/xxh3"
)

// Local is a store in a folder.
type Local struct {
	root              string
	fileMode, dirMode fs.FileMode
	// link is os.Link, which a test takes away.
	link func(from, to string) error
}

// NewLocal returns the store at an absolute path. It creates nothing.
func NewLocal(root string, fileMode, dirMode fs.FileMode) *Local {
	return &Local{root: root, fileMode: fileMode, dirMode: dirMode, link: os.Link}
}

// Under returns the store in one of this one's folders.
func (l *Local) Under(folder string) *Local { return NewLocal(l.Path(folder), l.fileMode, l.dirMode) }

// Path returns the place of a stored file on this machine.
func (l *Local) Path(name string) string {
	return filepath.Join(l.root, filepath.FromSlash(name))
}

// Names implements Store.
func (l *Local) Names(_ context.Context, dir string, limit int) ([]string, error) {
	folder, err := os.Open(l.Path(dir))
	if err != nil {
		return nil, unlessMissing(err)
	}
	defer folder.Close()
	names, err := folder.Readdirnames(limit)
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	return names, unlessMissing(err)
}

// Walk implements Store. It follows no symbolic link below the root, so that a
// sweep cannot be led out of the archive.
func (l *Local) Walk(ctx context.Context, dir string) ([]Entry, error) {
	for above := path.Clean(dir); above != "."; above = path.Dir(above) {
		if info, err := os.Lstat(l.Path(above)); err != nil || !info.IsDir() {
			return nil, unlessMissing(err)
		}
	}
	return l.walk(ctx, dir)
}

func (l *Local) walk(ctx context.Context, dir string) ([]Entry, error) {
	names, err := l.Names(ctx, dir, All)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for _, name := range names {
		name = path.Join(dir, name)
		info, err := os.Lstat(l.Path(name))
		switch {
		case err != nil:
			err = unlessMissing(err)
		case info.IsDir():
			var below []Entry
			below, err = l.walk(ctx, name)
			entries = append(entries, below...)
		case info.Mode().IsRegular():
			entries = append(entries, Entry{Path: name, Bytes: info.Size(), Written: info.ModTime()})
		}
		if err != nil {
			return nil, err
		}
	}
	return entries, ctx.Err()
}

// Size implements Store.
func (l *Local) Size(_ context.Context, name string) (int64, error) {
	info, err := os.Stat(l.Path(name))
	if err != nil {
		return 0, ofOneFile(err)
	}
	return info.Size(), nil
}

// Open implements Store.
func (l *Local) Open(_ context.Context, name string) (io.ReadCloser, error) {
	file, _, err := l.open(name)
	if err != nil {
		return nil, ofOneFile(err)
	}
	return file, nil
}

// open does not wait for a writer if someone has left a pipe in a file's place.
func (l *Local) open(name string) (*os.File, int64, error) {
	file, err := os.OpenFile(l.Path(name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a regular file", file.Name())
	}
	if err != nil {
		_ = file.Close()
		return nil, 0, err
	}
	return file, info.Size(), nil
}

// Read implements Store.
func (l *Local) Read(_ context.Context, name string) ([]byte, Version, error) {
	file, size, err := l.open(name)
	if err != nil {
		return nil, Absent, ofOneFile(err)
	}
	defer file.Close()
	data, err := readSmall(file.Name(), file, size)
	if err != nil {
		return nil, Absent, ofOneFile(err)
	}
	hash := xxh3.Hash128(data).Bytes()
	return data, Version(hash[:]), nil
}

func ofOneFile(err error) error {
	if unlessMissing(err) == nil {
		return marked{err, fs.ErrNotExist}
	}
	return marked{err, ErrUnreadable}
}

// Put implements Store.
func (l *Local) Put(_ context.Context, name, localFile string) error {
	// The sweep counts from this date, however long the file took to make.
	now := time.Now()
	if err := os.Chtimes(localFile, now, now); err != nil && !unsupported(err) {
		return err
	}
	if err := l.seal(localFile, toDrive); err != nil {
		return err
	}
	target := l.Path(name)
	if err := l.within(filepath.Dir(target), func() error { return os.Rename(localFile, target) }); err != nil {
		return err
	}
	return l.syncUp(path.Dir(name), toDrive)
}

const draftSuffix = ".kubesnap-draft"

// DraftOf recognises the file that Swap writes first, and returns the name
// that it was to take. Any other name is returned as it is.
func DraftOf(name string) (target string, isDraft bool) {
	name, isDraft = strings.CutSuffix(name, draftSuffix)
	if isDraft {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return name, isDraft
}

// Swap implements Store.
func (l *Local) Swap(ctx context.Context, name string, data []byte, old Version) error {
	target := l.Path(name)
	temp := target + "." + rand.Text()[:8] + draftSuffix
	defer l.removeEmptyFolders(path.Dir(name))
	defer os.Remove(temp)
	if err := l.within(filepath.Dir(target), func() error { return os.WriteFile(temp, data, l.fileMode) }); err != nil {
		return err
	}
	if err := l.seal(temp, throughDrive); err != nil {
		return err
	}
	if err := l.publish(ctx, name, temp, old); err != nil {
		return err
	}
	if err := l.syncUp(path.Dir(name), throughDrive); err != nil {
		return fmt.Errorf("%w: %w", ErrUnsure, err)
	}
	return nil
}

func (l *Local) publish(ctx context.Context, name, temp string, old Version) error {
	if old == Absent {
		// Unlike a lock, a hard link excludes writers on other machines too.
		err := l.link(temp, l.Path(name))
		if errors.Is(err, fs.ErrExist) {
			return ErrChanged
		}
		if !unsupported(err) {
			return err
		}
	}
	return l.ifVersion(ctx, name, old, func() error { return os.Rename(temp, l.Path(name)) })
}

// RemoveIf implements Store.
func (l *Local) RemoveIf(ctx context.Context, name string, old Version) error {
	if err := l.ifVersion(ctx, name, old, func() error { return os.Remove(l.Path(name)) }); err != nil {
		return err
	}
	defer l.removeEmptyFolders(path.Dir(name))
	return unlessMissing(syncFolder(l.Path(path.Dir(name)), throughDrive))
}

// ifVersion makes a comparison and a change one step, by locking the folder for
// that instant.
func (l *Local) ifVersion(ctx context.Context, name string, want Version, change func() error) error {
	unlock, err := lockFolder(ctx, l.Path(path.Dir(name)))
	if errors.Is(err, fs.ErrNotExist) {
		return ErrChanged
	} else if err != nil {
		return err
	}
	defer unlock()
	_, got, err := l.Read(ctx, name)
	if unlessMissing(err) != nil {
		return err
	}
	if got != want {
		return ErrChanged
	}
	return change()
}

// Remove implements Store. It also takes a folder from Temps. Folders that it
// leaves empty go too.
func (l *Local) Remove(_ context.Context, name string) error {
	remove := os.Remove
	if TempID(name) != "" {
		remove = removeTemp
	}
	if err := unlessMissing(remove(l.Path(name))); err != nil {
		return err
	}
	l.removeEmptyFolders(path.Dir(name))
	return nil
}
