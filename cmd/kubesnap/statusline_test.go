package main

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"kubesnap/cmd/kubesnap/internal/output"
)

// startOnTerminal starts a command whose stderr is a terminal, and returns once that shows the text.
func startOnTerminal(t *testing.T, cmd *exec.Cmd, text string) (screen *os.File) {
	t.Helper()
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Skip("no terminal:", err)
	}
	t.Cleanup(func() { _ = screen.Close() })
	cmd.Stderr = terminal
	if err := errors.Join(cmd.Start(), terminal.Close()); err != nil {
		t.Fatal(err)
	}
	for shown := ""; !strings.Contains(shown, text); {
		buffer := make([]byte, 100)
		n, err := screen.Read(buffer)
		if shown += string(buffer[:n]); err != nil {
			t.Fatalf("%v after %q", err, shown)
		}
	}
	return screen
}

func interrupt(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	_ = cmd.Process.Signal(syscall.SIGINT)
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != exitInterrupted {
		t.Errorf("exit code %d", cmd.ProcessState.ExitCode())
	}
}

func TestASlowAnswerCountsItsSecondsOnATerminal(t *testing.T) {
	cmd := newIncidentUser(t).command("query", "SELECT sum(range) FROM range(1000000000000)")
	screen := startOnTerminal(t, cmd, "Working out the answer: ")
	interrupt(t, cmd)
	rest, _ := io.ReadAll(screen) // A terminal ends with an error.
	if last := string(rest[max(0, strings.LastIndex(string(rest), eraseLine)):]); !strings.HasPrefix(last, eraseLine) || strings.Contains(last, "Working") {
		t.Errorf("the line was not erased: %q", rest)
	}
}

func TestTheStatusLineGivesWayToNotesAndToTheAnswer(t *testing.T) {
	var screen strings.Builder
	status := &statusLine{out: &screen}
	out, stop := status.countSeconds(output.Output{Writer: &screen, Stderr: func(line string) { screen.WriteString(line + "\n") }})
	defer stop()
	status.count("Adding up", 1, 2)
	status.tick(time.Second)
	status.count("Adding up", 2, 2)
	status.tick(2 * time.Second)
	out.Stderr("a note")
	status.tick(3 * time.Second)
	_, _ = io.WriteString(out.Writer, "the answer")
	status.tick(4 * time.Second)
	want := "|Adding up: 1 of 2 snapshots||Working out the answer: 2 s|a note\n|Working out the answer: 3 s|the answer"
	if got := strings.ReplaceAll(screen.String(), eraseLine, "|"); got != want {
		t.Errorf("the screen got %q, want %q", got, want)
	}
}
