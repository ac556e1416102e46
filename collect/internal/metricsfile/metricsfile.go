// Package metricsfile reports a run of collect in the form that the Prometheus
// node exporter's textfile collector reads.
package metricsfile

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"kubesnap/internal/archive"
	"kubesnap/internal/atomicfile"
	"kubesnap/schema"
)

// Run is one run of collect.
type Run struct {
	// Cluster is empty if the run failed before it had a name.
	Cluster    string
	Start, End time.Time
	// Snapshot is nil if none was written.
	Snapshot *archive.Manifest
}

// Write replaces the file, with a run for each cluster. What a run has no news
// of, such as the last success, is carried over from the run before.
func Write(path string, runs ...Run) error {
	previous, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// The exporter runs as another user, and must never see half a file.
	return atomicfile.Write(path, []byte(render(runs, string(previous))), 0o644)
}

var clusterLabel = regexp.MustCompile(`cluster="(?:[^"\\]|\\.)*"`)

// byClusterLabel keeps each cluster's last run. A run without a name counts as
// the failure of every cluster that the file had and no other run names.
func byClusterLabel(runs []Run, previous string) map[string]Run {
	labelled := map[string]Run{}
	for _, run := range runs {
		labels := []string{label("cluster", run.Cluster)}
		if run.Cluster != "" {
			labelled[labels[0]] = run
			continue
		}
		if earlier := clusterLabel.FindAllString(previous, -1); earlier != nil {
			labels = earlier
		}
		for _, cluster := range labels {
			if _, named := labelled[cluster]; !named {
				labelled[cluster] = run
			}
		}
	}
	return labelled
}

func render(runs []Run, previous string) string {
	labelled := byClusterLabel(runs, previous)
	var text strings.Builder
	gauge := func(name, help string, write func(series, Run)) {
		fmt.Fprintf(&text, "# HELP kubesnap_%[1]s %[2]s\n# TYPE kubesnap_%[1]s gauge\n", name, help)
		for _, cluster := range slices.Sorted(maps.Keys(labelled)) {
			write(series{&text, previous, "kubesnap_" + name + "{" + cluster}, labelled[cluster])
		}
	}
	gauge("last_run_timestamp_seconds", "When collect last ended.", func(s series, run Run) { s.sample(run.End.Unix()) })
	gauge("last_run_duration_seconds", "How long that run took.", func(s series, run Run) {
		s.sample(fmt.Sprintf("%.3f", run.End.Sub(run.Start).Seconds()))
	})
	gauge("last_run_success", "1 if that run wrote a complete snapshot, else 0.", func(s series, run Run) {
		if run.complete() {
			s.sample(1)
		} else {
			s.sample(0)
		}
	})
	gauge("last_success_timestamp_seconds", "Time of the last complete snapshot, or 0.", func(s series, run Run) {
		s.timeOf(run.Snapshot, run.complete())
	})
	gauge("last_snapshot_timestamp_seconds", "Time of the last snapshot, complete or partial, or 0.", func(s series, run Run) {
		s.timeOf(run.Snapshot, run.Snapshot != nil)
	})
	gauge("objects", "Objects of each kind in the last snapshot.", func(s series, run Run) {
		s.perKind(run.Snapshot, func(kind archive.KindStatus, labels ...string) {
			if kind.Outcome == archive.Collected || kind.Outcome == archive.Salvaged {
				s.sample(kind.Objects, labels...)
			}
		})
	})
	gauge("kind_incomplete", "1 for each kind that the last snapshot lacks in whole or in part.", func(s series, run Run) {
		s.perKind(run.Snapshot, func(kind archive.KindStatus, labels ...string) {
			// An upgrade must not raise an alert for the kinds that an earlier role does not grant.
			isNew := kind.Optional && schema.Kind{Group: kind.Group, Name: kind.Kind}.Optional()
			if kind.Incomplete() && (!isNew || kind.Outcome != archive.Forbidden) {
				s.sample(1, append(labels, label("outcome", string(kind.Outcome)))...)
			}
		})
	})
	return text.String()
}

func (r Run) complete() bool { return r.Snapshot != nil && !r.Snapshot.Partial() }

// series writes one gauge's samples for one cluster.
type series struct {
	text     *strings.Builder
	previous string
	// prefix is the gauge's name, the opening brace and the cluster's label.
	prefix string
}

func (s series) sample(value any, labels ...string) {
	fmt.Fprintf(s.text, "%s} %v\n", strings.Join(append([]string{s.prefix}, labels...), ","), value)
}

func (s series) timeOf(snapshot *archive.Manifest, counts bool) {
	if counts {
		s.sample(snapshot.Time)
	} else if !s.carryOver() {
		s.sample(0)
	}
}

func (s series) perKind(snapshot *archive.Manifest, write func(kind archive.KindStatus, labels ...string)) {
	if snapshot == nil {
		s.carryOver()
		return
	}
	for _, kind := range snapshot.Kinds {
		write(kind, label("group", kind.Group), label("kind", kind.Kind))
	}
}

// carryOver copies the samples from the previous file, and reports whether there were any.
func (s series) carryOver() (found bool) {
	for line := range strings.Lines(s.previous) {
		if strings.HasPrefix(line, s.prefix) && strings.HasSuffix(line, "\n") {
			s.text.WriteString(line)
			found = true
		}
	}
	return found
}

var labelEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func label(name, value string) string {
	return name + `="` + labelEscapes.Replace(value) + `"`
}
