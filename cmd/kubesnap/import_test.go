package main

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kubesnap/internal/testenv"
)

func TestEveryFormOfTheIncidentGivesTheSamePodsAndNodes(t *testing.T) {
	u := newUser(t)
	u.ok("import", "--cluster", "clean", testenv.Fixture("incident/dumps/2026-03-03T0200Z"))
	for _, form := range []string{"cluster-info-dump.txt", "one-list.json", "one-list.yaml", "raw-api"} {
		if out := u.ok("import", "--cluster", form, "--at", "2026-03-03T02:00:00Z", testenv.Fixture("incident/forms/"+form)); out.stderr != "" {
			t.Errorf("%s: %s", form, out.stderr)
		}
	}
	for rows, count := range map[string]string{
		"* EXCLUDE (cluster) FROM nodes":                              "5",
		"* EXCLUDE (cluster, workload_kind, workload_name) FROM pods": "28",
		// Only its Job, which two of the forms lack, says that a manual run belongs to a CronJob.
		"uid, workload_kind, workload_name FROM pods WHERE name NOT LIKE 'report-manual-%'": "27",
	} {
		u.wantRows("SELECT copies, count(1) FROM (SELECT count(1) AS copies, "+rows+" GROUP BY ALL) GROUP BY 1", "5,"+count, "--all-clusters")
	}
	u.wantRows("SELECT count(1) FROM objects WHERE object LIKE '%CANARY%' OR object LIKE '%listening%'", "0", "--all-clusters")
}

func TestAwkwardInputsGiveTheirRows(t *testing.T) {
	cases, err := os.ReadFile(testenv.Fixture("awkward/cases.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.Split(strings.TrimSpace(string(cases)), "\n")[1:] {
		fields := strings.Split(line, "\t")
		t.Run(fields[0], func(t *testing.T) {
			newUser(t).wantRows(fields[1], fields[2], "--from", testenv.Fixture("awkward/"+fields[0]))
		})
	}
}

// wantNoFiles checks that a run has left nothing, in the archive or among temporary files.
func (u *user) wantNoFiles() {
	u.t.Helper()
	_ = filepath.WalkDir(u.home, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path != u.home {
			u.t.Errorf("%s was left behind (error %v)", path, err)
		}
		return nil
	})
}

func TestAFailedImportWritesNothing(t *testing.T) {
	pods, err := os.ReadFile(testenv.Fixture("zoo/dump/pods.json"))
	if err != nil {
		t.Fatal(err)
	}
	u := newUser(t)
	cut := pods[:len(pods)-2000]
	cmd := u.command("import", "-")
	cmd.Stdin = bytes.NewReader(cut)
	out := u.finish(cmd)
	wantContains(t, out.stderr, fmt.Sprintf("standard input, line %d: the JSON is truncated, in Pod ", 1+bytes.Count(cut, []byte("\n"))), "--salvage")
	if out.code != exitFailed {
		t.Errorf("exit code %d", out.code)
	}
	out = u.exits(exitFailed, "import", testenv.Fixture("incident/forms/table-not-a-dump.txt"))
	wantContains(t, out.stderr, "table-not-a-dump.txt, line 1: is a table", "kubectl get pods,nodes -A -o json")
	wantContains(t, u.ok("import", "--dry-run", testenv.Fixture("zoo/dump")).stdout, "Dry run: would save", "310 Pods, 14 Nodes")
	u.wantNoFiles()
}

func TestAWaitingImportShowsProgressAndCanBeInterrupted(t *testing.T) {
	u := newUser(t)
	cmd := u.command("import", "-")
	stdin, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	go func() { _, _ = io.WriteString(stdin, `{"items": [`+strings.Repeat(" ", 1<<20)) }()
	startOnTerminal(t, cmd, "Reading 1Mi")
	interrupt(t, cmd)
	u.wantNoFiles()
}
