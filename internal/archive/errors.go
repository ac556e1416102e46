package archive

import (
	"errors"
	"fmt"
)

var (
	// ErrGone says that a manifest or a file is not there. It may have been
	// replaced or pruned a moment ago: read the manifests once more, then fail.
	ErrGone = errors.New("missing")
	// ErrConflict says that a different snapshot already has that cluster and time.
	ErrConflict = errors.New("the archive already holds a different snapshot")
	// ErrOvertaken says that a snapshot was replaced or pruned before it could be rewritten.
	ErrOvertaken = errors.New("the snapshot was replaced or pruned meanwhile")
	// ErrStartsJournal says why a snapshot may not be removed on its own.
	ErrStartsJournal = errors.New("recorded changes are replayed from it")
	// ErrOldFilesRemain is the failure of a commit whose snapshot is in place all the same.
	ErrOldFilesRemain = errors.New("the old files could not be removed")
)

// DamageError says that a snapshot is not as it was written.
type DamageError struct {
	Ref Ref
	// Path is the file at fault, relative to the archive's root.
	Path    string
	Problem error
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("the snapshot of %s is damaged: %s: %v\n"+
		"Run 'kubesnap verify --full' to list the damage and see how to repair it.", e.Ref, e.Path, e.Problem)
}

func (e *DamageError) Unwrap() error { return e.Problem }

// IsDamage reports whether an error is a DamageError.
func IsDamage(err error) bool {
	_, damaged := errors.AsType[*DamageError](err)
	return damaged
}

// misnamedError is the problem of a manifest that was renamed or moved.
type misnamedError struct{ describes Ref }

func (e *misnamedError) Error() string {
	return "it describes another snapshot, " + e.describes.String()
}

// FutureError says that a snapshot was written in a format newer than this release.
type FutureError struct {
	Ref    Ref
	Format int
}

func (e *FutureError) Error() string {
	return fmt.Sprintf("the snapshot of %s is in archive format %d, but this kubesnap reads only formats up to %d\n"+
		"Upgrade kubesnap. If no newer kubesnap writes to this archive, the manifest is damaged, and you can correct the format_version in %s.",
		e.Ref, e.Format, FormatVersion, e.Ref.manifestPath())
}
