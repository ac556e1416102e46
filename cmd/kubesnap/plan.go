package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"kubesnap/analyze/plan"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/cmd/kubesnap/internal/present"
	"kubesnap/cmd/kubesnap/internal/words"
)

func planCommand() *cli.Command {
	return &cli.Command{
		Name:  "plan",
		Usage: "Say how many nodes each pool needs, and which to add or remove",
		Description: `It takes the same changes as what-if, and prints a what-if command that checks the plan.
The plan goes by requests, and leaves no spare room beyond what you ask for.

Examples:
  kubesnap plan
  kubesnap plan --grow 30% --survive zone
  kubesnap plan --drain pool=general --node-type pool=general,cpu=31.8,memory=120Gi`,
		Flags: slices.Concat([]cli.Flag{
			&cli.StringSliceFlag{Name: "survive", Usage: "leave room for a `LOSS`: any one zone, any one node, or spot"},
			&cli.StringSliceFlag{Name: "pool", Usage: "change only `POOL`"},
			&cli.StringSliceFlag{Name: "node-type", Usage: "add nodes of this `SHAPE` to its pool, written as for --add-node"},
		}, changeFlags(), []cli.Flag{pricesFlag(), topFlag(15)}, outputFlags(), snapshotFlags(atFlag(), namespaceFlag())),
		Action: runPlan,
	}
}

func runPlan(c *cli.Context) error {
	collectOnlyAtLimit()
	flags := &flagReader{Context: c}
	flags.refuseIf(c.NArg() > 0, "plan takes no argument, but got %q\nGive each change with its flag, such as --grow 30%%.", c.Args().First())
	options := plan.Options{Changes: readChanges(flags), Pools: c.StringSlice("pool")}
	flags.each("survive", options.AddSurvival)
	flags.each("node-type", options.AddNodeType)
	return answer(flags, options, plan.Compute, func(out output.Output, result *plan.Result) error {
		return present.Plan(out, result, words.ProofCommand(result, sameWhatIf(c), !c.IsSet("from")))
	})
}

// sameWhatIf returns the what-if command that makes the same changes to the same cluster.
func sameWhatIf(c *cli.Context) []string {
	command, flags := append(strings.Fields(c.App.Name), "what-if"), snapshotFlags(namespaceFlag())
	if c.IsSet("from") { // In an archive the snapshot's own time takes its place, since an age would come to mean another.
		flags = append(flags, atFlag())
	}
	for _, flag := range append(flags, changeFlags()...) {
		name := flag.Names()[0]
		switch flag.(type) {
		case *cli.StringSliceFlag:
			for _, value := range c.StringSlice(name) {
				command = append(command, "--"+name, value)
			}
		case *cli.BoolFlag:
			if c.Bool(name) {
				command = append(command, "--"+name)
			}
		default:
			if c.IsSet(name) {
				command = append(command, "--"+name, c.String(name))
			}
		}
	}
	return command
}
