package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"kubesnap/analyze"
	"kubesnap/internal/human"
)

func timelineCommand() *cli.Command {
	return &cli.Command{
		Name:      "timeline",
		Category:  groupAnswer,
		Usage:     "Tell what happened in the cluster, or to one object, in order",
		UsageText: "kubesnap timeline [flags] [KIND/NAME]",
		Description: `With no object, tells of rollouts, scaling, nodes and pods in trouble, by workload and pool, from
snapshots and recorded changes. The default period is the last 3 days of the history, --top keeps
the most important entries, and -o markdown can be pasted into a post-mortem.

With KIND/NAME, follows that object through the whole history, also after its deletion: where it
ran, which fields changed, who wrote to it, and its events. KIND is any name that kubectl takes.
--top keeps the newest entries; --top 0 also lists every changed field.

Examples:
  kubesnap timeline
  kubesnap timeline --since '2026-03-03 01:00' --until '2026-03-03 04:00' -o markdown
  kubesnap timeline deploy/checkout -n shop
  kubesnap timeline node/batch-spot-a --since 30d`,
		Flags: slices.Concat(
			[]cli.Flag{topFlag(25), showSQLFlag()},
			outputFlags(), snapshotFlags(sinceFlag(), untilFlag(), namespaceFlag(), allClustersFlag()),
		),
		Action: func(c *cli.Context) error {
			kind, name, _ := strings.Cut(strings.Join(c.Args().Slice(), "/"), "/")
			if c.NArg() > 0 && (kind == "" || name == "" || strings.Contains(name, "/")) {
				return human.Usagef("timeline takes one KIND/NAME, or none for the whole cluster\nWrite it as for kubectl: kubesnap timeline deploy/checkout -n shop")
			}
			return answer(c, func(session *analyze.Session, out analyze.Output) error {
				return session.Timeline(c.Context, analyze.TimelineOptions{Kind: kind, Name: name, ShowSQL: c.Bool("show-sql")}, out)
			})
		},
	}
}
