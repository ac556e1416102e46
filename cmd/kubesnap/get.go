package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"kubesnap/analyze/get"
	"kubesnap/analyze/kubectl"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/cmd/kubesnap/internal/present"
	"kubesnap/cmd/kubesnap/internal/text"
	"kubesnap/internal/human"
)

func getCommand() *cli.Command {
	return &cli.Command{
		Name:      "get",
		Usage:     "Show archived objects as kubectl would have shown them then",
		ArgsUsage: "KIND[,KIND...] [NAME...] | KIND/NAME...",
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
			&cli.BoolFlag{Name: "show-labels", Usage: "add a column of labels"},
			&cli.BoolFlag{Name: "no-headers", Aliases: []string{"H"}, Usage: "leave out the header"},
		}, snapshotFlags(atFlag(), namespaceFlag())),
		Action: runGet,
	}
}

func runGet(c *cli.Context) error {
	style := text.GetStyle{Format: cmp.Or(c.String("output"), "table"), NoHeader: c.Bool("no-headers")}
	flags, formats := &flagReader{Context: c}, []string{"table", "wide", "name", "json", "yaml"}
	flags.refuseIf(!slices.Contains(formats, style.Format), "get has no output format %q%s\nIts formats are %s. For columns of your choice, use 'kubesnap query'.",
		style.Format, human.DidYouMean(style.Format, formats), strings.Join(formats, ", "))
	options := readGetOptions(flags)
	options.Rows = style.Format == "table" || style.Format == "wide"
	return answer(flags, options, get.Compute, func(out output.Output, result *get.Result) error { return present.Get(out, result, style) })
}

func readGetOptions(flags *flagReader) get.Options {
	byLabels, err := labels.Parse(flags.String("selector"))
	flags.refuseIf(err != nil, "-l %s: %w\nWrite it as for kubectl: app=web,tier!=db or 'app in (web, api)'.", flags.String("selector"), err)
	byFields, err := fields.ParseSelector(flags.String("field-selector"))
	flags.refuseIf(err != nil, "--field-selector %s: %w\nWrite it as for kubectl: status.phase!=Running.", flags.String("field-selector"), err)
	targets, err := get.ParseTargets(flags.Args().Slice())
	flags.refuseIf(err != nil, "%w", err)
	flags.refuseIf(err == nil && len(targets[0].Names) > 0 && flags.String("selector")+flags.String("field-selector") != "", "a name and a selector cannot be combined")
	return get.Options{Targets: targets, Selector: kubectl.Selector{Labels: byLabels, Fields: byFields}, Labels: flags.Bool("show-labels")}
}
