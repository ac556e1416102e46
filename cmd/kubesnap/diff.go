package main

import (
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"kubesnap/analyze/diff"
	"kubesnap/cmd/kubesnap/internal/present"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
)

func diffCommand() *cli.Command {
	return &cli.Command{
		Name:      "diff",
		Category:  groupAnswer,
		Usage:     "Show what changed between two snapshots",
		UsageText: "kubesnap diff [flags] [FROM] [TO]",
		Description: `Compares the last two snapshots. With FROM, it compares that snapshot with the last one, or with TO.
It shows the change in capacity and demand, then the nodes and workloads that changed, then the pods
that had trouble. It does not compare what either snapshot did not collect.

Examples:
  kubesnap diff
  kubesnap diff 2026-03-02 2026-03-03
  kubesnap diff 7d -n shop`,
		Flags: slices.Concat(
			[]cli.Flag{pricesFlag(), topFlag(12), showSQLFlag()},
			outputFlags(), snapshotFlags(atFlag(), baselineFlag(), namespaceFlag(), allClustersFlag()),
		),
		Action: runDiff,
	}
}

func runDiff(c *cli.Context) error {
	if c.NArg() > 2 {
		return human.Usagef("diff takes at most two times, but got %d\nQuote a time that has a space in it: '2026-03-03 02:00'.", c.NArg())
	}
	for i, text := range c.Args().Slice() {
		name, flag := []string{"FROM", "TO"}[i], []string{"baseline", "at"}[i]
		moment, err := archive.ParseMoment(text, time.Now())
		switch {
		case err != nil:
			return human.Usagef("%s: %v", name, err)
		case !moment.Given():
			return human.Usagef("%s is empty\nGive a time, such as 2026-03-03 or 7d.", name)
		case c.IsSet(flag):
			return human.Usagef("%s is given twice: as an argument and with --%s", name, flag)
		}
		if err := c.Set(flag, text); err != nil {
			return err
		}
	}
	var options diff.Options
	if c.Bool("show-sql") {
		return answer(c, options, diff.SQL, present.SQL)
	}
	return answer(c, options, diff.Compute, present.Diff)
}
