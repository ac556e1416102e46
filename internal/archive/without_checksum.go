package archive

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Manifests without a checksum all have one fixed form, with fewer keys and always the same
// kinds. Any departure from that form is damage. New keys and kinds do not belong in this file.

// kindsWithoutChecksum are the kinds that every such manifest has a status for.
var kindsWithoutChecksum = []groupKind{
	{"", "Pod"}, {"", "Node"}, {"", "Namespace"}, {"", "Service"}, {"", "Event"},
	{"", "PersistentVolumeClaim"}, {"", "PersistentVolume"}, {"", "ResourceQuota"}, {"", "LimitRange"},
	{"apps", "Deployment"}, {"apps", "StatefulSet"}, {"apps", "DaemonSet"}, {"apps", "ReplicaSet"},
	{"batch", "Job"}, {"batch", "CronJob"},
	{"autoscaling", "HorizontalPodAutoscaler"}, {"policy", "PodDisruptionBudget"},
	{"storage.k8s.io", "StorageClass"}, {"storage.k8s.io", "CSINode"},
	{"scheduling.k8s.io", "PriorityClass"}, {"node.k8s.io", "RuntimeClass"}, {"cloud.google.com", "ComputeClass"},
	{"metrics.k8s.io", "PodMetrics"}, {"metrics.k8s.io", "NodeMetrics"},
}

// checkWithoutChecksum checks all that can be checked without reading a data file.
// Unknown keys were refused when the manifest was decoded.
func (m *Manifest) checkWithoutChecksum() error {
	return cmp.Or(
		m.checkNoLaterKeys(),
		checkOneOf("source", m.Source, SourceCollect, SourceImport),
		checkOneOf("time_source", m.TimeSource, "clock", "flag", "name", "content", "mtime"),
		m.checkKinds(),
		m.checkCounts(),
	)
}

func unknownKey(key string) error {
	return fmt.Errorf("it has a key, %q, that only manifests with a checksum have, but no valid checksum", key)
}

func (m *Manifest) checkNoLaterKeys() error {
	switch {
	case slices.ContainsFunc(m.Files, func(f File) bool { return f.XXH3 != "" }):
		return unknownKey("xxh3")
	case slices.ContainsFunc(m.Files, func(f File) bool { return f.Rules != 0 }):
		return unknownKey("rules")
	case !reflect.ValueOf(m.Redaction).IsZero():
		return unknownKey("redaction")
	case m.EarlierDigests != nil:
		return unknownKey("earlier_digests")
	case m.EarlierTags != nil:
		return unknownKey("earlier_tags")
	}
	return nil
}

func checkOneOf[T ~string](key string, value T, allowed ...T) error {
	if !slices.Contains(allowed, value) {
		return fmt.Errorf("%q is not a valid %s", value, key)
	}
	return nil
}

func (m *Manifest) checkKinds() error {
	for _, kind := range m.Kinds {
		if err := checkOneOf("outcome", kind.Outcome, Collected, NotServed, Forbidden, Failed, Salvaged, NotInDump, Excluded); err != nil {
			return err
		}
	}
	for _, usual := range kindsWithoutChecksum {
		if _, ok := m.Kind(usual.group, usual.kind); !ok {
			return fmt.Errorf("it has no entry for the kind %s", strings.TrimSuffix(usual.kind+"."+usual.group, "."))
		}
	}
	return nil
}

// checkCounts compares the counts of objects with the tables that have a row for each.
func (m *Manifest) checkCounts() error {
	agrees := func(table string, objects int64) error {
		if file, ok := m.File(table); ok && file.Rows != objects {
			return fmt.Errorf("it counts %d %s, and %d rows in their table", objects, table, file.Rows)
		}
		return nil
	}
	pods, _ := m.Kind("", "Pod")
	nodes, _ := m.Kind("", "Node")
	// An API server can answer with objects of another kind than was listed, which no status counts.
	if err := cmp.Or(agrees("pods", pods.Objects), agrees("nodes", nodes.Objects)); err != nil || m.Source != SourceImport {
		return err
	}
	var total int64
	for _, kind := range m.Kinds {
		total += kind.Objects
	}
	return agrees("objects", total)
}
