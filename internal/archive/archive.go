package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"kubesnap/internal/archive/internal/store"
)

// Options holds an archive's settings. The zero value is the default.
type Options struct {
	// FileMode and DirMode are the permissions of what is written into a folder.
	FileMode, DirMode fs.FileMode
	// CacheBytes bounds the local cache of an S3 archive's files.
	CacheBytes int64
}

// Archive is a set of snapshots. It is safe for concurrent use, by goroutines
// and by processes.
type Archive struct {
	location string
	store    store.Store
	// local is the store again, if it is a folder.
	local *store.Local
	// width is the number of requests to keep in flight.
	width int
	now   func() time.Time
}

// Open returns the archive in a folder or at s3://BUCKET/PREFIX. It creates
// nothing: an archive that does not exist yet is empty. Close it after use.
func Open(_ context.Context, location string, options Options) (*Archive, error) {
	if location == "" || strings.Contains(location, "://") {
		return nil, usagef("%q cannot be an archive\nGive a folder, or s3://BUCKET/PREFIX.", location)
	}
	root, err := filepath.Abs(location)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(root); err == nil && !info.IsDir() {
		return nil, usagef("the archive %s is not a folder\nGive a folder, or s3://BUCKET/PREFIX.", location)
	}
	local := store.NewLocal(root, cmp.Or(options.FileMode, 0o600), cmp.Or(options.DirMode, 0o700))
	return &Archive{location: location, store: local, local: local, width: 8, now: time.Now}, nil
}

// Close lets go of the files that Fetch returned.
func (a *Archive) Close() {}

// Location returns the archive's place, as it was given.
func (a *Archive) Location() string { return a.location }

// Clusters returns the names of the clusters that have a snapshot, sorted.
func (a *Archive) Clusters(ctx context.Context) ([]string, error) {
	folders, err := a.store.Names(ctx, manifestsDir)
	if err != nil {
		return nil, a.cannot("read", err)
	}
	var clusters []string
	for _, folder := range folders {
		cluster, ok := parseClusterFolder(folder)
		if !ok {
			continue
		}
		// A crash can leave a cluster's folder without a manifest.
		refs, err := a.List(ctx, cluster)
		if err != nil {
			return nil, err
		}
		if len(refs) > 0 {
			clusters = append(clusters, cluster)
		}
	}
	slices.Sort(clusters)
	return clusters, nil
}

// List returns a cluster's snapshots, oldest first. It reads no manifest.
func (a *Archive) List(ctx context.Context, cluster string) ([]Ref, error) {
	if err := CheckCluster(cluster); err != nil {
		return nil, err
	}
	names, err := a.store.Names(ctx, manifestFolder(cluster))
	if err != nil {
		return nil, a.cannot("read", err)
	}
	times := make([]int64, 0, len(names))
	for _, name := range names {
		if at, ok := parseManifestName(name); ok {
			times = append(times, at)
		}
	}
	slices.Sort(times)
	refs := make([]Ref, 0, len(times))
	for _, at := range slices.Compact(times) {
		refs = append(refs, Ref{cluster, at})
	}
	return refs, nil
}

// Manifest reads a snapshot's manifest. Its errors include ErrGone, DamageError
// and FutureError.
func (a *Archive) Manifest(ctx context.Context, ref Ref) (*Manifest, error) {
	held, err := a.load(ctx, ref)
	if err != nil {
		return nil, err
	}
	return held.manifest, held.fault
}

// Manifests reads many manifests at once, and fails if any cannot be read.
func (a *Archive) Manifests(ctx context.Context, refs []Ref) ([]*Manifest, error) {
	manifests, faults, err := a.ReadableManifests(ctx, refs)
	if err = cmp.Or(err, cmp.Or(faults...)); err != nil {
		return nil, err
	}
	return manifests, nil
}

// ReadableManifests is Manifests for callers that can go on without some. For
// each ref it returns a manifest, or nil and the reason: ErrGone, a DamageError
// or a FutureError.
func (a *Archive) ReadableManifests(ctx context.Context, refs []Ref) (manifests []*Manifest, faults []error, err error) {
	manifests, faults = make([]*Manifest, len(refs)), make([]error, len(refs))
	err = a.each(ctx, len(refs), func(ctx context.Context, i int) error {
		held, err := a.load(ctx, refs[i])
		manifests[i], faults[i] = held.manifest, held.fault
		return err
	})
	return manifests, faults, err
}

// slot is what the store holds under a manifest's name: a manifest, or a fault.
type slot struct {
	manifest *Manifest
	fault    error
	version  store.Version
}

// load fails only if the store does.
func (a *Archive) load(ctx context.Context, ref Ref) (slot, error) {
	data, version, err := a.store.Read(ctx, ref.manifestPath())
	if errors.Is(err, fs.ErrNotExist) {
		return slot{fault: fmt.Errorf("the snapshot of %s is %w from %s", ref, ErrGone, a.location)}, nil
	} else if err != nil {
		return slot{}, a.cannot("read", err)
	}
	manifest, fault := decodeManifest(ref, data)
	return slot{manifest, fault, version}, nil
}

// each calls do for 0 to n-1, several at a time, until one fails.
func (a *Archive) each(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(n, a.width) {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := do(ctx, i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (a *Archive) cannot(verb string, err error) error {
	return fmt.Errorf("cannot %s the archive %s: %w", verb, a.location, err)
}
