package main

import (
	"fmt"
	"runtime"

	"github.com/urfave/cli/v2"

	"kubesnap/internal/archive"
)

// version is set by the Makefile.
var version = "0.1.0-dev"

func versionCommand() *cli.Command {
	return &cli.Command{
		Name:      "version",
		Usage:     "Print the version, and the archive format that it writes",
		UsageText: "kubesnap version",
		Description: `Examples:
  kubesnap version`,
		Action: func(c *cli.Context) error {
			_, err := fmt.Fprintf(c.App.Writer, "kubesnap %s (archive format %d, %s, %s/%s)\n",
				version, archive.FormatVersion, runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
}
