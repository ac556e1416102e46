// Package scheduling reads a snapshot into package fit, and prints what
// why-pending and what-if find there.
package scheduling

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/fit"
	"kubesnap/internal/archive"
	"kubesnap/schema"
	"kubesnap/sql"
)

// loader decodes a snapshot's objects on every core.
type loader struct {
	engine *engine.Engine
	// workloads are those that the question names.
	workloads []fit.Ref
	decoder   fit.Decoder

	lock  sync.Mutex
	input fit.Input
	// unread is the first object of each kind that could not be decoded.
	unread map[string]error
}

type reader func(*loader, engine.Object) error

func readers(withWorkloads bool) map[schema.Kind]reader {
	all := map[schema.Kind]reader{
		{Name: "Pod"}:                   (*loader).readPod,
		{Name: "Node"}:                  (*loader).readNode,
		{Name: "Namespace"}:             func(l *loader, o engine.Object) error { return readInto(l, o, &l.input.Namespaces) },
		{Name: "PersistentVolumeClaim"}: func(l *loader, o engine.Object) error { return readInto(l, o, &l.input.Claims) },
		{Name: "PersistentVolume"}:      func(l *loader, o engine.Object) error { return readInto(l, o, &l.input.Volumes) },

		{Group: "storage.k8s.io", Name: "StorageClass"}: func(l *loader, o engine.Object) error { return readInto(l, o, &l.input.StorageClasses) },
		{Group: "storage.k8s.io", Name: "CSINode"}:      func(l *loader, o engine.Object) error { return readInto(l, o, &l.input.CSINodes) },
	}
	if withWorkloads {
		all[schema.Kind{Name: "ResourceQuota"}] = func(l *loader, o engine.Object) error { return readInto(l, o, &l.input.Quotas) }
		all[schema.Kind{Name: "LimitRange"}] = func(l *loader, o engine.Object) error { return readInto(l, o, &l.input.LimitRanges) }
		all[schema.Kind{Group: "node.k8s.io", Name: "RuntimeClass"}] = func(l *loader, o engine.Object) error { return readInto(l, o, &l.input.RuntimeClasses) }
		all[schema.Kind{Group: "scheduling.k8s.io", Name: "PriorityClass"}] = func(l *loader, o engine.Object) error { return readInto(l, o, &l.input.PriorityClasses) }
		for _, kind := range fit.ControllerKinds {
			all[kind] = (*loader).readController
		}
	}
	return all
}

// load reads what the scheduler knew. -n narrows none of it.
func load(ctx context.Context, e *engine.Engine, m *archive.Manifest, workloads []fit.Ref) (*fit.Cluster, error) {
	l := &loader{engine: only(e, m), workloads: workloads, unread: map[string]error{}}
	l.input.Missing = map[string]bool{}
	byKind := readers(len(workloads) > 0)
	var kinds []schema.Kind
	for kind := range byKind {
		kinds = append(kinds, kind)
		l.input.Missing[kind.Name] = engine.KindGap(m, kind) != ""
	}
	l.input.Missing["Pod"] = !engine.HasAllPods(m)
	if err := l.readObjects(ctx, m, kinds, byKind); err != nil {
		return nil, err
	}
	for kind, err := range l.unread {
		l.input.Missing[kind] = true
		e.Warn("%s", err)
	}
	if err := l.readTables(ctx); err != nil {
		return nil, err
	}
	return fit.New(l.input), nil
}

// only returns an engine on all of one snapshot, in which a missing table is empty.
func only(e *engine.Engine, m *archive.Manifest) *engine.Engine {
	return e.Over(map[engine.Scope][]*archive.Manifest{engine.Current: {m}})
}

func (l *loader) readObjects(ctx context.Context, m *archive.Manifest, kinds []schema.Kind, byKind map[schema.Kind]reader) error {
	const batchSize = 128
	batches := make(chan []engine.Object, runtime.GOMAXPROCS(0))
	var workers sync.WaitGroup
	for range cap(batches) {
		workers.Go(func() {
			for batch := range batches {
				for _, object := range batch {
					if err := byKind[object.Kind](l, object); err != nil {
						l.skip(object, err)
					}
				}
			}
		})
	}
	var batch []engine.Object
	err := l.engine.Objects(ctx, m, kinds, func(object engine.Object) error {
		if batch = append(batch, object); len(batch) == batchSize {
			batches <- batch
			batch = make([]engine.Object, 0, batchSize)
		}
		return nil
	})
	batches <- batch
	close(batches)
	workers.Wait()
	return err
}

func (l *loader) skip(object engine.Object, err error) {
	l.lock.Lock()
	defer l.lock.Unlock()
	if l.unread[object.Kind.Name] == nil {
		l.unread[object.Kind.Name] = fmt.Errorf("%s %s is left out: %w", object.Kind.Name, strings.TrimPrefix(object.Namespace+"/"+object.Name, "/"), err)
	}
}

func keep[T any](l *loader, list *[]T, item T) {
	l.lock.Lock()
	defer l.lock.Unlock()
	*list = append(*list, item)
}

func readInto[T any](l *loader, object engine.Object, list *[]*T) error {
	decoded := new(T)
	err := json.Unmarshal(object.JSON, decoded)
	if err == nil {
		keep(l, list, decoded)
	}
	return err
}

func (l *loader) readPod(object engine.Object) error {
	pod, err := l.decoder.Pod(object.JSON)
	if err == nil {
		pod.UID = object.UID
		keep(l, &l.input.Pods, pod)
	}
	return err
}

func (l *loader) readNode(object engine.Object) error {
	node, err := l.decoder.Node(object.JSON)
	if err == nil {
		keep(l, &l.input.Nodes, fit.Node{Node: node})
	}
	return err
}

func (l *loader) readController(object engine.Object) error {
	controller := &fit.Controller{Workload: fit.Workload{Kind: object.Kind.Name, Namespace: object.Namespace, Name: object.Name}}
	if slices.ContainsFunc(l.workloads, func(ref fit.Ref) bool { return strings.HasPrefix(object.Name, ref.Name) }) {
		controller.Object = object.JSON
	}
	keep(l, &l.input.Controllers, controller)
	return nil
}

// readTables adds what the tables have settled: pods' workloads and nodes' groups.
func (l *loader) readTables(ctx context.Context) error {
	pods := make(map[string]*fit.Pod, len(l.input.Pods))
	for _, pod := range l.input.Pods {
		pods[pod.UID] = pod
	}
	type podRow struct{ UID, WorkloadKind, WorkloadName string }
	err := engine.Each(ctx, l.engine, sql.Query("scheduling_pods"), nil, func(row podRow) error {
		if pod := pods[row.UID]; pod != nil && row.WorkloadName != "" {
			pod.Workload.Kind, pod.Workload.Name = row.WorkloadKind, row.WorkloadName
		}
		return nil
	})
	if err != nil {
		return err
	}
	nodes := map[string]*fit.Node{}
	for i, node := range l.input.Nodes {
		nodes[node.Name] = &l.input.Nodes[i]
	}
	type nodeRow struct {
		Name, Pool, Zone string
		IsSpot           bool
	}
	return engine.Each(ctx, l.engine, sql.Query("scheduling_nodes"), nil, func(row nodeRow) error {
		if node := nodes[row.Name]; node != nil {
			node.Pool, node.Zone, node.Spot = row.Pool, row.Zone, row.IsSpot
		}
		return nil
	})
}
