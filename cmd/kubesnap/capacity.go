package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"kubesnap/analyze/capacity"
	"kubesnap/analyze/measure"
	"kubesnap/cmd/kubesnap/internal/present"
	"kubesnap/internal/human"
)

func capacityCommand() *cli.Command {
	return &cli.Command{
		Name:      "capacity",
		Category:  groupAnswer,
		Usage:     "Show what is allocatable, requested, free and pending",
		UsageText: "kubesnap capacity [flags]",
		Description: `Room on cordoned or not-ready nodes is not free. An unknown figure is shown as ?.
` + groupingHelp + `

Examples:
  kubesnap capacity --by pool --at 2026-03-03
  kubesnap capacity --by node --resource gpu
  kubesnap capacity --by label:team -o json`,
		Flags: slices.Concat(
			[]cli.Flag{
				byFlag(),
				&cli.StringFlag{Name: "resource", Usage: "show only `NAME`: cpu, memory, gpu, pods or any other resource"},
				topFlag(15), showSQLFlag(),
			},
			outputFlags(), snapshotFlags(atFlag(), namespaceFlag(), allClustersFlag()),
		),
		Action: func(c *cli.Context) error {
			if c.NArg() > 0 {
				return human.Usagef("capacity takes no arguments\nTo group the rows, write --by %s.", c.Args().First())
			}
			flags := &flagReader{Context: c}
			options := capacity.Options{By: parsed(flags, "by", measure.ParseGrouping), Resource: measure.ParseResource(c.String("resource"))}
			if flags.err != nil {
				return flags.err
			}
			if c.Bool("show-sql") {
				return answer(c, options, capacity.SQL, present.SQL)
			}
			return answer(c, options, capacity.Compute, present.Capacity)
		},
	}
}

const groupingHelp = `GROUP is cluster, pool, zone, instance-type, compute-class, spot, node, namespace, workload,
node-label:KEY, pod-label:KEY, namespace-label:KEY, or label:KEY, which means the node label if
any node has it, and otherwise the pod label.`

func byFlag() cli.Flag {
	return &cli.StringFlag{Name: "by", Usage: "one row for each `GROUP` (default: pool)"}
}
