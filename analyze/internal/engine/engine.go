// Package engine runs SQL over the snapshots of an archive. A table becomes a
// DuckDB view only when a statement turns out to need it, and only for that
// statement, so start-up does not grow with the archive.
package engine

import (
	"context"
	"fmt"
	"slices"

	"kubesnap/internal/archive"
)

// Options holds what an engine needs besides its snapshots.
type Options struct {
	// Notify receives each line for stderr: warnings, and which snapshot was used.
	Notify func(line string)
	// Extension adds the user's own columns and tables. It may be nil.
	Extension Extension
}

// Engine is a database aimed at some snapshots. Engines derived from it share
// the database, so between them they run one statement at a time.
type Engine struct {
	*shared
	aim        *aim
	namespaces []string
	quiet      bool
	// builtIn hides the extension's tables, and its columns as from trusted SQL.
	builtIn bool
}

type shared struct {
	archive *archive.Archive
	options Options
	*database
	// said keeps a line from being said twice.
	said map[string]bool
	// fetched holds the files of the running statement, and sound the paths whose hash was right.
	fetched []archive.File
	sound   map[string]bool
}

// Open reads nothing yet: a snapshot is chosen when it is first needed, so a
// damaged one stops only what needs it.
func Open(ctx context.Context, a *archive.Archive, selection Selection, options Options) (*Engine, error) {
	aim, err := newAim(a, selection)
	if err != nil {
		return nil, err
	}
	folders := []string{a.FetchRoot()}
	if options.Extension != nil {
		folders = append(folders, options.Extension.Dirs()...)
	}
	common := &shared{
		archive: a, options: options, database: startDatabase(ctx, folders),
		said: map[string]bool{}, sound: map[string]bool{},
	}
	return &Engine{shared: common, aim: aim, namespaces: selection.Namespaces}, nil
}

// Close ends this engine and all that share its database.
func (e *Engine) Close() { e.database.close() }

// Archive returns the archive that the engine reads.
func (e *Engine) Archive() *archive.Archive { return e.archive }

// Selection returns what the engine is aimed at.
func (e *Engine) Selection() Selection {
	selection := e.aim.selection
	selection.Namespaces = slices.Clone(e.namespaces)
	return selection
}

// With returns an engine aimed at another selection.
func (e *Engine) With(selection Selection) (*Engine, error) {
	aim, err := newAim(e.archive, selection)
	if err != nil {
		return nil, err
	}
	return &Engine{shared: e.shared, aim: aim, namespaces: selection.Namespaces, quiet: e.quiet}, nil
}

// At returns an engine whose current snapshot is that one, and whose baseline is
// the one before.
func (e *Engine) At(ref archive.Ref) *Engine {
	derived := *e
	derived.aim = e.aim.movedTo(ref)
	return &derived
}

// Over returns an engine on snapshots that the caller has chosen, and whose
// coverage it judges: -n narrows nothing, nothing is said on stderr, and a table
// is empty for a snapshot that lacks it.
func (e *Engine) Over(snapshots map[Scope][]*archive.Manifest) *Engine {
	fixed := blankAim(e.archive, e.aim.selection)
	fixed.given = true
	for _, scope := range []Scope{Current, Baseline, History} {
		fixed.chosen[scope] = &chosen{manifests: snapshots[scope]}
	}
	return &Engine{shared: e.shared, aim: fixed, quiet: true}
}

// AllNamespaces returns an engine on the same snapshots that -n does not narrow.
func (e *Engine) AllNamespaces() *Engine {
	derived := *e
	derived.namespaces = nil
	return &derived
}

// Quiet returns an engine on the same snapshots that says nothing on stderr.
func (e *Engine) Quiet() *Engine {
	derived := *e
	derived.quiet = true
	return &derived
}

// BuiltIn returns an engine for scripts that were written for the built-in tables.
func (e *Engine) BuiltIn() *Engine {
	derived := *e
	derived.builtIn = true
	return &derived
}

// Scratch returns a private folder that queries can read, and that goes with the engine.
func (e *Engine) Scratch() string {
	_ = e.ready() // If it was not made, writing there fails aloud.
	return e.scratch
}

// Note says a line on stderr, once.
func (e *Engine) Note(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	if e.quiet || e.options.Notify == nil || e.said[line] {
		return
	}
	e.said[line] = true
	e.options.Notify(line)
}

// Forget lets every line be said again.
func (e *Engine) Forget() { clear(e.said) }

// Warn says a warning on stderr, once.
func (e *Engine) Warn(format string, args ...any) { e.Note(warningPrefix+format, args...) }

const warningPrefix = "warning: "
