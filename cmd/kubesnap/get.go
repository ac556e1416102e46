package main

import (
	"errors"
	"slices"
	"syscall"

	"github.com/urfave/cli/v2"

	"kubesnap/analyze"
	"kubesnap/internal/human"
)

func getCommand() *cli.Command {
	return &cli.Command{
		Name:      "get",
		Category:  groupAsk,
		Usage:     "Show archived objects as kubectl would have shown them then",
		UsageText: "kubesnap get [flags] KIND[,KIND...] [NAME...] | KIND/NAME...",
		Description: `Kinds have kubectl's names, and ages are counted from the snapshot. Without -n it looks in
every namespace. Objects are shown as they were stored: redacted.

Examples:
  kubesnap get pods -n shop -o wide --at 2026-03-03
  kubesnap get deploy,hpa -l app=catalog
  kubesnap get node/general-c -o yaml --at 2026-03-03`,
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "`FORMAT`: table (default), wide, name, json or yaml"},
			&cli.StringFlag{Name: "selector", Aliases: []string{"l"}, Usage: "show only objects whose labels match `SELECTOR`"},
			&cli.StringFlag{Name: "field-selector", Usage: "show only objects with these `FIELDS`, such as spec.nodeName=a"},
			&cli.BoolFlag{Name: "show-labels", Usage: "add a column of labels", DisableDefaultText: true},
			&cli.BoolFlag{Name: "no-headers", Aliases: []string{"H"}, Usage: "leave out the header", DisableDefaultText: true},
		}, snapshotFlags(atFlag(), namespaceFlag())),
		Action: runGet,
	}
}

func runGet(c *cli.Context) error {
	request, err := analyze.ParseGet(analyze.GetOptions{
		Words: c.Args().Slice(), Format: c.String("output"), NoHeader: c.Bool("no-headers"), ShowLabels: c.Bool("show-labels"),
		Labels: c.String("selector"), Fields: c.String("field-selector"),
	})
	if err != nil {
		return human.Usagef("%w", err)
	}
	session, done, err := openSession(c)
	if err != nil {
		return err
	}
	defer done()
	if err := session.Get(c.Context, request, interruptible(c.Context, c.App.Writer)); !errors.Is(err, syscall.EPIPE) {
		return err
	}
	return nil
}
