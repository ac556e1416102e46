package clusterstate

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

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
	shapes, err := engine.Select[shapeRow](ctx, e, engine.At(m).Statement("scheduling_shapes", l.onlyPending))
	if err != nil {
		return err
	}
	byNamespace := map[string][]*cluster.Pod{}
	err = engine.Each(ctx, e, engine.At(m).Statement("scheduling_pods", l.onlyPending), func(row workloadRow) {
		byNamespace[row.Namespace] = append(byNamespace[row.Namespace], row.pods()...)
	})
	if err != nil {
		return err
	}
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		slices.SortFunc(byNamespace[namespace], cluster.ByPath)
		l.input.Pods = append(l.input.Pods, byNamespace[namespace]...)
	}
	var workers sync.WaitGroup
	count := uint64(runtime.GOMAXPROCS(0))
	for worker := range count {
		workers.Go(func() {
			var decoder decode.Pods
			for _, row := range shapes {
				if xxh3.HashString(row.Shape)%count == worker { // Pods of one shape must share their Spec.
					l.complete(&decoder, row, byNamespace[row.Namespace])
				}
			}
		})
	}
	workers.Wait()
	l.input.Pods = slices.DeleteFunc(l.input.Pods, func(pod *cluster.Pod) bool { return pod.Spec == nil })
	return nil
}

func (row workloadRow) pods() []*cluster.Pod {
	pods := make([]*cluster.Pod, len(row.Names))
	lineage := &cluster.Lineage{Namespace: row.Namespace, Workload: cluster.Workload{Kind: row.WorkloadKind, Namespace: row.Namespace, Name: row.WorkloadName}, PerNode: row.IsDaemon}
	situation := &cluster.Situation{Message: row.Message}
	for i, name := range row.Names {
		if row.WorkloadName == "" {
			lineage = &cluster.Lineage{Namespace: row.Namespace, Workload: cluster.Workload{Kind: cluster.KindPod, Namespace: row.Namespace, Name: name}}
		}
		pods[i] = &cluster.Pod{Lineage: lineage, Situation: situation, Name: name, UID: row.UIDs[i], NodeName: row.NodeNames[i], Created: row.Created[i]}
	}
	return pods
}

// complete takes the pods of the row's namespace, in the order of their names.
func (l *loader) complete(decoder *decode.Pods, row shapeRow, pods []*cluster.Pod) {
	var replicas []*cluster.Pod
	for i, name := range row.Names {
		if at, found := slices.BinarySearchFunc(pods, name, func(pod *cluster.Pod, name string) int { return strings.Compare(pod.Name, name) }); found {
			pods[at].Started, replicas = row.Started[i], append(replicas, pods[at])
		}
	}
	if replicas != nil {
		l.noteUnread(cluster.KindPod, row.Namespace, slices.Min(row.Names), decoder.Complete(replicas, row.Shape, row.Circumstances))
	}
}
