package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"kubesnap/analyze"
	"kubesnap/internal/human"
)

func whatIfCommand() *cli.Command {
	return &cli.Command{
		Name:      "what-if",
		Category:  groupAnswer,
		Usage:     "Say whether the pods would still fit after a loss, a scale-up or a resize",
		UsageText: "kubesnap what-if [flags]",
		Description: `Changes can be repeated and combined. It is a simulation, without preemption or autoscaling.

Examples:
  kubesnap what-if --lose zone=us-central1-a --add-node-like general-b
  kubesnap what-if -n shop --set deploy/checkout:app:memory=12Gi --check
  kubesnap what-if -n shop --max deploy/checkout`,
		Flags: slices.Concat([]cli.Flag{
			&cli.StringSliceFlag{Name: "lose", Usage: "lose `NODES`: node=NAME, zone=ZONE, pool=POOL or spot"},
			&cli.StringSliceFlag{Name: "lose-each", Usage: "lose each `GROUP` in turn: zone, pool or node"},
			&cli.StringSliceFlag{Name: "scale", Usage: "run `KIND/NAME=N` replicas"},
			&cli.StringSliceFlag{Name: "set", Usage: "change a `REQUEST`: KIND/NAME:CONTAINER:memory=12Gi"},
			&cli.StringSliceFlag{Name: "max", Usage: "count how many more replicas of `KIND/NAME` fit"},
			&cli.StringSliceFlag{Name: "uncordon", Usage: "uncordon `NODE`"},
			&cli.StringSliceFlag{Name: "add-node-like", Usage: "add a copy of `NODE`, or N copies with NODE=N"},
			&cli.BoolFlag{Name: "check", Usage: "exit 4 unless everything is known to fit", DisableDefaultText: true},
			topFlag(15), showSQLFlag(),
		}, outputFlags(), snapshotFlags(atFlag(), namespaceFlag())),
		Action: runWhatIf,
	}
}

func runWhatIf(c *cli.Context) error {
	options := analyze.WhatIfOptions{
		Lose: c.StringSlice("lose"), LoseEach: c.StringSlice("lose-each"), Scale: c.StringSlice("scale"), Set: c.StringSlice("set"),
		Max: c.StringSlice("max"), Uncordon: c.StringSlice("uncordon"), AddNodeLike: c.StringSlice("add-node-like"), ShowSQL: c.Bool("show-sql"),
	}
	switch {
	case c.NArg() > 0:
		return human.Usagef("what-if takes no argument, but got %q\nGive each change with its flag, such as --scale deploy/checkout=10.", c.Args().First())
	case options.ShowSQL && c.Bool("check"):
		return human.Usagef("--check and --show-sql cannot be combined: printing SQL checks nothing")
	}
	fits := false
	err := answer(c, func(session *analyze.Session, out analyze.Output) (err error) {
		fits, err = session.WhatIf(c.Context, options, out)
		return err
	})
	if err == nil && !fits && c.Bool("check") {
		return &exitError{code: exitDoesNotFit}
	}
	return err
}
