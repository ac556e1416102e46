// Package metricsfile defines the Prometheus metrics of collect and record.
package metricsfile

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"kubesnap/internal/archive"
	"kubesnap/internal/gauges"
	"kubesnap/internal/lists"
	"kubesnap/schema"
)

// Run is one run of collect.
type Run struct {
	// Cluster is empty if the run failed before it knew the name.
	Cluster    string
	Start, End time.Time
	// Snapshot is nil if none was written.
	Snapshot *archive.Manifest
}

// Write replaces the file, with a run for each cluster. What a run has no news
// of, such as the last success, is carried over from the previous file.
func Write(path string, runs ...Run) error {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	previous, _ := parser.TextToMetricFamilies(bytes.NewReader(text)) // A damaged file only has less to carry over.
	file := gauges.NewFile()
	lasting := func(name, help string, labels ...string) lastingGauge {
		return lastingGauge{file.Gauge(name, help, labels...), labels, previous["kubesnap_"+name]}
	}
	ended := lasting("last_run_timestamp_seconds", "When collect last ended.")
	took := file.Gauge("last_run_duration_seconds", "How long that run took.")
	succeeded := file.Gauge("last_run_success", "1 if that run wrote a complete snapshot, else 0.")
	lastSuccess := lasting("last_success_timestamp_seconds", "Time of the last complete snapshot, or 0.")
	lastSnapshot := lasting("last_snapshot_timestamp_seconds", "Time of the last snapshot, complete or partial, or 0.")
	objects := lasting("objects", "Objects of each kind in the last snapshot.", "group", "kind")
	incomplete := lasting("kind_incomplete", "1 for each kind that is partly or wholly missing from the last snapshot.", "group", "kind", "outcome")
	for cluster, run := range byCluster(runs, ended.previous) {
		m := run.Snapshot
		ended.set(float64(run.End.Unix()), cluster)
		took(run.End.Sub(run.Start).Round(time.Millisecond).Seconds(), cluster)
		succeeded(gauges.OneIf(m != nil && !m.Partial()), cluster)
		for _, gauge := range []lastingGauge{lastSuccess, lastSnapshot} {
			gauge.set(0, cluster)
			gauge.carryOver(cluster)
		}
		if m == nil {
			objects.carryOver(cluster)
			incomplete.carryOver(cluster)
			continue
		}
		lastSnapshot.set(float64(m.Time), cluster)
		if !m.Partial() {
			lastSuccess.set(float64(m.Time), cluster)
		}
		for _, kind := range m.Kinds {
			if kind.Outcome == archive.Collected || kind.Outcome == archive.Salvaged {
				objects.set(float64(kind.Objects), cluster, kind.Group, kind.Kind)
			}
			// A role need not grant the optional kinds, so a refusal of those raises no alert.
			isOptional := kind.Optional && schema.Kind{Group: kind.Group, Name: kind.Kind}.Optional()
			if kind.Incomplete() && (!isOptional || kind.Outcome != archive.Forbidden) {
				incomplete.set(1, cluster, kind.Group, kind.Kind, string(kind.Outcome))
			}
		}
	}
	return file.Write(path)
}

// byCluster keeps each cluster's last run. A run without a name counts as
// the failure of every cluster that the previous file had and no other run names.
func byCluster(runs []Run, previous *dto.MetricFamily) map[string]Run {
	named := map[string]Run{}
	if i := slices.IndexFunc(runs, func(run Run) bool { return run.Cluster == "" }); i >= 0 {
		for _, sample := range previous.GetMetric() {
			named[label(sample, "cluster")] = runs[i]
		}
	}
	for _, run := range runs {
		if run.Cluster != "" || len(previous.GetMetric()) == 0 {
			named[run.Cluster] = run
		}
	}
	return named
}

// lastingGauge is one whose samples can be taken from the previous file.
type lastingGauge struct {
	set      gauges.Set
	labels   []string
	previous *dto.MetricFamily
}

func (g lastingGauge) carryOver(cluster string) {
	for _, sample := range g.previous.GetMetric() {
		values := lists.Map(g.labels, func(name string) string { return label(sample, name) })
		if label(sample, "cluster") == cluster {
			g.set(sample.GetGauge().GetValue(), cluster, values...)
		}
	}
}

func label(sample *dto.Metric, name string) string {
	for _, pair := range sample.GetLabel() {
		if pair.GetName() == name {
			return pair.GetValue()
		}
	}
	return ""
}
