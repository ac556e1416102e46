package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"kubesnap/internal/testenv"
)

func onEachStore(t *testing.T, test func(*testing.T, Store)) {
	folder := func(t *testing.T) *Local { return NewLocal(filepath.Join(t.TempDir(), "archive"), 0o600, 0o700) }
	t.Run("folder", func(t *testing.T) { test(t, folder(t)) })
	t.Run("folder without hard links", func(t *testing.T) {
		local := folder(t)
		local.link = func(string, string) error { return &os.LinkError{Op: "link", Err: syscall.EPERM} }
		test(t, local)
	})
	for _, prefix := range []string{"", "team a/kubesnap"} {
		t.Run("s3 under "+prefix, func(t *testing.T) {
			bucket := testenv.NewBucket(t)
			bucket.Setenv(t)
			test(t, must(NewS3(t.Context(), bucket.Name, prefix, S3Options{})))
		})
	}
	t.Run("s3 that rewrites Accept-Encoding", func(t *testing.T) { test(t, storeBehind(t, rewriteAcceptEncoding, S3Options{})) })
	t.Run("s3 that refuses quoted ETags", func(t *testing.T) { test(t, storeBehind(t, refuseQuotedETags, S3Options{})) })
	t.Run("s3 with SSE-KMS", func(t *testing.T) { test(t, storeOn(t, testenv.NewBucket(t), S3Options{KMSKey: testenv.KMSKey})) })
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, doing string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("%s: got %v, want %v", doing, got, want)
	}
}

func put(t *testing.T, s Store, path, content string) {
	t.Helper()
	staged := filepath.Join(t.TempDir(), "staged")
	lastYear := time.Now().AddDate(-1, 0, 0)
	wantError(t, "staging", errors.Join(os.WriteFile(staged, []byte(content), 0o644), os.Chtimes(staged, lastYear, lastYear)), nil)
	wantError(t, "Put", s.Put(t.Context(), path, staged), nil)
}

func read(t *testing.T, s Store, path string) (string, Version) {
	t.Helper()
	data, version, err := s.Read(t.Context(), path)
	wantError(t, "Read", err, nil)
	return string(data), version
}

func TestWhatIsNotThere(t *testing.T) {
	onEachStore(t, func(t *testing.T, s Store) {
		ctx := t.Context()
		if names, entries := must(s.Names(ctx, "a", All)), must(s.Walk(ctx, "a")); len(names)+len(entries) != 0 {
			t.Errorf("an empty store lists %v and %v", names, entries)
		}
		_, _, err := s.Read(ctx, "a/b")
		wantError(t, "Read", err, fs.ErrNotExist)
		_, err = s.Open(ctx, "a/b")
		wantError(t, "Open", err, fs.ErrNotExist)
		_, err = s.Size(ctx, "a/b")
		wantError(t, "Size", err, fs.ErrNotExist)
		wantError(t, "Remove", s.Remove(ctx, "a/b"), nil)
		wantError(t, "RemoveIf", s.RemoveIf(ctx, "a/b", `"old"`), ErrChanged)
	})
}

