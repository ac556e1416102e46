package main

import (
	"cmp"
	"slices"

	"github.com/urfave/cli/v2"

	"kubesnap/analyze/check"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/cmd/kubesnap/internal/present"
	"kubesnap/internal/human"
)

func checkCommand() *cli.Command {
	return &cli.Command{
		Name:      "check",
		Category:  groupAnswer,
		Usage:     "Check capacity against your limits, for cron or CI",
		UsageText: "kubesnap check [flags]",
		Description: `It exits with 4 if a check fails or cannot be made. Limits that you do not give as flags are
taken from the checks section of the config file. Data that is more than 36 hours old fails,
unless you give --at, --from or --max-age.

Examples:
  kubesnap check --max-requested 85% --max-pending 0 --min-days-left 30 --survive zone --max-age 26h
  kubesnap check --all-clusters --quiet --metrics-file capacity.prom`,
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "by", Usage: "check each `GROUP` of nodes, as in capacity (default: pool)"},
			&cli.StringFlag{Name: "max-requested", Usage: "fail if more than `PERCENT` of any resource is requested"},
			&cli.StringFlag{Name: "max-pending", Usage: "fail if more than this many `PODS` are waiting for a node"},
			&cli.StringFlag{Name: "min-days-left", Usage: "fail if room runs out or pods go pending within `DAYS`"},
			&cli.StringSliceFlag{Name: "survive", Usage: "fail unless the pods fit after a `LOSS`: zone, node or spot"},
			&cli.StringFlag{Name: "max-age", Usage: "fail if the data is older than `AGE` (default: 36h)"},
			&cli.StringFlag{Name: "metrics-file", Usage: "write capacity, days left and the checks to `FILE`, for Prometheus"},
			quietFlag(),
		}, outputFlags(), snapshotFlags(atFlag(), sinceFlag(), allClustersFlag())),
		Action: runCheck,
	}
}

func runCheck(c *cli.Context) error {
	if c.NArg() > 0 {
		return human.Usagef("check takes no arguments\nGive each limit with its flag, such as --max-pending 0.")
	}
	// An unset shell variable must not switch a check off.
	for _, name := range []string{"max-requested", "max-pending", "min-days-left", "max-age", "metrics-file"} {
		if c.IsSet(name) && c.String(name) == "" {
			return human.Usagef("--%s is empty\nGive it a value, or leave it out.", name)
		}
	}
	options, err := readCheckOptions(c)
	if err != nil {
		return err
	}
	passes := false
	err = answer(c, options, check.Compute, func(out output.Output, result *check.Result) (err error) {
		passes = result.Passes()
		if !passes || !c.Bool("quiet") {
			err = present.Check(out, result)
		}
		if c.IsSet("metrics-file") {
			err = cmp.Or(writeCheckMetrics(c.String("metrics-file"), result.Clusters, result.Time), err)
		}
		return err
	})
	if err == nil && !passes {
		return &exitError{code: exitDoesNotFit}
	}
	return err
}

// readCheckOptions takes a limit that no flag gives from the config.
func readCheckOptions(c *cli.Context) (check.Options, error) {
	settings, err := loadConfig(c)
	if err != nil {
		return check.Options{}, err
	}
	checks := settings.Checks
	for name, setting := range map[string]*string{
		"by": &checks.By, "max-requested": &checks.MaxRequested, "max-pending": &checks.MaxPending, "min-days-left": &checks.MinDaysLeft, "max-age": &checks.MaxAge,
	} {
		*setting = cmp.Or(c.String(name), *setting)
	}
	if c.IsSet("survive") {
		checks.Survive = c.StringSlice("survive")
	}
	options, err := check.ParseOptions(checks)
	options.Forecast = c.IsSet("metrics-file")
	return options, err
}
