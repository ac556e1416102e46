package engine

import (
	"context"
	"slices"
	"strings"

	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/hint"
	"kubesnap/internal/human"
	"kubesnap/internal/sqltext"
	"kubesnap/schema"
)

const objectsName = "objects"

// covering returns the snapshots that have a table. Only a user's statement is told of those that do not.
func (r *run) covering(table *schema.Table, snapshots []*archive.Manifest, scope snapshot.Scope, namespaces []string) ([]*archive.Manifest, error) {
	if r.selector == nil {
		return snapshot.Having(table, snapshots), nil
	}
	have, notices, err := snapshot.Covering(table, snapshots, scope, namespaces)
	r.notices.Add(notices...)
	if err != nil && scope != snapshot.History {
		err = hint.ChooseSnapshotOrHistory.Add(err, table.Name)
	}
	return have, err
}

func (r *run) noticeUnknownTotals(snapshots []*archive.Manifest) {
	unknown := snapshot.Notice{Code: snapshot.NodeTotalsUnknown}
	for _, m := range snapshots {
		if omissions := snapshot.OmissionsIn(m, nil, snapshot.PodKind); omissions != nil {
			unknown.Include(m, omissions)
		}
	}
	r.notices.AddIfAny(unknown)
}

// noticeUncollectedKinds keeps `WHERE kind = 'Service'` from passing for none, in a
// snapshot that has no record of services.
func (r *run) noticeUncollectedKinds(table *schema.Table, snapshots []*archive.Manifest) {
	if table.Name != objectsName {
		return
	}
	for _, name := range kindsNamed(slices.Concat(r.definitions, r.statement.Tokens)) {
		partly := snapshot.Notice{Code: snapshot.PartlyCollected, Subject: objectsName}
		for _, m := range snapshots {
			if omissions := snapshot.OmissionsIn(m, m.Namespaces, kindsCalled(m, name)...); omissions != nil {
				partly.Include(m, omissions)
			}
		}
		r.notices.AddIfAny(partly)
	}
}

// kindsNamed returns the texts that follow `kind =` or `kind IN`, and the usual kinds' names wherever they stand.
func kindsNamed(tokens []sqltext.Token) (names []string) {
	isUsual := map[string]bool{}
	for _, resource := range schema.Resources() {
		isUsual[resource.Kind.Name] = true
	}
	compared := false
	for i, token := range tokens {
		switch {
		case token.Kind == sqltext.String:
			if (compared || isUsual[token.Text]) && !slices.Contains(names, token.Text) {
				names = append(names, token.Text)
			}
			compared = compared && !tokens[i-1].Is("=")
		case i > 0 && tokens[i-1].IsName() && strings.EqualFold(tokens[i-1].Text, "kind"):
			compared = token.Is("=", "IN")
		default:
			compared = compared && token.Is("=", "(", ",")
		}
	}
	return names
}

// kindsCalled returns the kinds of that name, in any group, of which the snapshot
// has a record. If there is none, it returns one that it has no record of.
func kindsCalled(m *archive.Manifest, name string) (kinds []schema.Kind) {
	for _, status := range m.Kinds {
		if status.Kind == name && status.Outcome != archive.NotInDump {
			kinds = append(kinds, schema.Kind{Group: status.Group, Name: name})
		}
	}
	if len(kinds) == 0 {
		return []schema.Kind{{Name: name}}
	}
	return kinds
}

// noticeMistypedNamespaces keeps a slip from passing for an empty namespace.
// What stops it will stop the statement too, which reports it.
func (r *run) noticeMistypedNamespaces(ctx context.Context, table *schema.Table, snapshots []*archive.Manifest) {
	table = snapshot.NamespacedTable(table)
	if table == nil || len(r.namespaces()) == 0 {
		return
	}
	stored, _ := r.stored(ctx, table, snapshots)
	var present []string
	_ = eachRow(ctx, r.db, "SELECT DISTINCT namespace FROM ("+stored+") ORDER BY 1", func(name string) { present = append(present, name) })
	for _, asked := range r.namespaces() {
		if meant := human.Nearest(asked, present); meant != "" && !slices.Contains(present, asked) {
			r.notices.Add(snapshot.Notice{Code: snapshot.NamespaceMistyped, Subject: table.Name, Names: []string{asked, meant}})
		}
	}
}
