package archive

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestCommitLaysOutASnapshot(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		m := f.commit(night(0), "a")
		layout := regexp.MustCompile(`^nodes/cluster=prod/snapshot_ts=1772503200/20260303T020000Z-[0-9a-f]{8}\.parquet
pods/cluster=prod/snapshot_ts=1772503200/20260303T020000Z-[0-9a-f]{8}\.parquet
snapshots/cluster=prod/20260303T020000Z\.json$`)
		if !layout.MatchString(f.paths()) {
			t.Errorf("the archive holds:\n%s", f.paths())
		}
		want(t, "lines in the manifest", strings.Count(f.text(night(0).manifestPath()), "\n"), 1)
		want(t, "the manifest read back", cmp.Diff(m, must(f.Manifest(t.Context(), night(0)))), "")
		for i, path := range must(f.Fetch(t.Context(), m.Files)) {
			want(t, "fetched path", path, filepath.Join(f.FetchRoot(), m.Files[i].Path))
			want(t, "fetched content", hashOf(must(os.ReadFile(path))), hashOf(table(m.Files[i].Table+"a")))
		}
	})
}

func TestSecondCommitOfOneTime(t *testing.T) {
	forbidPods := func(m *Manifest) { m.Kinds[1].Outcome = Forbidden }
	newerRelease := func(m *Manifest) { m.Files[0].Columns = []string{"Name", "more"} }
	cases := []struct {
		name, content string
		edit          func(*Manifest)
		// plain is "" for a conflict.
		plain, withReplace CommitResult
	}{
		{"the same", "a", func(m *Manifest) { m.Origin = "elsewhere" }, Unchanged, Unchanged},
		{"other objects", "b", func(*Manifest) {}, "", Replaced},
		{"other outcomes", "a", forbidPods, "", Replaced},
		{"one more kind, empty", "a", func(m *Manifest) { m.Kinds = append(m.Kinds, KindStatus{Kind: "Job", Outcome: Collected}) }, "", Replaced},
		{"one more kind known of", "a", func(m *Manifest) { m.Kinds = append(m.Kinds, KindStatus{Kind: "Job", Outcome: NotInDump}) }, Unchanged, Unchanged},
		{"other namespaces", "a", func(m *Manifest) { m.Namespaces = []string{"shop"} }, "", Replaced},
		{"more columns", "a", newerRelease, Unchanged, Replaced},
	}
	onEachStore(t, func(t *testing.T, f fixture) {
		var held []*Manifest
		for i, c := range cases {
			ref := night(int64(i))
			first := f.commit(ref, "a")
			m, result, err := f.tryCommit(ref, c.content, false, c.edit)
			want(t, c.name, result, c.plain)
			want(t, c.name+" is a conflict", errors.Is(err, ErrConflict), c.plain == "")
			if result == Unchanged {
				want(t, c.name+": the manifest handed back", cmp.Diff(first, m), "")
			}
			want(t, c.name+": the manifest kept", cmp.Diff(first, must(f.Manifest(t.Context(), ref))), "")
			m, result, err = f.tryCommit(ref, c.content, true, c.edit)
			wantError(t, err, nil)
			want(t, c.name+", with replace", result, c.withReplace)
			held = append(held, m)
		}
		want(t, "files", f.paths(), lines(pathsOf(held...)...))
	})
}

func TestSameContentRepairsDamage(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		m := f.commit(night(0), "a")
		for _, damage := range []func(string){f.remove, f.flipByte} {
			damage(m.Files[1].Path)
			want(t, "preview", must(f.Preview(t.Context(), m, false)), Repaired)
			var result CommitResult
			m, result, _ = f.tryCommit(night(0), "a", false)
			want(t, "result", result, Repaired)
			f.wantOnly(m)
		}
	})
}

func TestCommitOverAManifestThatCannotBeRead(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		f.plant(night(0).manifestPath(), []byte("{"))
		_, _, err := f.tryCommit(night(0), "a", false)
		wantError(t, err, ErrConflict)
		m, _, err := f.tryCommit(night(0), "a", true)
		wantError(t, err, nil)
		f.wantOnly(m)

		f.editManifest(night(0), `"format_version":1`, `"format_version":2`)
		_, _, err = f.tryCommit(night(0), "b", true)
		wantMessage(t, err, "Upgrade kubesnap")
		want(t, "files", f.paths(), lines(pathsOf(m)...))
	})
}

func TestRacingWritersOfOneSnapshot(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		var held []*Manifest
		for i, c := range []struct {
			different, replace bool
			others             CommitResult
		}{{false, false, Unchanged}, {true, false, ""}, {true, true, Replaced}} {
			ref, results := night(int64(i)), make([]CommitResult, 8)
			var group sync.WaitGroup
			for w := range results {
				writer, content := f.another(), "a"
				if c.different {
					content = fmt.Sprint(w)
				}
				group.Go(func() {
					var err error
					if _, results[w], err = writer.tryCommit(ref, content, c.replace); err != nil && !errors.Is(err, ErrConflict) {
						t.Error(err)
					}
				})
			}
			group.Wait()
			counts := map[CommitResult]int{}
			for _, result := range results {
				counts[result]++
			}
			want(t, "results", cmp.Diff(map[CommitResult]int{Created: 1, c.others: 7}, counts), "")
			held = append(held, must(f.Manifest(t.Context(), ref)))
		}
		f.wantOnly(held...)
	})
}

func TestFailedFirstCommitLeavesNoFolder(t *testing.T) {
	home := t.TempDir()
	f := openFixture(t, filepath.Join(home, "share", "kubesnap"))
	for says, edit := range map[string]func(*Manifest){
		"not the 1 written":      func(m *Manifest) { m.Files[0].Bytes = 1 },
		"cluster name is empty":  func(m *Manifest) { m.Cluster = "" },
		"cannot be dated":        func(m *Manifest) { m.Time = -1 },
		"is not a valid path":    func(m *Manifest) { m.Files[0].Table = "../nodes" },
		"lists table pods twice": func(m *Manifest) { m.Files[0].Table = "pods" },
	} {
		_, _, err := f.tryCommit(night(0), "a", false, edit)
		wantMessage(t, err, says)
		want(t, "entries left", len(must(os.ReadDir(home))), 0)
	}
}

func TestPermissionsOverruleTheUmask(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o027))
	for options, modes := range map[Options][2]fs.FileMode{{}: {0o600, 0o700}, {FileMode: 0o664, DirMode: 0o775}: {0o664, 0o775}} {
		root := filepath.Join(t.TempDir(), "archive")
		fixture{must(Open(t.Context(), root, options)), t}.commit(night(0), "a")
		wantError(t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
			if info.IsDir() {
				want(t, path, info.Mode().Perm(), modes[1])
			} else {
				want(t, path, info.Mode().Perm(), modes[0])
			}
			return err
		}), nil)
	}
}
