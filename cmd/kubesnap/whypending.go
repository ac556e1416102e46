package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"kubesnap/analyze/pending"
	"kubesnap/cmd/kubesnap/internal/present"
	"kubesnap/internal/human"
)

func whyPendingCommand() *cli.Command {
	return &cli.Command{
		Name:      "why-pending",
		Category:  groupAnswer,
		Usage:     "Say why pods have no node, by replaying the scheduler's filters",
		UsageText: "kubesnap why-pending [flags] [POD|KIND/NAME]",
		Description: `Each pending pod is tried alone on every node. Identical pods are shown together, along with the
scheduler's own message. If a rule could not be evaluated, the answer says which.

Examples:
  kubesnap why-pending --at 2026-03-03
  kubesnap why-pending deploy/checkout -n shop --at 2026-03-03 -o json
  kubesnap why-pending --from nodes.json --from pods.json`,
		Flags: slices.Concat([]cli.Flag{topFlag(10), showSQLFlag()}, outputFlags(), snapshotFlags(atFlag(), namespaceFlag())),
		Action: func(c *cli.Context) error {
			if c.NArg() > 1 {
				return human.Usagef("why-pending takes one POD or KIND/NAME, not %d arguments\nFor example: kubesnap why-pending deploy/checkout -n shop", c.NArg())
			}
			collectOnlyAtLimit()
			var options pending.Options
			if c.Args().First() != "" {
				var err error
				if options.Subject, err = pending.ParseSubject(c.Args().First()); err != nil {
					return err
				}
			}
			if c.Bool("show-sql") {
				return answer(c, options, pending.SQL, present.SQL)
			}
			return answer(c, options, pending.Compute, present.Pending)
		},
	}
}
