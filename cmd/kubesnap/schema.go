package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"kubesnap/analyze"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/cmd/kubesnap/internal/present"
	"kubesnap/internal/human"
)

func schemaCommand() *cli.Command {
	return &cli.Command{
		Name:      "schema",
		Category:  groupAsk,
		Usage:     "Describe the tables, their columns and the SQL functions",
		UsageText: "kubesnap schema [flags] [TABLE]",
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
