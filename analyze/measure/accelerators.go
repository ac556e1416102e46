package measure

import (
	"context"
	"slices"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
)

// Accelerators returns, by name, those that a node offers or a pod asks for in the snapshots.
// NVIDIA's whole GPUs come first, and are GPU unless DRA serves them, which the gpu_ columns do not see.
func Accelerators(ctx context.Context, e *engine.Engine, snapshots ...*archive.Manifest) (found Resources, err error) {
	type row struct {
		Name          string
		IsServedByDRA bool
	}
	isHistory := len(snapshots) > 2*len(snapshot.ByCluster(snapshots))
	err = engine.Each(ctx, e, engine.Inputs{History: snapshots}.Statement("accelerator_names", isHistory), func(r row) {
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
