// Package engine runs SQL over the snapshots of an archive. A table becomes a
// DuckDB view only when a statement turns out to need it, and only for that
// statement, so start-up does not grow with the archive.
package engine

import (
	"context"

	"kubesnap/analyze/internal/derive"
	"kubesnap/analyze/internal/derive/custom"
	"kubesnap/analyze/price"
	"kubesnap/analyze/snapshot"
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
	// notices belongs to the answer that is being computed.
	notices *snapshot.Notices
	// remembered lasts for one attempt at an answer.
	remembered map[string]any
	// HarmlessKinds are those that the config says make no pods.
	HarmlessKinds []string
	// MostAllocated is set if the config says that the scheduler packs pods.
	MostAllocated bool
	// Pools are those that the config says are autoscaled.
	Pools config.Pools
	// Prices returns nil if the user gave none.
	Prices func() (*price.List, error)
	// NoAutoscaling has simulations treat every pool as fixed.
	NoAutoscaling bool
}

// Limits say what an engine's statements may use.
type Limits struct {
	// Memory is in bytes. 0 leaves DuckDB its own limit.
	Memory int64
	// Confined is for SQL from someone other than the user.
	Confined bool
}

// Open starts an engine, which takes over the deriver. It reads no snapshot yet.
func Open(ctx context.Context, a *archive.Archive, settings *config.Config, deriver *derive.Deriver, limits Limits, attachments ...Attachment) (*Engine, error) {
	definitions, err := custom.New(settings, TableNames(Catalog(nil)))
	if err != nil {
		return nil, err
	}
	if err := checkAttachments(attachments, Catalog(definitions)); err != nil {
		return nil, err
	}
	folders := func() []string { return append(limits.foldersIn(a.FetchRoot()), deriver.CacheRoot()) }
	e := &Engine{database: startDatabase(ctx, folders, limits, attachments), archive: a, deriver: deriver, custom: definitions, siteLabels: settings.NodeLabels, notices: new(snapshot.Notices)}
	e.HarmlessKinds = settings.Kinds.Harmless
	e.MostAllocated = settings.Scoring == "MostAllocated"
	e.Pools = settings.Pools
	e.Prices = func() (*price.List, error) { return nil, nil }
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

// Progress says how many snapshots of a long task are done. The last call for a task has done equal to total.
func (e *Engine) Progress(task string, done, total int) { e.deriver.Progress(task, done, total) }

// NoticingIn returns an engine on the same database, whose statements add what they find out about their data to a list.
func (e *Engine) NoticingIn(notices *snapshot.Notices) *Engine {
	noticing := *e
	noticing.notices = notices
	return &noticing
}

// Silent returns an engine for statements whose notices do not bear on the answer.
func (e *Engine) Silent() *Engine { return e.NoticingIn(new(snapshot.Notices)) }

// Notice adds to the notices of the answer that is being computed.
func (e *Engine) Notice(notices ...snapshot.Notice) { e.notices.Add(notices...) }
