package schema

import (
	"slices"
	"strings"
)

// Index settles the columns that depend on other objects, so that the order of
// the input never matters. Add every object to it; then give Settle each row of
// the Unsettled tables, in the order of Tables. The zero value is ready.
type Index struct {
	// owners has the owner of each ReplicaSet and Job, or the zero owner.
	owners map[reference]owner
	// services are filed under one label that their pods must have.
	services map[namespacedLabel][]service
	// measured has the uid of each pod and node that metrics may name.
	measured map[reference]string
}

type reference struct {
	namespace string
	owner
}

type namespacedLabel struct{ namespace, key, value string }

type service struct {
	uid      string
	selector []string
}

func (o *object) noteRelations() {
	switch {
	case isGoBetween(o.Kind):
		o.owner = o.controller()
	case o.Kind == serviceKind && !o.at("spec", "type").equals("ExternalName"):
		o.selector = o.at("spec", "selector").pairs()
	}
}

// Add records what other objects' rows may need to know of this one.
func (ix *Index) Add(o *Object) {
	if ix.owners == nil {
		*ix = Index{map[reference]owner{}, map[namespacedLabel][]service{}, map[reference]string{}}
	}
	switch {
	case isGoBetween(o.Kind):
		ix.owners[reference{o.Namespace, owner{o.Kind, o.Name}}] = o.owner
	case len(o.selector) > 0:
		ix.addService(o)
	case o.Kind == nodeKind:
		ix.measured[reference{"", owner{nodeKind, o.Name}}] = o.UID
	case o.Kind == podMetricsKind:
		ix.measured[reference{o.Namespace, owner{podKind, o.Name}}] = ""
	}
}

// addService picks the label that the fewest services are filed under, so a
// label that all of them share does not make matching quadratic.
func (ix *Index) addService(o *Object) {
	var rarest namespacedLabel
	for i := 0; i < len(o.selector); i += 2 {
		label := namespacedLabel{o.Namespace, o.selector[i], o.selector[i+1]}
		if i == 0 || len(ix.services[label]) < len(ix.services[rarest]) {
			rarest = label
		}
	}
	ix.services[rarest] = append(ix.services[rarest], service{o.UID, o.selector})
}

// Unsettled reports whether the table's rows must pass through Index.Settle.
func (t *Table) Unsettled() bool {
	return t == podsTable || t == podUsageTable || t == nodeUsageTable
}

// Settle completes a row and emits it, with any rows that follow from it.
func (ix *Index) Settle(table *Table, row Row, emit Emit) {
	cell := func(name string) *Value { return &row[table.position(name)] }
	switch table {
	case podsTable:
		ix.settlePod(cell, emit)
	case podUsageTable:
		*cell("pod_uid") = optionalText(ix.measured[reference{cell("namespace").Text, owner{podKind, cell("pod_name").Text}}])
	case nodeUsageTable:
		*cell("node_uid") = optionalText(ix.measured[reference{"", owner{nodeKind, cell("node_name").Text}}])
	}
	emit(table, row)
}

func (t *Table) position(column string) int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == column })
}

func (ix *Index) settlePod(cell func(string) *Value, emit Emit) {
	uid, labels := cell("uid").Text, cell("labels").List
	pod := reference{cell("namespace").Text, owner{podKind, cell("name").Text}}
	if _, wanted := ix.measured[pod]; wanted {
		ix.measured[reference{strings.Clone(pod.namespace), owner{podKind, strings.Clone(pod.name)}}] = strings.Clone(uid)
	}

	kind, name := cell("workload_kind"), cell("workload_name")
	kindName, group, _ := strings.Cut(kind.Text, ".")
	workload := owner{Kind{group, kindName}, name.Text}
	switch above, known := ix.owners[reference{pod.namespace, workload}]; {
	case workload.name == "" || workload.kind == nodeKind:
		workload = pod.owner
	case !known:
		workload = inferOwner(workload, labels, cell("creation_ts").Int)
	case above.name != "":
		workload = above
	}
	*kind, *name = text(workload.kind.Name), text(workload.name)

	for i := 0; i < len(labels) && len(ix.services) > 0; i += 2 {
		for _, s := range ix.services[namespacedLabel{pod.namespace, labels[i], labels[i+1]}] {
			if selects(s.selector, labels) {
				emit(servicePodsTable, Row{text(s.uid), text(uid)})
			}
		}
	}
}

func selects(selector, labels []string) bool {
	for i := 0; i < len(selector); i += 2 {
		if value, ok := lookup(labels, selector[i]); !ok || value != selector[i+1] {
			return false
		}
	}
	return true
}
