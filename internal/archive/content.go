package archive

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/zeebo/xxh3"
)

// copyHashed copies a file's content, and fails unless it had the manifest's size and the hash wanted.
func (f File) copyHashed(to io.Writer, from io.Reader, hasher hash.Hash, want string) error {
	size, err := io.Copy(io.MultiWriter(to, hasher), from)
	switch {
	case err != nil:
		return fmt.Errorf("copying %s: %w", f.Path, err)
	case size == f.Bytes && hex.EncodeToString(hasher.Sum(nil)) != want:
		return f.damage(errors.New("its content does not match the hash in its manifest"))
	}
	return f.hasSize(size)
}

// copyChecked is copyHashed with the file's SHA-256.
func (f File) copyChecked(to io.Writer, from io.Reader) error {
	return f.copyHashed(to, from, sha256.New(), f.SHA256)
}

// checkHash checks the cheapest hash that the manifest has.
func (f File) checkHash(content io.Reader) error {
	if f.XXH3 == "" {
		return f.copyChecked(io.Discard, content)
	}
	return f.copyHashed(io.Discard, content, xxh3.New(), f.XXH3)
}

// download is copyChecked from the store.
func (a *Archive) download(ctx context.Context, file File, to io.Writer) error {
	from, err := a.store.Open(ctx, file.Path)
	if err != nil {
		return a.unreadable(file, err)
	}
	defer from.Close()
	return file.copyChecked(to, from)
}

// checkContent checks a file's size, SHA-256, rows and columns. It reads what
// the store holds, never a cached copy.
func (a *Archive) checkContent(ctx context.Context, file File) error {
	content, err := a.openChecked(ctx, file)
	if err == nil {
		_ = content.Close()
	}
	return err
}

// openChecked is checkContent that returns the file, or for S3 a copy that has no name.
func (a *Archive) openChecked(ctx context.Context, file File) (*os.File, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	stored, err := a.store.Open(ctx, file.Path)
	if err != nil {
		return nil, a.unreadable(file, err)
	}
	content, inPlace := stored.(*os.File)
	copyTo := io.Discard
	if !inPlace {
		defer stored.Close()
		if content, err = os.CreateTemp("", "kubesnap-verify-"); err != nil {
			return nil, err
		}
		_ = os.Remove(content.Name())
		copyTo = content
	}
	err = file.copyChecked(copyTo, stored)
	if err == nil {
		err = file.checkFooter(content)
	} else if inPlace && !IsDamage(err) {
		err = file.damage(err) // A bad sector.
	}
	if err != nil {
		_ = content.Close()
		return nil, err
	}
	return content, nil
}

// checkFooter compares the manifest's rows and columns with the file's own. The
// file has passed its hash, so where they differ the manifest is wrong.
func (f File) checkFooter(content io.ReaderAt) error {
	rows, columns, err := readFooter(content, f.Bytes)
	ref, _ := parseDataPath(f.Path)
	switch {
	case err != nil:
		return f.damage(fmt.Errorf("it is not Parquet: %w", err))
	case rows != f.Rows:
		return ref.manifestDamage(fmt.Errorf("it is wrong about table %s: it has %d rows, not %d", f.Table, rows, f.Rows))
	case !slices.Equal(columns, f.Columns):
		return ref.manifestDamage(fmt.Errorf("it is wrong about table %s: %s", f.Table, columnDifference(columns, f.Columns)))
	}
	return nil
}

func columnDifference(stored, listed []string) string {
	for _, name := range listed {
		if !slices.Contains(stored, name) {
			return fmt.Sprintf("it has no column %q", name)
		}
	}
	return fmt.Sprintf("its columns are %q", stored)
}

func readFooter(content io.ReaderAt, size int64) (rows int64, columns []string, err error) {
	// parquet-go panics on some malformed footers.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	file, err := parquet.OpenFile(content, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return 0, nil, err
	}
	for _, column := range file.Root().Columns() {
		columns = append(columns, column.Name())
	}
	return file.NumRows(), columns, nil
}

func (a *Archive) checkSize(ctx context.Context, file File) error {
	size, err := a.store.Size(ctx, file.Path)
	if err != nil {
		return a.unreadable(file, err)
	}
	return file.hasSize(size)
}

func (a *Archive) unreadable(file File, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return file.damage(ErrGone)
	}
	return a.cannot("read", err)
}

func (f File) hasSize(size int64) error {
	if size != f.Bytes {
		return f.damage(fmt.Errorf("it has %d bytes, but its manifest says %d", size, f.Bytes))
	}
	return nil
}

func (f File) damage(problem error) error {
	ref, _ := parseDataPath(f.Path)
	return &DamageError{ref, f.Path, problem}
}
