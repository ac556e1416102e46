package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"kubesnap/internal/testenv"
	"kubesnap/internal/testenv/sketch"
)

// The examples of docs/go.md, built where no internal package can be imported. The second reads what the first imported.
func TestTheGoAPIWorksFromAnotherModule(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	_, requirements, _ := strings.Cut(readFile(t, testenv.Root("go.mod")), "\n")
	u.write("program/go.mod", fmt.Sprintf("module example.com/program\n%s\nrequire kubesnap v0.0.0\nreplace kubesnap => %q\n", requirements, testenv.Root()))
	u.write("program/go.sum", readFile(t, testenv.Root("go.sum")))
	const room = "p has 2 cores free\nq has 5 cores free\n"
	for i, want := range []string{room, room + "The cluster survives losing pool q: false\n"} {
		folder := filepath.Dir(u.write("program/main.go", codeBlocks(readFile(t, testenv.Root("docs", "go.md")), "go")[i]))
		build := exec.Command("go", "build", "-o", "program")
		build.Dir = folder
		if printed, err := build.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, printed)
		}
		run := exec.Command(filepath.Join(folder, "program"), u.archive, u.sketch("2026-03-02T0200Z", sketch.Strained()...))
		run.Env = u.command().Env
		if printed, err := run.CombinedOutput(); err != nil || string(printed) != want {
			t.Errorf("example %d: %v\n%s", i+1, err, printed)
		}
	}
}
