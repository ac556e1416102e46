package timeline

import (
	"context"
	"slices"

	"kubesnap/analyze/activity"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
)

// addActivity takes from the cluster's timeline what the subject's own states and events do not tell:
// what its ReplicaSets and its pods remember, and when a node's state changed.
func (r *Report) addActivity(ctx context.Context, a *archive.Archive, period activity.Period, found *findings) error {
	isRecorded := len(period.Recording.Segments) > 0
	if isWorkload := r.Owner() && r.Namespace != ""; !isWorkload && (r.Kind != snapshot.NodeKind || !isRecorded) {
		return nil
	}
	if !isRecorded && r.Table() == "workloads" {
		period.Snapshots = found.aroundChanges(period.Snapshots)
	}
	options := activity.Options{Kind: r.Kind, Name: r.Name}
	if r.Namespace != "" {
		options.Namespaces = []string{r.Namespace}
	}
	told, err := activity.Compute(ctx, a, period, options)
	if err != nil {
		return err
	}
	for _, e := range told.Entries {
		switch e.Type {
		case activity.Rollout, activity.Rollback:
			if e.Source == activity.FromComparison {
				continue
			}
		case activity.OOMKilled, activity.Crashed, activity.CannotStart, activity.Preempted, activity.Evicted:
		case activity.Created, activity.Deleted, activity.NodeAdded, activity.NodeRemoved, activity.Scaled:
			continue
		default:
			if !isRecorded || e.Source != activity.FromRecording && e.Type != activity.Refused {
				continue
			}
		}
		r.add(Entry{Time: e.Time, Type: Type(e.Type), Since: e.After, Inferred: e.Inferred(), Activity: &e})
	}
	return nil
}

// aroundChanges leaves out the snapshots in which a workload's revision and pods are as in those on each side,
// so that a long and calm history is not read in full.
func (f *findings) aroundChanges(snapshots []*archive.Manifest) (kept []*archive.Manifest) {
	isAlike := func(i, j int) bool {
		if i < 0 || j >= len(snapshots) {
			return false
		}
		a, b := f.sightings[snapshots[i].Time], f.sightings[snapshots[j].Time]
		if a == nil || b == nil || a.pods == nil || b.pods == nil {
			return a == b
		}
		return slices.Equal(a.state, b.state) && a.pods.Newest == b.pods.Newest && a.pods.Pods == b.pods.Pods && a.pods.Restarts == b.pods.Restarts
	}
	for i, m := range snapshots {
		if !isAlike(i-1, i) || !isAlike(i, i+1) {
			kept = append(kept, m)
		}
	}
	return kept
}
