package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"kubesnap/analyze"
)

// snapshotFlags returns the flags of a command that reads snapshots: its own
// choice of atFlag, baselineFlag, sinceFlag, untilFlag, namespaceFlag and
// allClustersFlag, then those that say where the snapshots are.
func snapshotFlags(chosen ...cli.Flag) []cli.Flag {
	from := &cli.StringSliceFlag{Name: "from", Usage: "read the dump at `PATH`, not the archive"}
	return slices.Concat(chosen, []cli.Flag{clusterFlag(), from}, archiveFlags(), []cli.Flag{
		&cli.BoolFlag{Name: "all-namespaces", Aliases: []string{"A", "a", "all"}, Hidden: true}, // The default; kubectl's and Kugl's users type it.
	})
}

func atFlag() cli.Flag {
	return &cli.StringFlag{Name: "at", Usage: "go back to `TIME`, such as 2026-03-03 or 7d (default: the newest known)"}
}

func baselineFlag() cli.Flag {
	return &cli.StringFlag{Name: "baseline", Usage: "compare with the snapshot at `TIME` (default: the one before)"}
}

func sinceFlag() cli.Flag {
	return &cli.StringFlag{Name: "since", Usage: "start the history at `TIME`"}
}

func untilFlag() cli.Flag {
	return &cli.StringFlag{Name: "until", Usage: "end the history at `TIME`"}
}

func namespaceFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "namespace", Aliases: []string{"n"}, Usage: "show only the namespace `NS`"}
}

func allClustersFlag() cli.Flag {
	return &cli.BoolFlag{Name: "all-clusters", Usage: "use every cluster in the archive"}
}

// readSelection reads whichever of the snapshot flags the command has.
func readSelection(flags *flagReader) analyze.Selection {
	selection := analyze.Selection{
		Cluster: flags.String("cluster"), AllClusters: flags.Bool("all-clusters"), Namespaces: readNamespaces(flags.Context),
		At: flags.moment("at"), Baseline: flags.moment("baseline"), Since: flags.moment("since"), Until: flags.moment("until"),
	}
	flags.refuseIf(slices.Contains(selection.Namespaces, ""), "-n is empty\nGive a namespace, or leave -n out for all of them.")
	flags.refuseIf(selection.AllClusters && selection.Cluster != "", "--cluster and --all-clusters cannot be combined")
	flags.refuseIf(flags.Bool("all-namespaces") && len(selection.Namespaces) > 0, "-n and -A cannot be combined")
	return selection
}

func readNamespaces(c *cli.Context) (namespaces []string) {
	for _, list := range c.StringSlice("namespace") {
		namespaces = append(namespaces, strings.Split(list, ",")...)
	}
	return namespaces
}

// openSession opens the archive, or the dump given with --from, at the chosen
// snapshots. The caller calls done.
func openSession(c *cli.Context, progress func(task string, done, total int)) (session *analyze.Session, done func(), err error) {
	flags := &flagReader{Context: c}
	selection := readSelection(flags)
	flags.refuseEmpty("Give a CSV file, or leave it out.", "prices")
	attachments := readAttachments(flags)
	memory, err := memoryLimit(c)
	if err := cmp.Or(flags.err, err); err != nil {
		return nil, nil, err
	}
	source, settings, closeSource, err := openSource(c)
	if err != nil {
		return nil, nil, err
	}
	if selection.Cluster == "" && !selection.AllClusters && !c.IsSet("from") {
		selection.Cluster = settings.Cluster
	}
	session, err = analyze.Open(c.Context, source, selection, analyze.Options{
		Config: settings, Attach: attachments, Prices: c.String("prices"), MemoryLimit: memory, FromDump: c.IsSet("from"), Progress: progress,
		Bill: c.StringSlice("bill"), NoAutoscaling: c.Bool("no-autoscaling"),
	})
	if err != nil {
		closeSource()
		return nil, nil, err
	}
	return session, func() { session.Close(); closeSource() }, nil
}
