package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"
)

// shellUser sits at a pseudo-terminal on which kubesnap shell runs.
type shellUser struct {
	t        *testing.T
	cmd      *exec.Cmd
	terminal *os.File
	output   chan string
	unread   string
}

func (u *user) openShell(t *testing.T, args ...string) *shellUser {
	return u.openTerminal(t, append([]string{"shell"}, args...)...)
}

func (u *user) openTerminal(t *testing.T, args ...string) *shellUser {
	t.Helper()
	s := &shellUser{t: t, cmd: u.command(args...), output: make(chan string, 1<<16)}
	s.cmd.Env = append(s.cmd.Env, "TERM=xterm", "NO_COLOR=1")
	var err error
	if s.terminal, err = pty.StartWithSize(s.cmd, &pty.Winsize{Rows: 40, Cols: 200}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = s.cmd.Process.Kill()
		_ = s.cmd.Wait()
		_ = s.terminal.Close()
	})
	go func() {
		defer close(s.output)
		for buffer := make([]byte, 4096); ; {
			n, err := s.terminal.Read(buffer)
			if s.output <- string(buffer[:n]); err != nil {
				return
			}
		}
	}()
	return s
}

// send types keys, and then waits for each text in turn.
func (s *shellUser) send(keys string, texts ...string) {
	s.t.Helper()
	if _, err := s.terminal.WriteString(keys); err != nil {
		s.t.Fatal(err)
	}
	deadline := time.After(2 * time.Minute)
	for _, text := range texts {
		for !strings.Contains(s.unread, text) {
			select {
			case more, open := <-s.output:
				if s.unread += more; !open {
					s.t.Fatalf("after %q the shell ended without showing %q:\n%q", keys, text, s.unread)
				}
			case <-deadline:
				s.t.Fatalf("after %q the shell did not show %q:\n%q", keys, text, s.unread)
			}
		}
		_, s.unread, _ = strings.Cut(s.unread, text)
	}
}

func (s *shellUser) wantExit(code int) {
	s.t.Helper()
	_ = s.cmd.Wait()
	if got := s.cmd.ProcessState.ExitCode(); got != code {
		s.t.Errorf("exit code %d, want %d", got, code)
	}
}

func TestShellOnATerminal(t *testing.T) {
	t.Parallel()
	u := newIncidentUser(t)
	u.configure("extend: [{table: pods, columns: [{name: owner, label: team}]}]")
	const latest, third, ctrlC, ctrlD, up = "shop 2026-03-04 02:00> ", "shop 2026-03-03 02:00> ", "\x03", "\x04", "\x1b[A"
	const countNodes = "SELECT 'n=' || count(*) -- all of them\r\tFROM nodes;\r"

	s := u.openShell(t)
	s.send("", ".help", latest)
	s.send(countNodes, "...> ", "n=7", latest)
	s.send(".at 2026-03-03\r", third)
	s.send(up+up+"\r", "n=5", third)
	s.send(".at 1999-01-01\r", "error: ", third)
	s.send("SELEC 1;\r", "error: ", "syntax error", third)
	s.send(".tab\t\r", "node_capacity", third)
	s.send(".schema node_ta\t\r", "NoExecute", third)
	s.send("SELECT upper(own\t) FROM pods p WHERE p.workload_n\t = 'postgres';\r", "PLATFORM", third)
	s.send("SELECT 1 FROM pod_\t\t", "pod_labels", "pod_tolerations")
	s.send(ctrlC, "^C", third)
	s.send("SELECT 'dropped\r", "...> ")
	s.send("half a line", "line")
	s.send(ctrlC, "^C", third)
	s.send("oom-k\t\r", "catalog-6dd4745c87-4tkh2", third)

	s.send("CREATE TEMP TABLE kept AS SELECT 'st' || 'ill here';\r", "\n", third)
	for range 2 {
		s.send("SELECT 'run' || 'ning'; SELECT sum(hash(range)) FROM range(1000000000000000);\r", "running\r\n")
		s.send(ctrlC, "cancelled", third)
	}
	s.send("FROM kept;\r", "still here", third)
	s.send(ctrlD)
	s.wantExit(exitOK)

	if info, err := os.Stat(filepath.Join(u.home, "state/kubesnap/history")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the history file: %v, %v", info, err)
	}
	s = u.openShell(t, "--at", "first", "--attach", "squads="+u.write("squads.csv", "squad_lead\nblue\n"))
	s.send("", "shop 2026-03-02 02:00> ")
	s.send("SELECT 'n="+up+"\r", "n=6", "02:00> ")
	s.send("SELECT upper(squad_l\t) FROM squa\t;\r", "BLUE", "02:00> ")
	s.send(".quit\r")
	s.wantExit(exitOK)
}

func TestShellCleansUpWhenTerminated(t *testing.T) {
	t.Parallel()
	u := newIncidentUser(t)
	s := u.openShell(t)
	s.send("SELECT 6 * 7;\r", "42", "02:00> ")
	editing, err := term.GetState(int(s.terminal.Fd()))
	if err != nil {
		t.Fatal(err)
	}
	if err := s.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	s.wantExit(exitInterrupted)
	if after, err := term.GetState(int(s.terminal.Fd())); err == nil && *after == *editing {
		t.Error("the terminal was left in the editor's mode")
	}
	if left, _ := filepath.Glob(filepath.Join(u.home, "kubesnap-*")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestShellOnAPipe(t *testing.T) {
	t.Parallel()
	u := newIncidentUser(t)
	u.configure("shortcuts: [{name: then, args: [--at, first, -o, jsonl, SELECT count(*) AS n FROM nodes]}]")
	run := func(script string) outcome {
		cmd := u.command("shell", "-H")
		cmd.Stdin = strings.NewReader(script)
		return u.finish(cmd)
	}
	got := run(".format csv\nSELECT count(*), 1\nFROM nodes;\n.at 2026-03-03 02:00\nthen\n.namespace ml\n.baseline latest\n" +
		"SELECT count(*) FROM baseline.nodes; SELECT count(*) FROM pods")
	if want := "7,1\n{\"n\":6}\n7\n9\n"; got.stdout != want || got.code != exitOK {
		t.Errorf("got %+v, want %q", got, want)
	}
	if notes := run(".at first\n.at\n.at first\n").stderr; strings.Count(notes, "2026-03-02T02:00:00Z") != 2 {
		t.Errorf("each move must name its snapshot:\n%s", notes)
	}
	got = run("SELECT 1;\n.at 1999-01-01\nSELECT 2;\n")
	if got.stdout != "1\n" || got.code != exitFailed || !strings.Contains(got.stderr, "line 2") {
		t.Errorf("after a failed .at: %+v", got)
	}
	if _, err := os.Stat(filepath.Join(u.home, "state")); err == nil {
		t.Error("a script was written to the history")
	}
}
