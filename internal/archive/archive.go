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
	"sync"
	"syscall"
	"time"

	"kubesnap/internal/human"

	"golang.org/x/sync/errgroup"

	"kubesnap/internal/archive/internal/cache"
	"kubesnap/internal/archive/internal/store"
	"kubesnap/internal/lists"
)

// Options holds an archive's settings. The zero value is the default.
type Options struct {
	// FileMode and DirMode are the permissions of what is written into a folder.
	FileMode, DirMode fs.FileMode
	// CacheBytes bounds the local cache.
	CacheBytes int64
	S3         S3Options
}

// S3Options holds what the usual AWS settings cannot say about a bucket.
type S3Options = store.S3Options

// Archive is a set of snapshots. It is safe for concurrent use, by goroutines
// and by processes.
type Archive struct {
	location string
	store    store.Store
	inBucket bool
	// local is where files are staged: the store itself, or for S3 the temporary folder.
	local *store.Local
	// cache holds copies of files from S3; a folder's are read in place.
	cache *cache.Cache
	// checked maps the path of each file that Fetch has checked to a hash of its state at that time.
	checked sync.Map
	// width is the number of requests to keep in flight.
	width int
	now   func() time.Time
	// nested has the archives within this one, by folder.
	nested sync.Map
	// folder is set in those.
	folder string
}

const (
	defaultFileMode   = 0o600
	defaultDirMode    = 0o700
	defaultCacheBytes = 2 << 30
	folderWidth       = 8
)

// Open returns the archive in a folder or at s3://BUCKET/PREFIX. It creates
// nothing: an archive that does not exist yet is empty. Close it after use.
func Open(ctx context.Context, location string, options Options) (*Archive, error) {
	a := &Archive{location: location, now: time.Now, cache: cache.New(cmp.Or(options.CacheBytes, defaultCacheBytes))}
	if bucket, prefix, ok := store.ParseS3(location); ok {
		remote, err := store.NewS3(ctx, bucket, prefix, options.S3)
		if err != nil {
			return nil, a.cannot("open", err)
		}
		a.store, a.width, a.inBucket = remote, store.S3Width, true
		a.local = store.NewLocal(os.TempDir(), defaultFileMode, defaultDirMode)
		return a, nil
	}
	const forms = "Give a folder, or s3://BUCKET/PREFIX."
	if location == "" || strings.Contains(location, "://") || strings.HasPrefix(location, "s3:") {
		return nil, human.Usagef("%q is not a valid location for an archive\n%s", location, forms)
	}
	root, err := filepath.Abs(location)
	if err != nil {
		return nil, a.cannot("open", err)
	}
	if info, err := os.Stat(root); err == nil && !info.IsDir() {
		return nil, human.Usagef("the archive %s is not a folder\n%s", location, forms)
	}
	a.local = store.NewLocal(root, cmp.Or(options.FileMode, defaultFileMode), cmp.Or(options.DirMode, defaultDirMode))
	a.store, a.width = a.local, folderWidth
	return a, nil
}

// Close releases the files that Fetch returned.
func (a *Archive) Close() { a.cache.Close() }

// Location returns the archive's location, as it was given.
func (a *Archive) Location() string { return a.location }

// Clusters returns the names of the clusters that have a snapshot, sorted.
func (a *Archive) Clusters(ctx context.Context) ([]string, error) {
	folders, err := a.store.Names(ctx, manifestsDir, store.All)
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
		refs, err := a.list(ctx, cluster, 8)
		if err == nil && len(refs) == 0 {
			refs, err = a.list(ctx, cluster, store.All)
		}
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
	return a.list(ctx, cluster, store.All)
}

// Recent returns the end of List: at least the newest n snapshots, if there are
// that many. On S3, which lists a thousand names to a request, it takes one
// request for an archive in use, however long its history.
func (a *Archive) Recent(ctx context.Context, cluster string, n int) ([]Ref, error) {
	if bucket, ok := a.store.(*store.S3); ok && CheckCluster(cluster) == nil {
		names, err := bucket.NamesAfter(ctx, manifestFolder(cluster), Ref{Time: a.now().Unix() - 8*day}.stamp())
		if refs := refsOf(cluster, names); err == nil && len(refs) >= n {
			return refs, nil
		}
	}
	return a.List(ctx, cluster)
}

func (a *Archive) list(ctx context.Context, cluster string, limit int) ([]Ref, error) {
	names, err := a.store.Names(ctx, manifestFolder(cluster), limit)
	if err != nil {
		return nil, a.cannot("read", err)
	}
	return refsOf(cluster, names), nil
}

func refsOf(cluster string, names []string) []Ref {
	times := make([]int64, 0, len(names))
	for _, name := range names {
		if at, ok := parseManifestName(name); ok {
			times = append(times, at)
		}
	}
	slices.Sort(times)
	return lists.Map(slices.Compact(times), func(at int64) Ref { return Ref{cluster, at} })
}

// each calls do for 0 to n-1, several at a time, until one fails.
func (a *Archive) each(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	return inParallel(ctx, n, a.width, do)
}

func inParallel(ctx context.Context, n, width int, do func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(width)
	for i := range n {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return do(ctx, i)
		})
	}
	return group.Wait()
}

func (a *Archive) cannot(verb string, err error) error {
	advice := ""
	switch {
	case IsDiskFull(err):
		advice = "\nFree some space, for example with 'kubesnap prune'."
	case errors.Is(err, syscall.EACCES) || errors.Is(err, syscall.EROFS):
		advice = "\nCheck the folder's owner and permissions, or give another --archive."
	}
	return fmt.Errorf("cannot %s the archive %s: %w%s", verb, a.location, err, advice)
}
