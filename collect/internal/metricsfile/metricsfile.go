// Package metricsfile reports a run of collect in the form that the Prometheus
// node exporter's textfile collector reads.
package metricsfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"time"

	"kubesnap/internal/archive"
	"kubesnap/internal/atomicfile"
)

// Run is one run of collect.
type Run struct {
	// Cluster is empty if the run failed before it had a name.
	Cluster    string
	Start, End time.Time
	// Snapshot is nil if none was written.
	Snapshot *archive.Manifest
}

// Write replaces the file. What the run has no news of, such as the last
// success, is carried over from the run before.
func Write(path string, run Run) error {
	previous, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// The exporter runs as another user, and must never see half a file.
	return atomicfile.Write(path, []byte(render(run, string(previous))), 0o644)
}

var clusterLabel = regexp.MustCompile(`cluster="(?:[^"\\]|\\.)*"`)

func render(run Run, previous string) string {
	f := &file{previous: previous, cluster: label("cluster", run.Cluster)}
	if run.Cluster == "" {
		f.cluster = cmp.Or(clusterLabel.FindString(previous), f.cluster)
	}
	snapshot := run.Snapshot
	complete := snapshot != nil && !snapshot.Partial()

	f.begin("last_run_timestamp_seconds", "When collect last ended.")
	f.sample(run.End.Unix())
	f.begin("last_run_duration_seconds", "How long that run took.")
	f.sample(fmt.Sprintf("%.3f", run.End.Sub(run.Start).Seconds()))
	f.begin("last_run_success", "1 if that run wrote a complete snapshot, else 0.")
	if complete {
		f.sample(1)
	} else {
		f.sample(0)
	}
	f.begin("last_success_timestamp_seconds", "Time of the last complete snapshot, or 0.")
	f.timeOf(snapshot, complete)
	f.begin("last_snapshot_timestamp_seconds", "Time of the last snapshot, complete or partial, or 0.")
	f.timeOf(snapshot, snapshot != nil)

	f.begin("objects", "Objects of each kind in the last snapshot.")
	f.perKind(snapshot, func(kind archive.KindStatus, labels ...string) {
		if kind.Outcome == archive.Collected || kind.Outcome == archive.Salvaged {
			f.sample(kind.Objects, labels...)
		}
	})
	f.begin("kind_incomplete", "1 for each kind that the last snapshot lacks in whole or in part.")
	f.perKind(snapshot, func(kind archive.KindStatus, labels ...string) {
		if kind.Incomplete() {
			f.sample(1, append(labels, label("outcome", string(kind.Outcome)))...)
		}
	})
	return f.text.String()
}

type file struct {
	text     strings.Builder
	previous string
	cluster  string
	// gauge is the one being written.
	gauge string
}

func (f *file) begin(name, help string) {
	f.gauge = "kubesnap_" + name
	fmt.Fprintf(&f.text, "# HELP %[1]s %[2]s\n# TYPE %[1]s gauge\n", f.gauge, help)
}

func (f *file) sample(value any, labels ...string) {
	fmt.Fprintf(&f.text, "%s{%s} %v\n", f.gauge, strings.Join(append([]string{f.cluster}, labels...), ","), value)
}

func (f *file) timeOf(snapshot *archive.Manifest, counts bool) {
	if counts {
		f.sample(snapshot.Time)
	} else if !f.carryOver() {
		f.sample(0)
	}
}

func (f *file) perKind(snapshot *archive.Manifest, write func(kind archive.KindStatus, labels ...string)) {
	if snapshot == nil {
		f.carryOver()
		return
	}
	for _, kind := range snapshot.Kinds {
		write(kind, label("group", kind.Group), label("kind", kind.Kind))
	}
}

// carryOver copies the gauge's samples for this cluster, and reports whether there were any.
func (f *file) carryOver() (found bool) {
	for line := range strings.Lines(f.previous) {
		if strings.HasPrefix(line, f.gauge+"{"+f.cluster) && strings.HasSuffix(line, "\n") {
			f.text.WriteString(line)
			found = true
		}
	}
	return found
}

var labelEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func label(name, value string) string {
	return name + `="` + labelEscapes.Replace(value) + `"`
}
