package clusterstate

import (
	"context"
	"slices"

	"kubesnap/analyze/internal/engine"
	"kubesnap/internal/archive"
	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/decode"
)

// workloadRow is a row of scheduling_pods.sql.
type workloadRow struct {
	Namespace, WorkloadKind, WorkloadName, Message string
	IsDaemon                                       bool
	Names, UIDs, NodeNames                         []string
	Created                                        []int64
}

// shapeRow is a row of scheduling_shapes.sql.
type shapeRow struct {
	Namespace, Shape, Circumstances string
	Names                           []string
	Started                         []int64
}

// readPods joins the two itself, since DuckDB would copy a shape for every replica.
func (l *loader) readPods(ctx context.Context, e *engine.Engine, m *archive.Manifest) error {
	err := engine.Each(ctx, e, engine.At(m).Statement("scheduling_pods", l.onlyPending), func(row workloadRow) {
		for i, name := range row.Names {
			pod := &cluster.Pod{
				Namespace: row.Namespace, Name: name, UID: row.UIDs[i], NodeName: row.NodeNames[i], Created: row.Created[i], Message: row.Message,
				Workload: cluster.Workload{Kind: cluster.KindPod, Namespace: row.Namespace, Name: name},
			}
			if row.WorkloadName != "" {
				pod.Workload.Kind, pod.Workload.Name, pod.PerNode = row.WorkloadKind, row.WorkloadName, row.IsDaemon
			}
			l.input.Pods = append(l.input.Pods, pod)
		}
	})
	if err != nil {
		return err
	}
	type path struct{ namespace, name string }
	byPath := make(map[path]*cluster.Pod, len(l.input.Pods))
	for _, pod := range l.input.Pods {
		byPath[path{pod.Namespace, pod.Name}] = pod
	}
	var decoder decode.Pods
	err = engine.Each(ctx, e, engine.At(m).Statement("scheduling_shapes", l.onlyPending), func(row shapeRow) {
		var replicas []*cluster.Pod
		for i, name := range row.Names {
			if pod := byPath[path{row.Namespace, name}]; pod != nil {
				pod.Started, replicas = row.Started[i], append(replicas, pod)
			}
		}
		if replicas != nil {
			l.noteUnread(cluster.KindPod, row.Namespace, slices.Min(row.Names), decoder.Complete(replicas, row.Shape, row.Circumstances))
		}
	})
	l.input.Pods = slices.DeleteFunc(l.input.Pods, func(pod *cluster.Pod) bool { return pod.Spec == nil })
	return err
}
