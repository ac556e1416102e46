package main

import "github.com/urfave/cli/v2"

func showSQLFlag() cli.Flag {
	return &cli.BoolFlag{Name: "show-sql", Usage: "print the SQL behind the answer, for 'kubesnap query'", DisableDefaultText: true}
}
