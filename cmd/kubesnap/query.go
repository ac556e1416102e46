package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"kubesnap/analyze"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/cmd/kubesnap/internal/present"
	"kubesnap/internal/human"
)

func queryCommand() *cli.Command {
	return &cli.Command{
		Name:      "query",
		Category:  groupAsk,
		Usage:     "Run SQL on one snapshot, or across time",
		UsageText: "kubesnap query [flags] SQL|SHORTCUT",
		Description: `pods, nodes and the other tables show one snapshot, baseline.pods the one before, and
history.pods all of them. 'kubesnap schema' lists the tables. SQL may also come on stdin.

Examples:
  kubesnap query oom-killed
  kubesnap query "SELECT namespace, sum(cpu_req) FROM pods GROUP BY 1" --at 2026-03-03
  kubesnap query "SELECT to_utc(snapshot_ts), count(*) FROM history.nodes GROUP BY 1" --since 30d
  kubesnap query "SELECT name, status FROM pods" --from pods.json -o csv`,
		Flags: slices.Concat(
			[]cli.Flag{&cli.StringFlag{Name: "file", Aliases: []string{"f"}, Usage: "read the SQL from `FILE`"}, listFlag(), attachFlag(), pricesFlag()},
			outputFlagsFor("table (default), csv, tsv, json, jsonl, yaml, markdown or parquet"),
			snapshotFlags(atFlag(), baselineFlag(), sinceFlag(), untilFlag(), namespaceFlag(), allClustersFlag()),
			kuglCacheFlags(),
		),
		Action: runQuery,
	}
}

// kuglCacheFlags are accepted and ignored, since there is no cache of the cluster to steer.
func kuglCacheFlags() []cli.Flag {
	return []cli.Flag{
		&cli.BoolFlag{Name: "update", Aliases: []string{"u"}, Hidden: true},
		&cli.BoolFlag{Name: "reckless", Aliases: []string{"r"}, Hidden: true},
		&cli.StringFlag{Name: "timeout", Aliases: []string{"t"}, Hidden: true},
	}
}

func attachFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "attach", Usage: "read a CSV, JSON or Parquet file as a table: `NAME=FILE`"}
}

func readAttachments(c *cli.Context) (attachments []analyze.Attachment, err error) {
	for _, text := range c.StringSlice("attach") {
		name, path, _ := strings.Cut(text, "=")
		if path == "" {
			return nil, human.Usagef("--attach %s is not NAME=FILE\nWrite it like --attach teams=teams.csv.", text)
		}
		attachments = append(attachments, analyze.Attachment{Name: name, Path: path})
	}
	return attachments, nil
}

func runQuery(c *cli.Context) error {
	if c.Bool("list") || namesShortcut(c) {
		return runShortcut(c)
	}
	script, err := readScript(c)
	if err != nil {
		return err
	}
	return withOutput(c, func(session *analyze.Session, out output.Output) error {
		return present.Query(c.Context, out, session, analyze.Script{Text: script})
	})
}

// readScript returns the SQL from the argument, the file or stdin.
func readScript(c *cli.Context) (string, error) {
	argument, file := c.Args().First(), c.String("file")
	switch {
	case c.NArg() > 1:
		return "", human.Usagef("query takes one argument, not %d\nPut the SQL in quotes: kubesnap query \"SELECT name FROM pods\"", c.NArg())
	case c.NArg() == 1 && c.IsSet("file"):
		return "", human.Usagef("the SQL is given twice: as an argument and with -f")
	case c.NArg() == 1 && argument != "-":
		return argument, nil
	case c.IsSet("file") && file != "-":
		text, err := untilInterrupted(c.Context, func() ([]byte, error) { return os.ReadFile(file) })
		if err != nil {
			return "", fmt.Errorf("cannot read the SQL: %w", err)
		}
		return string(text), nil
	case slices.Contains(c.StringSlice("from"), "-"):
		return "", human.Usagef("the SQL and the dump cannot both come on stdin\nGive the SQL as an argument, or with -f.")
	}
	if stdin, ok := c.App.Reader.(*os.File); ok && argument == "" && file == "" && term.IsTerminal(int(stdin.Fd())) {
		return "", human.Usagef("query needs SQL\nTry kubesnap query \"SELECT name, status FROM pods\", or 'kubesnap shell'.")
	}
	text, err := untilInterrupted(c.Context, func() ([]byte, error) { return io.ReadAll(c.App.Reader) })
	return string(text), err
}
