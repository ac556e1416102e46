package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"kubesnap/analyze/measure"
	"kubesnap/analyze/trend"
	"kubesnap/cmd/kubesnap/internal/present"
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
			flags := &flagReader{Context: c}
			options := trend.Options{By: parsed(flags, "by", measure.ParseGrouping), Step: parsed(flags, "step", trend.ParseStep)}
			for name := range strings.SplitSeq(c.String("resource"), ",") {
				options.Resources = options.Resources.With(measure.ParseResource(name))
			}
			if flags.err != nil {
				return flags.err
			}
			if c.Bool("show-sql") {
				return answer(c, options, trend.SQL, present.SQL)
			}
			return answer(c, options, trend.Compute, present.Trend)
		},
	}
}
