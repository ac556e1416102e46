package archive

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// FetchRoot returns the folder that every path from Fetch is under. It may not
// exist before the first Fetch.
func (a *Archive) FetchRoot() string { return a.local.Path("") }

// Fetch returns a local path for each file, in the archive's own layout, good
// until Close. A file of the wrong size gives a DamageError, and a missing one a
// DamageError that is ErrGone.
func (a *Archive) Fetch(ctx context.Context, files []File) ([]string, error) {
	paths := make([]string, len(files))
	err := a.each(ctx, len(files), func(_ context.Context, i int) error {
		paths[i] = a.local.Path(files[i].Path)
		return a.checkSize(files[i])
	})
	if err != nil {
		return nil, err
	}
	return paths, nil
}

func (a *Archive) checkSize(file File) error {
	info, err := os.Stat(a.local.Path(file.Path))
	if err != nil {
		return a.unreadable(file, err)
	}
	return file.hasSize(info.Size())
}

// download copies a stored file, and fails unless it had the manifest's size and hash.
func (a *Archive) download(ctx context.Context, file File, to io.Writer) error {
	from, err := a.store.Open(ctx, file.Path)
	if err != nil {
		return a.unreadable(file, err)
	}
	defer from.Close()
	return file.copyChecked(to, from)
}

func (a *Archive) unreadable(file File, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return file.damage(ErrGone)
	}
	return a.cannot("read", err)
}

func (f File) copyChecked(to io.Writer, from io.Reader) error {
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(to, hash), from)
	if err != nil {
		return fmt.Errorf("copying %s: %w", f.Path, err)
	}
	if err := f.hasSize(size); err != nil {
		return err
	}
	if hex.EncodeToString(hash.Sum(nil)) != f.SHA256 {
		return f.damage(errors.New("its SHA-256 is not the manifest's"))
	}
	return nil
}

func (f File) hasSize(size int64) error {
	if size != f.Bytes {
		return f.damage(fmt.Errorf("it has %d bytes, not %d", size, f.Bytes))
	}
	return nil
}

func (f File) damage(problem error) error {
	ref, _ := parseDataPath(f.Path)
	return &DamageError{ref, f.Path, problem}
}
