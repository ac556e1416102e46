package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"kubesnap/analyze"
	"kubesnap/internal/human"
)

func trendCommand() *cli.Command {
	return &cli.Command{
		Name:      "trend",
		Category:  groupAnswer,
		Usage:     "Show demand over time, who drove it, and when room runs out",
		UsageText: "kubesnap trend [flags]",
		Description: `Demand is what bound and pending pods request. Each step shows its peak.
` + groupingHelp + `

Examples:
  kubesnap trend --since 90d --step week
  kubesnap trend --resource memory --by label:team`,
		Flags: slices.Concat(
			[]cli.Flag{
				byFlag(),
				&cli.StringFlag{Name: "resource", Usage: "show only `NAME`: cpu, memory, gpu, pods or any other resource"},
				&cli.StringFlag{Name: "step", Usage: "one point for each `PERIOD`: hour, day (default), week or month"},
				topFlag(8), showSQLFlag(),
			},
			outputFlags(), snapshotFlags(sinceFlag(), untilFlag(), namespaceFlag(), allClustersFlag()),
		),
		Action: func(c *cli.Context) error {
			if c.NArg() > 0 {
				return human.Usagef("trend takes no arguments\nChoose the rows with --by, and the resource with --resource.")
			}
			return answer(c, func(session *analyze.Session, out analyze.Output) error {
				return session.Trend(c.Context, analyze.TrendOptions{
					By: c.String("by"), Step: c.String("step"), ShowSQL: c.Bool("show-sql"),
					Resources: strings.FieldsFunc(c.String("resource"), func(r rune) bool { return r == ',' }),
				}, out)
			})
		},
	}
}