func TestFilesAreListedAndReadBack(t *testing.T) {
	onEachStore(t, func(t *testing.T, s Store) {
		ctx := t.Context()
		const encoded = "pods/cluster=a%3Ab%2F%50/one"
		for path, content := range map[string]string{encoded: "first", "pods/two": "", "pods_more/three": "3"} {
			put(t, s, path, content)
		}
		for dir, want := range map[string][]string{"": {"pods", "pods_more"}, "pods": {"cluster=a%3Ab%2F%50", "two"}} {
			if got := slices.Sorted(slices.Values(must(s.Names(ctx, dir, All)))); !slices.Equal(got, want) {
				t.Errorf("Names(%q) = %q, want %q", dir, got, want)
			}
		}
		if got := must(s.Names(ctx, "pods", 1)); len(got) != 1 {
			t.Errorf("Names with a limit of 1 = %q", got)
		}
		var walked []string
		for _, entry := range must(s.Walk(ctx, "pods")) {
			walked = append(walked, fmt.Sprint(entry.Path, " ", entry.Bytes))
			if age := time.Since(entry.Written); age > time.Hour {
				t.Errorf("%s is dated %v ago, from before it was put", entry.Path, age)
			}
		}
		if slices.Sort(walked); !slices.Equal(walked, []string{encoded + " 5", "pods/two 0"}) {
			t.Errorf("Walk = %q", walked)
		}
		body := must(s.Open(ctx, encoded))
		defer body.Close()
		if got, size := must(io.ReadAll(body)), must(s.Size(ctx, encoded)); string(got) != "first" || size != 5 {
			t.Errorf("read %q, of size %d", got, size)
		}
		wantError(t, "Remove", s.Remove(ctx, encoded), nil)
		if got := must(s.Names(ctx, "pods", All)); !slices.Equal(got, []string{"two"}) {
			t.Errorf("after Remove, Names = %q", got)
		}
	})
}

func TestSwapAndRemoveIfHeedVersions(t *testing.T) {
	onEachStore(t, func(t *testing.T, s Store) {
		ctx := t.Context()
		wantError(t, "creating", s.Swap(ctx, "d/m", []byte("one"), Absent), nil)
		wantError(t, "creating again", s.Swap(ctx, "d/m", []byte("two"), Absent), ErrChanged)
		text, first := read(t, s, "d/m")
		if text != "one" {
			t.Fatalf("a refused write left %q", text)
		}
		wantError(t, "replacing", s.Swap(ctx, "d/m", []byte("two"), first), nil)
		wantError(t, "replacing a stale version", s.Swap(ctx, "d/m", []byte("three"), first), ErrChanged)
		wantError(t, "removing a stale version", s.RemoveIf(ctx, "d/m", first), ErrChanged)
		text, second := read(t, s, "d/m")
		if names := must(s.Names(ctx, "d", All)); text != "two" || !slices.Equal(names, []string{"m"}) {
			t.Fatalf("left %q, among %q", text, names)
		}
		wantError(t, "removing", s.RemoveIf(ctx, "d/m", second), nil)
		if names := must(s.Names(ctx, "", All)); len(names) != 0 {
			t.Errorf("left %q", names)
		}
	})
}

func TestOneOfManySwapsWins(t *testing.T) {
	onEachStore(t, func(t *testing.T, s Store) {
		version := Absent
		for round := range 4 {
			results := make([]error, 8)
			var group sync.WaitGroup
			for i := range results {
				group.Go(func() { results[i] = s.Swap(t.Context(), "d/m", fmt.Append(nil, round, i), version) })
			}
			group.Wait()
			winner := slices.Index(results, nil)
			for i, err := range results {
				if i != winner {
					wantError(t, "a loser", err, ErrChanged)
				}
			}
			var text string
			if text, version = read(t, s, "d/m"); text != fmt.Sprint(round, winner) {
				t.Fatalf("round %d: writer %d won, but the file holds %q", round, winner, text)
			}
		}
	})
}

func TestOversizedFileIsNotRead(t *testing.T) {
	onEachStore(t, func(t *testing.T, s Store) {
		put(t, s, "big", string(make([]byte, MaxRead+1)))
		_, _, err := s.Read(t.Context(), "big")
		wantError(t, "Read", err, ErrUnreadable)
	})
}

func TestPipeInAFilesPlaceDoesNotHang(t *testing.T) {
	local := NewLocal(t.TempDir(), 0o600, 0o700)
	wantError(t, "mkfifo", syscall.Mkfifo(local.Path("pipe"), 0o600), nil)
	_, _, err := local.Read(t.Context(), "pipe")
	wantError(t, "Read", err, ErrUnreadable)
}
