// Package clusterstate reads a snapshot into a simulated cluster, and finds what a user names in it.
package clusterstate

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"kubesnap/internal/applied"

	jsonv2 "github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	corev1 "k8s.io/api/core/v1"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/allowlist"
	"kubesnap/internal/archive"
	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/decode"
	"kubesnap/schema"
)

// loader decodes a snapshot's objects on every core.
type loader struct {
	// named are the workloads that the question names.
	named []*cluster.Workload
	// onlyPending leaves out the pods that do not await a node.
	onlyPending bool
	withoutPods bool
	nodes       decode.Nodes

	lock  sync.Mutex
	input cluster.Input
	// unread is the first object of each kind that could not be decoded.
	unread map[string]error
}

type readers map[schema.Kind]func(snapshot.Object) error

// Load reads what the scheduler knew, in every namespace.
func Load(ctx context.Context, e *engine.Engine, m *archive.Manifest) (*cluster.Cluster, error) {
	if err := snapshot.CheckSimulable(m); err != nil {
		return nil, err
	}
	l := &loader{}
	err := l.read(ctx, e, m, l.schedulerKinds())
	return cluster.New(l.input), err
}

// LoadInput reads that, and what the controllers, admission and the autoscalers knew. Named are workloads that a question names.
func LoadInput(ctx context.Context, e *engine.Engine, m *archive.Manifest, named ...*cluster.Workload) (cluster.Input, error) {
	if err := snapshot.CheckSimulable(m); err != nil {
		return cluster.Input{}, err
	}
	l := &loader{named: named}
	in, byKind := &l.input, l.schedulerKinds()
	byKind[schema.Kind{Name: cluster.KindQuota}] = into(l, &in.Quotas)
	byKind[schema.Kind{Name: cluster.KindLimitRange}] = into(l, &in.LimitRanges)
	byKind[schema.Kind{Group: "node.k8s.io", Name: "RuntimeClass"}] = into(l, &in.RuntimeClasses)
	byKind[schema.Kind{Group: "scheduling.k8s.io", Name: cluster.KindPriorityClass}] = into(l, &in.PriorityClasses)
	for _, kind := range cluster.ControllerKinds {
		byKind[kind] = l.readController
	}
	err := l.readWithAutoscalers(ctx, e, m, byKind)
	if err == nil {
		err = LoadOthers(ctx, e, m, &in.Others, cluster.AccountKind, cluster.AutoscalerKind, cluster.VerticalAutoscalerKind)
	}
	in.SecurityDropped = m.Redaction.AllowList > 0 && m.Redaction.AllowList < allowlist.WithSecurity
	return l.input, err
}

func (l *loader) schedulerKinds() readers {
	const storage, devices = "storage.k8s.io", "resource.k8s.io"
	in := &l.input
	return readers{
		snapshot.NodeKind:                               l.readNode,
		{Name: "Namespace"}:                             into(l, &in.Namespaces),
		{Name: "PersistentVolumeClaim"}:                 into(l, &in.Claims),
		{Name: "PersistentVolume"}:                      into(l, &in.Volumes),
		{Group: "policy", Name: cluster.KindBudget}:     into(l, &in.Budgets),
		{Group: storage, Name: "StorageClass"}:          into(l, &in.StorageClasses),
		{Group: storage, Name: "CSINode"}:               into(l, &in.CSINodes),
		{Group: storage, Name: "CSIDriver"}:             into(l, &in.CSIDrivers),
		{Group: storage, Name: "VolumeAttachment"}:      into(l, &in.Attachments),
		{Group: storage, Name: "CSIStorageCapacity"}:    into(l, &in.Capacities),
		{Group: devices, Name: "DeviceClass"}:           into(l, &in.DeviceClasses),
		{Group: devices, Name: "DeviceTaintRule"}:       into(l, &in.TaintRules),
		{Group: devices, Name: "ResourceSlice"}:         sinceBeta2(into(l, &in.Slices)),
		{Group: devices, Name: "ResourceClaim"}:         sinceBeta2(into(l, &in.DeviceClaims)),
		{Group: devices, Name: "ResourceClaimTemplate"}: sinceBeta2(into(l, &in.ClaimTemplates)),
	}
}

// sinceBeta2 refuses the versions of dynamic resource allocation whose fields are not those of v1.
func sinceBeta2(read func(snapshot.Object) error) func(snapshot.Object) error {
	return func(o snapshot.Object) error {
		if version := path.Base(o.APIVersion); version == "v1beta1" || strings.Contains(version, "alpha") {
			return fmt.Errorf("simulations do not read %s", o.APIVersion)
		}
		return read(o)
	}
}

// LoadNodesAndPending reads only the nodes, without their groups, and the pods that await one.
func LoadNodesAndPending(ctx context.Context, e *engine.Engine, m *archive.Manifest) (*cluster.Cluster, error) {
	l := &loader{onlyPending: true}
	err := l.read(ctx, e, m, readers{snapshot.NodeKind: l.readNode})
	return cluster.New(l.input), err
}

// LoadPods reads only the pods and their nodes, for a question that places none.
func LoadPods(ctx context.Context, e *engine.Engine, m *archive.Manifest) (cluster.Input, error) {
	l := &loader{}
	err := l.read(ctx, e, m, readers{snapshot.NodeKind: l.readNode})
	return l.input, err
}

