package main

import (
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"kubesnap/analyze"
	"kubesnap/internal/archive"
	"kubesnap/internal/hint"
	"kubesnap/internal/human"
)

func whatIfCommand() *cli.Command {
	return &cli.Command{
		Name:      "what-if",
		Category:  groupAnswer,
		Usage:     "Say whether pods would still fit after a release, a drain or a loss",
		UsageText: "kubesnap what-if [flags]",
		Description: `Changes can be repeated and combined. It is a simulation, without autoscaling.

Examples:
  helm template . | kubesnap what-if -n shop -f - --check
  kubesnap what-if --lose zone=us-central1-a --add-node-like general-b
  kubesnap what-if -n shop --max deploy/checkout`,
		Flags: slices.Concat(changeFlags(), []cli.Flag{
			&cli.StringSliceFlag{Name: "max", Usage: "count how many more replicas of `KIND/NAME` fit"},
			&cli.StringFlag{Name: "worst-since", Usage: "try each snapshot since `TIME`, and report the worst"},
			&cli.BoolFlag{Name: "check", Usage: "exit 4 unless everything is known to fit", DisableDefaultText: true},
			&cli.BoolFlag{Name: "strict", Usage: "--check, in every order tried and with nothing assumed", DisableDefaultText: true},
			&cli.StringFlag{Name: "max-age", Usage: "--check, and fail if the snapshot is older than `AGE`"},
			pricesFlag(), topFlag(15), showSQLFlag(),
		}, outputFlags(), snapshotFlags(atFlag(), namespaceFlag())),
		Action: runWhatIf,
	}
}

// changeFlags are the changes that a simulation can try.
func changeFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "file", Aliases: []string{"f"}, Usage: "apply the manifests in `FILE`, a folder, or - for standard input"},
		&cli.StringSliceFlag{Name: "drain", Usage: "drain `NODES`: node=NAME, zone=ZONE or pool=POOL"},
		&cli.StringSliceFlag{Name: "lose", Usage: "lose `NODES`: node=NAME, zone=ZONE, pool=POOL or spot"},
		&cli.StringSliceFlag{Name: "lose-each", Usage: "lose each `GROUP` in turn: zone, pool or node"},
		&cli.StringSliceFlag{Name: "scale", Usage: "run `KIND/NAME=N` replicas"},
		&cli.StringFlag{Name: "grow", Usage: "raise every workload's replicas by `PERCENT`, such as 30%"},
		&cli.StringSliceFlag{Name: "set", Usage: "change a `REQUEST`: KIND/NAME:CONTAINER:memory=12Gi"},
		&cli.StringSliceFlag{Name: "uncordon", Usage: "uncordon `NODE`"},
		&cli.StringSliceFlag{Name: "add-node-like", Usage: "add a copy of `NODE`, or N copies with NODE=N"},
		&cli.StringSliceFlag{Name: "add-node", Usage: "add a `SHAPE`: a Node's file, or pool=P,cpu=8,memory=30Gi,count=N"},
		&cli.BoolFlag{Name: "preempt", Usage: "let pods preempt those of lower priority", DisableDefaultText: true},
	}
}

func readChanges(c *cli.Context) analyze.WhatIfOptions {
	return analyze.WhatIfOptions{
		Filename: c.StringSlice("file"), Stdin: c.App.Reader, Drain: c.StringSlice("drain"), Lose: c.StringSlice("lose"), LoseEach: c.StringSlice("lose-each"),
		Scale: c.StringSlice("scale"), Grow: c.String("grow"), Set: c.StringSlice("set"), Uncordon: c.StringSlice("uncordon"),
		AddNodeLike: c.StringSlice("add-node-like"), AddNode: c.StringSlice("add-node"), Preempt: c.Bool("preempt"),
	}
}

func runWhatIf(c *cli.Context) error {
	collectOnlyAtLimit()
	options := readChanges(c)
	options.Max, options.WorstSince, options.ShowSQL, options.Strict = c.StringSlice("max"), c.String("worst-since"), c.Bool("show-sql"), c.Bool("strict")
	options.Check = c.Bool("check") || options.Strict || c.IsSet("max-age")
	if c.IsSet("max-age") {
		seconds, err := archive.ParseAge(c.String("max-age"))
		if err != nil {
			return hint.BadOption("MaxAge", c.String("max-age"), err)
		}
		options.MaxAge = max(time.Nanosecond, time.Duration(seconds)*time.Second)
	}
	switch {
	case c.NArg() > 0:
		return human.Usagef("what-if takes no argument, but got %q\nGive each change with its flag, such as --scale deploy/checkout=10.", c.Args().First())
	case options.ShowSQL && options.Check:
		return human.Usagef("--check and --show-sql cannot be combined: printing SQL checks nothing")
	case slices.Contains(options.Filename, "-") && slices.Contains(c.StringSlice("from"), "-"):
		return human.Usagef("-f and --from cannot both read standard input")
	}
	fits := false
	err := answer(c, func(session *analyze.Session, out analyze.Output) (err error) {
		fits, err = session.WhatIf(c.Context, options, out)
		return err
	})
	if err == nil && !fits && options.Check {
		return &exitError{code: exitDoesNotFit}
	}
	return err
}
