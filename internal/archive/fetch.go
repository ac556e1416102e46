package archive

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
)

// FetchRoot returns the folder that every path from Fetch is under. It may not
// exist before the first Fetch.
func (a *Archive) FetchRoot() string {
	if a.remote() {
		return a.cache.Root()
	}
	return a.local.Path("")
}

// Fetch returns a local path for each file, in the archive's own layout, good
// until Close. A file of the wrong size, or from S3 the wrong hash, gives a
// DamageError. A missing one gives ErrGone, which is also a DamageError if its
// manifest still lists it.
func (a *Archive) Fetch(ctx context.Context, files []File) ([]string, error) {
	if a.remote() {
		defer a.cache.Trim()
	}
	paths := make([]string, len(files))
	err := a.each(ctx, len(files), func(ctx context.Context, i int) (err error) {
		file := files[i]
		if !a.remote() {
			paths[i] = a.local.Path(file.Path)
			return a.checkSize(ctx, file)
		}
		paths[i], err = a.cache.Pin(file.SHA256, file.Path,
			func(cached io.Reader) error { return file.copyChecked(io.Discard, cached) },
			func(to io.Writer) error { return a.download(ctx, file, to) })
		return err
	})
	if err != nil {
		return nil, a.unlessOvertaken(ctx, err)
	}
	return paths, nil
}

// unlessOvertaken keeps a file that a prune or a replacement took from being
// reported as damage.
func (a *Archive) unlessOvertaken(ctx context.Context, err error) error {
	damage, ok := errors.AsType[*DamageError](err)
	if !ok || !errors.Is(err, ErrGone) {
		return err
	}
	held, _ := a.load(ctx, damage.Ref)
	isThatFile := func(file File) bool { return file.Path == damage.Path }
	if errors.Is(held.fault, ErrGone) || held.manifest != nil && !slices.ContainsFunc(held.manifest.Files, isThatFile) {
		return fmt.Errorf("the snapshot of %s was replaced or pruned while it was being read, so a file is %w\nRun the command again.", damage.Ref, ErrGone)
	}
	return err
}

// CheckFetched hashes a file that Fetch returned, unless Fetch has done so.
func (a *Archive) CheckFetched(ctx context.Context, file File) error {
	if err := ctx.Err(); err != nil || a.remote() {
		return err
	}
	return a.unlessOvertaken(ctx, a.download(ctx, file, io.Discard))
}

func (a *Archive) checkSize(ctx context.Context, file File) error {
	size, err := a.store.Size(ctx, file.Path)
	if err != nil {
		return a.unreadable(file, err)
	}
	return file.hasSize(size)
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
