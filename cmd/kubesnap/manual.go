package main

import (
	"fmt"
	"strings"

	"github.com/cpuguy83/go-md2man/v2/md2man"
	"github.com/urfave/cli/v2"
)

func manCommand() *cli.Command {
	return &cli.Command{
		Name:      "man",
		Usage:     "Print the manual page",
		UsageText: "kubesnap man",
		Description: `Examples:
  kubesnap man > kubesnap.1`,
		Action: func(c *cli.Context) error {
			page := fmt.Sprintf("KUBESNAP 1 \"\" \"kubesnap %s\"\n=====\n\n# NAME\n\nkubesnap - %s\n\n# DESCRIPTION\n\n%s",
				version, c.App.Usage, manual(c.App))
			_, err := c.App.Writer.Write(md2man.Render([]byte(page)))
			return err
		},
	}
}

// manual is the Markdown behind both the manual page and docs/commands.md.
func manual(app *cli.App) string {
	var page strings.Builder
	page.WriteString(conventions)
	for _, command := range app.VisibleCommands() {
		about, examples := splitDescription(command)
		fmt.Fprintf(&page, "\n## %s\n\n```text\n%s\n\n%s\n```\n\n", command.Name, command.UsageText, about)
		flags := describeFlags(command)
		for _, flag := range flags {
			fmt.Fprintf(&page, "- `%s`: %s\n", flag.spelled(), flag.usage)
		}
		if len(flags) > 0 {
			page.WriteString("\n")
		}
		fmt.Fprintf(&page, "```sh%s\n```\n", strings.ReplaceAll("\n"+examples, "\n  ", "\n"))
	}
	return page.String()
}

var conventions = strings.ReplaceAll(`Flags may stand before or after the arguments. Results go to stdout; progress, warnings and
the snapshot that was used go to stderr.

A TIME is RFC 3339, ´2026-03-03 02:00´, a date, epoch seconds, an age back from now (´7d´,
´4h30m´), ´latest´ or ´first´. A time without a zone is UTC. A date means the end of that day,
or its start for ´--since´.

The archive is ´--archive´, else ´$KUBESNAP_ARCHIVE´, else the one in the config file, else
´$XDG_DATA_HOME/kubesnap´. The config file is ´--config´, else ´$KUBESNAP_CONFIG´, else
´$XDG_CONFIG_HOME/kubesnap/config.yaml´.

## Exit codes

- ´0´: done.
- ´1´: failed; the archive is as it was.
- ´2´: bad usage.
- ´3´: a snapshot was written, but it is partial.
- ´4´: ´what-if --check´ found that something does not fit.
- ´130´: interrupted.
`, "´", "`")
