package archive

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"kubesnap/internal/archive/internal/store"
	"kubesnap/internal/human"
)

const (
	// sweepAge is how long a file that no manifest lists is left alone.
	sweepAge = 24 * time.Hour
	// commitLimit is how long a writer trusts that no sweep has taken its files.
	commitLimit = sweepAge / 2
	// cleanupLimit bounds the tidying that follows an interruption.
	cleanupLimit = 15 * time.Second
	// maxRaces is how many times a writer starts over after losing a race with another.
	maxRaces = 100
)

// Staging is the folder in which a snapshot's files are written before readers can see them.
type Staging struct {
	archive *Archive
	dir     string
	remove  func()
}

// Stage starts a snapshot. Always call Discard, which is harmless after Commit.
func (a *Archive) Stage(ctx context.Context) (*Staging, error) {
	if a.inBucket {
		// Find out now, not after reading a cluster, that the bucket is out of reach.
		if _, err := a.store.Names(ctx, manifestsDir, 1); err != nil {
			return nil, a.cannot("write to", err)
		}
		_ = a.sweepTempFolder(ctx, false)
	}
	return a.stage()
}

func (a *Archive) stage() (*Staging, error) {
	dir, remove, err := a.local.MakeTemp()
	if err != nil && a.inBucket {
		return nil, fmt.Errorf("cannot stage a snapshot for %s: %w\nSet TMPDIR to a writable folder.", a.location, err)
	} else if err != nil {
		return nil, a.cannot("write to", err)
	}
	return &Staging{a, dir, remove}, nil
}

// Dir returns the folder to write the files in.
func (s *Staging) Dir() string { return s.dir }

// Discard removes the folder and what is in it.
func (s *Staging) Discard() { s.remove() }

// Commit makes the staged files a snapshot. On entry each file's Path is its
// name in Dir. On success m is the manifest that the archive holds, which for
// Unchanged is the earlier one. On failure the archive is as it was, except that
// ErrOldFilesRemain comes with all the effects of success.
func (s *Staging) Commit(ctx context.Context, m *Manifest, replace bool) (CommitResult, error) {
	return s.commit(ctx, m, func(ctx context.Context, held slot, m *Manifest) (CommitResult, error) {
		return s.archive.judge(ctx, held, m, replace)
	})
}

// judgeFunc decides what becomes of a manifest, given what the archive holds under its name.
type judgeFunc func(context.Context, slot, *Manifest) (CommitResult, error)

func (s *Staging) commit(ctx context.Context, m *Manifest, judge judgeFunc) (CommitResult, error) {
	defer s.Discard()
	w, err := s.newWrite(m)
	if err != nil {
		return "", err
	}
	if err := w.addFastHashes(ctx); err != nil {
		return "", w.cannot("write to", err)
	}
	if w.encoded, err = w.manifest.Encode(); err != nil {
		return "", err
	}
	result, err := w.commit(ctx, judge)
	if result != "" {
		*m = *w.manifest
	}
	return result, err
}

// write is one attempt to add a snapshot.
type write struct {
	*Archive
	manifest *Manifest
	encoded  []byte
	// staged holds the local path of each of the manifest's files.
	staged []string
	// stagingID names the staging folder in the markers.
	stagingID string
	markers   []string
	// replaced is the files of the snapshot that the manifest is to replace.
	replaced removal
	// began is when the first file went into the archive; zero before that.
	began time.Time
}

func (s *Staging) newWrite(m *Manifest) (*write, error) {
	if err := m.Ref().check(); err != nil {
		return nil, err
	}
	w := &write{Archive: s.archive, manifest: m.withNewPaths(), stagingID: store.TempID(filepath.Base(s.dir))}
	w.manifest.Format = FormatVersion
	if err := w.manifest.check(m.Ref()); err != nil {
		return nil, fmt.Errorf("the manifest of %s would not be valid: %w", m.Ref(), err)
	}
	for _, file := range m.Files {
		staged := filepath.Join(s.dir, filepath.Base(file.Path))
		info, err := os.Stat(staged)
		if err != nil {
			return nil, w.cannot("write to", err)
		}
		if info.Size() != file.Bytes {
			return nil, w.cannot("write to", fmt.Errorf("%s has %d bytes, not the %d written", staged, info.Size(), file.Bytes))
		}
		w.staged = append(w.staged, staged)
	}
	return w, nil
}

// addFastHashes checks each staged file's SHA-256 in the same pass, so that the two hashes are of the same bytes.
func (w *write) addFastHashes(ctx context.Context) error {
	return w.each(ctx, len(w.staged), func(_ context.Context, i int) error {
		content, err := os.Open(w.staged[i])
		if err != nil {
			return err
		}
		defer content.Close()
		file := &w.manifest.Files[i]
		hasher := xxh3.New()
		err = file.copyChecked(hasher, content)
		if IsDamage(err) {
			return fmt.Errorf("%s does not hold the bytes that were written to it\nCheck the disk, and try again.", w.staged[i])
		}
		file.XXH3 = hex.EncodeToString(hasher.Sum(nil))
		return err
	})
}

