// Package schema declares every kubesnap table once: its columns, their
// descriptions, and how a Kubernetes object becomes its rows. The Parquet
// files, the SQL views and the reference docs all derive from it.
package schema

import "slices"

// Type is the SQL type of a column, spelled as DuckDB spells it.
type Type string

// The column types.
const (
	Text      Type = "VARCHAR"
	Integer   Type = "INTEGER"
	BigInt    Type = "BIGINT"
	Double    Type = "DOUBLE"
	Timestamp Type = "TIMESTAMP"
	JSON      Type = "JSON"
	TextList  Type = "VARCHAR[]"
	TextMap   Type = "MAP(VARCHAR, VARCHAR)"
)

// Column is one column of a table. Any column may be NULL.
type Column struct {
	Name string
	Type Type
	Doc  string
}

// Table is one stored table.
type Table struct {
	Name string
	Doc  string
	// Columns are those stored in the file. Queries see PartitionColumns after them.
	Columns []Column
	// Needs are the kinds that the rows are made from. The objects table names none.
	Needs []Kind
	// Union says that each of Needs gives rows of its own, so a dump that holds
	// only some of them still fills the table.
	Union bool
	// AlsoFrom are optional kinds that add rows where a snapshot has them. The table is complete without them.
	AlsoFrom []Kind
	// Parent is set for a table that details the rows of another.
	Parent *Parent
	// Corrections has an entry for each version of the table's rules after the first:
	// the columns whose values it changed. A manifest records how many a file has had.
	Corrections [][]string

	// lenient is set for a table that stored snapshots of its kind may lack.
	// Like the tables of optional kinds, it fails no object: what it cannot read is NULL.
	// Otherwise deriving it could fail on an object that is already stored.
	lenient bool
	// rows emits the table's rows for an object of a kind in Needs. It is nil
	// for a table that the finishing pass fills.
	rows func(*object, Emit)
}

// Parent says that Column holds the uid of a row of Table.
type Parent struct {
	Table  string
	Column string
}

// PartitionColumns returns the columns that end every table. They come from a
// file's path and are not stored in it.
func PartitionColumns() []Column {
	return []Column{
		{"cluster", Text, "Name of the cluster in the archive"},
		{"snapshot_ts", BigInt, "Time of the snapshot, in epoch seconds"},
	}
}

// TimeColumn returns the column that follows those in snapshots and in the history tables. It is not stored either.
func TimeColumn() Column {
	return Column{"snapshot_time", Timestamp, "The same time in UTC, for date functions. Only snapshots and the history tables have it"}
}

// Tables returns every stored table, in the order of the reference docs.
func Tables() []*Table {
	return slices.Clone(tables)
}

// TableNamed returns the table with that name, or nil.
func TableNamed(name string) *Table {
	for _, table := range tables {
		if table.Name == name {
			return table
		}
	}
	return nil
}

// HasColumn reports whether the table stores a column with that name.
func (t *Table) HasColumn(name string) bool {
	return t.position(name) >= 0
}

var tables = []*Table{
	podsTable, podLabelsTable, jobsTable, jobLabelsTable, nodesTable, nodeLabelsTable, nodeTaintsTable, objectsTable,
	containersTable, podResourcesTable, nodeResourcesTable, podTolerationsTable, nodeConditionsTable,
	cronJobsTable, cronJobLabelsTable, workloadsTable, servicesTable, servicePodsTable,
	namespacesTable, eventsTable, volumeClaimsTable, volumesTable, quotasTable, autoscalersTable, disruptionBudgetsTable,
	computeClassesTable, computeClassPrioritiesTable, podUsageTable, nodeUsageTable,
	deviceClassesTable, devicesTable, resourceClaimsTable, deviceRequestsTable, deviceAllocationsTable, resourceClaimTemplatesTable, podResourceClaimsTable,
	nodePoolsTable, nodePoolResourcesTable, nodeClaimsTable, podVolumesTable, volumeAttachmentsTable, csiDriversTable, storageCapacitiesTable,
	rolloutsTable, replicationControllersTable, ingressesTable, verticalAutoscalersTable, verticalRecommendationsTable,
	disruptionBudgetPodsTable, limitRangesTable, containerUsageTable, podShapesTable,
	condensedNodesTable, condensedPodsTable, condensedReplicasTable,
}

// Redacted is what a stored object holds in place of a masked value or word.
const Redacted = "[redacted]"