// read takes pods and the groups of nodes from the tables, and meanwhile the other kinds from their objects.
func (l *loader) read(ctx context.Context, e *engine.Engine, m *archive.Manifest, byKind readers) (err error) {
	l.unread, l.input.Missing, l.input.Refused, l.input.Time = map[string]error{}, map[string]bool{}, map[string]bool{}, m.Time
	l.input.MostAllocated = e.MostAllocated
	l.input.ServerVersion, l.input.StrictlyRedacted = m.ServerVersion, m.Redaction.AllowList > 0
	l.input.NoAutoscaling = e.NoAutoscaling
	kinds := slices.Collect(maps.Keys(byKind))
	for _, kind := range append(kinds, snapshot.PodKind) {
		covered := snapshot.Cover(m, kind, m.Namespaces)
		l.input.Missing[kind.Name], l.input.Refused[kind.Name] = !covered.Listed(), covered.Status.Incomplete() || covered.Status.Outcome == archive.Excluded
	}
	l.input.Missing[cluster.KindPod] = !snapshot.HasPods(m, nil)
	var objects errgroup.Group
	objects.Go(func() error {
		return snapshot.Objects(ctx, e.Archive(), m, snapshot.Search{Kinds: kinds, Parallel: true}, func(o snapshot.Object) error {
			l.noteUnread(o.Kind.Name, o.Namespace, o.Name, byKind[o.Kind](o))
			return nil
		})
	})
	var groups map[string]NodeFacts
	if !l.withoutPods {
		err = l.readPods(ctx, e, m)
	}
	if err == nil && !l.onlyPending {
		groups, err = ReadNodeFacts(ctx, e, m)
	}
	err = cmp.Or(objects.Wait(), err)
	for i, node := range l.input.Nodes {
		l.input.Nodes[i] = groups[node.Name].describe(node.Node)
	}
	for _, kind := range slices.Sorted(maps.Keys(l.unread)) {
		l.input.Missing[kind], l.input.Refused[kind] = true, true
		e.Notice(snapshot.Notice{Code: snapshot.Unreadable, Err: l.unread[kind]})
	}
	return err
}

func (l *loader) noteUnread(kind, namespace, name string, err error) {
	if err != nil {
		l.lock.Lock()
		defer l.lock.Unlock()
		l.unread[kind] = cmp.Or(l.unread[kind], fmt.Errorf("%s %s is left out: %w", kind, path.Join(namespace, name), err))
	}
}

func keep[T any](l *loader, list *[]T, item T, err error) error {
	if err == nil {
		l.lock.Lock()
		defer l.lock.Unlock()
		*list = append(*list, item)
	}
	return err
}

func into[T any](l *loader, list *[]*T) func(snapshot.Object) error {
	return func(o snapshot.Object) error {
		decoded := new(T)
		return keep(l, list, decoded, jsonv2.Unmarshal(o.JSON, decoded))
	}
}

func (l *loader) readNode(o snapshot.Object) error {
	node, err := l.nodes.Decode(o.JSON)
	return keep(l, &l.input.Nodes, cluster.Node{Node: node}, err)
}

func (l *loader) readNodePool(o snapshot.Object) error {
	pool := &cluster.NodePool{}
	if err := cmp.Or(applied.Decode(o.JSON, pool), pool.Validate()); err != nil {
		pool = &cluster.NodePool{Fault: err}
		pool.Name = o.Name
	}
	return cmp.Or(keep(l, &l.input.NodePools, pool, nil), pool.Fault)
}

func (l *loader) readController(o snapshot.Object) error {
	controller := &cluster.Controller{Workload: cluster.Workload{Kind: o.Kind.Name, Namespace: o.Namespace, Name: o.Name}}
	// Most ReplicaSets are a Deployment's history.
	isHistory := o.Kind.Name == cluster.KindReplicaSet && bytes.Contains(o.JSON, []byte(`"spec":{"replicas":0,`))
	if !isHistory || slices.ContainsFunc(l.named, func(w *cluster.Workload) bool { return strings.HasPrefix(o.Name, w.Name) }) {
		controller.Object = bytes.Clone(o.JSON)
	}
	return keep(l, &l.input.Controllers, controller, nil)
}

// NodeFacts is a row of node_facts.sql.
type NodeFacts struct {
	Name, Pool, Zone, Region, InstanceType, CapacityType string
	Devices                                              map[string]float64
	IsSpot, IsReady, IsCordoned                          bool
}

func (f NodeFacts) describe(node *corev1.Node) cluster.Node {
	return cluster.Node{Node: node, Pool: f.Pool, Zone: f.Zone, Region: f.Region, InstanceType: f.InstanceType, CapacityType: f.CapacityType, Spot: f.IsSpot, Devices: f.Devices}
}

// ReadNodeFacts returns them by the nodes' names.
func ReadNodeFacts(ctx context.Context, e *engine.Engine, m *archive.Manifest) (map[string]NodeFacts, error) {
	nodes := map[string]NodeFacts{}
	return nodes, engine.Each(ctx, e, engine.At(m).Statement("node_facts", nil), func(node NodeFacts) { nodes[node.Name] = node })
}
