package engine

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"kubesnap/analyze/internal/duck"
	"kubesnap/internal/archive"
)

// DuckDB checks no checksum, so a flipped bit can become a wrong number. A table
// of one snapshot is hashed before it is read, and so is a history up to this
// size. Hashing a longer one would take longer than the query.
const maxHashedHistory = 16 << 20

// localFile is a fetched file of a snapshot.
type localFile struct {
	archive.File
	snapshot *archive.Manifest
	path     string
}

// fetch makes a table's files local, for those of the snapshots that have it.
func (e *Engine) fetch(ctx context.Context, table string, manifests []*archive.Manifest) ([]localFile, error) {
	var files []archive.File
	var local []localFile
	var bytes int64
	for _, manifest := range manifests {
		if file, collected := manifest.File(table); collected {
			files, local, bytes = append(files, file), append(local, localFile{File: file, snapshot: manifest}), bytes+file.Bytes
		}
	}
	paths, err := e.archive.Fetch(ctx, files)
	if err != nil {
		return nil, err
	}
	for i, path := range paths {
		local[i].path = path
	}
	e.fetched = append(e.fetched, local...)
	if len(local) == 1 || bytes <= maxHashedHistory {
		local := slices.DeleteFunc(slices.Clone(local), func(f localFile) bool { return e.sound[f.Path] })
		if err := e.checkHashes(ctx, local); err != nil {
			return nil, err
		}
	}
	return local, nil
}

func (e *Engine) checkHashes(ctx context.Context, files []localFile) error {
	buffer := make([]byte, 128<<10)
	for _, file := range files {
		if err := ctx.Err(); err != nil {
			return err
		}
		if problem := file.checkHash(buffer); problem != nil {
			return &archive.DamageError{Ref: file.snapshot.Ref(), Path: file.Path, Problem: problem}
		}
		e.sound[file.Path] = true
	}
	return nil
}

func (f localFile) checkHash(buffer []byte) error {
	file, err := os.Open(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return archive.ErrGone
	} else if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.CopyBuffer(hash, struct{ io.Reader }{file}, buffer); err != nil {
		return err
	}
	if hex.EncodeToString(hash.Sum(nil)) != f.SHA256 {
		return errors.New("its SHA-256 is not the manifest's")
	}
	return nil
}

// blameFiles looks for the cause of DuckDB's error among the files that were
// fetched: one that has gone, or one that is damaged. DuckDB rarely names it.
func (e *Engine) blameFiles(ctx context.Context, err error) error {
	fault, ok := errors.AsType[*duck.Error](err)
	if !ok || slices.Contains([]string{"Parser", "Catalog", "Binder", "Conversion", "Out of Range", "Permission"}, fault.Class) {
		return err
	}
	if damage := e.checkHashes(ctx, e.fetched); damage != nil {
		return damage
	}
	return err
}
