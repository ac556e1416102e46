package measure

import (
	"context"
	"fmt"
	"hash/crc32"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
)

// Resource is something that nodes offer and pods request.
type Resource struct {
	// Name is what users call it, and Key opens its columns.
	Name, Key string
}

// The resources that have columns of their own.
var (
	CPU    = Resource{"cpu", "cpu"}
	Memory = Resource{"memory", "mem"}
	GPU    = Resource{"gpu", "gpu"}
	Pods   = Resource{"pods", "pods"}
)

// NvidiaGPU is what Kubernetes calls GPU.
const NvidiaGPU = "nvidia.com/gpu"

// ParseResource takes cpu, memory, gpu, pods or any Kubernetes resource name.
func ParseResource(name string) Resource {
	switch strings.ToLower(name) {
	case "":
		return Resource{}
	case "cpu", "cpus":
		return CPU
	case "memory", "mem":
		return Memory
	case "gpu", "gpus", NvidiaGPU:
		return GPU
	case "pods", "pod":
		return Pods
	}
	return Named(name)
}

var notInKey = regexp.MustCompile(`^[^a-z]+|[^a-z0-9]`)

// Named returns the resource of that name in pod_resources and node_resources.
func Named(name string) Resource {
	readable := notInKey.ReplaceAllString(strings.ToLower(path.Base(name)), "")
	return Resource{name, fmt.Sprintf("%sx%04x", readable, uint16(crc32.ChecksumIEEE([]byte(name))))}
}

// Other reports whether the resource is found only in pod_resources and node_resources.
func (r Resource) Other() bool { return r.Name != "" && !slices.Contains(Standard, r) }

// Check refuses a name that no node offers and no pod requests in any of the
// snapshots: a slip would otherwise read as a row of zeros.
func (r Resource) Check(ctx context.Context, e *engine.Engine, snapshots []*archive.Manifest) error {
	if !r.Other() {
		return nil
	}
	names := []string{CPU.Name, Memory.Name, GPU.Name, Pods.Name}
	for _, some := range newestFirst(snapshots) {
		found, err := engine.Select[string](ctx, e, some.Statement("resource_names", nil))
		if err != nil || slices.Contains(found, r.Name) {
			return err
		}
		names = append(names, found...)
	}
	slices.Sort(names)
	return human.Usagef("no node offers and no pod requests %q%s\nThe resources are %s.",
		r.Name, human.DidYouMean(r.Name, names), strings.Join(slices.Compact(names), ", "))
}

// InBytes reports whether amounts of the resource are sizes.
func (r Resource) InBytes() bool {
	return r == Memory || strings.HasPrefix(r.Name, "hugepages-") || strings.HasSuffix(r.Name, "storage")
}

// Exact removes what adding binary fractions leaves behind: CPU comes in whole
// thousandths, so a difference of 4e-16 is none.
func (r Resource) Exact(a Amount) Amount {
	if r == CPU {
		return Amount(math.Round(float64(a)*1000) / 1000)
	}
	return a
}

// Metered reports whether the metrics API measures the resource.
func (r Resource) Metered() bool { return r == CPU || r == Memory }

// Differs reports whether two amounts are far enough apart for people to see, or only one is known.
func (r Resource) Differs(a, b Amount) bool {
	if !a.Known() || !b.Known() {
		return a.Known() != b.Known()
	}
	if r.InBytes() {
		return human.Size(float64(a)) != human.Size(float64(b))
	}
	return r.Exact(a) != r.Exact(b)
}

// Resources is a list without repeats.
type Resources []Resource

// Standard are the resources that every answer measures.
var Standard = Resources{CPU, Memory, GPU, Pods}

// With adds those that are not among them yet.
func (rs Resources) With(more ...Resource) Resources {
	for _, resource := range more {
		if resource.Name != "" && !slices.Contains(rs, resource) {
			rs = append(slices.Clip(rs), resource)
		}
	}
	return rs
}

// Accelerators returns, by name, those that a node offers or a pod asks for in the snapshots.
// NVIDIA's whole GPUs come first, and are GPU unless DRA serves them, which the gpu_ columns do not see.
func Accelerators(ctx context.Context, e *engine.Engine, snapshots ...*archive.Manifest) (found Resources, err error) {
	type row struct {
		Name          string
		IsServedByDRA bool
	}
	isHistory := len(snapshots) > 2*len(snapshot.ByCluster(snapshots))
	err = engine.Each(ctx, e, engine.Inputs{History: snapshots}.Statement("accelerator_names", isHistory).Condense(engine.ByNodes), func(r row) {
		switch {
		case r.Name != NvidiaGPU:
			found = append(found, Named(r.Name))
		case r.IsServedByDRA:
			found = slices.Insert(found, 0, Named(r.Name))
		default:
			found = slices.Insert(found, 0, GPU)
		}
	})
	return found, err
}

// KubernetesName is Name, but nvidia.com/gpu for GPU.
func (r Resource) KubernetesName() string {
	if r == GPU {
		return NvidiaGPU
	}
	return r.Name
}
