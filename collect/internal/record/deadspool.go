package record

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"kubesnap/collect/internal/redact"
	"kubesnap/internal/archive"
	"kubesnap/internal/lists"
)

// deadSpool is the spool of a recorder that was killed, or that stopped while the archive was out of reach.
type deadSpool struct {
	spoolOwner
	dir string
}

// eachDeadSpool visits, under its lock, each dead spool on this machine for an archive's cluster, or with "" for any.
func eachDeadSpool(ctx context.Context, a *archive.Archive, cluster string, visit func(deadSpool) error) error {
	recorders, err := a.Recorders(ctx, cluster)
	if err != nil {
		return err
	}
	// The claim knows of spools under another TMPDIR.
	dirs := lists.Map(recorders, func(recorder archive.Recorder) string { return recorder.Spool })
	temp := absolute(os.TempDir())
	files, _ := os.ReadDir(temp)
	for _, file := range files {
		dirs = append(dirs, filepath.Join(temp, file.Name()))
	}
	slices.Sort(dirs)
	for _, dir := range slices.Compact(dirs) {
		if !strings.HasPrefix(filepath.Base(dir), spoolPrefix) {
			continue
		}
		owner, err := readJSON[spoolOwner](filepath.Join(dir, ownerFile))
		if err != nil || owner.Archive != placeOf(a) || cluster != "" && owner.Cluster != cluster {
			continue
		}
		lock, err := lockSpool(dir)
		if errors.Is(err, syscall.EWOULDBLOCK) || errors.Is(err, os.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if err := errors.Join(visit(deadSpool{owner, dir}), lock.Close()); err != nil {
			return err
		}
	}
	return nil
}

// PurgeSpools removes the spools that dead recorders of a cluster, or with "" of any, have left on this
// machine for an archive, if isUnwanted says so of their redaction. It takes those recorders out of the claims, and returns the folders.
func PurgeSpools(ctx context.Context, a *archive.Archive, cluster string, isUnwanted func(archive.Redaction) bool) (removed []string, err error) {
	err = eachDeadSpool(ctx, a, cluster, func(dead deadSpool) error {
		if !isUnwanted(dead.Redaction) {
			return nil
		}
		removed = append(removed, dead.dir)
		return dead.remove(ctx, a)
	})
	if err != nil {
		return nil, fmt.Errorf("cannot remove the spool of a recorder that was killed: %w", err)
	}
	return removed, nil
}

func (d deadSpool) remove(ctx context.Context, a *archive.Archive) error {
	if err := os.RemoveAll(d.dir); err != nil {
		return err
	}
	return leaveClaim(ctx, a, d.Cluster, d.Recorder)
}

// replayDeadSpools commits what dead recorders left, in their name, and removes their spools.
func (r *recorder) replayDeadSpools(ctx context.Context) {
	// What fails here is either reported by the snapshot that follows, or of no harm.
	_ = eachDeadSpool(ctx, r.Archive, r.Cluster, func(dead deadSpool) error {
		// In a shared temporary folder, anyone could have written it.
		if info, err := os.Lstat(dead.dir); err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
			return nil
		}
		switch count, err := r.replay(ctx, dead); {
		case errors.Is(err, errClaimLost) || errors.Is(err, errOtherRedaction):
			r.Warn(fmt.Sprintf("the changes that an earlier recorder left in %s are dropped: %v", dead.dir, err))
		case err != nil:
			r.Warn(fmt.Sprintf("cannot write the changes that an earlier recorder left in %s: %v", dead.dir, err))
			return nil
		case count > 0:
			r.Note("Wrote the changes that an earlier recorder left in " + dead.dir)
		}
		return dead.remove(ctx, r.Archive)
	})
}

var errOtherRedaction = errors.New("they were redacted with other settings")

// replay returns how many entries it has committed.
func (r *recorder) replay(ctx context.Context, dead deadSpool) (count int, err error) {
	folders, err := os.ReadDir(dead.dir)
	if err != nil {
		return 0, err
	}
	standIn := &recorder{Options: r.Options, name: dead.Recorder, clock: r.clock, spoolDir: dead.dir}
	var entries []spooled
	for _, folder := range folders {
		dir := filepath.Join(dead.dir, folder.Name())
		// An entry without a manifest was not finished.
		if m, err := readJSON[archive.Manifest](filepath.Join(dir, manifestFile)); err == nil {
			entries = append(entries, spooled{&m, dir})
			if m.Segment != nil && !slices.Contains(standIn.bases, m.Segment.Base) {
				standIn.bases = append(standIn.bases, m.Segment.Base)
			}
		}
	}
	// Both are compared as they are stored, where an empty list is none.
	theirs, _ := json.Marshal(dead.Redaction)
	ours, _ := json.Marshal(redact.Describe(r.Redaction))
	if len(entries) > 0 && !slices.Equal(theirs, ours) {
		return 0, errOtherRedaction
	}
	for i, entry := range entries {
		if _, err := standIn.commit(ctx, entry); err != nil {
			return i, err
		}
		_ = os.RemoveAll(entry.dir)
	}
	return len(entries), nil
}

func readJSON[T spoolOwner | archive.Manifest](path string) (value T, err error) {
	text, err := os.ReadFile(path)
	err = cmp.Or(err, json.Unmarshal(text, &value))
	return value, err
}

// placeOf names an archive in the same way from any working folder.
func placeOf(a *archive.Archive) string {
	if strings.HasPrefix(a.Location(), "s3://") {
		return strings.TrimRight(a.Location(), "/")
	}
	return absolute(a.Location())
}

// absolute follows symbolic links as far as the path exists.
func absolute(path string) string {
	path, _ = filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(absolute(parent), filepath.Base(path))
	}
	return path
}
