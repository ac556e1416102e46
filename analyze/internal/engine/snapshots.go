package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"kubesnap/analyze/internal/snapshot"
	"kubesnap/analyze/internal/sqltext"
	"kubesnap/internal/archive"
	"kubesnap/schema"
)

const snapshotsName = "snapshots"

type snapshotColumn struct {
	name  string
	kind  schema.Type
	doc   string
	value func(*archive.Manifest) any
}

var snapshotColumns = []snapshotColumn{
	{"source", schema.Text, "collect or import", func(m *archive.Manifest) any { return m.Source }},
	{"status", schema.Text, "complete, partial, or unreadable if the manifest is damaged or from a newer kubesnap", func(m *archive.Manifest) any {
		if m.Partial() {
			return "partial"
		}
		return "complete"
	}},
	{"is_partial", schema.Integer, "1 if a kind was forbidden, failed or salvaged", func(m *archive.Manifest) any { return flag(m.Partial()) }},
	{"has_all_pods", schema.Integer, "1 if the pods of every namespace were collected, so that sums by node are complete", func(m *archive.Manifest) any { return flag(snapshot.HasPods(m, nil)) }},
	{"nodes", schema.BigInt, "Number of nodes; NULL if not collected", rowsOf("nodes")},
	{"pods", schema.BigInt, "Number of pods; NULL if not collected", rowsOf("pods")},
	{"objects", schema.BigInt, "Number of objects of all kinds", rowsOf("objects")},
	{"bytes", schema.BigInt, "Size of its Parquet files", func(m *archive.Manifest) any { return m.Bytes() }},
	{"namespaces", schema.TextList, "The namespaces that it covers; NULL for all", func(m *archive.Manifest) any { return m.Namespaces }},
	{"missing", schema.TextList, "The kinds that make it partial, each with its cause", func(m *archive.Manifest) any {
		var missing []string
		for _, gap := range snapshot.IncompleteKinds(m) {
			missing = append(missing, snapshot.Gaps{gap}.String())
		}
		return missing
	}},
	{"time_source", schema.Text, "Where its time came from", func(m *archive.Manifest) any { return m.TimeSource }},
	{"origin", schema.Text, "The dump or API server that it was read from", func(m *archive.Manifest) any { return m.Origin }},
	{"server_version", schema.Text, "Version of Kubernetes, where known", func(m *archive.Manifest) any { return m.ServerVersion }},
	{"cluster_uid", schema.Text, "Uid of the kube-system namespace, where known", func(m *archive.Manifest) any { return m.ClusterUID }},
	{"kubesnap_version", schema.Text, "Version of kubesnap that wrote it", func(m *archive.Manifest) any { return m.Version }},
	{"digest", schema.Text, "Digest of its objects; equal for equal content", func(m *archive.Manifest) any { return m.Digest }},
}

func flag(set bool) int {
	if set {
		return 1
	}
	return 0
}

func rowsOf(table string) func(*archive.Manifest) any {
	return func(m *archive.Manifest) any {
		if file, collected := m.File(table); collected {
			return file.Rows
		}
		return nil
	}
}

func snapshotsTable() schema.Table {
	table := schema.Table{Name: snapshotsName, Doc: "One row per snapshot, from the manifests, within --since and --until. It needs no --cluster."}
	for _, column := range snapshotColumns {
		table.Columns = append(table.Columns, schema.Column{Name: column.name, Type: column.kind, Doc: column.doc})
	}
	table.Columns = append(table.Columns, schema.Column{Name: "hours", Type: schema.Double,
		Doc: "The time that it stands for: until its cluster's next snapshot, or for the newest until now, and at most 36"})
	return table
}

// maxHours keeps a snapshot from standing for a long gap, of which nothing is known.
const maxHours = 36

// hoursOf looks at all of each cluster's snapshots, so that --until changes no row.
func (r *run) hoursOf(ctx context.Context, manifests []*archive.Manifest) (map[archive.Ref]float64, error) {
	hours, listed := map[archive.Ref]float64{}, map[string]bool{}
	for _, m := range manifests {
		if listed[m.Cluster] || !r.use().has("hours") {
			continue
		}
		listed[m.Cluster] = true
		refs, err := r.archive.List(ctx, m.Cluster)
		if err != nil {
			return nil, err
		}
		end := time.Now().Unix()
		for _, ref := range slices.Backward(refs) {
			hours[ref], end = min(max(float64(end-ref.Time)/3600, 0), maxHours), ref.Time
		}
	}
	return hours, nil
}

// snapshotsRelation gives a user's statement the inventory, whatever the prefix but baseline.
func (r *run) snapshotsRelation(ctx context.Context, scope snapshot.Scope) (string, error) {
	if scope == snapshot.Baseline || r.selector == nil {
		snapshots, err := r.snapshotsOf(ctx, scope)
		if err != nil {
			return "", err
		}
		hours, err := r.hoursOf(ctx, snapshots)
		return describeSnapshots(snapshots, nil, hours), err
	}
	readable, unreadable, err := r.selector.Inventory(ctx)
	if err != nil {
		return "", err
	}
	r.notices.Add(readable.Notices...)
	hours, err := r.hoursOf(ctx, readable.Snapshots)
	return describeSnapshots(readable.Snapshots, unreadable, hours), err
}

// describeSnapshots hands DuckDB the rows as one JSON text, which it reads many
// times faster than as many VALUES.
func describeSnapshots(manifests []*archive.Manifest, unreadable []archive.Ref, hours map[archive.Ref]float64) string {
	rows := []map[string]any{}
	for _, manifest := range manifests {
		row := map[string]any{"cluster": manifest.Cluster, "snapshot_ts": manifest.Time}
		for _, column := range snapshotColumns {
			if value := column.value(manifest); value != "" {
				row[column.name] = value
			}
		}
		if span, known := hours[manifest.Ref()]; known {
			row["hours"] = span
		}
		rows = append(rows, row)
	}
	for _, ref := range unreadable {
		rows = append(rows, map[string]any{"cluster": ref.Cluster, "snapshot_ts": ref.Time, "status": "unreadable"})
	}
	var shape []string
	for _, column := range append(snapshotsTable().Columns, schema.PartitionColumns()...) {
		shape = append(shape, fmt.Sprintf("%q: %q", column.Name, column.Type))
	}
	text, _ := json.Marshal(rows) // Text, numbers and lists of text always encode.
	return fmt.Sprintf("SELECT unnest(from_json(%s, '[{%s}]'), max_depth := 2)", sqltext.Quote(string(text)), strings.Join(shape, ", "))
}
