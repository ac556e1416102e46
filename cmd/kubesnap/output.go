package main

import (
	"bytes"
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/internal/human"
)

func outputFlags() []cli.Flag {
	return outputFlagsFor("table (default), csv, tsv, json, jsonl, yaml or markdown")
}

func outputFlagsFor(formats string) []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "the `FORMAT`: " + formats},
		&cli.BoolFlag{Name: "no-headers", Aliases: []string{"H"}, Usage: "leave out the header", DisableDefaultText: true},
		&cli.BoolFlag{Name: "raw", Usage: "in CSV and TSV, put no ' before text that looks like a formula", DisableDefaultText: true},
	}
}

func quietFlag() cli.Flag {
	return &cli.BoolFlag{Name: "quiet", Aliases: []string{"q"}, Usage: "print nothing on success", DisableDefaultText: true}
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
	if file, ok := out.Writer.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		if out.Format == output.Parquet {
			return out, human.Usagef("parquet is binary, and would garble the terminal\nRedirect it to a file: -o parquet > rows.parquet")
		}
		out.Color = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		out.Width, _, err = term.GetSize(int(file.Fd()))
		if err != nil || out.Width == 0 {
			out.Width = 80
		}
	}
	return out, nil
}

// interruptible returns a writer that gives up when ctx ends, even if a pager has
// stopped reading. A closed pipe becomes an error rather than a fatal signal, so
// that temporary files are still removed.
func interruptible(ctx context.Context, writer io.Writer) io.Writer {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return writerFunc(func(data []byte) (int, error) {
		data = bytes.Clone(data) // The write may outlive this call.
		return untilInterrupted(ctx, func() (int, error) { return writer.Write(data) })
	})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

// untilInterrupted abandons a blocking call when ctx ends.
func untilInterrupted[T any](ctx context.Context, call func() (T, error)) (T, error) {
	var zero, result T
	if err := ctx.Err(); err != nil {
		return zero, err
	}
	finished := make(chan error, 1)
	go func() {
		var err error
		result, err = call()
		finished <- err
	}()
	select {
	case err := <-finished:
		return result, err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}

func showSQLFlag() cli.Flag {
	return &cli.BoolFlag{Name: "show-sql", Usage: "print the SQL behind the answer, to adapt for your own queries", DisableDefaultText: true}
}
