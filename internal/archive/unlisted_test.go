package archive

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"kubesnap/internal/archive/internal/store"
	"kubesnap/internal/testenv"
)

func pathsIn(files []UnlistedFile) string {
	var paths []string
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	return lines(paths...)
}

func (f fixture) orphans() string {
	var paths []string
	for _, part := range must(f.Verify(f.t.Context(), VerifyOptions{Cluster: "prod"})).Parts() {
		for _, file := range part.Orphans {
			paths = append(paths, filepath.Join(part.Archive.Folder(), file.Path))
		}
	}
	return lines(paths...)
}

func TestDataOfOneLostManifestIsAnOrphan(t *testing.T) {
	for _, folder := range []string{"", JournalFolder, UsageFolder} {
		onEachStore(t, func(t *testing.T, f fixture) {
			kept, part := pathsOf(f.commit(night(0), "a")), f
			if folder != "" {
				part.Archive = f.Within(folder)
			}
			lost := pathsOf(part.commit(night(1), "b"))
			part.remove(lost[0])
			orphans := []string{filepath.Join(folder, lost[1]), filepath.Join(folder, lost[2])}
			want(t, "orphans", f.orphans(), lines(orphans...))

			later := f.later(3 * sweepAge)
			wantError(t, later.prune(Policy{Last: 1}), nil)
			want(t, "what a purge leaves", pathsIn(must(later.Purge(t.Context(), ""))), lines(orphans...))
			want(t, "after a sweep", f.paths(), lines(slices.Concat(kept, orphans)...))
			plan := must(later.PlanRetention(t.Context(), "", Policy{}))
			plan.IncludeOrphans()
			wantError(t, later.Prune(t.Context(), plan), nil)
			want(t, "when told to", f.paths(), lines(kept...))
		})
	}
}

func TestWritesAndRemovalsUnderWayLeaveNoOrphans(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		f.commit(night(2), "c")
		watched := f.hooked(func(_ string, do func() error) error {
			defer func() { want(t, "orphans", f.orphans(), "") }()
			return do()
		})
		watched.commit(night(0), "a")
		must2(watched.tryCommit(night(0), "b", true))
		f.plant(night(0).manifestPath(), []byte("{"))
		must2(watched.tryCommit(night(0), "c", true))
		wantError(t, watched.prune(Policy{Last: 1}), nil)
		wantError(t, f.later(2*sweepAge).prune(Policy{}), nil)
		f.wantOnly(f.manifests()...)
	})
}

func must2[A, B any](_ A, _ B, err error) {
	if err != nil {
		panic(err)
	}
}

func TestFilesOfARemovedUnreadableManifestAreSwept(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		f.commit(night(0), "a")
		kept := f.commit(night(1), "b")
		f.plant(night(0).manifestPath(), []byte("{"))
		wantError(t, f.Prune(t.Context(), must(f.PlanRemoval(t.Context(), "", At(march3), false))), nil)
		want(t, "orphans", f.orphans(), "")
		wantError(t, f.later(2*sweepAge).prune(Policy{}), nil)
		f.wantOnly(kept)
	})
}

// A collector may be allowed to write and not to delete.
func TestAMarkerThatCannotBeDeletedDoesNotGiveUpItsFiles(t *testing.T) {
	bucket := testenv.NewBucket(t)
	var allowed atomic.Bool
	bucket.Proxy(t, testenv.When(func(r *http.Request) bool { return r.Method == http.MethodDelete && !allowed.Load() }, testenv.Refuse(http.StatusForbidden, "AccessDenied")))
	bucket.Setenv(t)
	f := openFixture(t, bucket.URL("archive"))
	paths := pathsOf(f.commit(night(0), "a"))
	allowed.Store(true)
	f.remove(paths[0])
	wantError(t, f.later(2*sweepAge).prune(Policy{}), nil)
	want(t, "files", f.paths(), lines(paths[1:]...))
}

// halfWritten stores a snapshot's files but not its manifest, and returns its staging folder, which is still locked.
func (f fixture) halfWritten(ref Ref) *Staging {
	staging := must(f.Stage(f.t.Context()))
	data := table("secret")
	wantError(f.t, os.WriteFile(filepath.Join(staging.Dir(), "pods"), data, 0o600), nil)
	file := File{Table: "pods", Path: "pods", Bytes: int64(len(data)), SHA256: hashOf(data)}
	wantError(f.t, must(staging.newWrite(&Manifest{Cluster: ref.Cluster, Time: ref.Time, Files: []File{file}})).putFiles(f.t.Context()), nil)
	return staging
}

// die leaves the folder as a killed process on that machine would: in place, and unlocked.
func (s *Staging) die(t *testing.T, host string) {
	saved := t.TempDir()
	wantError(t, os.CopyFS(saved, os.DirFS(s.dir)), nil)
	s.Discard()
	wantError(t, os.CopyFS(s.dir, os.DirFS(saved)), nil)
	wantError(t, os.WriteFile(filepath.Join(s.dir, ".host"), []byte(host), 0o600), nil)
}

func TestPurgeTakesOnlyWhatADeadWriterLeft(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		kept := f.commit(night(0), "a")
		remainingData := func() (count int) {
			for _, file := range must(f.Purge(t.Context(), "prod")) {
				count += strings.Count(file.Path, ".parquet")
			}
			return count
		}
		var stagings []*Staging
		for _, part := range []*Archive{f.Archive, f.Journal(), f.Usage()} {
			stagings = append(stagings, fixture{part, t}.halfWritten(night(1)))
		}
		want(t, "while they run", remainingData(), 3)
		for _, staging := range stagings {
			staging.die(t, "elsewhere")
		}
		want(t, "if they ran on another machine", remainingData(), 3)
		for _, staging := range stagings {
			staging.die(t, must(os.Hostname()))
		}
		want(t, "if they died here", pathsIn(must(f.Purge(t.Context(), "prod"))), "")
		f.wantOnly(kept)
		want(t, "staging folders", len(must(f.local.Temps(t.Context()))), 0)
	})
}

type pruneAfterListing struct {
	store.Store
	prune func()
}

func (p pruneAfterListing) Names(ctx context.Context, dir string, limit int) ([]string, error) {
	if dir == manifestFolder("prod") {
		p.prune()
	}
	return p.Store.Names(ctx, dir, limit)
}

func TestSnapshotsPrunedDuringVerifyAreNoOrphans(t *testing.T) {
	f := inFolder(t)
	for i := range int64(5) {
		f.commit(night(i), "a")
	}
	verifier := f.later(2 * sweepAge)
	verifier.store = pruneAfterListing{verifier.store, func() { wantError(t, f.prune(Policy{Last: 1}), nil) }}
	survey := must(verifier.Verify(t.Context(), VerifyOptions{}))
	want(t, "snapshots and orphans", fmt.Sprint(len(survey.Snapshots), len(survey.Orphans)), "1 0")
}

func TestPurgeReportsAnUnclaimedStagingFolderOnlyIfItHoldsData(t *testing.T) {
	root := t.TempDir()
	a := must(Open(t.Context(), root, Options{}))
	defer a.Close()
	staging := filepath.Join(root, ".kubesnap-staging-1")
	if err := os.Mkdir(staging, 0o700); err != nil {
		t.Fatal(err)
	}
	want(t, "while it is empty", pathsIn(must(a.Purge(t.Context(), ""))), "")
	if err := os.WriteFile(filepath.Join(staging, "objects.parquet"), []byte("PAR1"), 0o600); err != nil {
		t.Fatal(err)
	}
	want(t, "once it has data", len(must(a.Purge(t.Context(), ""))), 1)
}
