package main

import (
	"io"

	"github.com/urfave/cli/v2"

	"kubesnap/analyze/views"
	"kubesnap/internal/human"
)

func viewsCommand() *cli.Command {
	return &cli.Command{
		Name:      "views",
		Usage:     "Print the SQL that exposes the archive in DuckDB, Spark or Trino",
		ArgsUsage: "--engine duckdb|spark|trino",
		Description: `Prints statements that declare the tables, views of each cluster's newest snapshot (pods) and
of all snapshots (history.pods), and kubesnap's functions. The views read the manifests, so they
see only committed files, and follow the archive as it changes. To see later snapshots, start a
new session in Spark, and run the CALL statements again in Trino.

Examples:
  kubesnap views --engine duckdb | duckdb fleet.duckdb
  kubesnap views --engine spark --archive s3://acme/kubesnap > views.sql
  kubesnap views --engine trino --archive s3://acme/kubesnap --catalog lake --schema fleet`,
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "engine", Usage: "the `ENGINE`: duckdb, spark or trino"},
			&cli.StringFlag{Name: "schema", Usage: "use the schemas `NAME`, NAME_history and NAME_files"},
			&cli.StringFlag{Name: "catalog", Usage: "the `NAME` of Trino's Hive catalog (default: hive)"},
		}, archiveFlags()...),
		Action: func(c *cli.Context) error {
			if c.NArg() > 0 {
				return human.Usagef("views takes no arguments, and %q is one\nName the engine with --engine.", c.Args().First())
			}
			opened, _, err := openArchive(c)
			if err != nil {
				return err
			}
			defer opened.Close()
			statements, err := views.Compute(c.Context, opened, views.Options{
				Engine: c.String("engine"), Catalog: c.String("catalog"), Schema: c.String("schema"),
			})
			if err == nil {
				_, err = io.WriteString(c.App.Writer, statements)
			}
			return err
		},
	}
}
