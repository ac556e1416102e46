package engine

import (
	"context"
	"slices"

	"kubesnap/analyze/internal/duck"
	"kubesnap/analyze/internal/snapshot"
	"kubesnap/analyze/internal/sqltext"
	"kubesnap/analyze/internal/value"
	"kubesnap/internal/archive"
	"kubesnap/internal/hint"
	"kubesnap/internal/human"
	"kubesnap/schema"
)

const objectsName = "objects"

// covering returns the snapshots that have a table. Only a user's statement is told of those that do not.
func (r *run) covering(table *schema.Table, snapshots []*archive.Manifest, scope snapshot.Scope, namespaces []string) ([]*archive.Manifest, error) {
	if r.selector == nil {
		return snapshot.Having(table, snapshots), nil
	}
	have, notices, err := snapshot.Covering(table, snapshots, scope, namespaces)
	if r.notices.Add(notices...); err != nil && scope != snapshot.History {
		err = hint.ChooseSnapshotOrHistory.Add(err, table.Name)
	}
	return have, err
}

func (r *run) noticeUnknownTotals(snapshots []*archive.Manifest) {
	unknown := snapshot.Notice{Code: snapshot.NodeTotalsUnknown}
	for _, m := range snapshots {
		if gaps := snapshot.GapsIn(m, nil, snapshot.PodKind); gaps != nil {
			unknown.Include(m, gaps)
		}
	}
	r.notices.AddIfAny(unknown)
}

// noticeUncollectedKinds keeps `WHERE kind = 'Service'` from passing for none, in a
// snapshot that has no record of services.
func (r *run) noticeUncollectedKinds(table *schema.Table, snapshots []*archive.Manifest) {
	for _, resource := range schema.Resources() {
		if table.Name != objectsName || !slices.ContainsFunc(r.statement.Tokens, func(t sqltext.Token) bool {
			return t.Kind == sqltext.String && t.Text == resource.Kind.Name
		}) {
			continue
		}
		partly := snapshot.Notice{Code: snapshot.PartlyCollected, Subject: objectsName}
		for _, m := range snapshots {
			if gaps := snapshot.GapsIn(m, m.Namespaces, resource.Kind); gaps != nil {
				partly.Include(m, gaps)
			}
		}
		r.notices.AddIfAny(partly)
	}
}

// noticeMistypedNamespaces keeps a slip from passing for an empty namespace.
// What stops it will stop the statement too, which reports it.
func (r *run) noticeMistypedNamespaces(ctx context.Context, table *schema.Table, snapshots []*archive.Manifest) {
	if table = snapshot.NamespacedTable(table); table == nil || len(r.namespaces()) == 0 {
		return
	}
	stored, _ := r.stored(ctx, table, snapshots)
	var present []string
	_ = r.conn.Query(ctx, "SELECT DISTINCT namespace FROM ("+stored+") ORDER BY 1", func(rows *duck.Rows) error {
		return rows.Each(func(row []any) error {
			present = append(present, value.Text(row[0]))
			return nil
		})
	})
	for _, asked := range r.namespaces() {
		if meant := human.Nearest(asked, present); meant != "" && !slices.Contains(present, asked) {
			r.notices.Add(snapshot.Notice{Code: snapshot.NamespaceMistyped, Subject: table.Name, Names: []string{asked, meant}})
		}
	}
}
