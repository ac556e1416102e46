package measure

import (
	"slices"

	"kubesnap/analyze/internal/engine"
	"kubesnap/internal/archive"
	"kubesnap/schema"
)

// The kinds that every figure is made from.
var (
	PodKind  = schema.Kind{Name: "Pod"}
	NodeKind = schema.Kind{Name: "Node"}
)

// Whole reports whether nothing of a kind is missing from the part of the
// cluster that the snapshot covers.
func Whole(m *archive.Manifest, kind schema.Kind) bool {
	return engine.KindGap(m, kind) == ""
}

// Covers reports whether the snapshot looked at those namespaces. None means all.
func Covers(m *archive.Manifest, namespaces []string) bool {
	if len(m.Namespaces) == 0 {
		return true
	}
	return len(namespaces) > 0 && !slices.ContainsFunc(namespaces, func(name string) bool { return !slices.Contains(m.Namespaces, name) })
}

// HasPods reports whether the snapshot holds every pod of those namespaces.
func HasPods(m *archive.Manifest, namespaces []string) bool {
	return Whole(m, PodKind) && Covers(m, namespaces)
}

// Lack says why a snapshot may not hold every object of a kind, or is "".
func Lack(m *archive.Manifest, kind schema.Kind) string {
	if gap := engine.KindGap(m, kind); gap != "" || kind == NodeKind || len(m.Namespaces) == 0 {
		return gap
	}
	return "it covers only -n " + List(m.Namespaces, 3)
}

// ByClusters splits snapshots that are in order of cluster.
func ByClusters(snapshots []*archive.Manifest) [][]*archive.Manifest {
	var clusters [][]*archive.Manifest
	for i, m := range snapshots {
		if i == 0 || m.Cluster != snapshots[i-1].Cluster {
			clusters = append(clusters, nil)
		}
		clusters[len(clusters)-1] = append(clusters[len(clusters)-1], m)
	}
	return clusters
}

// newestFirst gives each cluster's newest snapshot and then, if there are more,
// all of them: a search that usually ends early.
func newestFirst(snapshots []*archive.Manifest) [][]*archive.Manifest {
	var newest []*archive.Manifest
	for _, cluster := range ByClusters(snapshots) {
		newest = append(newest, cluster[len(cluster)-1])
	}
	if len(newest) == len(snapshots) {
		return [][]*archive.Manifest{newest}
	}
	return [][]*archive.Manifest{newest, snapshots}
}
