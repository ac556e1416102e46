package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"kubesnap/analyze"
	"kubesnap/analyze/get"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/cmd/kubesnap/internal/present"
	"kubesnap/cmd/kubesnap/internal/text"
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
	style := text.GetStyle{Format: cmp.Or(c.String("output"), "table"), NoHeader: c.Bool("no-headers")}
	if formats := []string{"table", "wide", "name", "json", "yaml"}; !slices.Contains(formats, style.Format) {
		return human.Usagef("get has no output format %q%s\nIts formats are %s. For columns of your choice, use 'kubesnap query'.",
			style.Format, human.DidYouMean(style.Format, formats), strings.Join(formats, ", "))
	}
	options, err := readGetOptions(c)
	if err != nil {
		return err
	}
	options.Rows = style.Format == "table" || style.Format == "wide"
	out := output.Output{Writer: c.App.Writer, Stderr: func(line string) { notify(c, line) }}
	return inSession(c, out.WithoutRepeats(), func(session *analyze.Session, out output.Output) error {
		result, err := get.Compute(c.Context, session, options)
		if err != nil {
			return err
		}
		return present.Get(out, result, style)
	})
}

func readGetOptions(c *cli.Context) (options get.Options, err error) {
	options.Labels = c.Bool("show-labels")
	if options.Selector.Labels, err = labels.Parse(c.String("selector")); err != nil {
		return options, human.Usagef("-l %s: %w\nWrite it as for kubectl: app=web,tier!=db or 'app in (web, api)'.", c.String("selector"), err)
	}
	if options.Selector.Fields, err = fields.ParseSelector(c.String("field-selector")); err != nil {
		return options, human.Usagef("--field-selector %s: %w\nWrite it as for kubectl: status.phase!=Running.", c.String("field-selector"), err)
	}
	if options.Targets, err = get.ParseTargets(c.Args().Slice()); err != nil {
		return options, human.Usagef("%w", err)
	}
	if len(options.Targets[0].Names) > 0 && c.String("selector")+c.String("field-selector") != "" {
		return options, human.Usagef("a name and a selector cannot be combined")
	}
	return options, nil
}
