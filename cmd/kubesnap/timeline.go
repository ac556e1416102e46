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
		Usage:     "Follow one object across snapshots, also after its deletion",
		UsageText: "kubesnap timeline [flags] KIND/NAME",
		Description: `Shows where it ran, which fields changed, who wrote to it, and its events. KIND is any name that
kubectl takes. --top keeps the newest entries; --top 0 also lists every changed field.

Examples:
  kubesnap timeline deploy/checkout -n shop
  kubesnap timeline node/batch-spot-a --since 30d`,
		Flags: slices.Concat(
			[]cli.Flag{topFlag(25), showSQLFlag()},
			outputFlags(), snapshotFlags(sinceFlag(), untilFlag(), namespaceFlag(), allClustersFlag()),
		),
		Action: func(c *cli.Context) error {
			kind, name, _ := strings.Cut(strings.Join(c.Args().Slice(), "/"), "/")
			if kind == "" || name == "" || strings.Contains(name, "/") {
				return human.Usagef("timeline takes one KIND/NAME\nWrite it as for kubectl: kubesnap timeline deploy/checkout -n shop")
			}
			return answer(c, func(session *analyze.Session, out analyze.Output) error {
				return session.Timeline(c.Context, analyze.TimelineOptions{Kind: kind, Name: name, ShowSQL: c.Bool("show-sql")}, out)
			})
		},
	}
}
