package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"kubesnap/analyze"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/cmd/kubesnap/internal/shell"
)

func shellCommand() *cli.Command {
	return &cli.Command{
		Name:  "shell",
		Usage: "Explore the archive in SQL, with completion and history",
		Description: `SQL ends with a semicolon. .at TIME moves to another snapshot, .tables and .schema TABLE
describe the tables, and .help lists the rest. Ctrl-C cancels a query, and Ctrl-D leaves.
When stdin is not a terminal, its lines are run up to the first error.

Examples:
  kubesnap shell --at 2026-03-03
  kubesnap shell --from dump.json`,
		Flags:  slices.Concat([]cli.Flag{attachFlag(), pricesFlag(), billFlag()}, outputFlags(), snapshotFlags(atFlag(), baselineFlag(), sinceFlag(), untilFlag(), namespaceFlag(), allClustersFlag())),
		Action: runShell,
	}
}

func runShell(c *cli.Context) error {
	flags := &flagReader{Context: c}
	flags.refuseIf(c.NArg() > 0, "shell takes no argument\nTo run one statement, use 'kubesnap query'.")
	flags.refuseIf(slices.Contains(c.StringSlice("from"), "-"), "the shell reads stdin, so the dump cannot come on it\nSave the dump to a file, and give that to --from.")
	expand := func(shortcut analyze.Shortcut, selection *analyze.Selection, out *output.Output) (string, error) {
		return expandInShell(c.App, shortcut, selection, out)
	}
	out, err := readOutput(c)
	if err := cmp.Or(flags.err, err); err != nil {
		return err
	}
	if !isTerminal(os.Stdin) || !isTerminal(os.Stdout) {
		return inSession(c, out, func(session *analyze.Session, out output.Output) error {
			return shell.Run(c.Context, session, out, c.App.Reader, expand)
		})
	}
	// Not through inSession, whose output stops for good at the first Ctrl-C.
	session, done, err := openSession(c, taskProgress(c.App.ErrWriter))
	if err != nil {
		return err
	}
	defer done()
	if err := shell.Run(c.Context, session, out, nil, expand); !errors.Is(err, context.Canceled) {
		return err
	}
	return &exitError{code: exitInterrupted} // By SIGTERM or SIGHUP.
}
