package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"kubesnap/analyze/internal/derive/custom"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/sqltext"
	"kubesnap/schema"
	"kubesnap/sql"
)

// recordedTable is a table of what lies between snapshots. Whatever its prefix, it covers the period of a history.
type recordedTable struct {
	*schema.Table
	// selects returns those that between them have a cluster's rows.
	selects func(*run, context.Context, snapshot.Period) ([]string, error)
}

func recordedTables() []recordedTable {
	return []recordedTable{
		{schema.Changes(), (*run).selectChanges}, {podRunsTable, (*run).selectPodRuns}, {schema.UsageWindows(), (*run).selectUsage},
		{recordingsTable, (*run).selectRecordings}, {recordingGapsTable, (*run).selectGaps},
	}
}

var podRunsTable = &schema.Table{
	Name: "pod_runs", Doc: "One row per pod that was on a node during a recording or an imported audit log, however briefly.",
	Columns: []schema.Column{
		{Name: "uid", Type: schema.Text, Doc: "Unique id of the pod"},
		{Name: "namespace", Type: schema.Text, Doc: "Its namespace"},
		{Name: "name", Type: schema.Text, Doc: "Its name"},
		{Name: "node_name", Type: schema.Text, Doc: "Its node"},
		{Name: "workload_kind", Type: schema.Text, Doc: "Kind of its top-level owner, as far as the pod itself tells"},
		{Name: "workload_name", Type: schema.Text, Doc: "Name of that owner"},
		{Name: "start_ts", Type: schema.BigInt, Doc: "When it got the node, which may be before the recording began"},
		{Name: "end_ts", Type: schema.BigInt, Doc: "When it gave up its room; NULL if it still had it at the end of the period"},
		{Name: "end_reason", Type: schema.Text, Doc: "finished, deleted, or unrecorded if it ended at some time after end_ts, while nothing was recorded"},
		{Name: "cpu_eff", Type: schema.Double, Doc: "Its last effective request, in cores"},
		{Name: "mem_eff", Type: schema.Double, Doc: "The same in bytes of memory"},
		{Name: "gpu_eff", Type: schema.Double, Doc: "The same in nvidia.com/gpu"},
	},
}

var recordingsTable = &schema.Table{
	Name: "recordings", Doc: "One row per stretch of time that 'kubesnap record' or an imported audit log covers. Its snapshot is the one that it starts from.",
	Columns: []schema.Column{
		{Name: "start_ts", Type: schema.BigInt, Doc: "Its first second"},
		{Name: "end_ts", Type: schema.BigInt, Doc: "Its last"},
		{Name: "changes", Type: schema.BigInt, Doc: "Number of changes"},
		{Name: "bytes", Type: schema.BigInt, Doc: "Size of its Parquet files"},
	},
}

var recordingGapsTable = &schema.Table{
	Name: "recording_gaps", Doc: "One row per time, within or between recordings, in which the state of a kind is not known.",
	Columns: []schema.Column{
		{Name: "start_ts", Type: schema.BigInt, Doc: "Its first second"},
		{Name: "end_ts", Type: schema.BigInt, Doc: "Its last"},
		{Name: "kind", Type: schema.Text, Doc: "Such as Pod or Deployment.apps; NULL for every kind"},
		{Name: "reason", Type: schema.Text, Doc: "What happened"},
	},
}

func (r *run) recordedRelation(ctx context.Context, table recordedTable) (string, error) {
	isInventory := table.Table == recordingsTable || table.Table == recordingGapsTable
	periods, err := r.given.Periods, error(nil)
	if r.selector != nil {
		periods, err = r.selector.Periods(ctx, isInventory)
	}
	var selects []string
	for i := 0; i < len(periods) && err == nil; i++ {
		var own []string
		own, err = table.selects(r, ctx, periods[i])
		selects = append(selects, own...)
		if own == nil && !isInventory {
			r.notices.Add(snapshot.Notice{Code: snapshot.NotRecorded, Subject: table.Name, Names: []string{periods[i].Cluster}})
		}
	}
	relation := cmp.Or(strings.Join(selects, " UNION ALL "), noRows(table.Table))
	if namespaces := r.namespaces(); len(namespaces) > 0 && !isInventory {
		relation = fmt.Sprintf("FROM (%s) WHERE namespace IN (%s) OR namespace IS NULL", relation, sqltext.QuoteAll(namespaces))
	}
	return relation, err
}

// recordingOf also reports the gaps within the period.
func (r *run) recordingOf(ctx context.Context, p snapshot.Period, table *schema.Table) (*archive.Recording, error) {
	recording, err := r.archive.Recording(ctx, p.Cluster, p.Start, p.End)
	if err != nil {
		return nil, err
	}
	gaps := recording.Gaps(p.Start, p.End)
	if table == podRunsTable {
		gaps = slices.DeleteFunc(gaps, func(gap archive.Gap) bool { return gap.Kind != "" && gap.Kind != snapshot.PodKind.Name })
	}
	if len(gaps) > 0 {
		r.notices.Add(snapshot.Notice{Code: snapshot.GapsInPeriod, Subject: table.Name, Names: []string{p.Cluster}, Time: gaps[0].Start})
	}
	return recording, nil
}

func (e *Engine) fromFiles(columns string, paths []string, cluster string, snapshotTS int64) string {
	return fmt.Sprintf("SELECT %s, %s AS cluster, %d::BIGINT AS snapshot_ts FROM %s", columns, sqltext.Quote(cluster), snapshotTS, e.readFiles(paths...))
}

