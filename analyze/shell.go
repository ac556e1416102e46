package analyze

import (
	"cmp"
	"context"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"kubesnap/analyze/internal/present/words"
	"kubesnap/analyze/internal/shell"
	"kubesnap/analyze/internal/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/sql"
)

// ShellOptions connects a shell to its user.
type ShellOptions struct {
	// Script is read to its end or first error. If nil, the process's terminal is used.
	Script io.Reader
	// Expand returns a shortcut's SQL, and changes selection and out as its flags say.
	Expand func(shortcut Shortcut, selection *Selection, out *Output) (string, error)
	// Explain words an error that the shell survives. If nil, its own text is used.
	Explain func(error) string
}

// conversation is what a shell's commands change.
type conversation struct {
	*Session
	out       Output
	shortcuts []Shortcut
	expand    func(Shortcut, *Selection, *Output) (string, error)
	prompt    string
}

// Shell runs statements and dot commands until the input ends.
func (s *Session) Shell(ctx context.Context, options ShellOptions, out Output) error {
	c := &conversation{Session: s, out: out, expand: options.Expand, shortcuts: Shortcuts(s.options.Config)}
	sh := &shell.Shell{
		Query: c.query, Commands: c.commands(), Names: c.names(), Out: out.Writer,
		Prompt: func() string { return c.prompt }, Say: c.notify, Explain: options.Explain,
	}
	if options.Script != nil {
		return sh.Script(ctx, options.Script)
	}
	if err := c.moveTo(ctx, s.selector.Selection); err != nil {
		return err
	}
	return sh.Interact(ctx, shell.HistoryFile())
}

func (c *conversation) commands() []shell.Command {
	choose := func(change func(*Selection, string)) func(context.Context, string) error {
		return func(ctx context.Context, argument string) error {
			selection := c.selector.Selection
			change(&selection, argument)
			return c.moveTo(ctx, selection)
		}
	}
	return []shell.Command{
		{Name: ".at", Args: "[TIME]", Doc: "Go to the newest snapshot at or before TIME; without it, to the latest",
			Run: choose(func(s *Selection, at string) { s.At = at })},
		{Name: ".baseline", Args: "[TIME]", Doc: "Choose the snapshot behind baseline.; without TIME, the one before",
			Run: choose(func(s *Selection, at string) { s.Baseline = at })},
		{Name: ".namespace", Args: "[NS...]", Doc: "Narrow the tables to these namespaces; without any, to all",
			Run: choose(func(s *Selection, list string) { s.Namespaces = strings.Fields(strings.ReplaceAll(list, ",", " ")) })},
		{Name: ".snapshots", Doc: "List the snapshots", Run: func(ctx context.Context, _ string) error { return c.Snapshots(ctx, c.out) }},
		{Name: ".tables", Doc: "List the tables", Run: func(context.Context, string) error { return writeTables(c.engine.Catalog(), c.out) }},
		{Name: ".schema", Args: "[TABLE]", Doc: "Describe a table's columns; .schema functions lists the functions",
			Run: func(_ context.Context, table string) error {
				if table == "" {
					return writeTables(c.engine.Catalog(), c.out)
				}
				return c.Schema(table, c.out)
			}},
		{Name: ".shortcuts", Doc: "List the saved queries", Run: func(context.Context, string) error { return ListShortcuts(c.shortcuts, c.out) }},
		{Name: ".format", Args: "[FORMAT]", Doc: "Print as table, csv, tsv, json, jsonl, yaml or markdown", Run: c.setFormat},
	}
}

func (c *conversation) setFormat(_ context.Context, name string) error {
	format, err := ParseFormat(cmp.Or(name, "table"))
	if err == nil {
		c.out.Format = format
	}
	return err
}

func (c *conversation) notify(text string) {
	if c.options.Notify != nil {
		c.options.Notify(text)
	}
}

// moveTo takes another selection, unless it has no snapshot.
func (c *conversation) moveTo(ctx context.Context, selection Selection) error {
	moved, err := c.with(selection)
	if err != nil {
		return err
	}
	current, err := moved.choose(ctx, snapshot.Current)
	if err == nil && selection.Baseline != "" {
		_, err = moved.choose(ctx, snapshot.Baseline)
	}
	if err == nil {
		c.Session, c.prompt = moved, promptFor(current, selection.Namespaces)
	}
	return err
}

// with returns a session on the same engine, which has said nothing yet.
func (s *Session) with(selection Selection) (*Session, error) {
	selector, err := snapshot.NewSelector(s.engine.Archive(), selection)
	if err != nil {
		return nil, err
	}
	selector.Replay = s.engine.Moment
	return &Session{s.engine, selector, s.options, map[string]bool{}, s.prices}, nil
}

func (c *conversation) query(ctx context.Context, script string) (err error) {
	// Each query gets its own warnings.
	maps.DeleteFunc(c.said, func(line string, _ bool) bool { return strings.HasPrefix(line, words.WarningPrefix) })
	at := slices.IndexFunc(c.shortcuts, func(s Shortcut) bool { return s.Name == script })
	if at < 0 {
		return c.Query(ctx, script, c.out)
	}
	session, selection, out := c.Session, c.selector.Selection, c.out
	// Choosing again could move "latest" away from the snapshot in the prompt.
	if script, err = c.expand(c.shortcuts[at], &selection, &out); err == nil && !reflect.DeepEqual(selection, c.selector.Selection) {
		session, err = c.with(selection)
		clear(c.said)
	}
	if err != nil {
		return err
	}
	return session.RunShortcut(ctx, c.shortcuts[at], script, out)
}

func promptFor(current []*archive.Manifest, namespaces []string) string {
	prompt := "all clusters"
	if m := current[0]; len(current) == 1 {
		// Of an EKS cluster's ARN, the end is what tells it from others.
		prompt = m.Cluster[strings.LastIndexByte(m.Cluster, '/')+1:] + time.Unix(m.Time, 0).UTC().Format(" 2006-01-02 15:04")
	}
	if len(namespaces) > 0 {
		prompt += " -n " + strings.Join(namespaces, ",")
	}
	return prompt
}

func (c *conversation) names() shell.Names {
	names := shell.Names{Tables: map[string][]string{}}
	for _, table := range c.engine.Catalog() {
		for _, column := range table.Columns {
			names.Tables[table.Name] = append(names.Tables[table.Name], column.Name)
		}
	}
	for _, function := range sql.Functions() {
		names.Functions = append(names.Functions, function.Name+"(")
	}
	for _, shortcut := range c.shortcuts {
		names.Shortcuts = append(names.Shortcuts, shortcut.Name)
	}
	return names
}
