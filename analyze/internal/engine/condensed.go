package engine

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/config"
	"kubesnap/internal/lists"
	"kubesnap/internal/tablefile"
	"kubesnap/schema"
)

// Condensed names the table that stands in for the pods.
type Condensed string

// ByNodes keeps the pods' namespaces and groups of nodes, and ByWorkload their workloads.
const (
	ByNodes    Condensed = "condensed_pods"
	ByWorkload Condensed = "condensed_replicas"
)

// Condense has a statement read the condensed tables of the snapshots that have them. Their rows stand for several
// nodes or pods, which it must count with {{members}}, and the columns that they lack are NULL. For "" it does nothing.
func (s Statement) Condense(by Condensed) Statement {
	s.condensed = by
	return s
}

// standIn is how a table's rows are selected from a condensed one.
type standIn struct {
	// rows adds those columns to its own, and unnest is the one of its lists that gives a row for each item.
	rows, unnest string
	columns      []string
	isOfNodes    bool
}

var standIns = map[string]standIn{
	"nodes":          {rows: "name AS uid", columns: []string{"uid"}, isOfNodes: true},
	"node_resources": {"name AS node_uid, item.key AS resource, item.value::DOUBLE AS alloc", "map_entries(extended_resources)", []string{"node_uid", "resource", "alloc"}, true},
	"node_taints":    {"name AS node_uid, item AS key", "taint_keys", []string{"node_uid", "key"}, true},
	"pods":           {},
	"pod_resources":  {"uid AS pod_uid, item.key AS resource, item.value::DOUBLE AS req", "map_entries(extended_resources)", []string{"pod_uid", "resource", "req"}, false},
	"pod_volumes":    {"uid AS pod_uid, item AS claim_name", "claim_names", []string{"pod_uid", "claim_name"}, false},
}

// hasCondensed reports whether a snapshot's condensed tables give the same answers as its others.
func hasCondensed(m *archive.Manifest) bool {
	for _, name := range []string{"condensed_nodes", string(ByNodes), string(ByWorkload)} {
		file, stored := m.File(name)
		if table := schema.TableNamed(name); !stored || file.Rules != len(table.Corrections) || len(file.Columns) < len(table.Columns) {
			return false
		}
	}
	// Devices that DRA serves belong to single nodes and pods.
	return !slices.ContainsFunc([]string{"devices", "device_requests", "device_allocations"}, func(name string) bool {
		file, stored := m.File(name)
		return file.Rows > 0 || !stored && tablefile.Collected(schema.TableNamed(name), m)
	})
}

// condensing returns the test for the snapshots that a statement reads condensed. A site's own rules for pools, zones or
// columns apply to single nodes and pods, so with those there are none.
func (e *Engine) condensing(by Condensed) func(*archive.Manifest) bool {
	hasOwnColumns := slices.ContainsFunc(schema.Tables(), func(table *schema.Table) bool { return len(e.extension(table, true).Columns) > 0 })
	if by == "" || hasOwnColumns || !reflect.DeepEqual(e.siteLabels, config.NodeLabels{}) {
		return func(*archive.Manifest) bool { return false }
	}
	return hasCondensed
}

// condensedRelation is stored with a column members, and with rows from a condensed table where it can be.
func (r *run) condensedRelation(ctx context.Context, table *schema.Table, snapshots []*archive.Manifest) (string, error) {
	isCondensed := r.condensing(r.condensed)
	whole, condensed := snapshot.Filter(snapshots, func(m *archive.Manifest) bool { return !isCondensed(m) }), snapshot.Filter(snapshots, isCondensed)
	var selects []string
	if len(whole) > 0 || len(condensed) == 0 {
		rows, err := r.stored(ctx, table, whole)
		if err == nil {
			rows, err = r.extended(ctx, table, rows, whole, true)
		}
		if err != nil {
			return "", err
		}
		selects = append(selects, "SELECT *, 1::BIGINT AS members FROM ("+rows+")")
	}
	if len(condensed) > 0 {
		rows, err := r.standingIn(ctx, table, condensed)
		if err != nil {
			return "", err
		}
		selects = append(selects, rows)
	}
	return strings.Join(selects, " UNION ALL "), nil
}

func (r *run) standingIn(ctx context.Context, table *schema.Table, snapshots []*archive.Manifest) (string, error) {
	how, source := standIns[table.Name], schema.TableNamed(string(r.condensed))
	if how.isOfNodes {
		source = schema.TableNamed("condensed_nodes")
	}
	rows, err := r.stored(ctx, source, snapshots)
	present := slices.Concat(how.columns, lists.Map(source.Columns, func(column schema.Column) string { return column.Name }))
	if how.unnest != "" {
		rows = fmt.Sprintf("SELECT *, unnest(%s) AS item FROM (%s)", how.unnest, rows)
	}
	if how.rows != "" {
		rows = fmt.Sprintf("SELECT *, %s FROM (%s)", how.rows, rows)
	}
	return fmt.Sprintf("SELECT %s, cluster, snapshot_ts, members FROM (%s)", projection(table.Columns, present), rows), err
}
