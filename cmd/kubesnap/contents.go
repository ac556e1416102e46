package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"kubesnap/analyze"
	"kubesnap/analyze/inventory"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/cmd/kubesnap/internal/present"
	"kubesnap/internal/human"
)

func schemaCommand() *cli.Command {
	return &cli.Command{
		Name:      "schema",
		Usage:     "Describe the tables, their columns and the SQL functions",
		ArgsUsage: "[TABLE]",
		Description: `Lists the tables, or the columns of one with their types, those from the config file
included. It needs no snapshot.

Examples:
  kubesnap schema
  kubesnap schema pods
  kubesnap schema functions`,
		Flags: slices.Concat(outputFlags(), archiveFlags()),
		Action: func(c *cli.Context) error {
			if c.NArg() > 1 {
				return human.Usagef("schema takes one table, not %d", c.NArg())
			}
			return withOutput(c, func(session *analyze.Session, out output.Output) error {
				if !c.Args().Present() && out.ForPeople() {
					defer out.Note("Each is also under baseline. and history. 'kubesnap schema TABLE' lists its columns, and 'kubesnap schema functions' the functions.")
				}
				return present.Schema(out, session.Tables(), c.Args().First())
			})
		},
	}
}

func snapshotsCommand() *cli.Command {
	return &cli.Command{
		Name:  "snapshots",
		Usage: "List the snapshots in the archive",
		Description: `Lists the snapshots of every cluster, or of the one named, oldest first. A snapshot is
partial when a kind was forbidden, failed or salvaged. In SQL this is the table snapshots.

Examples:
  kubesnap snapshots
  kubesnap snapshots --cluster prod --since 7d -o json`,
		Flags: slices.Concat([]cli.Flag{sinceFlag(), untilFlag(), clusterFlag(), allClustersFlag()}, outputFlags(), archiveFlags()),
		Action: func(c *cli.Context) error {
			if c.NArg() > 0 {
				return human.Usagef("snapshots takes no arguments\nTo list one cluster's, give --cluster NAME.")
			}
			return withOutput(c, func(session *analyze.Session, out output.Output) error {
				result, err := inventory.Compute(c.Context, session)
				if err != nil {
					return err
				}
				if len(result.Snapshots)+len(result.Recordings) == 0 && out.ForPeople() && (c.IsSet("since") || c.IsSet("until")) {
					out.Note("No snapshot is within --since and --until.")
				}
				return present.Inventory(out, result)
			})
		},
	}
}
