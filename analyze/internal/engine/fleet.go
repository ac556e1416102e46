package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/sqltext"
	"kubesnap/schema"
)

// Batches divides a fleet's snapshots into those that one statement can take together. They have the same tables, because a
// statement goes by whether any of its snapshots has one, and no more nodes between them than are quick to hold in memory.
func Batches(snapshots []*archive.Manifest) (batches [][]*archive.Manifest) {
	const mostNodes = 100_000
	open, nodes := map[string]int{}, map[int]int64{}
	for _, m := range snapshots {
		var tables string
		for _, table := range schema.Tables() {
			if some, _ := snapshot.CoverTable(m, table, m.Namespaces); some {
				tables += table.Name + " "
			}
		}
		at, found := open[tables]
		if !found || nodes[at] >= mostNodes {
			at, batches = len(batches), append(batches, nil)
		}
		file, _ := m.File("nodes")
		open[tables], nodes[at], batches[at] = at, nodes[at]+file.Rows, append(batches[at], m)
	}
	return batches
}

// runForEachCluster asks one of our saved queries of each cluster alone, and gives all the rows as one result, with a last
// column cluster. A cluster that cannot answer is left out with a notice, unless none can. A query that has such a column
// already keeps the clusters apart by itself, and is run as it is.
func (e *Engine) runForEachCluster(ctx context.Context, script Script, all *snapshot.Selector, read func(*Rows) error) error {
	periods, err := all.Periods(ctx, true)
	if err := cmp.Or(err, e.ready()); err != nil {
		return err
	}
	const table = `temp."each cluster"`
	defer func() { _ = e.db.Exec(context.WithoutCancel(ctx), "DROP TABLE IF EXISTS "+table) }() // If it stays, creating it again fails aloud.
	into, answered, hasCluster := "CREATE TEMP TABLE "+table+" AS ", false, false
	var firstError error
	for _, period := range periods {
		selection := all.Selection
		selection.Cluster, selection.AllClusters = period.Cluster, false
		selector, notices := all.With(selection), snapshot.Notices{}
		r := e.NoticingIn(&notices).userRun(ctx, sqltext.Statements(script.Text)[0], selector, script.BuiltIn)
		err := r.executeConsistently(ctx, func() error {
			hasCluster = !answered && e.db.Exec(ctx, "DESCRIBE SELECT cluster FROM ("+r.statement.Text+"\n)") == nil
			if hasCluster {
				return nil
			}
			return e.db.Exec(ctx, fmt.Sprintf("%sSELECT *, %s AS cluster FROM (%s\n)", into, sqltext.Quote(selector.Cluster), r.statement.Text))
		})
		if hasCluster {
			*e.notices = nil
			return e.runScript(ctx, script, all, read)
		}
		e.Notice(slices.DeleteFunc(notices, func(n snapshot.Notice) bool { return n.Code == snapshot.Chosen || n.Code == snapshot.ChosenMoment })...)
		if _, lacksTable := errors.AsType[*snapshot.NotCollectedError](err); lacksTable || errors.Is(err, archive.ErrNoSnapshot) {
			firstError = cmp.Or(firstError, err)
			e.notices.Add(snapshot.Notice{Code: snapshot.ClusterCannotAnswer, Subject: selector.Cluster, Err: err})
		} else if err != nil {
			return err
		} else {
			into, answered = "INSERT INTO "+table+" ", true
			e.notices.Add(selector.Unused()...)
		}
	}
	if !answered {
		*e.notices = nil
		return firstError
	}
	script.Text = "FROM " + table
	return e.runScript(ctx, script, all.With(all.Selection), read)
}
