package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/jmespath/go-jmespath"
)

// timing is one run of a whole process.
type timing struct {
	seconds, cpuSeconds, megabytes float64
	stdout                         string
}

func (t timing) String() string {
	text := fmt.Sprintf("%.2f s", t.seconds)
	if t.seconds < 0.2 {
		text = fmt.Sprintf("%.0f ms", 1000*t.seconds)
	}
	if t.megabytes == 0 { // A page has no process of its own.
		return text
	}
	return fmt.Sprintf("%s, %.0f MB", text, t.megabytes)
}

// A child's peak memory starts from that of its parent. So commands are started
// by a fresh copy of this program, which writes its reading to the file named here.
const readingVariable = "KUBESNAP_BENCH_READING"

func measureIfAsked() {
	reading := os.Getenv(readingVariable)
	if reading == "" {
		return
	}
	interrupted, _ := signal.NotifyContext(context.Background(), os.Interrupt) // That is how a server is ended.
	cmd := exec.CommandContext(interrupted, os.Args[1], os.Args[2:]...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	start := time.Now()
	const exitCheckFailed = 4 // That is an answer too.
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != exitCheckFailed && interrupted.Err() == nil {
		check(err)
	}
	elapsed := time.Since(start)
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" { // Only macOS counts bytes.
		peak *= 1024
	}
	check(os.WriteFile(reading, fmt.Append(nil, elapsed.Seconds(), (cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()).Seconds(), peak/1e6), 0o600))
	os.Exit(0)
}

// measured returns a command that runs away from the user's own settings, and a function that gives its reading once it has ended.
func measured(home string, command ...string) (*exec.Cmd, func() timing) {
	reading := filepath.Join(home, "reading")
	cmd := exec.Command(must(os.Executable()), command...)
	cmd.Env = []string{readingVariable + "=" + reading, "HOME=" + home, "TMPDIR=" + home, "PATH=" + os.Getenv("PATH")}
	return cmd, func() (t timing) {
		must(fmt.Sscan(string(must(os.ReadFile(reading))), &t.seconds, &t.cpuSeconds, &t.megabytes))
		return t
	}
}

// once runs a command.
func (b *bench) once(command ...string) timing {
	output := must(os.Create(filepath.Join(b.scratch, "stdout")))
	defer output.Close()
	var stderr bytes.Buffer
	cmd, reading := measured(b.scratch, command...)
	cmd.Stdout, cmd.Stderr, cmd.Env = output, &stderr, append(cmd.Env, b.env...)
	if err := cmd.Run(); err != nil {
		check(fmt.Errorf("%q: %w\n%s", command, err, &stderr))
	}
	t := reading()
	t.stdout = string(must(os.ReadFile(output.Name())))
	return t
}

// race runs the contestants in turn, so that a busy moment slows them all. It
// returns the median run of each, with the highest peak of memory in any.
func race(runs int, contestants ...func() timing) []timing {
	all := make([][]timing, len(contestants))
	for range runs {
		for i, run := range contestants {
			all[i] = append(all[i], run())
		}
	}
	medians := make([]timing, len(all))
	for i, timings := range all {
		slices.SortFunc(timings, func(a, b timing) int { return cmp.Compare(a.seconds, b.seconds) })
		medians[i] = timings[len(timings)/2]
		for _, t := range timings {
			medians[i].megabytes = max(medians[i].megabytes, t.megabytes)
		}
	}
	return medians
}

// answering is a contestant that must print want.
func (b *bench) answering(want string, command ...string) func() timing {
	return func() timing {
		t := b.once(command...)
		wantAnswer(fmt.Sprintf("the answer of %q", command), t.stdout, want)
		return t
	}
}

// showing is a contestant that runs kubesnap on an archive, and must print some text. Commas and runs of spaces are ignored.
func (b *bench) showing(text, archive string, args ...string) func() timing {
	return func() timing {
		t := b.once(b.command(archive, args...)...)
		if !strings.Contains(strings.Join(strings.Fields(strings.ReplaceAll(t.stdout, ",", "")), " "), text) {
			log.Fatalf("%s does not show %q:\n%.2000s", args, text, t.stdout)
		}
		return t
	}
}

// reporting is a contestant that runs kubesnap on an archive. In its JSON, the JMESPath expression figure must round to want.
func (b *bench) reporting(want int64, figure, archive string, args ...string) func() timing {
	return func() timing {
		t := b.once(append(b.command(archive, args...), "-o", "json")...)
		var answer any
		check(json.Unmarshal([]byte(t.stdout), &answer))
		wantAnswer(fmt.Sprint(figure, " of ", args), fmt.Sprintf("%.0f", must(jmespath.Search(figure, answer))), fmt.Sprint(want))
		return t
	}
}

// listing is a contestant that must print all the pods of a dump.
func (b *bench) listing(d dump, command ...string) func() timing {
	return func() timing {
		t := b.once(command...)
		wantAnswer(fmt.Sprintf("the number of pods from %q", command), fmt.Sprint(strings.Count(t.stdout, "qosClass")), fmt.Sprint(d.Pods))
		t.stdout = ""
		return t
	}
}

// cold makes a contestant start with an empty cache.
func (b *bench) cold(run func() timing) func() timing {
	return func() timing {
		check(os.RemoveAll(filepath.Join(b.scratch, ".cache")))
		return run()
	}
}

// ask returns a query's answer.
func (b *bench) ask(archive, sql string) string {
	return strings.TrimSpace(b.once(b.query(archive, sql)...).stdout)
}

func (b *bench) command(archive string, args ...string) []string {
	return append([]string{b.kubesnap, "--archive", archive}, args...)
}

func (b *bench) query(archive, sql string) []string {
	return b.command(archive, "query", "-o", "csv", "-H", sql)
}

func (b *bench) duckdbShell(sql string) []string {
	return []string{b.duckdb, "-init", os.DevNull, "-csv", "-noheader", "-c", sql}
}
