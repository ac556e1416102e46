package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	tempPrefix = ".kubesnap-staging-"
	// hostFile, in a temporary folder, names the machine on which the folder's lock shows whether its process is running.
	hostFile = ".host"
)

// TempID returns the digits that tell a folder from MakeTemp from others, or "" if that is not such a folder's name.
func TempID(name string) string {
	digits, ok := strings.CutPrefix(name, tempPrefix)
	if _, err := strconv.ParseUint(digits, 10, 64); !ok || err != nil {
		return ""
	}
	return digits
}

// holdTemp locks a new temporary folder, if the file system can, until release is called or the process ends.
func holdTemp(dir string) (release func()) {
	lock, locked := TryLock(dir)
	if host, err := os.Hostname(); locked && err == nil {
		_ = os.WriteFile(filepath.Join(dir, hostFile), []byte(host), 0o600)
	}
	return func() { _ = lock.Close() }
}

// isAbandoned trusts a free lock only on the machine that took it, since network file systems do not share the locks of folders.
func isAbandoned(dir string) bool {
	owner, _ := os.ReadFile(filepath.Join(dir, hostFile))
	if host, err := os.Hostname(); err != nil || host == "" || host != string(owner) {
		return false
	}
	lock, locked := TryLock(dir)
	_ = lock.Close()
	return locked
}

// removeTemp removes the host file last. If it is killed, the data that is left can then still be seen to be abandoned.
func removeTemp(dir string) error {
	entries, _ := os.ReadDir(dir) // RemoveAll reports a folder that cannot be read.
	for _, entry := range entries {
		if entry.Name() == hostFile {
			continue
		}
		if err := os.RemoveAll(filepath.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	return os.RemoveAll(dir)
}

// TryLock takes a folder's advisory lock if it is free. The lock ends when the file is closed, or with its process.
func TryLock(dir string) (lock *os.File, locked bool) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, false
	}
	if syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		_ = folder.Close()
		return nil, false
	}
	return folder, true
}

// Temps describes each folder that MakeTemp made and nobody has removed, by its
// total size and its latest change. Other users' private folders are left out.
func (l *Local) Temps(ctx context.Context) ([]Entry, error) {
	names, err := l.Names(ctx, "", All)
	if err != nil {
		return nil, err
	}
	var temps []Entry
	for _, name := range names {
		if TempID(name) == "" {
			continue
		}
		info, err := os.Lstat(l.Path(name))
		if err != nil || !info.IsDir() {
			continue
		}
		files, err := l.Walk(ctx, name)
		if err != nil {
			continue
		}
		temp := Entry{Path: name, Written: info.ModTime(), Abandoned: isAbandoned(l.Path(name))}
		for _, file := range files {
			temp.Bytes += file.Bytes
			if file.Written.After(temp.Written) {
				temp.Written = file.Written
			}
		}
		temps = append(temps, temp)
	}
	return temps, ctx.Err()
}

// MakeTemp creates a private folder in the store's root, from which Put can
// rename. The function returned removes it, and also the root and its parents
// if they were made for it and are still empty.
func (l *Local) MakeTemp() (dir string, remove func(), err error) {
	existing := l.root
	for ; existing != filepath.Dir(existing); existing = filepath.Dir(existing) {
		if _, err := os.Lstat(existing); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	err = l.within(l.root, func() (err error) {
		if dir, err = os.MkdirTemp(l.root, tempPrefix); err != nil {
			return err
		}
		return setMode(dir, l.dirMode)
	})
	release := holdTemp(dir)
	remove = func() {
		defer release()
		_ = removeTemp(dir)
		for made := l.root; made != existing; made = filepath.Dir(made) {
			_ = syscall.Rmdir(made)
		}
	}
	for made := l.root; made != existing && err == nil; made = filepath.Dir(made) {
		// A parent may be writable and yet not readable.
		err = syncFolder(filepath.Dir(made), toDrive)
		if errors.Is(err, fs.ErrPermission) {
			err = nil
		}
	}
	if err != nil {
		remove()
		return "", nil, err
	}
	return dir, remove, nil
}

// within creates a folder and something in it. It tries again if another process
// removes the folder, as empty, between the two.
func (l *Local) within(dir string, create func() error) (err error) {
	for range 100 {
		err = l.makeFolders(dir)
		if err == nil {
			err = create()
		}
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return err
}

func (l *Local) makeFolders(dir string) error {
	err := os.Mkdir(dir, l.dirMode)
	if errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir) {
		err = l.makeFolders(filepath.Dir(dir))
		if err == nil {
			err = os.Mkdir(dir, l.dirMode)
		}
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return setMode(dir, l.dirMode)
}

func (l *Local) removeEmptyFolders(dir string) {
	for ; dir != "."; dir = path.Dir(dir) {
		if unlessMissing(syscall.Rmdir(l.Path(dir))) != nil {
			return
		}
	}
}

// flusher makes a file or folder durable.
type flusher func(*os.File) error

// The two are the same on Linux. On macOS, toDrive leaves data in the drive's
// cache and throughDrive empties it, which is slow: so only a manifest does
// that, for itself and the files before it.
var (
	throughDrive flusher = (*os.File).Sync
	toDrive      flusher = func(file *os.File) error {
		for {
			if err := syscall.Fsync(int(file.Fd())); !errors.Is(err, syscall.EINTR) {
				return os.NewSyscallError("fsync "+file.Name(), err)
			}
		}
	}
)

// seal gives a file its permissions and flushes it.
func (l *Local) seal(name string, flush flusher) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(setMode(name, l.fileMode), flush(file), file.Close())
}

// setMode overrules the umask, and keeps the setgid bit of a shared folder.
func setMode(name string, mode fs.FileMode) error {
	info, err := os.Stat(name)
	if err != nil || info.Mode().Perm() == mode {
		return err
	}
	if err := os.Chmod(name, mode|info.Mode()&fs.ModeSetgid); !unsupported(err) {
		return err
	}
	return nil
}

// syncUp flushes a folder and those above it: whoever made them may have died
// before doing so.
func (l *Local) syncUp(dir string, flush flusher) error {
	for ; ; dir = path.Dir(dir) {
		if err := syncFolder(l.Path(dir), flush); err != nil || dir == "." {
			return unlessMissing(err)
		}
	}
}

func syncFolder(dir string, flush flusher) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := flush(folder); !unsupported(err) && !errors.Is(err, syscall.EINVAL) {
		return err
	}
	return nil
}

// lockFolder waits for a folder's advisory lock, which ends with its process.
// Where the file system has no such locks, it goes ahead without.
func lockFolder(ctx context.Context, dir string) (unlock func(), err error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	for errors.Is(syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		if ctx.Err() != nil {
			return nil, errors.Join(ctx.Err(), folder.Close())
		}
		time.Sleep(time.Millisecond)
	}
	return func() { _ = folder.Close() }, nil
}

// unsupported recognises how FAT, SMB and FUSE file systems refuse links, modes
// and dates.
func unsupported(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EPERM)
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	return err
}
