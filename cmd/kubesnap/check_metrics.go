package main

import (
	"fmt"

	"kubesnap/analyze/check"
	"kubesnap/internal/gauges"
	"kubesnap/internal/simulate/cluster"
)

func writeCheckMetrics(path string, reports []*check.Report, now int64) error {
	file := gauges.NewFile()
	const unit = ", in cores, bytes, pods or devices."
	ofGroup, ofCheck := []string{"by", "group", "resource"}, []string{"check", "group", "resource"}
	allocatable := file.Gauge("capacity_allocatable", "What the group's nodes offer"+unit, ofGroup...)
	requested := file.Gauge("capacity_requested", "What the pods on them reserve"+unit, ofGroup...)
	free := file.Gauge("capacity_free", "Room on the nodes that are ready and not cordoned"+unit, ofGroup...)
	pending := file.Gauge("capacity_pending", "What the cluster's pending pods ask for"+unit, "resource")
	left := file.Gauge("capacity_time_left_seconds", "The days left from the snapshot until room runs out or pods go pending, in seconds; +Inf if not within two years.", ofGroup...)
	passed := file.Gauge("check_passed", "1 if the check is known to hold, else 0.", ofCheck...)
	unknown := file.Gauge("check_unknown", "1 if the snapshot cannot tell whether it holds, else 0.", ofCheck...)
	taken := file.Gauge("check_snapshot_timestamp_seconds", "Time of the snapshot that was checked.")
	ran := file.Gauge("check_last_run_timestamp_seconds", "When check last ran to its end.")
	for _, r := range reports {
		name, by := r.Cluster(), r.Capacity.By.Name
		taken(float64(r.Capacity.Snapshot.Time), name)
		ran(float64(now), name)
		for _, resource := range r.Resources() {
			pending(float64(r.Capacity.Total.Of[resource].Pending), name, resource.KubernetesName())
			for _, row := range r.Capacity.Rows {
				f, labels := row.Of[resource], []string{by, row.Group, resource.KubernetesName()}
				allocatable(float64(f.Alloc), name, labels...)
				requested(float64(f.Eff), name, labels...)
				free(float64(f.Free), name, labels...)
			}
		}
		for _, s := range r.DaysLeft {
			left(float64(s.Forecast().DaysLeft()*86400), name, by, s.Group, s.Resource.KubernetesName())
		}
		for _, result := range r.Findings {
			labels := []string{string(result.Check), result.Group, result.Resource.KubernetesName()}
			passed(gauges.OneIf(result.Passes == cluster.Yes), name, labels...)
			unknown(gauges.OneIf(result.Passes == cluster.Unknown), name, labels...)
		}
	}
	if err := file.Write(path); err != nil {
		return fmt.Errorf("cannot write the metrics file %s: %w", path, err)
	}
	return nil
}
