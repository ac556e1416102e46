package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/sqltext"
	"kubesnap/schema"
)

const snapshotsName = "snapshots"

type snapshotRow struct {
	*archive.Manifest
	// hours is nil unless the statement may read it, since it takes a list of all snapshots.
	hours *float64
}

func snapshotRows(manifests []*archive.Manifest) []snapshotRow {
	rows := make([]snapshotRow, len(manifests))
	for i, m := range manifests {
		rows[i].Manifest = m
	}
	return rows
}

type snapshotColumn struct {
	name  string
	kind  schema.Type
	doc   string
	value func(snapshotRow) any
}

var snapshotColumns = []snapshotColumn{
	{"source", schema.Text, "collect or import", func(m snapshotRow) any { return m.Source }},
	{"status", schema.Text, "complete, partial, or unreadable if the manifest is damaged or from a newer kubesnap", func(m snapshotRow) any {
		if m.Partial() {
			return "partial"
		}
		return "complete"
	}},
	{"is_partial", schema.Integer, "1 if a kind was forbidden, failed or salvaged", func(m snapshotRow) any { return flag(m.Partial()) }},
	{"has_all_pods", schema.Integer, "1 if the pods of every namespace were collected, so that sums by node are complete", func(m snapshotRow) any { return flag(snapshot.HasPods(m.Manifest, nil)) }},
	{"nodes", schema.BigInt, "Number of nodes; NULL if not collected", rowsOf("nodes")},
	{"pods", schema.BigInt, "Number of pods; NULL if not collected", rowsOf("pods")},
	{"objects", schema.BigInt, "Number of objects of all kinds", rowsOf("objects")},
	{"bytes", schema.BigInt, "Size of its Parquet files", func(m snapshotRow) any { return m.Bytes() }},
	{"namespaces", schema.TextList, "The namespaces that it covers; NULL for all", func(m snapshotRow) any { return m.Namespaces }},
	{"missing", schema.TextList, "The kinds that make it partial, each with its cause", func(m snapshotRow) any {
		var missing []string
		for _, gap := range snapshot.IncompleteKinds(m.Manifest) {
			missing = append(missing, snapshot.Omissions{gap}.String())
		}
		return missing
	}},
	{"time_source", schema.Text, "Where its time came from", func(m snapshotRow) any { return m.TimeSource }},
	{"origin", schema.Text, "The dump or API server that it was read from", func(m snapshotRow) any { return m.Origin }},
	{"server_version", schema.Text, "Version of Kubernetes, where known", func(m snapshotRow) any { return m.ServerVersion }},
	{"cluster_uid", schema.Text, "Uid of the kube-system namespace, where known", func(m snapshotRow) any { return m.ClusterUID }},
	{"kubesnap_version", schema.Text, "Version of kubesnap that wrote it", func(m snapshotRow) any { return m.Version }},
	{"digest", schema.Text, "Digest of its objects; equal for equal content", func(m snapshotRow) any { return m.Digest }},
	{"hours", schema.Double, "Hours until its cluster's next snapshot, or until now for the newest one, but at most 36", func(m snapshotRow) any { return m.hours }},
}

func flag(set bool) int {
	if set {
		return 1
	}
	return 0
}

func rowsOf(table string) func(snapshotRow) any {
	return func(m snapshotRow) any {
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
	return table
}

// addHours looks at all of each cluster's snapshots, so that --until changes no row.
func (r *run) addHours(ctx context.Context, rows []snapshotRow) error {
	list := r.archive.List
	if r.selector != nil {
		list = r.selector.List
	}
	hours, listed := map[archive.Ref]*float64{}, map[string]bool{}
	for i, row := range rows {
		if !listed[row.Cluster] {
			listed[row.Cluster] = true
			refs, err := list(ctx, row.Cluster)
			if err != nil {
				return err
			}
			end := time.Now().Unix()
			for _, ref := range slices.Backward(refs) {
				hours[ref], end = new(float64(min(max(end-ref.Time, 0), snapshot.StaleAfter))/3600), ref.Time
			}
		}
		rows[i].hours = hours[row.Ref()]
	}
	return nil
}

// snapshotsRelation gives a user's statement the inventory, whatever the prefix but baseline.
func (r *run) snapshotsRelation(ctx context.Context, scope snapshot.Scope) (_ string, err error) {
	readable := &snapshot.Choice{}
	var unreadable []archive.Ref
	if scope == snapshot.Baseline || r.selector == nil {
		readable.Snapshots, err = r.snapshotsOf(ctx, scope)
	} else {
		readable, unreadable, err = r.selector.Inventory(ctx)
	}
	if err != nil {
		return "", err
	}
	r.notices.Add(readable.Notices...)
	rows := snapshotRows(readable.Snapshots)
	if r.use().has("hours") {
		err = r.addHours(ctx, rows)
	}
	return describeSnapshots(rows, unreadable), err
}

func describeSnapshots(readable []snapshotRow, unreadable []archive.Ref) string {
	var rows []map[string]any
	for _, m := range readable {
		row := map[string]any{"cluster": m.Cluster, "snapshot_ts": m.Time}
		for _, column := range snapshotColumns {
			if value := column.value(m); value != "" {
				row[column.name] = value
			}
		}
		rows = append(rows, row)
	}
	for _, ref := range unreadable {
		rows = append(rows, map[string]any{"cluster": ref.Cluster, "snapshot_ts": ref.Time, "status": "unreadable"})
	}
	return selectRows(new(snapshotsTable()), rows)
}

// selectRows hands DuckDB the rows as one JSON text, which it reads many times faster than as many VALUES.
// The text is a column, because of a constant the planner would make every value, at many times the memory.
func selectRows(table *schema.Table, rows []map[string]any) string {
	var shape []string
	for _, column := range slices.Concat(table.Columns, schema.PartitionColumns()) {
		shape = append(shape, fmt.Sprintf("%q: %q", column.Name, column.Type))
	}
	text, _ := json.Marshal(append([]map[string]any{}, rows...)) // Text, numbers and lists of text always encode.
	return fmt.Sprintf("SELECT unnest(from_json(text, '[{%s}]'), max_depth := 2) FROM (VALUES (%s)) given (text)", strings.Join(shape, ", "), sqltext.Quote(string(text)))
}
