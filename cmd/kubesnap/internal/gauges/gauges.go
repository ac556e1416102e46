// Package gauges writes checks for the Prometheus node exporter's textfile collector.
package gauges

import (
	"fmt"

	"github.com/prometheus/client_golang/prometheus"

	"kubesnap/analyze/check"
	"kubesnap/analyze/measure"
	"kubesnap/internal/simulate/cluster"
)

// Write replaces the file completely or not at all. What is unknown has no sample.
func Write(path string, reports []*check.Report, now int64) error {
	registry := prometheus.NewRegistry()
	gauge := func(name, help string, labels ...string) func(measure.Amount, ...string) {
		vector := prometheus.NewGaugeVec(prometheus.GaugeOpts{Namespace: "kubesnap", Name: name, Help: help}, append([]string{"cluster"}, labels...))
		registry.MustRegister(vector)
		return func(value measure.Amount, labels ...string) {
			if value.Known() {
				vector.WithLabelValues(labels...).Set(float64(value))
			}
		}
	}
	const unit = ", in cores, bytes, pods or devices."
	ofGroup, ofCheck := []string{"by", "group", "resource"}, []string{"check", "group", "resource"}
	allocatable := gauge("capacity_allocatable", "What the group's nodes offer"+unit, ofGroup...)
	requested := gauge("capacity_requested", "What the pods on them reserve"+unit, ofGroup...)
	free := gauge("capacity_free", "Room on the nodes that are ready and not cordoned"+unit, ofGroup...)
	pending := gauge("capacity_pending", "What the cluster's pending pods ask for"+unit, "resource")
	left := gauge("capacity_time_left_seconds", "The days left from the snapshot until room runs out or pods go pending, in seconds; +Inf if not within two years.", ofGroup...)
	passed := gauge("check_passed", "1 if the check is known to hold, else 0.", ofCheck...)
	unknown := gauge("check_unknown", "1 if the snapshot cannot tell whether it holds, else 0.", ofCheck...)
	taken := gauge("check_snapshot_timestamp_seconds", "Time of the snapshot that was checked.")
	ran := gauge("check_last_run_timestamp_seconds", "When check last ran to its end.")
	one := map[bool]measure.Amount{true: 1}
	for _, r := range reports {
		name, by := r.Cluster(), r.Capacity.By.Name
		taken(measure.Amount(r.Capacity.Snapshot.Time), name)
		ran(measure.Amount(now), name)
		for _, resource := range r.Resources() {
			pending(r.Capacity.Total.Of[resource].Pending, name, resource.KubernetesName())
			for _, row := range r.Capacity.Rows {
				f, labels := row.Of[resource], []string{name, by, row.Group, resource.KubernetesName()}
				allocatable(f.Alloc, labels...)
				requested(f.Eff, labels...)
				free(f.Free, labels...)
			}
		}
		for _, s := range r.DaysLeft {
			left(s.Forecast().DaysLeft()*86400, name, by, s.Group, s.Resource.KubernetesName())
		}
		for _, result := range r.Findings {
			labels := []string{name, string(result.Check), result.Group, result.Resource.KubernetesName()}
			passed(one[result.Passes == cluster.Yes], labels...)
			unknown(one[result.Passes == cluster.Unknown], labels...)
		}
	}
	if err := prometheus.WriteToTextfile(path, registry); err != nil {
		return fmt.Errorf("cannot write the metrics file %s: %w", path, err)
	}
	return nil
}
