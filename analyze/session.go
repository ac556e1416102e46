// Package analyze answers questions about the snapshots of an archive, in SQL
// and as reports.
package analyze

import (
	"cmp"
	"context"

	"kubesnap/analyze/internal/custom"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/render"
	"kubesnap/internal/archive"
	"kubesnap/internal/config"
)

// Selection says which snapshots a session sees.
type Selection = engine.Selection

// Output says where results go, and in what form. Its Records, Document and Rows
// methods write Go values in that form.
type Output = render.Output

// Format is a value of -o.
type Format = render.Format

// ParseFormat checks the name of an output format.
func ParseFormat(name string) (Format, error) { return render.ParseFormat(name) }

// Options holds what a session needs besides its snapshots.
type Options struct {
	// Config may define columns and tables. Nil is the default configuration.
	Config *config.Config
	// Notify receives each line for stderr: warnings, and which snapshot was used.
	Notify func(line string)
	// NoCache keeps nothing that is computed for the config's columns and tables.
	NoCache bool
}

// Session asks questions of chosen snapshots, one at a time. It survives errors
// and cancellation.
type Session struct {
	engine  *engine.Engine
	options Options
}

// Open starts a session. Snapshots are chosen when a question first needs them.
func Open(ctx context.Context, a *archive.Archive, selection Selection, options Options) (*Session, error) {
	extension, err := custom.New(cmp.Or(options.Config, &config.Config{}), !options.NoCache)
	if err != nil {
		return nil, err
	}
	e, err := engine.Open(ctx, a, selection, engine.Options{Notify: options.Notify, Extension: extension})
	if err != nil {
		return nil, err
	}
	return &Session{engine: e, options: options}, nil
}

// Close ends the session. The archive stays open.
func (s *Session) Close() { s.engine.Close() }

// Query runs SQL statements in order and writes their rows as they come. It
// refuses any that could change the archive.
func (s *Session) Query(ctx context.Context, script string, out Output) error {
	return s.engine.Script(ctx, script, out)
}
