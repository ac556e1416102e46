package archive

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"kubesnap/internal/testenv"
)

// march3 is 2026-03-03T02:00:00Z, a Tuesday.
const march3 = 1772503200

// fixture is an archive under test, with ways to fill it and to damage it.
type fixture struct {
	*Archive
	t testing.TB
}

func onEachStore(t *testing.T, test func(*testing.T, fixture)) {
	t.Run("folder", func(t *testing.T) { test(t, inFolder(t)) })
	t.Run("s3", func(t *testing.T) { test(t, onS3(t)) })
}

func inFolder(t testing.TB) fixture {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	return openFixture(t, filepath.Join(t.TempDir(), "archive"))
}

func onS3(t testing.TB) fixture {
	bucket := testenv.NewBucket(t)
	bucket.Setenv(t)
	t.Setenv("TMPDIR", t.TempDir())
	return openFixture(t, bucket.URL("archive"))
}

func openFixture(t testing.TB, location string) fixture {
	a := must(Open(t.Context(), location, Options{}))
	t.Cleanup(a.Close)
	return fixture{a, t}
}

// another returns the same archive, as another process has it.
func (f fixture) another() fixture { return openFixture(f.t, f.location) }

// later returns the same archive, to a process that runs some time from now.
func (f fixture) later(wait time.Duration) fixture {
	other := f.another()
	other.now = func() time.Time { return time.Now().Add(wait) }
	return other
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t testing.TB, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got error %v, want %v", got, want)
	}
}

func wantMessage(t testing.TB, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one that says %q", err, part)
	}
}

func want[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

// table returns a Parquet file of two rows.
func table(content string) []byte {
	type row struct{ Name string }
	var file bytes.Buffer
	if err := parquet.Write(&file, []row{{content}, {"second"}}); err != nil {
		panic(err)
	}
	return file.Bytes()
}

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// tryCommit writes a snapshot with two tables, whose digest is its content.
func (f fixture) tryCommit(ref Ref, content string, replace bool, edits ...func(*Manifest)) (*Manifest, CommitResult, error) {
	staging, err := f.Stage(f.t.Context())
	if err != nil {
		return nil, "", err
	}
	defer staging.Discard()
	m := &Manifest{
		Version: "1.0.0", Cluster: ref.Cluster, Time: ref.Time, Source: SourceCollect, Digest: content,
		Kinds: []KindStatus{{Kind: "Node", Outcome: Collected}, {Kind: "Pod", Outcome: Collected}},
	}
	for _, name := range []string{"nodes", "pods"} {
		data := table(name + content)
		m.Files = append(m.Files, File{Table: name, Path: name, Columns: []string{"Name"}, Rows: 2, Bytes: int64(len(data)), SHA256: hashOf(data)})
		if err := os.WriteFile(filepath.Join(staging.Dir(), name), data, 0o666); err != nil {
			return nil, "", err
		}
	}
	for _, edit := range edits {
		edit(m)
	}
	result, err := staging.Commit(f.t.Context(), m, replace)
	return m, result, err
}

func (f fixture) commit(ref Ref, content string, edits ...func(*Manifest)) *Manifest {
	f.t.Helper()
	m, result, err := f.tryCommit(ref, content, false, edits...)
	if err != nil || result != Created {
		f.t.Fatalf("committing %s: %q, %v", ref, result, err)
	}
	return m
}

func night(n int64) Ref { return Ref{"prod", march3 + n*day} }

// plant writes a file behind the archive's back.
func (f fixture) plant(path string, data []byte) {
	f.t.Helper()
	staged := filepath.Join(f.t.TempDir(), "planted")
	wantError(f.t, errors.Join(os.WriteFile(staged, data, 0o600), f.store.Put(f.t.Context(), path, staged)), nil)
}

func (f fixture) text(path string) string {
	f.t.Helper()
	data, _, err := f.store.Read(f.t.Context(), path)
	wantError(f.t, err, nil)
	return string(data)
}

// editManifest replaces part of a manifest's text.
func (f fixture) editManifest(ref Ref, from, to string) {
	f.t.Helper()
	text := f.text(ref.manifestPath())
	if !strings.Contains(text, from) {
		f.t.Fatalf("%q is not in %s", from, text)
	}
	f.plant(ref.manifestPath(), []byte(strings.Replace(text, from, to, 1)))
}

// rewriteManifest is editManifest by a writer, which makes the checksum anew.
func (f fixture) rewriteManifest(ref Ref, from, to string) {
	f.t.Helper()
	f.editManifest(ref, from, to)
	body, _, _ := cutChecksum([]byte(f.text(ref.manifestPath())))
	f.plant(ref.manifestPath(), withChecksum(ref, body))
}

// withoutChecksum adds the incident's second night, from a frozen archive whose manifests have no checksum.
func (f fixture) withoutChecksum() *Manifest {
	f.t.Helper()
	source, ref := openFixture(f.t, testenv.Fixture("archives/format-1/every-table")), Ref{"shop", march3}
	for _, path := range pathsOf(must(source.Manifest(f.t.Context(), ref))) {
		f.plant(path, []byte(source.text(path)))
	}
	return must(f.Manifest(f.t.Context(), ref))
}

func (f fixture) flipByte(path string) {
	data := []byte(f.text(path))
	data[10] ^= 1
	f.plant(path, data)
}

func (f fixture) remove(path string) { wantError(f.t, f.store.Remove(f.t.Context(), path), nil) }

// paths lists every file in the archive, a line each.
func (f fixture) paths() string {
	var paths []string
	for _, entry := range must(f.store.Walk(f.t.Context(), "")) {
		paths = append(paths, entry.Path)
	}
	return lines(paths...)
}

func lines(paths ...string) string { return strings.Join(slices.Sorted(slices.Values(paths)), "\n") }

func pathsOf(manifests ...*Manifest) []string {
	var paths []string
	for _, m := range manifests {
		paths = append(paths, m.Ref().manifestPath())
		for _, file := range m.Files {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// wantOnly checks that the archive holds these snapshots, intact, and nothing else.
func (f fixture) wantOnly(manifests ...*Manifest) {
	f.t.Helper()
	want(f.t, "the archive's files", f.paths(), lines(pathsOf(manifests...)...))
	if len(manifests) > 0 {
		want(f.t, "damage", f.damage(true), "")
	}
}

// damage returns the nights that verify finds fault with.
func (f fixture) damage(full bool) string {
	var nights []string
	for _, snapshot := range must(f.Verify(f.t.Context(), VerifyOptions{Full: full})).Snapshots {
		if len(snapshot.Faults) > 0 {
			nights = append(nights, fmt.Sprint((snapshot.Time-march3)/day))
		}
	}
	return strings.Join(nights, " ")
}

func (f fixture) prune(policy Policy) error {
	plan, err := f.PlanRetention(f.t.Context(), "", policy)
	if err != nil {
		return err
	}
	return f.Prune(f.t.Context(), plan)
}
