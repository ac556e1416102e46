package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"kubesnap/analyze"
	"kubesnap/internal/human"
)

// snapshotFlags returns the flags of a command that reads snapshots: its own
// choice of atFlag, baselineFlag, sinceFlag, untilFlag, namespaceFlag and
// allClustersFlag, then those that say where the snapshots are.
func snapshotFlags(chosen ...cli.Flag) []cli.Flag {
	return slices.Concat(chosen, []cli.Flag{clusterFlag(), fromFlag()}, archiveFlags(), []cli.Flag{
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
	return &cli.BoolFlag{Name: "all-clusters", Usage: "use every cluster in the archive", DisableDefaultText: true}
}

// readSelection reads whichever of the snapshot flags the command has.
func readSelection(c *cli.Context) (analyze.Selection, error) {
	selection := analyze.Selection{Cluster: c.String("cluster"), AllClusters: c.Bool("all-clusters"), Namespaces: readNamespaces(c)}
	var errs [4]error
	selection.At, errs[0] = momentFlag(c, "at")
	selection.Baseline, errs[1] = momentFlag(c, "baseline")
	selection.Since, errs[2] = momentFlag(c, "since")
	selection.Until, errs[3] = momentFlag(c, "until")
	if err := cmp.Or(errs[:]...); err != nil {
		return selection, err
	}
	if slices.Contains(selection.Namespaces, "") {
		return selection, human.Usagef("-n is empty\nGive a namespace, or leave -n out for all of them.")
	}
	if selection.AllClusters && selection.Cluster != "" {
		return selection, human.Usagef("--cluster and --all-clusters cannot be combined")
	}
	if c.Bool("all-namespaces") && len(selection.Namespaces) > 0 {
		return selection, human.Usagef("-n and -A cannot be combined")
	}
	return selection, nil
}

func readNamespaces(c *cli.Context) (namespaces []string) {
	for _, list := range c.StringSlice("namespace") {
		namespaces = append(namespaces, strings.Split(list, ",")...)
	}
	return namespaces
}

// openSession opens the archive, or the dump given with --from, at the chosen
// snapshots. The caller calls done.
func openSession(c *cli.Context) (session *analyze.Session, done func(), err error) {
	selection, err := readSelection(c)
	if err != nil {
		return nil, nil, err
	}
	if c.IsSet("prices") && c.String("prices") == "" {
		return nil, nil, human.Usagef("--prices is empty\nGive a CSV file, or leave it out.")
	}
	attachments, err := readAttachments(c)
	if err != nil {
		return nil, nil, err
	}
	memory, err := memoryLimit(c)
	if err != nil {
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
		Config: settings, Attach: attachments, Prices: c.String("prices"), MemoryLimit: memory, FromDump: c.IsSet("from"), Progress: taskProgress(c.App.ErrWriter),
	})
	if err != nil {
		closeSource()
		return nil, nil, err
	}
	return session, func() { session.Close(); closeSource() }, nil
}

func notify(c *cli.Context, message string) {
	for line := range strings.SplitSeq(message, "\n") {
		fmt.Fprintln(c.App.ErrWriter, human.Printable(line))
	}
}
