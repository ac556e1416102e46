package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"kubesnap/analyze/cost"
	"kubesnap/analyze/measure"
	"kubesnap/cmd/kubesnap/internal/present"
	"kubesnap/internal/human"
)

func costCommand() *cli.Command {
	return &cli.Command{
		Name:      "cost",
		Category:  groupAnswer,
		Usage:     "Show what nodes and volumes cost, and who pays",
		UsageText: "kubesnap cost [flags]",
		Description: `It gives a snapshot's run rate for a month, or with --month or --since the sum over a period.
` + groupingHelp + `

Examples:
  kubesnap cost --prices prices.csv
  kubesnap cost --month 2026-11 --by namespace-label:cost-center --share-idle --all-clusters`,
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "by", Usage: "one row for each `GROUP` (default: namespace)"},
			&cli.StringFlag{Name: "month", Usage: "sum over a calendar `MONTH` in UTC, such as 2026-11"},
			&cli.BoolFlag{Name: "share-idle", Usage: "spread what is idle over those who pay for pods", DisableDefaultText: true},
			pricesFlag(), topFlag(15),
		}, outputFlags(), snapshotFlags(atFlag(), sinceFlag(), untilFlag(), namespaceFlag(), allClustersFlag())),
		Action: runCost,
	}
}

func pricesFlag() cli.Flag {
	return &cli.StringFlag{Name: "prices", Usage: "a CSV `FILE` of instance_type and hourly (default: the config's prices)"}
}

func runCost(c *cli.Context) error {
	period := c.IsSet("since") || c.IsSet("until")
	switch {
	case c.NArg() > 0:
		return human.Usagef("cost takes no arguments\nTo group the rows, write --by %s.", c.Args().First())
	case c.IsSet("month") && c.String("month") == "":
		return human.Usagef("--month is empty\nGive a month, such as 2026-11.")
	case c.IsSet("month") && period:
		return human.Usagef("--month cannot be combined with --since or --until")
	case c.IsSet("at") && (period || c.IsSet("month")):
		return human.Usagef("--at gives one snapshot's run rate, and cannot be combined with a period")
	}
	flags := &flagReader{Context: c}
	options := cost.Options{By: parsed(flags, "by", measure.ParseGrouping), Month: parsed(flags, "month", cost.ParseMonth), ShareIdle: c.Bool("share-idle")}
	if flags.err != nil {
		return flags.err
	}
	return answer(c, options, cost.Compute, present.Cost)
}
