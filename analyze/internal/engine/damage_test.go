package engine_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"kubesnap/analyze"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/snapshot"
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
			e := s.open(analyze.Selection{})
			wantError(t, e, "SELECT list(name) FROM history.pods", "1970-01-03T00:00:00Z is damaged", "kubesnap verify")
			wantError(t, e, "SELECT list(name) FROM baseline.pods", "1970-01-03T00:00:00Z is damaged")
			wantRows(t, e, "SELECT max(name) FROM pods", "c")
			wantRows(t, s.open(analyze.Selection{Since: timeOf("1970-01-04")}), "SELECT count(name) FROM history.pods", "3")
			if name == "manifest" {
				wantRows(t, s.open(analyze.Selection{}), "SELECT status FROM snapshots ORDER BY snapshot_ts", "complete | unreadable | complete")
				s.wantSaid("warning:", "is damaged")
			} else {
				wantRows(t, e, "SELECT count(name) FROM history.nodes", "3")
			}
		})
	}
}

func TestSnapshotReplacedOrPrunedUnderAQuery(t *testing.T) {
	s := threeDays(t)
	e := s.open(analyze.Selection{})
	wantRows(t, e, countEach, "3,2,6")
	s.add("c", 3*day, pods("a", "b", "c", "d"))
	wantRows(t, e, countEach, "4,2,7")

	first, err := s.archive.Manifests(t.Context(), []archive.Ref{{Cluster: "c", Time: day}})
	if err = errors.Join(err, os.Remove(s.manifestPaths()[0]), os.Remove(s.path(first[0], "pods"))); err != nil {
		t.Fatal(err)
	}
	wantRows(t, e, countEach, "4,2,6")
}

// A file that was sound a moment ago is not hashed again first.
func TestDamageIsNamedWhenDuckDBTripsOverIt(t *testing.T) {
	s := newStock(t)
	victim := s.add("c", 1*day, pods("a", "b"))
	e := s.open(analyze.Selection{})
	wantRows(t, e, "SELECT count(*) FROM pods", "2")
	if err := overwrite(s.path(victim, "pods"), func(int) int { return 4 }, func(int) int { return 60 }); err != nil {
		t.Fatal(err)
	}
	wantError(t, e, "SELECT list(name) FROM pods", "1970-01-02T00:00:00Z is damaged")
}

func TestScopesAgreeOnASnapshotThatWasJustReplaced(t *testing.T) {
	s := newStock(t)
	path := s.path(s.add("c", 1, pods("old")), "pods")
	e := s.open(analyze.Selection{})
	wantRows(t, e, "SELECT name FROM pods", "old")
	data, err := os.ReadFile(path)
	s.add("c", 1, pods("new"))
	// The writer has swapped the manifest, and not yet deleted the old file.
	if err = errors.Join(err, os.WriteFile(path, data, 0o600)); err != nil {
		t.Fatal(err)
	}
	wantRows(t, e, "SELECT name FROM pods UNION ALL SELECT name FROM history.pods", "old | old")
}

func TestAnAnswerNeverMixesTwoVersionsOfASnapshot(t *testing.T) {
	s := threeDays(t)
	e := s.engine()
	selector, err := snapshot.NewSelector(s.archive, snapshot.Selection{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	for replacements, want := range map[int]error{1: nil, 9: engine.ErrChanged} {
		tries := 0
		selector.Forget()
		err := e.Consistently(selector, func() error {
			choice, err := selector.Choose(t.Context(), snapshot.Current)
			if err != nil {
				return err
			}
			file, _ := choice.Snapshots[0].File("pods")
			if tries++; tries <= replacements {
				s.add("c", 3*day, pods(make([]string, file.Rows+1)...), nodes())
			}
			_, err = s.archive.Fetch(t.Context(), []archive.File{file})
			return err
		})
		if !errors.Is(err, want) || want == nil && tries != 2 {
			t.Errorf("after %d replacements: %v in %d tries", replacements, err, tries)
		}
	}
}
