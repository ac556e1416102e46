package archive

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/go-json-experiment/json"

	"kubesnap/internal/human"

	"kubesnap/internal/archive/internal/store"
)

// CopyOptions says how Copy works.
type CopyOptions struct {
	// Replace overwrites a different snapshot of the same cluster and time.
	Replace bool
	// NewIdentity accepts a cluster other than the one that the destination has under its name.
	NewIdentity bool
	DryRun      bool
	// Progress, if set, is told how many bytes are done, from any goroutine. The total is 0, for unknown.
	Progress func(done, total int64)
}

// Copied is what became of one snapshot: it has a Result or a Fault, or neither
// if it was pruned before its turn came. With ErrOldFilesRemain it has both.
type Copied struct {
	Ref
	Result CommitResult
	Fault  error
	Bytes  int64
}

// copyWidth is the number of snapshots in flight, each with several files.
const copyWidth = 4

// Copy commits snapshots to another archive. Each file is checked against its
// hash on the way, and so is each that is already there, so running it again
// finishes an interrupted copy and repairs a damaged one. A snapshot that is
// damaged or refused does not stop the rest; after any other error, the results
// are those of the snapshots that were finished.
func (a *Archive) Copy(ctx context.Context, to *Archive, refs []Ref, options CopyOptions) ([]Copied, error) {
	if a.isSameAs(to) {
		return nil, human.Usagef("%s is the archive itself\nGive another location to copy to. --archive names the archive to copy from.", to.location)
	}
	for _, own := range ByCluster(refs) {
		if options.NewIdentity {
			break
		}
		if err := a.checkIdentity(ctx, to, own[len(own)-1]); err != nil {
			return nil, err
		}
	}
	results := make([]Copied, len(refs))
	var done atomic.Int64
	err := inParallel(ctx, len(refs), copyWidth, func(ctx context.Context, i int) error {
		copied, err := a.copySnapshot(ctx, to, refs[i], options)
		if err != nil {
			return err
		}
		results[i] = copied
		if options.Progress != nil {
			options.Progress(done.Add(copied.Bytes), 0)
		}
		return nil
	})
	return slices.DeleteFunc(results, func(c Copied) bool { return c.Ref == Ref{} }), err
}

// checkIdentity keeps two clusters that share a name, such as "default", from
// becoming one history. A rebuilt cluster passes if the source holds the
// destination's newest snapshot too.
func (a *Archive) checkIdentity(ctx context.Context, to *Archive, newest Ref) error {
	theirs, err := to.Recent(ctx, newest.Cluster, 1)
	if err != nil || len(theirs) == 0 {
		return err
	}
	last := theirs[len(theirs)-1]
	there, thereErr := to.identity(ctx, last)
	here, hereErr := a.identity(ctx, newest)
	hereThen, thenErr := a.identity(ctx, last)
	if err := cmp.Or(thereErr, hereErr, thenErr); err != nil || there == "" || here == "" || there == here || there == hereThen {
		return err
	}
	return fmt.Errorf("%s in %s is a different cluster: its kube-system uid is %s, not %s\nCopy to another location, or give --new-identity if the cluster was rebuilt.",
		newest.Cluster, to.location, there, here)
}

// identity returns a snapshot's cluster uid, or "" if that is unknown.
func (a *Archive) identity(ctx context.Context, ref Ref) (string, error) {
	held, err := a.load(ctx, ref)
	if held.manifest == nil {
		return "", err
	}
	return held.manifest.ClusterUID, nil
}

func (a *Archive) isSameAs(other *Archive) bool {
	if a.inBucket || other.inBucket {
		bucket, prefix, _ := store.ParseS3(a.location)
		otherBucket, otherPrefix, _ := store.ParseS3(other.location)
		return a.inBucket == other.inBucket && bucket == otherBucket && prefix == otherPrefix
	}
	here, err := os.Stat(a.local.Path(""))
	there, otherErr := os.Stat(other.local.Path(""))
	return err == nil && otherErr == nil && os.SameFile(here, there)
}

