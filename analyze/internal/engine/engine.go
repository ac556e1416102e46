// Package engine runs SQL over the snapshots of an archive. A table becomes a
// DuckDB view only when a statement turns out to need it, and only for that
// statement, so start-up does not grow with the archive.
package engine

import (
	"context"

	"kubesnap/analyze/internal/derive"
	"kubesnap/analyze/internal/derive/custom"
	"kubesnap/analyze/internal/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/config"
)

// Engine is a database on an archive. It runs one statement at a time.
type Engine struct {
	*database
	archive    *archive.Archive
	deriver    *derive.Deriver
	custom     *custom.Definitions
	siteLabels config.NodeLabels
	notices    snapshot.Notices
	// Prices is asked when a statement reads the view costs.
	Prices func() (Prices, error)
}

// Open starts an engine, which takes over the deriver. It reads no snapshot yet. A memory limit of 0 leaves DuckDB its own.
func Open(ctx context.Context, a *archive.Archive, settings *config.Config, deriver *derive.Deriver, memoryLimit int64, attachments ...Attachment) (*Engine, error) {
	definitions, err := custom.New(settings, TableNames(Catalog(nil)))
	if err != nil {
		return nil, err
	}
	if err := checkAttachments(attachments, Catalog(definitions)); err != nil {
		return nil, err
	}
	folders := func() []string { return []string{a.FetchRoot(), deriver.CacheRoot()} }
	e := &Engine{database: startDatabase(ctx, folders, memoryLimit, attachments), archive: a, deriver: deriver, custom: definitions, siteLabels: settings.NodeLabels}
	if len(attachments) > 0 { // A shell should not open on a file that cannot be read.
		if err := e.ready(); err != nil {
			e.Close()
			return nil, err
		}
	}
	return e, nil
}

// Close ends the engine. The archive stays open.
func (e *Engine) Close() {
	e.database.close()
	e.deriver.Close()
}

// Archive returns the archive that the engine reads.
func (e *Engine) Archive() *archive.Archive { return e.archive }

// TakeNotices returns what statements have found out about their data since it was last called.
func (e *Engine) TakeNotices() snapshot.Notices {
	notices := e.notices
	e.notices = nil
	return notices
}

// Moment is a snapshot.Replayer.
func (e *Engine) Moment(ctx context.Context, replay *archive.Replay) (*archive.Manifest, error) {
	return e.deriver.Moment(ctx, replay)
}
