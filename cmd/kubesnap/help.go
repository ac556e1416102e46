package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/cpuguy83/go-md2man/v2/md2man"
	"github.com/urfave/cli/v2"
)

// helpCommand replaces the library's, whose pages do not fit a screen.
func helpCommand() *cli.Command {
	return &cli.Command{
		Name:      "help",
		Usage:     "Show a command's flags and examples",
		ArgsUsage: "[COMMAND]",
		Description: `Examples:
  kubesnap help query`,
		Action: func(c *cli.Context) error {
			page := overview(c.App)
			if c.Args().Present() {
				command, err := findCommand(c.App, c.Args().First())
				if err != nil {
					return err
				}
				page = commandHelp(command)
			}
			_, err := io.WriteString(c.App.Writer, asTyped(c.App, page))
			return err
		},
	}
}

func overview(app *cli.App) string {
	var page strings.Builder
	fmt.Fprintf(&page, "%s is %s: it keeps snapshots of a cluster,\nand answers questions about any of them.\n\n", app.Name, app.Usage)
	table := tabwriter.NewWriter(&page, 0, 0, 2, ' ', 0)
	for _, group := range commandGroups() {
		for _, command := range group.commands {
			fmt.Fprintf(table, "%s\t%s\t%s\n", group.heading, command.Name, command.Usage)
			group.heading = ""
		}
	}
	_ = table.Flush()
	page.WriteString(`
Examples:
  kubesnap demo
  kubesnap capacity --by pool --at 7d
`)
	return page.String()
}

const screenLines = 40

// commandHelp only names the flags that most commands share, if the page would otherwise not fit a screen.
func commandHelp(command *cli.Command) string {
	if page := helpPage(command, nil); strings.Count(page, "\n") <= screenLines {
		return page
	}
	return helpPage(command, []string{"bill", "top", "show-sql", "raw", "cluster", "archive", "config", "memory-limit"})
}

func helpPage(command *cli.Command, onlyNamed []string) string {
	var page strings.Builder
	about, examples := splitDescription(command)
	fmt.Fprintf(&page, "%s\n\nUsage: %s\n", about, command.UsageText)
	if flags := describeFlags(command); len(flags) > 0 {
		page.WriteString("\nFlags:\n")
		table := tabwriter.NewWriter(&page, 0, 0, 2, ' ', 0)
		var named []string
		for _, flag := range flags {
			if slices.Contains(onlyNamed, flag.long) {
				named = append(named, "--"+flag.long)
			} else {
				fmt.Fprintf(table, "  %s\t%s\n", flag.spelled(), flag.usage)
			}
		}
		_ = table.Flush()
		if len(named) > 0 {
			fmt.Fprintf(&page, "  As in other commands: %s\n", strings.Join(named, " "))
		}
	}
	fmt.Fprintf(&page, "\nExamples:\n%s\n", examples)
	return page.String()
}

// splitDescription returns what a command does, and its indented examples.
func splitDescription(command *cli.Command) (about, examples string) {
	about, examples, _ = strings.Cut(command.Description, "Examples:\n")
	return strings.TrimSpace(command.Usage + ".\n" + about), strings.TrimRight(examples, "\n")
}

// flagHelp is a flag as the help, the manual and the completions show it.
type flagHelp struct {
	long, short, placeholder, usage string
}

func (f flagHelp) spelled() string {
	spelled := strings.TrimSpace("--" + f.long + " " + f.placeholder)
	if f.short != "" {
		return "-" + f.short + ", " + spelled
	}
	return spelled
}

func describeFlags(command *cli.Command) []flagHelp {
	var described []flagHelp
	for _, flag := range command.VisibleFlags() {
		documented := flag.(cli.DocGenerationFlag)
		help := flagHelp{long: flag.Names()[0], usage: strings.ReplaceAll(documented.GetUsage(), "`", "")}
		if aliases := flag.Names()[1:]; len(aliases) > 0 {
			help.short = aliases[0]
		}
		if documented.TakesValue() {
			_, quoted, _ := strings.Cut(documented.GetUsage(), "`")
			quoted, _, _ = strings.Cut(quoted, "`")
			help.placeholder = cmp.Or(quoted, "VALUE")
			if value := documented.GetValue(); value != "" && value != "0" && value != "0s" && !strings.Contains(help.usage, "default") {
				help.usage += " (default: " + value + ")"
			}
		}
		described = append(described, help)
	}
	return described
}

func manCommand() *cli.Command {
	return &cli.Command{
		Name:  "man",
		Usage: "Print the manual page",
		Description: `Examples:
  kubesnap man > kubesnap.1`,
		Action: func(c *cli.Context) error {
			page := fmt.Sprintf("KUBESNAP 1 \"\" \"kubesnap %s\"\n=====\n\n# NAME\n\nkubesnap - %s\n\n# DESCRIPTION\n\n%s",
				version, c.App.Usage, manual(c.App))
			if address != "" {
				page += "\n# SEE ALSO\n\nThe full manual is at https://" + address + ".\n"
			}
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
or its start for ´--since´. A time of day alone (´20:43:48´) means the latest such time in the
cluster's history.

The archive is ´--archive´, else ´$KUBESNAP_ARCHIVE´, else the one in the config file, else
´$XDG_DATA_HOME/kubesnap´. The config file is ´--config´, else ´$KUBESNAP_CONFIG´, else
´$XDG_CONFIG_HOME/kubesnap/config.yaml´.

## Exit codes

- ´0´: done.
- ´1´: failed; the archive is as it was.
- ´2´: bad usage.
- ´3´: a snapshot was written, but it is partial.
- ´4´: ´check´ or ´what-if --check´ did not pass.
- ´130´: interrupted.
`, "´", "`")
