package compare

import (
	"context"
	"iter"
	"slices"

	"kubesnap/analyze/change"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/schema"
)

// tables are one snapshot's rows. They give what depends on other objects or on the user's
// settings, such as a pod's workload and a node's pool, and they say which pods are worth parsing.
type tables struct {
	nodes     map[string]*Node
	pods      []podRow
	workloads map[change.Subject]*Pods
	events    []eventRow
}

type nodeRow struct {
	SnapshotTS, Sequence int64
	Name                 string
	Node
}

type podRow struct {
	SnapshotTS, CreationTS, Digest                   int64
	Namespace, Name, UID, WorkloadKind, WorkloadName string
	IsTroubled                                       bool
}

type eventRow struct {
	SnapshotTS           int64
	Namespace, Name, UID string
	Event
}

// parameters is what the statements' templates see.
type parameters struct {
	Options
	// Prefix opens the names of the tables, such as "history.".
	Prefix string
	// Events are the kinds and reasons of those that show a change.
	Events []string
}

// Statements returns the SQL that a comparison of those snapshots reads.
func (o Options) Statements(inputs engine.Inputs, prefix string) (statements []engine.Statement) {
	add := func(name string, isRead bool) {
		if isRead {
			statements = append(statements, inputs.Statement(name, parameters{o, prefix, reportedEvents()}))
		}
	}
	add("compare_objects", o.Name != "")
	add("compare_nodes", slices.Contains(o.kinds(), snapshot.NodeKind))
	add("compare_workloads", o.Name == "" || o.MayOwnPods())
	add("compare_pods", slices.Contains(o.kinds(), snapshot.PodKind))
	add("compare_events", true)
	return statements
}

// batches groups the snapshots so that a long history needs few statements, and a large cluster little memory.
func (c *comparer) batches() (batches [][]*archive.Manifest) {
	const mostRows, rowsPerFile = 20_000, 200
	rows := int64(mostRows)
	for _, m := range c.period.Snapshots {
		file, _ := m.File("objects")
		if c.Name != "" || c.NetOnly {
			file.Rows /= 100 // Only a few of them are selected.
		}
		if rows+file.Rows > mostRows || batches == nil {
			batches, rows = append(batches, nil), 0
		}
		rows += file.Rows + rowsPerFile
		batches[len(batches)-1] = append(batches[len(batches)-1], m)
	}
	return batches
}

// batch is some snapshots, with their rows by their times.
type batch struct {
	snapshots []*archive.Manifest
	tables    map[int64]*tables
}

// readAhead has DuckDB read each batch while the one before is compared. Nothing else may run a statement meanwhile.
func (c *comparer) readAhead(ctx context.Context) iter.Seq2[batch, error] {
	return func(yield func(batch, error) bool) {
		ctx, stop := context.WithCancel(ctx)
		read := make(chan batch)
		reader := *c
		reader.period.recording.watched = map[schema.Kind][]Stretch{} // That is filled as it is asked.
		var err error
		go func() {
			defer close(read)
			for _, snapshots := range reader.batches() {
				next := batch{snapshots: snapshots}
				if next.tables, err = reader.readTables(ctx, snapshots); err != nil {
					return
				}
				read <- next
			}
		}()
		defer func() {
			stop()
			for range read { // This waits for the reader to end.
			}
		}()
		for next := range read {
			if !yield(next, nil) {
				return
			}
		}
		if err != nil {
			yield(batch{}, err)
		}
	}
}

// readTables returns the rows of each snapshot, by its time.
func (c *comparer) readTables(ctx context.Context, batch []*archive.Manifest) (map[int64]*tables, error) {
	of := map[int64]*tables{}
	for _, m := range batch {
		of[m.Time] = &tables{nodes: map[string]*Node{}, workloads: map[change.Subject]*Pods{}}
	}
	// needing returns the snapshots in which a kind has objects that the journal does not give.
	needing := func(kind schema.Kind) []*archive.Manifest {
		return snapshot.Filter(batch, func(m *archive.Manifest) bool { return c.mustList(kind, m) && hasAny(m, kind) })
	}
	withSums := needing(snapshot.PodKind)
	if c.Name != "" { // The timeline of a workload sums up its pods at every snapshot.
		withSums = snapshot.Filter(batch, func(m *archive.Manifest) bool { return c.MayOwnPods() && hasAny(m, snapshot.PodKind) })
	}
	type workloadRow struct {
		change.Subject
		Pods
	}
	if err := readRows(ctx, c, "compare_nodes", needing(snapshot.NodeKind), func(row nodeRow) { of[row.SnapshotTS].nodes[row.Name] = &row.Node }); err != nil {
		return nil, err
	}
	if err := readRows(ctx, c, "compare_workloads", withSums, func(row workloadRow) { of[row.SnapshotTS].workloads[row.Subject] = &row.Pods }); err != nil {
		return nil, err
	}
	if err := readRows(ctx, c, "compare_pods", needing(snapshot.PodKind), func(row podRow) { of[row.SnapshotTS].pods = append(of[row.SnapshotTS].pods, row) }); err != nil {
		return nil, err
	}
	return of, readRows(ctx, c, "compare_events", needing(eventKind), func(row eventRow) { of[row.SnapshotTS].events = append(of[row.SnapshotTS].events, row) })
}

func hasAny(m *archive.Manifest, kind schema.Kind) bool {
	return snapshot.Cover(m, kind, m.Namespaces).Status.Objects > 0
}

func readRows[T any](ctx context.Context, c *comparer, name string, snapshots []*archive.Manifest, visit func(T)) error {
	if len(snapshots) == 0 {
		return nil
	}
	return engine.Each(ctx, c.engine, engine.Inputs{History: snapshots}.Statement(name, parameters{c.Options, "history.", reportedEvents()}).InParts(), visit)
}

// describeRecordedNodes reads the row of each recorded state of a node, so that its pool follows the same rule as in a snapshot.
func (c *comparer) describeRecordedNodes(ctx context.Context) error {
	c.recordedNodes = map[int64]*Node{}
	segments := snapshot.Filter(c.period.recording.segments, func(m *archive.Manifest) bool { return len(m.Files) > 0 })
	if len(segments) == 0 || !slices.Contains(c.kinds, snapshot.NodeKind) {
		return nil
	}
	statement := engine.Inputs{Replay: &archive.Replay{Segments: segments}}.Statement("compare_recorded_nodes", c.Options)
	return engine.Each(ctx, c.engine, statement, func(row nodeRow) { c.recordedNodes[row.Sequence] = &row.Node })
}
