// Package analyze answers questions about the snapshots of an archive, in SQL
// and as reports.
package analyze

import (
	"cmp"
	"context"
	"sync"

	"kubesnap/analyze/internal/answer/price"
	"kubesnap/analyze/internal/derive"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/present/output"
	"kubesnap/analyze/internal/present/words"
	"kubesnap/analyze/internal/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/hint"
	"kubesnap/internal/human"
)

// Selection says which snapshots a session sees.
type Selection = snapshot.Selection

// Output says where results go, and in what form. Its Records, Document and Rows
// methods write Go values in that form.
type Output = output.Output

// Format is a value of -o.
type Format = output.Format

// ParseFormat checks the name of an output format.
func ParseFormat(name string) (Format, error) { return output.ParseFormat(name) }

// Attachment is a CSV, JSON or Parquet file that queries can name as a table.
type Attachment = engine.Attachment

// Options holds what a session needs besides its snapshots.
type Options struct {
	// Config may define columns and tables. Nil is the default configuration.
	Config *Config
	// Attach holds files that are read once, when the session opens.
	Attach []Attachment
	// Notify receives each line for stderr: warnings, and which snapshot was used.
	Notify func(line string)
	// Prices is the path of a CSV of prices, in place of the one that Config names.
	Prices string
	// MemoryLimit is the bytes that the process may have, or 0. Beyond half of them, DuckDB works on disk.
	MemoryLimit int64
	// NoCache keeps nothing that is computed from the snapshots.
	NoCache bool
	// Progress is told, from any goroutine, how many snapshots of a long task are
	// done. Its last call for a task has done equal to total.
	Progress func(task string, done, total int)
}

// Session asks questions of chosen snapshots, one at a time. It survives errors
// and cancellation.
type Session struct {
	engine   *engine.Engine
	selector *snapshot.Selector
	options  Options
	// said keeps a line from being said twice.
	said map[string]bool
	// prices is nil if none were given.
	prices func() (*price.List, error)
}

// Open starts a session. Snapshots are chosen when a question first needs them.
func Open(ctx context.Context, a *Archive, selection Selection, options Options) (*Session, error) {
	selector, err := snapshot.NewSelector(a, selection)
	if err != nil {
		return nil, err
	}
	options.Config = cmp.Or(options.Config, &Config{})
	e, err := engine.Open(ctx, a, options.Config, derive.New(a, !options.NoCache, options.Progress), options.MemoryLimit/2, options.Attach...)
	if err != nil {
		return nil, err
	}
	selector.Replay = e.Moment
	prices := sync.OnceValues(func() (*price.List, error) {
		if path := cmp.Or(options.Prices, options.Config.Prices); path != "" {
			return price.Load(path)
		}
		return nil, nil
	})
	e.Prices = func() (engine.Prices, error) { list, err := prices(); return list.ForSQL(), err }
	return &Session{e, selector, options, map[string]bool{}, prices}, nil
}

// Close ends the session. The archive stays open.
func (s *Session) Close() { s.engine.Close() }

// say hands on each line that is not empty, once.
func (s *Session) say(lines ...string) {
	for _, line := range lines {
		if line != "" && !s.said[line] && s.options.Notify != nil {
			s.said[line] = true
			s.options.Notify(line)
		}
	}
}

func (s *Session) tell(notices snapshot.Notices) { s.say(words.Notices(notices)...) }

// choose returns the snapshots of a scope, and says which they are.
func (s *Session) choose(ctx context.Context, scope snapshot.Scope) ([]*archive.Manifest, error) {
	choice, err := s.selector.Choose(ctx, scope)
	if err != nil {
		return nil, err
	}
	s.tell(choice.Notices)
	return choice.Snapshots, nil
}

// current is choose for a question about one cluster.
func (s *Session) current(ctx context.Context) (*archive.Manifest, error) {
	snapshots, err := s.choose(ctx, snapshot.Current)
	if err != nil {
		return nil, err
	}
	if len(snapshots) > 1 {
		return nil, hint.ChooseCluster.Add(human.Usagef("this question is about one cluster, and %d are selected", len(snapshots)))
	}
	return snapshots[0], nil
}

// answer computes and then presents, and starts over if a snapshot changes under the computing.
func (s *Session) answer(work func() error) error { return s.engine.Consistently(s.selector, work) }

// present writes an answer for people or for programs.
func present[T any](out Output, answer T, forPeople, forPrograms func(Output, T) error) error {
	if out.ForPeople() {
		return forPeople(out, answer)
	}
	return forPrograms(out, answer)
}

// isBare reports whether the output has no room for sentences, which must then go to stderr.
func isBare(out Output) bool { return !out.ForPeople() || out.NoHeader }
