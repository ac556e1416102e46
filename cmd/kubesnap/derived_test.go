package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kubesnap/internal/archive"
	"kubesnap/internal/testenv"
	"kubesnap/internal/testenv/sketch"
)

// rewriteManifests changes every manifest of the archive, as if it had been written so.
func (u *user) rewriteManifests(change func(*archive.Manifest)) {
	u.t.Helper()
	paths, _ := filepath.Glob(filepath.Join(u.archive, "snapshots", "*", "*.json"))
	for _, path := range paths {
		var m archive.Manifest
		err := json.Unmarshal([]byte(readFile(u.t, path)), &m)
		change(&m)
		data, encodeErr := m.Encode()
		if err := errors.Join(err, encodeErr, os.Remove(path), os.WriteFile(path, data, 0o600)); err != nil {
			u.t.Fatal(err)
		}
	}
}

func TestATableThatASnapshotPredatesIsDerived(t *testing.T) {
	t.Parallel()
	stored, old := newIncidentUser(t), newIncidentUser(t)
	for _, u := range []*user{stored, old} {
		u.ok("import", "--cluster", "shop", "--at", "2026-03-05", testenv.Fixture("zoo/dump"))
	}
	var script string
	old.rewriteManifests(func(m *archive.Manifest) {
		for _, file := range m.Files {
			if statement := "FROM history." + file.Table + " ORDER BY ALL;"; !strings.Contains(script, statement) {
				script += statement
			}
		}
		m.Files = slices.DeleteFunc(m.Files, func(file archive.File) bool { return file.Table != "objects" })
	})
	for _, command := range [][]string{{"query", "-o", "csv", script}, {"trend"}, {"capacity", "--at", "2026-03-03"}, {"diff", "--at", "2026-03-03"}, {"why-pending"}} {
		want := stored.ok(command...).stdout
		for _, cache := range []string{"cold", "warm"} {
			if diff := cmp.Diff(want, old.ok(command...).stdout); diff != "" {
				t.Errorf("%s, with a %s cache: %s", command[0], cache, diff)
			}
		}
	}
}

func TestAColumnThatASnapshotPredatesIsDerived(t *testing.T) {
	t.Parallel()
	current, old := newIncidentUser(t), newIncidentUser(t)
	old.rewriteManifests(func(m *archive.Manifest) {
		for i, file := range m.Files {
			m.Files[i].Columns = slices.DeleteFunc(file.Columns, func(name string) bool { return name == "is_spot" || name == "cpu_eff" })
		}
	})
	old.wantRows("SELECT count(name) > 0 FROM nodes", "true")
	old.wantComputedFiles(0)
	for _, command := range [][]string{
		{"query", "SELECT sum(is_spot) FROM history.nodes"}, {"query", "SELECT sum(cpu_free) FROM node_capacity"}, {"trend", "--by", "spot"}, {"capacity", "--by", "spot"},
	} {
		if want, got := current.ok(command...), old.ok(command...); got.stdout != want.stdout || got.stderr != want.stderr {
			t.Errorf("%s gave\n%s%s\nand not\n%s%s", command, got.stderr, got.stdout, want.stderr, want.stdout)
		}
	}
}

func TestTheRollupFollowsItsSnapshots(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.ok("import", u.sketch("2026-03-02T0200Z", sketch.Calm()...))
	u.wantFigures("trend --resource cpu", "group demand", "q,5 | p,4")
	u.ok("import", "--replace", u.sketch("2026-03-02T0200Z", sketch.Strained()...))
	u.wantFigures("trend --resource cpu", "group demand", "p,8 | q,5 | (pending),4")
	u.configure("extend:\n  - table: nodes\n    columns:\n      - {name: pool, path: kind}\n")
	u.wantFigures("trend --resource cpu", "group demand", "Node,13 | (pending),4")
}
