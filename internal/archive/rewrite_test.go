package archive

import (
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
)

// rewrite puts a snapshot of one table in the original's place, as after a redaction.
func (f fixture) rewrite(original *Original, content string) error {
	staging, err := f.Stage(f.t.Context())
	if err != nil {
		return err
	}
	m, data := *original.Manifest, table(content)
	m.Digest, m.EarlierDigests = content, append(slices.Clone(m.EarlierDigests), m.Digest)
	m.Files = []File{{Table: "pods", Path: "pods", Columns: []string{"Name"}, Rows: 2, Bytes: int64(len(data)), SHA256: hashOf(data)}}
	wantError(f.t, os.WriteFile(filepath.Join(staging.Dir(), "pods"), data, 0o600), nil)
	return staging.Rewrite(f.t.Context(), original, &m)
}

func (f fixture) original(ref Ref) *Original { return must(f.Original(f.t.Context(), ref)) }

func TestRewriteGivesWayToAReplacementAndAPrune(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		for name, overtake := range map[string]func(){
			"other b": func() { _, _, _ = f.tryCommit(night(0), "other", true) },
			"b":       func() { _ = f.prune(Policy{Last: 1}) },
		} {
			_, _, _ = f.tryCommit(night(0), "a", true)
			_, _, _ = f.tryCommit(night(1), "b", true)
			original := f.original(night(0))
			atTheLastMoment := f.hooked(func(op string, do func() error) error {
				if op == "swap" {
					overtake()
				}
				return do()
			})
			wantError(t, atTheLastMoment.rewrite(original, "rebuilt"), ErrOvertaken)
			_, err := f.OpenOriginal(t.Context(), original, original.Files[0])
			wantError(t, err, ErrOvertaken)
			want(t, "the snapshots", f.digests(), name)
			f.wantOnly(f.manifests()...)
		}
	})
}

func TestRewriteCutShortAfterEachStep(t *testing.T) {
	// It marks and puts one file, marks the old ones, swaps the manifest, and removes a marker, two files and a marker.
	for steps := range int64(9) {
		onEachStore(t, func(t *testing.T, f fixture) {
			before := f.commit(night(0), "a")
			var taken atomic.Int64
			err := f.hooked(func(_ string, do func() error) error {
				if taken.Add(1) > steps {
					return errInjected
				}
				return do()
			}).rewrite(f.original(night(0)), "b")
			want(t, "damage", f.damage(true), "")
			others := must(f.Purge(t.Context(), ""))
			if steps < 4 {
				wantError(t, err, errInjected)
				want(t, "the manifest", f.manifests()[0].Files[0].Path, before.Files[0].Path)
				want(t, "files that must wait for the sweep", len(others) > 0, steps >= 2)
				return
			}
			if steps < 7 {
				wantError(t, err, ErrOldFilesRemain)
			}
			want(t, "the snapshots", f.digests(), "b")
			f.wantOnly(f.manifests()...)
		})
	}
}

func TestOriginalNamesAFieldOfALaterRelease(t *testing.T) {
	f := inFolder(t)
	f.commit(night(0), "a")
	want(t, "the field", f.original(night(0)).UnknownField, "")
	f.rewriteManifest(night(0), `"rows"`, `"sorted_by":"name","rows"`)
	want(t, "the field", f.original(night(0)).UnknownField, "sorted_by")
}

func TestCopyUpdatesAPredecessorAndNeverRevertsToIt(t *testing.T) {
	for name, edit := range map[string]func(*Manifest){
		"redacted":                 func(m *Manifest) { m.Digest, m.EarlierDigests = "c", []string{"a", "b"} },
		"redacted without a trace": func(m *Manifest) { m.EarlierDigests = []string{"a"} },
		"corrected":                func(m *Manifest) { m.Files[0].Rules = 1 },
		"given a table":            func(*Manifest) {},
	} {
		old, rebuilt := inFolder(t), inFolder(t)
		old.commit(night(0), "a", func(m *Manifest) {
			if name == "given a table" {
				m.Files = m.Files[:1]
			}
		})
		newer := rebuilt.commit(night(0), "a", edit)
		copyTo := func(from, to fixture, replace bool) CommitResult {
			copied := must(from.Copy(t.Context(), to.Archive, []Ref{night(0)}, CopyOptions{Replace: replace}))[0]
			wantError(t, copied.Fault, nil)
			return copied.Result
		}
		want(t, name+", copied back", copyTo(old, rebuilt, false), Unchanged)
		want(t, name+", copied back to replace", copyTo(old, rebuilt, true), Unchanged)
		rebuilt.wantOnly(newer)
		want(t, name+", copied on", copyTo(rebuilt, old, false), Replaced)
		want(t, name+", copied again", copyTo(rebuilt, old, false), Unchanged)
		old.wantOnly(old.manifests()...)
	}
}

func TestCopyDoesNotMendARedactedSnapshotWithItsPredecessor(t *testing.T) {
	old, rebuilt := inFolder(t), inFolder(t)
	old.commit(night(0), "a")
	m := rebuilt.commit(night(0), "b", func(m *Manifest) { m.EarlierDigests = []string{"a"} })
	rebuilt.flipByte(m.Files[0].Path)
	wantError(t, must(old.Copy(t.Context(), rebuilt.Archive, []Ref{night(0)}, CopyOptions{Replace: true}))[0].Fault, ErrConflict)
	want(t, "the snapshots", rebuilt.digests(), "b")
}
