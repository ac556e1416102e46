package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"kubesnap/analyze/snapshot"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/internal/human"
)

func outputFlags() []cli.Flag {
	return outputFlagsFor("table (default), csv, tsv, json, jsonl, yaml or markdown")
}

func outputFlagsFor(formats string) []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "the `FORMAT`: " + formats},
		&cli.BoolFlag{Name: "no-headers", Aliases: []string{"H"}, Usage: "leave out the header"},
		&cli.BoolFlag{Name: "raw", Usage: "in CSV and TSV, put no ' before text that looks like a formula"},
	}
}

func quietFlag() cli.Flag {
	return &cli.BoolFlag{Name: "quiet", Aliases: []string{"q"}, Usage: "print nothing on success"}
}

func topFlag(rows int) cli.Flag {
	return &cli.IntFlag{Name: "top", Value: rows, Usage: "show the first `N` of a long list; 0 for all"}
}

// readOutput reads whichever of the output flags the command has.
func readOutput(c *cli.Context) (out output.Output, err error) {
	out = output.Output{Writer: c.App.Writer, NoHeader: c.Bool("no-headers"), Raw: c.Bool("raw"), Top: c.Int("top"), Stderr: func(line string) { notify(c, line) }}
	if out.Top < 0 {
		return out, human.Usagef("--top cannot be negative\nGive a number of rows, or 0 for all.")
	}
	switch format := output.Format(c.String("output")); {
	case c.Command.Name == "get": // Its formats are kubectl's, and it checks them itself.
	case format == output.Parquet:
		if c.Command.Name != "query" || c.Bool("list") {
			return out, human.Usagef("only the rows of 'kubesnap query' can be written as parquet\nChoose another format, such as csv or json.")
		}
		out.Format = output.Parquet
	case format == output.Patch && c.Command.Name == "rightsize":
		out.Format = output.Patch
	case c.IsSet("output"):
		if out.Format, err = output.ParseFormat(c.String("output")); err != nil {
			return out, err
		}
	}
	if !out.ForPeople() && !c.IsSet("top") {
		out.Top = 0 // A program must not be handed part of a list unasked.
	}
	if isTerminal(out.Writer) {
		if out.Format == output.Parquet {
			return out, human.Usagef("parquet is binary, and would garble the terminal\nRedirect it to a file: -o parquet > rows.parquet")
		}
		out.Color = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		out.Width = cmp.Or(terminalWidth(out.Writer), 80)
	}
	return out, nil
}

func showSQLFlag() cli.Flag {
	return &cli.BoolFlag{Name: "show-sql", Usage: "print the SQL behind the answer, to adapt for your own queries"}
}

func notify(c *cli.Context, message string) {
	for line := range strings.SplitSeq(message, "\n") {
		fmt.Fprintln(c.App.ErrWriter, human.Printable(line))
	}
}

func warn(c *cli.Context, warnings ...string) {
	for _, warning := range warnings {
		notify(c, snapshot.WarningPrefix+warning)
	}
}

func isTerminal(stream any) bool {
	file, isFile := stream.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

// terminalWidth is 0 if the terminal does not tell.
func terminalWidth(terminal io.Writer) int {
	width, _, _ := term.GetSize(int(terminal.(*os.File).Fd()))
	return width
}
