package main

import (
	"cmp"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"kubesnap/analyze"
	"kubesnap/internal/archive"
	"kubesnap/internal/config"
	"kubesnap/internal/human"
)

// keepFlags returns a command's own flags, then those that prune, verify and copy share.
func keepFlags(own ...cli.Flag) []cli.Flag {
	return slices.Concat(own, []cli.Flag{
		clusterFlag(), allClustersFlag(),
		quietFlag(),
	}, outputFlags(), archiveFlags())
}

// keeper is what prune, verify and copy work with.
type keeper struct {
	*cli.Context
	archive  *archive.Archive
	settings *config.Config
	// cluster is empty for all of them.
	cluster string
	out     analyze.Output
}

// keep makes the action of a command that has keepFlags.
func keep(run func(keeper) error) cli.ActionFunc {
	return func(c *cli.Context) (err error) {
		k := keeper{Context: c}
		if k.out, err = readOutput(c); err != nil {
			return err
		}
		if c.IsSet("cluster") {
			if c.Bool("all-clusters") {
				return human.Usagef("--cluster and --all-clusters cannot be combined")
			}
			// An unset shell variable must not widen a prune to every cluster.
			if err := archive.CheckCluster(c.String("cluster")); err != nil {
				return err
			}
		}
		if k.archive, k.settings, err = openArchive(c); err != nil {
			return err
		}
		defer k.archive.Close()
		if !c.Bool("all-clusters") {
			k.cluster = cmp.Or(c.String("cluster"), k.settings.Cluster)
		}
		if c.Bool("quiet") {
			k.out.Writer = io.Discard
		}
		return run(k)
	}
}

// say writes a line to stderr, unless --quiet was given.
func (k keeper) say(message string) {
	if !k.Bool("quiet") {
		notify(k.Context, message)
	}
}

func (k keeper) progress() (update func(done, total int64), stop func()) {
	if k.Bool("quiet") {
		return nil, func() {}
	}
	return showProgress(k.App.ErrWriter)
}

// snapshotName starts a row with the columns that the snapshots command starts with.
type snapshotName struct {
	Cluster    *string `json:"cluster"`
	Time       *string `json:"time"`
	SnapshotTS *int64  `json:"snapshot_ts"`
}

// nameOf gives NULLs for the zero Ref.
func nameOf(ref archive.Ref) snapshotName {
	if ref == (archive.Ref{}) {
		return snapshotName{}
	}
	return snapshotName{&ref.Cluster, new(human.UTC(ref.Time)), &ref.Time}
}

// leftoverTotal returns "3 leftovers (1.2Mi)".
func leftoverTotal(leftovers []archive.Leftover) string {
	var bytes int64
	for _, leftover := range leftovers {
		bytes += leftover.Bytes
	}
	return countAndSize(len(leftovers), "leftover", bytes)
}

func countAndSize(n int, noun string, bytes int64) string {
	if n == 0 {
		return human.Count(n, noun)
	}
	return human.Count(n, noun) + " (" + human.Size(float64(bytes)) + ")"
}
