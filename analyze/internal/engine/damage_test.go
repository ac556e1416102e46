package engine

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"kubesnap/internal/archive"
)

func (s *stock) manifestPaths() []string {
	paths, err := filepath.Glob(filepath.Join(s.root, "snapshots", "*", "*.json"))
	if err != nil {
		s.t.Fatal(err)
	}
	return paths
}

// overwrite keeps a file's size, so that only reading it shows the damage.
func overwrite(path string, from, to func(size int) int) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	start, end := from(len(data)), to(len(data))
	copy(data[start:end], bytes.Repeat([]byte{0xff}, end-start))
	return errors.Join(os.Chmod(path, 0o600), os.WriteFile(path, data, 0o600))
}

func TestDamageStopsOnlyWhatNeedsIt(t *testing.T) {
	at := func(offset int) func(int) int { return func(size int) int { return (size + offset) % size } }
	for name, damage := range map[string]func(file, manifest string) error{
		"missing":    func(file, _ string) error { return os.Remove(file) },
		"truncated":  func(file, _ string) error { return os.Truncate(file, 100) },
		"bad footer": func(file, _ string) error { return overwrite(file, at(-60), at(-1)) },
		"bad thrift": func(file, _ string) error { return overwrite(file, at(-200), at(-8)) },
		"bad page":   func(file, _ string) error { return overwrite(file, at(4), at(60)) },
		"manifest":   func(_, manifest string) error { return os.Truncate(manifest, 20) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newStock(t)
			s.add("c", 1*day, pods("a"), nodes())
			victim := s.add("c", 2*day, pods("a", "b"), nodes())
			s.add("c", 3*day, pods("a", "b", "c"), nodes())
			if err := damage(s.path(victim, "pods"), s.manifestPaths()[1]); err != nil {
				t.Fatal(err)
			}
			e := s.open(Selection{})
			wantError(t, e, "SELECT list(name) FROM history.pods", "1970-01-03T00:00:00Z is damaged", "kubesnap verify", "--since")
			wantError(t, e, "SELECT list(name) FROM baseline.pods", "1970-01-03T00:00:00Z is damaged")
			wantRows(t, e, "SELECT max(name) FROM pods", "c")
			wantRows(t, s.open(Selection{Since: "1970-01-04"}), "SELECT count(name) FROM history.pods", "3")
			if name == "manifest" {
				wantRows(t, s.open(Selection{}), "SELECT status FROM snapshots ORDER BY snapshot_ts", "complete | unreadable | complete")
				s.wantSaid("warning:", "is damaged")
			} else {
				wantRows(t, e, "SELECT count(name) FROM history.nodes", "3")
			}
		})
	}
}

func TestSnapshotReplacedOrPrunedUnderAQuery(t *testing.T) {
	s := threeDays(t)
	e := s.open(Selection{})
	wantRows(t, e, countEach, "3,2,6")
	s.add("c", 3*day, pods("a", "b", "c", "d"))
	wantRows(t, e, countEach, "4,2,7")

	history, err := e.Manifests(t.Context(), History)
	if err = errors.Join(err, os.Remove(s.manifestPaths()[0]), os.Remove(s.path(history[0], "pods"))); err != nil {
		t.Fatal(err)
	}
	wantRows(t, e, countEach, "4,2,6")
}

func TestAReportNeverMixesTwoVersionsOfASnapshot(t *testing.T) {
	s := threeDays(t)
	e := s.open(Selection{})
	current, err := e.Manifests(t.Context(), Current)
	if err != nil {
		t.Fatal(err)
	}
	given := e.Over(map[Scope][]*archive.Manifest{Current: current})
	if _, err := Select[int](t.Context(), e, "SELECT count(*) FROM nodes", nil); err != nil {
		t.Fatal(err)
	}
	s.add("c", 3*day, pods("other"), nodes())
	for _, reader := range []*Engine{e, given} {
		if counts, err := Select[int](t.Context(), reader, "SELECT count(*) FROM pods", nil); !errors.Is(err, errChanged) {
			t.Errorf("got %v, %v", counts, err)
		}
	}
}

// A long history is not hashed first, and neither is a file that was sound a moment ago.
func TestDamageIsNamedWhenDuckDBTripsOverIt(t *testing.T) {
	s := newStock(t)
	victim := s.add("c", 1*day, pods("a", "b"))
	e := s.open(Selection{})
	wantRows(t, e, "SELECT count(*) FROM pods", "2")
	if err := overwrite(s.path(victim, "pods"), func(int) int { return 4 }, func(int) int { return 60 }); err != nil {
		t.Fatal(err)
	}
	wantError(t, e, "SELECT list(name) FROM pods", "1970-01-02T00:00:00Z is damaged")
}

func TestScopesAgreeOnASnapshotThatWasJustReplaced(t *testing.T) {
	s := newStock(t)
	path := s.path(s.add("c", 1, pods("old")), "pods")
	e := s.open(Selection{})
	wantRows(t, e, "SELECT name FROM pods", "old")
	data, err := os.ReadFile(path)
	s.add("c", 1, pods("new"))
	// The writer has swapped the manifest, and not yet deleted the old file.
	if err = errors.Join(err, os.WriteFile(path, data, 0o600)); err != nil {
		t.Fatal(err)
	}
	wantRows(t, e, "SELECT name FROM pods UNION ALL SELECT name FROM history.pods", "old | old")
}
