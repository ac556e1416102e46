package archive

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go"
	"github.com/zeebo/xxh3"
)

// xxh3Length is the number of hex digits in an XXH3 hash.
const xxh3Length = 16

// readBuffers are large enough to need few reads, and small enough to stay in a processor's cache.
var readBuffers = sync.Pool{New: func() any { return new([128 << 10]byte) }}

// copyWithXXH3 copies a file's content, fails unless it had the manifest's size,
// and returns its XXH3.
func (f File) copyWithXXH3(to io.Writer, from io.Reader) (string, error) {
	buffer := readBuffers.Get().(*[128 << 10]byte)
	defer readBuffers.Put(buffer)
	var hash xxh3.Hasher
	// The limit also keeps an os.File from copying itself with a buffer of its own.
	size, err := io.CopyBuffer(io.MultiWriter(to, &hash), io.LimitReader(from, math.MaxInt64), buffer[:])
	if err != nil {
		return "", fmt.Errorf("copying %s: %w", f.Path, err)
	}
	return formatXXH3(hash.Sum64()), f.hasSize(size)
}

// copyChecked is copyWithXXH3 that also fails unless the content had the manifest's SHA-256.
func (f File) copyChecked(to io.Writer, from io.Reader) (string, error) {
	hash := sha256.New()
	fastHash, err := f.copyWithXXH3(io.MultiWriter(to, hash), from)
	if err == nil && hex.EncodeToString(hash.Sum(nil)) != f.SHA256 {
		return "", f.damage(errors.New("its SHA-256 is not the manifest's"))
	}
	return fastHash, err
}

// download is copyChecked from the store.
func (a *Archive) download(ctx context.Context, file File, to io.Writer) (string, error) {
	from, err := a.store.Open(ctx, file.Path)
	if err != nil {
		return "", a.unreadable(file, err)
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
	if _, err = file.copyChecked(copyTo, stored); err == nil {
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
		return f.damage(fmt.Errorf("it has %d bytes, not %d", size, f.Bytes))
	}
	return nil
}

func (f File) damage(problem error) error {
	ref, _ := parseDataPath(f.Path)
	return &DamageError{ref, f.Path, problem}
}
