package measure

import (
	"context"
	"slices"

	"github.com/zeebo/xxh3"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
)

// Accelerators returns, by name, those that a node offers or a pod asks for in the snapshots.
// NVIDIA's whole GPUs come first, and are GPU unless DRA serves them, which the gpu_ columns do not see.
func Accelerators(ctx context.Context, e *engine.Engine, snapshots ...*archive.Manifest) (found Resources, err error) {
	type row struct {
		Name          string
		IsServedByDRA bool
	}
	isHistory := len(snapshots) > 2*len(snapshot.ByCluster(snapshots))
	err = engine.Each(ctx, e, engine.Over{History: sample(snapshots)}.Statement("accelerator_names", isHistory), func(r row) {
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

// sample spares a long history most of the search, which would double the time of its first trend.
// The choice goes by each snapshot's own time, so that it stays the same, and cached, from night to night.
func sample(snapshots []*archive.Manifest) (chosen []*archive.Manifest) {
	const searchedInFull, newest, oneIn = 100, 30, 16
	for i, m := range snapshots {
		if len(snapshots) <= searchedInFull || i == 0 || len(snapshots)-i <= newest || snapshots[i+1].Cluster != m.Cluster ||
			xxh3.HashString(human.UTC(m.Time))%oneIn == 0 {
			chosen = append(chosen, m)
		}
	}
	return chosen
}

// KubernetesName is Name, but nvidia.com/gpu for GPU.
func (r Resource) KubernetesName() string {
	if r == GPU {
		return NvidiaGPU
	}
	return r.Name
}
