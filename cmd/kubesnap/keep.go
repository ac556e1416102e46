package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"kubesnap/analyze"
	"kubesnap/internal/archive"
	"kubesnap/internal/config"
	"kubesnap/internal/human"
)

// keepFlags returns a command's own flags, then those that prune, verify, copy and rebuild share.
func keepFlags(own ...cli.Flag) []cli.Flag {
	return slices.Concat(own, []cli.Flag{
		clusterFlag(), allClustersFlag(),
		quietFlag(),
	}, outputFlags(), archiveFlags())
}

// archiveCommand is what prune, verify, copy and rebuild work with.
type archiveCommand struct {
	*cli.Context
	archive  *archive.Archive
	settings *config.Config
	// cluster is empty for all of them.
	cluster string
	out     analyze.Output
}

// archiveAction makes the action of a command that has keepFlags.
func archiveAction(run func(archiveCommand) error) cli.ActionFunc {
	return func(c *cli.Context) (err error) {
		k := archiveCommand{Context: c}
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
func (k archiveCommand) say(message string) {
	if !k.Bool("quiet") {
		notify(k.Context, message)
	}
}

func (k archiveCommand) progress() (update func(done, total int64), stop func()) {
	if k.Bool("quiet") {
		return nil, func() {}
	}
	return showProgress(k.App.ErrWriter)
}

// warnOfServer prints what writes have shown to be wrong with an archive's server, even under --quiet.
func warnOfServer(c *cli.Context, a *archive.Archive) {
	for _, warning := range a.TakeWarnings() {
		notify(c, "warning: "+warning)
	}
}

// chooseSnapshots reads whichever of --at, --since and --until the command has.
func chooseSnapshots(k archiveCommand) ([]archive.Ref, error) {
	at, atErr := momentFlag(k.Context, "at")
	since, sinceErr := momentFlag(k.Context, "since")
	until, untilErr := momentFlag(k.Context, "until")
	if err := errors.Join(atErr, sinceErr, untilErr); err != nil {
		return nil, err
	}
	if at.Given() && (since.Given() || until.Given()) {
		return nil, human.Usagef("--at cannot be combined with --since or --until")
	}
	all, err := k.archive.ListAll(k.Context.Context, k.cluster)
	if err != nil {
		return nil, err
	}
	var chosen []archive.Ref
	for _, refs := range archive.ByCluster(all) {
		if !at.Given() {
			chosen = append(chosen, archive.Between(refs, since, until)...)
		} else if choice, err := archive.Choose(refs, at); err == nil {
			chosen = append(chosen, choice.Ref)
			if choice.Nearer != nil {
				k.say(fmt.Sprintf("Chose %s; the next, at %s, is nearer to --at.", choice.Ref, human.UTC(choice.Nearer.Time)))
			}
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("the archive %s has no snapshots\nName another with --archive.", k.archive.Location())
	}
	if len(chosen) == 0 {
		return nil, errors.New("no snapshot is within the times given\nRun 'kubesnap snapshots' for the list.")
	}
	return chosen, nil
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
	return countAndSize(len(leftovers), "leftover", totalBytes(leftovers))
}

func totalBytes(leftovers []archive.Leftover) (bytes int64) {
	for _, leftover := range leftovers {
		bytes += leftover.Bytes
	}
	return bytes
}

// orphanReport returns the lines that name data without manifests, and say what to do.
func orphanReport(all []archive.Orphans) []string {
	var lines []string
	for _, orphans := range all {
		data := countAndSize(orphans.Snapshots, "snapshot", totalBytes(orphans.Files))
		line := fmt.Sprintf("cluster %s has the data of %s without a manifest", orphans.Cluster, data)
		if orphans.NoManifests {
			line = fmt.Sprintf("cluster %s has the data of %s, and no manifest at all", orphans.Cluster, data)
		}
		lines = append(lines, line)
	}
	if lines == nil {
		return nil
	}
	return append(lines, "Queries cannot see that data, and prune spares it. If the archive's snapshots folder was moved or lost, put its files back.",
		"To delete the data once it is a day old, run 'kubesnap prune --sweep --include-orphans'.")
}

func countAndSize(n int, noun string, bytes int64) string {
	if n == 0 {
		return human.Count(n, noun)
	}
	return human.Count(n, noun) + " (" + human.Size(float64(bytes)) + ")"
}