func (m *Manifest) withNewPaths() *Manifest {
	tag := make([]byte, tagLength/2)
	_, _ = rand.Read(tag)
	renamed := *m
	renamed.Files = slices.Clone(m.Files)
	for i, file := range m.Files {
		renamed.Files[i].Path = m.Ref().dataPath(file.Table, hex.EncodeToString(tag))
	}
	return &renamed
}

// startAgain gives up the files stored so far: a writer that replaced our
// manifest may be removing them.
func (w *write) startAgain(ctx context.Context) {
	w.withdraw(ctx)
	renamed := w.manifest.withNewPaths()
	w.encoded, _ = renameFiles(w.encoded, w.manifest, renamed)
	w.manifest, w.began = renamed, time.Time{}
}

// withdraw removes the files stored so far. What it cannot remove is a leftover, which the sweep takes.
func (w *write) withdraw(ctx context.Context) {
	if !w.began.IsZero() {
		_ = w.finishRemoval(ctx, removal{files: w.manifest.Files, markers: w.markers})
	}
}

func (r Ref) check() error {
	if r.Time < 0 || r.Time > maxTime {
		return human.Usagef("a snapshot cannot be dated %s\nGive a time from 1970 to 9999 with --at.", human.UTC(r.Time))
	}
	return CheckCluster(r.Cluster)
}

func (w *write) commit(ctx context.Context, judge judgeFunc) (CommitResult, error) {
	result, kept, err := w.publish(ctx, judge)
	switch {
	case errors.Is(err, store.ErrUnsure):
		return "", fmt.Errorf("%w\nRun 'kubesnap snapshots' to see whether it did. Either way, it is safe to try again.", err)
	case err != nil || result == Unchanged:
		w.withdraw(ctx)
		w.unmark(ctx, w.replaced.markers)
	case w.overdue():
		return "", w.cannot("write to", fmt.Errorf("%w\nRun 'kubesnap verify', and take the snapshot again if it is damaged.", errOverdue))
	default:
		w.unmark(ctx, w.markers)
		if err = w.finishRemoval(ctx, w.replaced); err != nil {
			err = fmt.Errorf("the new snapshot of %s is in place, but %w: %w\n"+
				"Once deletes work, 'kubesnap prune --sweep' will remove them if they are over a day old.", w.manifest.Ref(), ErrOldFilesRemain, err)
		}
	}
	if result == Unchanged {
		w.manifest = kept
	}
	return result, err
}

// publish stores the files and then the manifest. With Unchanged it returns the manifest
// that is there already. Whenever another writer gets in first, it decides anew.
func (w *write) publish(ctx context.Context, judge judgeFunc) (result CommitResult, kept *Manifest, err error) {
	ref := w.manifest.Ref()
	for range maxRaces {
		held, text, err := w.loadWithText(ctx, ref)
		if err != nil {
			return "", nil, err
		}
		// NFS can report a link as refused although it was made.
		if bytes.Equal(text, w.encoded) && result != "" {
			return result, nil, nil
		}
		if result, err = judge(ctx, held, w.manifest); err != nil {
			return "", nil, err
		}
		if result == Unchanged {
			return result, held.manifest, nil
		}
		err = w.putFiles(ctx)
		if err == nil {
			w.unmark(ctx, w.replaced.markers)
			w.replaced = w.beginRemoval(ctx, ref, cmp.Or(held.manifest, held.damaged), IsDamage(held.fault) || result == Repaired, w.manifest.Files)
			err = w.store.Swap(ctx, ref.manifestPath(), w.encoded, held.version)
		}
		switch {
		case err == nil:
			return result, nil, nil
		case errors.Is(err, store.ErrOvertaken):
			// If the swap did happen, nothing lists the files that it replaced, so their markers stay.
			w.replaced = removal{}
			w.startAgain(ctx)
		case !errors.Is(err, store.ErrChanged):
			return "", nil, w.cannot("write to", err)
		}
	}
	return "", nil, w.cannot("write to", fmt.Errorf("other processes keep changing the snapshot of %s", ref))
}

var errOverdue = errors.New("the write was held up for so long that a prune may have removed its files")

func (w *write) putFiles(ctx context.Context) (err error) {
	if w.began.IsZero() {
		// Without Round, time spent suspended would not count.
		w.began = w.now().Round(0)
		if w.markers, err = w.mark(ctx, w.manifest.Ref(), tagsOf(w.manifest.Files), "write-"+w.stagingID); err != nil {
			return err
		}
		err = w.each(ctx, len(w.staged), func(ctx context.Context, i int) error {
			return w.store.Put(ctx, w.manifest.Files[i].Path, w.staged[i])
		})
		if err != nil {
			return err
		}
	}
	if w.overdue() {
		return errOverdue
	}
	return ctx.Err()
}

func (w *write) overdue() bool { return w.now().Sub(w.began) > commitLimit }