func (a *Archive) copySnapshot(ctx context.Context, to *Archive, ref Ref, options CopyOptions) (Copied, error) {
	judge := func(ctx context.Context, held slot, m *Manifest) (CommitResult, error) {
		return to.judgeCopy(ctx, held, m, options.Replace)
	}
	copied, tried := Copied{Ref: ref}, store.Absent
	for {
		held, text, err := a.loadWithText(ctx, ref)
		switch {
		case err != nil || errors.Is(held.fault, ErrGone):
			return Copied{Ref: ref}, err
		case held.fault != nil:
			return Copied{Ref: ref, Fault: held.fault}, nil
		case held.version == tried:
			return copied, nil
		}
		copied.Bytes, tried = held.manifest.Bytes(), held.version
		there, err := to.load(ctx, ref)
		if err != nil {
			return copied, err
		}
		copied.Result, err = judge(ctx, there, held.manifest)
		if err == nil && copied.Result != Unchanged && !options.DryRun {
			copied.Result, err = a.transfer(ctx, to, held.manifest, text, judge)
		}
		if errors.Is(err, ErrOldFilesRemain) {
			copied.Fault = err
			return copied, nil
		}
		if !concernsOneSnapshot(err) {
			copied.Fault = nil
			return copied, err
		}
		// The fault stands unless the source was replaced meanwhile.
		copied.Fault = err
	}
}

func concernsOneSnapshot(err error) bool {
	_, future := errors.AsType[*FutureError](err)
	return future || IsDamage(err) || errors.Is(err, ErrConflict) || errors.Is(err, store.ErrUnreadable)
}

// transfer gives the files new names. If two archives' writers shared a name, one
// that failed could remove the other's file.
func (a *Archive) transfer(ctx context.Context, to *Archive, m *Manifest, text []byte, judge judgeFunc) (CommitResult, error) {
	staging, err := to.stage()
	if err != nil {
		return "", err
	}
	defer staging.Discard()
	staged := *m
	staged.Files = make([]File, len(m.Files))
	err = a.each(ctx, len(m.Files), func(ctx context.Context, i int) error {
		staged.Files[i] = m.Files[i]
		staged.Files[i].Path = m.Files[i].Table
		file, err := os.OpenFile(filepath.Join(staging.Dir(), m.Files[i].Table), os.O_RDWR|os.O_CREATE, defaultFileMode)
		if err != nil {
			return to.cannot("write to", err)
		}
		err = a.download(ctx, m.Files[i], file)
		if err == nil {
			err = m.Files[i].checkFooter(file)
		}
		return errors.Join(err, file.Close())
	})
	if err != nil {
		return "", err
	}
	w, err := staging.newWrite(&staged)
	if err != nil {
		return "", err
	}
	// Another program may have spelled the paths with escapes. A manifest without
	// a checksum must not gain one, which would hide any damage that it has.
	if _, _, hasChecksum := cutChecksum(text); !hasChecksum {
		if text, err = json.Marshal(m); err != nil {
			return "", err
		}
		text = append(text, '\n')
	}
	var renamed bool
	w.encoded, renamed = renameFiles(text, m, w.manifest)
	if !renamed {
		return "", m.Ref().manifestDamage(errors.New("its paths contain escapes that kubesnap does not write"))
	}
	return w.commit(ctx, judge)
}

// renameFiles edits a manifest's text, which keeps its checksum and any field
// that a later release added.
func renameFiles(text []byte, from, to *Manifest) ([]byte, bool) {
	for i, file := range from.Files {
		// The quote keeps the path of pods from matching within that of service_pods.
		path := []byte(`"` + file.Path)
		if !bytes.Contains(text, path) {
			return nil, false
		}
		text = bytes.ReplaceAll(text, path, []byte(`"`+to.Files[i].Path))
	}
	return text, true
}
