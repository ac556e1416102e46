package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/zeebo/xxh3"
)

// FetchRoot returns the folder that every path from Fetch is under. It may not
// exist before the first Fetch.
func (a *Archive) FetchRoot() string {
	if a.inBucket {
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
	fetch := a.fetchInPlace
	if a.inBucket {
		fetch = a.fetchCopy
	}
	paths := make([]string, len(files))
	err := a.each(ctx, len(files), func(ctx context.Context, i int) (err error) {
		paths[i] = files[i].Local
		if paths[i] == "" {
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
	err = a.checkFetched(file, content)
	if err != nil && !IsDamage(err) {
		err = file.damage(err) // A bad sector.
	}
	return content.Name(), err
}

// fetchCopy downloads a file unless the cache has an intact copy of it.
func (a *Archive) fetchCopy(ctx context.Context, file File) (string, error) {
	path, err := a.cache.Pin(file.SHA256, file.Path, file.checkHash, func(to io.Writer) error { return a.download(ctx, file, to) })
	if err != nil {
		return "", err
	}
	content, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer content.Close()
	err = a.checkFetched(file, content)
	if damage, ok := errors.AsType[*DamageError](err); ok && damage.Path == file.Path {
		return "", fmt.Errorf("the cached copy of %s was damaged while it was in use: %w\nRun the command again to download a new copy.", file.Path, damage.Problem)
	}
	return path, err
}

// checkFetched checks a local file, unless neither it nor its manifest's entry has changed since it last passed.
func (a *Archive) checkFetched(file File, content *os.File) error {
	info, err := content.Stat()
	if err != nil {
		return err
	}
	state := xxh3.HashString(fmt.Sprint(file, info.Size(), info.ModTime().UnixNano()))
	if last, _ := a.checked.Load(file.Path); last == state {
		return nil
	}
	// A manifest with no XXH3 has no checksum either, so only the file can confirm its rows and columns.
	err = file.checkHash(content)
	if err == nil && file.XXH3 == "" {
		err = file.checkFooter(content)
	}
	if err == nil {
		a.checked.Store(file.Path, state)
	}
	return err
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
