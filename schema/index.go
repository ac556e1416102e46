package schema

import (
	"slices"
	"strings"
)

// Index settles the columns that depend on other objects, so that the order of
// the input never matters. Add every object to it; then give Settle each row of
// the Unsettled tables, in the order of Tables, and call Finish. The zero value is ready.
type Index struct {
	// Only, if set, is the one table whose rows are wanted.
	Only *Table

	owners    ownerIndex
	selectors selectorIndex
	presence  presenceIndex
	// measured has the uid of each pod and node that metrics may name.
	measured map[reference]string
	// condenser is nil if none of its rows are wanted.
	condenser *condenser
}

type reference struct {
	namespace string
	owner
}

func (o *object) noteRelations() {
	switch {
	case o.Kind == podKind:
		o.owner = o.controller()
		o.inferredOwner = o.inferOwnerOf(o.owner)
	case isGoBetween(o.Kind):
		o.owner = o.controller()
		if o.owner.name == "" && o.Kind == replicationControllerKind {
			o.owner = o.deploymentConfig()
		}
	case o.Kind == serviceKind:
		o.selector = o.serviceSelector()
	case o.Kind == disruptionBudgetKind:
		o.selector = o.budgetSelector()
	}
	o.ready = o.readyReplicas()
}

func (ix *Index) start() {
	if ix.measured == nil {
		*ix = Index{ix.Only, newOwnerIndex(), selectorIndex{}, presenceIndex{owners: map[reference]bool{}}, map[reference]string{}, nil}
		if ix.Only == nil || ix.Only.IsCondensed() {
			ix.condenser = newCondenser()
		}
	}
}

// Add records what other objects' rows may need to know of this one.
func (ix *Index) Add(o *Object) {
	ix.start()
	ix.owners.add(o)
	ix.presence.add(o)
	if ix.condenser != nil {
		ix.condenser.add(o)
	}
	switch {
	case o.selector != nil:
		ix.selectors.add(o.Namespace, o.selector)
	case o.Kind == nodeKind:
		ix.measured[reference{"", owner{nodeKind, o.Name}}] = o.UID
	case o.Kind == podMetricsKind:
		ix.measured[reference{o.Namespace, owner{podKind, o.Name}}] = ""
	}
}

// Unsettled reports whether the table's rows must pass through Index.Settle.
func (t *Table) Unsettled() bool {
	return t == podsTable || t == podUsageTable || t == containerUsageTable || t == nodeUsageTable
}

// Settle completes a row and emits it, with any rows that follow from it.
func (ix *Index) Settle(table *Table, row Row, emit Emit) {
	cell := func(name string) *Value { return &row[table.position(name)] }
	switch table {
	case podsTable:
		ix.settlePod(cell, emit)
		if ix.condenser != nil {
			ix.condenser.settlePod(row, emit)
		}
	case podUsageTable, containerUsageTable:
		*cell("pod_uid") = optionalText(ix.measured[reference{cell("namespace").Text, owner{podKind, cell("pod_name").Text}}])
	case nodeUsageTable:
		*cell("node_uid") = optionalText(ix.measured[reference{"", owner{nodeKind, cell("node_name").Text}}])
	}
	emit(table, row)
}

// Finish emits the rows that sum up all the others.
func (ix *Index) Finish(emit Emit) {
	if ix.condenser != nil {
		ix.condenser.emit(emit)
	}
}

func (t *Table) position(column string) int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == column })
}

func (ix *Index) settlePod(cell func(string) *Value, emit Emit) {
	uid := cell("uid").Text
	pod := reference{cell("namespace").Text, owner{podKind, cell("name").Text}}
	if _, wanted := ix.measured[pod]; wanted {
		ix.measured[reference{strings.Clone(pod.namespace), owner{podKind, strings.Clone(pod.name)}}] = strings.Clone(uid)
	}

	kind, name := cell("workload_kind"), cell("workload_name")
	kindName, group, _ := strings.Cut(kind.Text, ".")
	workload := ix.owners.workloadOf(pod, owner{Kind{group, kindName}, name.Text})
	*kind, *name = text(workload.kind.Name), text(workload.name)

	ix.selectors.emitMatches(pod.namespace, uid, cell("labels").List, emit)
}
