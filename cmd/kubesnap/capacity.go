package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"kubesnap/analyze/capacity"
	"kubesnap/analyze/measure"
	"kubesnap/cmd/kubesnap/internal/present"
)

func capacityCommand() *cli.Command {
	return &cli.Command{
		Name:  "capacity",
		Usage: "Show what is allocatable, requested, free and pending",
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
			flags := &flagReader{Context: c}
			flags.refuseIf(c.NArg() > 0, "capacity takes no arguments\nTo group the rows, write --by %s.", c.Args().First())
			options := capacity.Options{By: parsed(flags, "by", measure.ParseGrouping), Resource: measure.ParseResource(c.String("resource"))}
			return answerOrSQL(flags, options, capacity.SQL, capacity.Compute, present.Capacity)
		},
	}
}

const groupingHelp = `GROUP is cluster, pool, zone, instance-type, compute-class, spot, node, namespace, workload,
node-label:KEY, pod-label:KEY, namespace-label:KEY, or label:KEY, which means the node label if
any node has it, and otherwise the pod label.`

func byFlag() cli.Flag {
	return &cli.StringFlag{Name: "by", Usage: "one row for each `GROUP` (default: pool)"}
}
