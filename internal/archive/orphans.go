package archive

import (
	"maps"
	"slices"
)

// manyOrphans is more snapshots without a manifest than crashes are likely to
// leave in one cluster between two sweeps.
const manyOrphans = 3

// Orphans are data files that look like leftovers, but may be all that remains
// of a cluster's snapshots after their manifests were moved or lost.
type Orphans struct {
	Cluster string
	// Snapshots is the number of snapshots that the files belong to.
	Snapshots int
	// NoManifests says that the cluster has no manifest at all.
	NoManifests bool
	Files       []Leftover
}

func (o Orphans) due() bool {
	return slices.ContainsFunc(o.Files, func(file Leftover) bool { return file.Due })
}

// separateOrphans takes out of the unlisted files those of a cluster that has no
// manifest, or many snapshots without one.
func separateOrphans(unlisted []Leftover, manifests []Ref) (leftovers []Leftover, orphans []Orphans) {
	hasManifest, hasAny := map[Ref]bool{}, map[string]bool{}
	for _, ref := range manifests {
		hasManifest[ref], hasAny[ref.Cluster] = true, true
	}
	byCluster, orphaned := map[string]*Orphans{}, map[Ref]bool{}
	for _, file := range unlisted {
		if !file.isData() || hasManifest[file.Ref] {
			continue
		}
		cluster := file.Ref.Cluster
		if byCluster[cluster] == nil {
			byCluster[cluster] = &Orphans{Cluster: cluster, NoManifests: !hasAny[cluster]}
		}
		byCluster[cluster].Files = append(byCluster[cluster].Files, file)
		if !orphaned[file.Ref] {
			orphaned[file.Ref] = true
			byCluster[cluster].Snapshots++
		}
	}
	// New files may belong to a copy under way or, beside a staging folder, to a cluster's first snapshot.
	staging := slices.ContainsFunc(unlisted, func(file Leftover) bool { return !file.isData() && !file.Due })
	maps.DeleteFunc(byCluster, func(_ string, o *Orphans) bool {
		if o.NoManifests {
			return staging && !o.due()
		}
		return o.Snapshots < manyOrphans || !o.due()
	})
	for _, cluster := range slices.Sorted(maps.Keys(byCluster)) {
		orphans = append(orphans, *byCluster[cluster])
	}
	for _, file := range unlisted {
		if !orphaned[file.Ref] || byCluster[file.Ref.Cluster] == nil {
			leftovers = append(leftovers, file)
		}
	}
	return leftovers, orphans
}
