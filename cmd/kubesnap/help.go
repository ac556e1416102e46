package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"
)

// helpCommand replaces the library's, whose pages do not fit a screen.
func helpCommand() *cli.Command {
	return &cli.Command{
		Name:      "help",
		Usage:     "Show a command's flags and examples",
		UsageText: "kubesnap help [COMMAND]",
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
	for _, group := range []string{groupCapture, groupAsk, groupAnswer, groupKeep, ""} {
		heading := cmp.Or(group, "Other")
		for _, command := range app.VisibleCommands() {
			if command.Category == group {
				fmt.Fprintf(table, "%s\t%s\t%s\n", heading, command.Name, command.Usage)
				heading = ""
			}
		}
	}
	_ = table.Flush()
	page.WriteString(`
Examples:
  kubesnap demo
  kubesnap collect
  kubesnap capacity --by pool --at 7d
  kubesnap help query
`)
	return page.String()
}

func commandHelp(command *cli.Command) string {
	var page strings.Builder
	about, examples := splitDescription(command)
	fmt.Fprintf(&page, "%s\n\nUsage: %s\n", about, command.UsageText)
	if flags := describeFlags(command); len(flags) > 0 {
		page.WriteString("\nFlags:\n")
		table := tabwriter.NewWriter(&page, 0, 0, 2, ' ', 0)
		for _, flag := range flags {
			fmt.Fprintf(table, "  %s\t%s\n", flag.spelled(), flag.usage)
		}
		_ = table.Flush()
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
		documented, ok := flag.(cli.DocGenerationFlag)
		if !ok {
			continue
		}
		help := flagHelp{long: flag.Names()[0], usage: strings.ReplaceAll(documented.GetUsage(), "`", "")}
		for _, name := range flag.Names() {
			if len(name) == 1 && help.short == "" {
				help.short = name
			}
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
