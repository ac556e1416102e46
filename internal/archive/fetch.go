package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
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
// until Close. Every byte of each has been checked: a file that is not as its
// manifest says gives a DamageError. A missing one gives ErrGone, which is also a
// DamageError if its manifest still lists it. Fetching a file again reads it only
// if its size or modification time has changed.
func (a *Archive) Fetch(ctx context.Context, files []File) ([]string, error) {
	defer a.cache.Trim()
	defer a.fastHashes.save()
	fetch := a.fetchInPlace
	if a.remote() {
		fetch = a.fetchCopy
	}
	paths := make([]string, len(files))
	err := a.each(ctx, len(files), func(ctx context.Context, i int) (err error) {
		if paths[i] = files[i].Local; paths[i] == "" {
			paths[i], err = fetch(ctx, files[i])
		}
		return err
	})
	if err != nil {
		return nil, a.locate(a.unlessOvertaken(ctx, err))
	}
	return paths, nil
}

// ReadTable fetches a table's file and passes it, open, to read. It does nothing if the manifest lists no such file.
func (a *Archive) ReadTable(ctx context.Context, m *Manifest, table string, read func(*os.File) error) error {
	file, stored := m.File(table)
	if !stored {
		return nil
	}
	paths, err := a.Fetch(ctx, []File{file})
	if err != nil {
		return err
	}
	content, err := os.Open(paths[0])
	if err != nil {
		_, gone := a.Fetch(ctx, []File{file}) // It tells a prune or a compaction from damage.
		return cmp.Or(gone, err)
	}
	defer content.Close()
	return read(content)
}

func (a *Archive) fetchInPlace(ctx context.Context, file File) (string, error) {
	stored, err := a.local.Open(ctx, file.Path)
	if err != nil {
		return "", a.unreadable(file, err)
	}
	defer stored.Close()
	content := stored.(*os.File)
	if err = a.checkFetched(file, content, ""); err != nil && !IsDamage(err) {
		err = file.damage(err) // A bad sector.
	}
	return content.Name(), err
}

// fetchCopy downloads a file unless the cache has a sound copy of it.
func (a *Archive) fetchCopy(ctx context.Context, file File) (string, error) {
	var fastHash string
	path, err := a.cache.Pin(file.SHA256, file.Path,
		func(cached io.Reader) (err error) { fastHash, err = a.checkHash(file, cached); return err },
		func(to io.Writer) (err error) { fastHash, err = a.download(ctx, file, to); return err })
	if err != nil {
		return "", err
	}
	content, err := os.Open(path)
	if err == nil {
		defer content.Close()
		err = a.checkFetched(file, content, fastHash)
	}
	if damage, ok := errors.AsType[*DamageError](err); ok && damage.Path == file.Path && fastHash == "" {
		return "", fmt.Errorf("the cached copy of %s was damaged while it was in use: %w\nRun the command again, which downloads it anew.", file.Path, damage.Problem)
	}
	return path, err
}

// fileState is a fetched file, and its manifest's account of it, when it was last checked.
type fileState struct {
	fingerprint    string
	size, modified int64
}

// checkFetched checks a local file, unless it has not changed since the last time.
// A fastHash other than "" says that its bytes have just passed.
func (a *Archive) checkFetched(file File, content *os.File, fastHash string) error {
	info, err := content.Stat()
	if err != nil {
		return err
	}
	state := fileState{file.fingerprint(), info.Size(), info.ModTime().UnixNano()}
	if last, _ := a.checked.Load(file.Path); last == state {
		return nil
	}
	if fastHash == "" {
		if fastHash, err = a.checkHash(file, content); errors.Is(err, errFastHash) {
			// The SHA-256 has the last word.
			fastHash, err = file.copyChecked(io.Discard, io.NewSectionReader(content, 0, info.Size()))
		}
		if err != nil {
			return err
		}
	}
	// A manifest that records no fast hash has no checksum either.
	if a.fastHashes.of(file) != fastHash {
		if err := file.checkFooter(content); err != nil {
			return err
		}
		a.fastHashes.add(file, fastHash)
	}
	a.checked.Store(file.Path, state)
	return nil
}

var errFastHash = errors.New("its XXH3 is not the one recorded")

// checkHash checks a file's XXH3 if that is known, else its SHA-256, and returns its XXH3.
func (a *Archive) checkHash(file File, content io.Reader) (string, error) {
	known := a.fastHashes.of(file)
	if known == "" {
		return file.copyChecked(io.Discard, content)
	}
	got, err := file.copyWithXXH3(io.Discard, content)
	if err == nil && got != known {
		return "", errFastHash
	}
	return got, err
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

// CheckFetched hashes afresh a file in a folder that Fetch returned.
func (a *Archive) CheckFetched(ctx context.Context, file File) error {
	if err := ctx.Err(); err != nil || a.remote() {
		return err
	}
	_, err := a.download(ctx, file, io.Discard)
	return a.unlessOvertaken(ctx, err)
}