// selectChanges gives each change the snapshot that its moment grows from.
func (r *run) selectChanges(ctx context.Context, p snapshot.Period) (selects []string, err error) {
	recording, err := r.recordingOf(ctx, p, schema.Changes())
	if err != nil {
		return nil, err
	}
	journal := r.archive.Journal()
	for segments := recording.Segments; len(segments) > 0 && err == nil; {
		base, columns := segments[0].Segment.Base, columnsOfChanges(segments)
		end := slices.IndexFunc(segments, func(m *archive.Manifest) bool {
			return m.Segment.Base != base || len(m.Files) > 0 && !slices.Equal(m.Files[0].Columns, columns)
		})
		if end < 0 {
			end = len(segments)
		}
		var paths []string
		paths, err = journal.Fetch(ctx, r.willRead(journal, segments[:end], schema.Changes()))
		if len(paths) == 0 {
			selects = append(selects, noRows(schema.Changes()))
		} else {
			selects = append(selects, r.fromFiles(projection(schema.Changes().Columns, columns), paths, p.Cluster, base)+fmt.Sprintf(" WHERE change_ts BETWEEN %d AND %d", p.Start, p.End))
		}
		segments = segments[end:]
	}
	return selects, err
}

// columnsOfChanges returns those of the first segment that has a file.
func columnsOfChanges(segments []*archive.Manifest) []string {
	for _, m := range segments {
		if len(m.Files) > 0 {
			return m.Files[0].Columns
		}
	}
	return nil
}

func (r *run) selectPodRuns(ctx context.Context, p snapshot.Period) ([]string, error) {
	recording, err := r.recordingOf(ctx, p, podRunsTable)
	if err != nil {
		return nil, err
	}
	var states []string
	replays := recording.Replays()
	for _, replay := range replays {
		paths, err := r.deriver.States(ctx, schema.TableNamed("pods"), custom.Job{}, replay)
		if err != nil {
			return nil, err
		}
		if len(paths) > 0 {
			ends := fmt.Sprintf("*, %d AS stretch_end, %d AS journal_end", replay.End, replays[len(replays)-1].End)
			states = append(states, r.fromFiles(ends, paths, p.Cluster, replay.BaseTime)+fmt.Sprintf(" WHERE change_ts <= %d", p.End))
		}
	}
	if states == nil {
		return nil, err
	}
	return []string{fmt.Sprintf("FROM (WITH pod_states AS (%s)\n%s) WHERE coalesce(end_ts, %d) >= %[3]d AND start_ts <= %d",
		strings.Join(states, " UNION ALL "), sql.Query("pod_runs"), p.Start, p.End)}, err
}

func (e *Engine) states(ctx context.Context, table string, replay *archive.Replay) (string, error) {
	own := e.extension(schema.TableNamed(table), true)
	own.Keys = nil
	paths, err := e.deriver.States(ctx, schema.TableNamed(table), own, replay)
	rows := e.fromFiles("*", paths, replay.Ref().Cluster, replay.BaseTime)
	if table == "nodes" {
		rows = withSiteLabels(e.siteLabels, rows)
	}
	for i, computed := range own.Table().Columns {
		rows = fmt.Sprintf("SELECT * EXCLUDE (%s) REPLACE (%[1]s AS %s) FROM (%s)", computed.Name, sqltext.Name(own.Columns[i].Name), rows)
	}
	return "(" + rows + ")", err
}

// selectUsage takes the windows that end within the period. Their snapshot_ts is that end.
func (r *run) selectUsage(ctx context.Context, p snapshot.Period) ([]string, error) {
	usage := r.archive.Usage()
	refs, err := usage.List(ctx, p.Cluster)
	if err != nil {
		return nil, err
	}
	windows, err := usage.Manifests(ctx, archive.Between(refs, archive.At(p.Start), archive.At(p.End)))
	if err != nil {
		return nil, err
	}
	paths, err := usage.Fetch(ctx, r.willRead(usage, windows, schema.UsageWindows()))
	if len(paths) == 0 {
		return nil, err
	}
	return []string{"SELECT * REPLACE (end_ts AS snapshot_ts) FROM (" + r.fromFiles("*", paths, p.Cluster, 0) + ")"}, err
}

func (r *run) selectRecordings(ctx context.Context, p snapshot.Period) ([]string, error) {
	segments, err := r.archive.Segments(ctx, p.Cluster, p.Start, p.End)
	var rows []map[string]any
	for _, stretch := range archive.Stretches(segments) {
		var changes, bytes int64
		for _, m := range stretch {
			file, _ := m.File(schema.Changes().Name)
			changes, bytes = changes+file.Rows, bytes+file.Bytes
		}
		rows = append(rows, map[string]any{
			"cluster": p.Cluster, "snapshot_ts": stretch[0].Segment.Base,
			"start_ts": stretch[0].Time, "end_ts": stretch[len(stretch)-1].Segment.End, "changes": changes, "bytes": bytes,
		})
	}
	return []string{selectRows(recordingsTable, rows)}, err
}

func (r *run) selectGaps(ctx context.Context, p snapshot.Period) ([]string, error) {
	recording, err := r.archive.Recording(ctx, p.Cluster, p.Start, p.End)
	if err != nil {
		return nil, err
	}
	var rows []map[string]any
	for _, gap := range recording.Gaps(p.Start, p.End) {
		rows = append(rows, map[string]any{"cluster": p.Cluster, "start_ts": gap.Start, "end_ts": gap.End, "kind": gap.Kind, "reason": gap.Reason})
	}
	return []string{selectRows(recordingGapsTable, rows)}, err
}
