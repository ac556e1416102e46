package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"kubesnap/internal/archive"
	"kubesnap/internal/human"
)

func copyCommand() *cli.Command {
	return &cli.Command{
		Name:      "copy",
		Usage:     "Copy snapshots to another archive",
		ArgsUsage: "DEST",
		Description: `Copies every snapshot, or those that you choose, to a folder or s3://BUCKET/PREFIX. Recorded
changes come along, with the snapshots that they start from. Each file is checked against its
hash. Run it again to finish an interrupted copy, or to repair a damaged one.

Examples:
  kubesnap copy s3://capacity/kubesnap
  kubesnap copy incident --cluster shop --since 2026-03-02 --until 2026-03-04`,
		Flags: keepFlags(
			&cli.StringFlag{Name: "at", Usage: "copy only the moment at `TIME`"},
			&cli.StringFlag{Name: "since", Usage: "copy the snapshots from `TIME` on"},
			&cli.StringFlag{Name: "until", Usage: "copy the snapshots up to `TIME`"},
			&cli.BoolFlag{Name: "replace", Usage: "overwrite a different snapshot of the same cluster and time"},
			&cli.BoolFlag{Name: "new-identity", Usage: "copy even if DEST has a different cluster with the same name"},
			&cli.BoolFlag{Name: "dry-run", Usage: "show what would be copied, and write nothing"},
		),
		Action: archiveAction(copySnapshots),
	}
}

func copySnapshots(k archiveCommand) error {
	if k.NArg() != 1 {
		return human.Usagef("copy takes one argument, the archive to copy to\nName the archive to copy from with --archive.")
	}
	at, since, until, err := timeFlags(k)
	if err != nil {
		return err
	}
	ctx := k.Context.Context
	chosen, err := k.archive.Select(ctx, k.cluster, at, since, until)
	if err != nil {
		return err
	}
	if len(chosen.Snapshots) == 0 {
		return k.nothingChosen()
	}
	for _, choice := range chosen.Choices {
		if choice.Nearer != nil {
			k.note(fmt.Sprintf("Chose the snapshot of %s. The next one, at %s, is nearer to --at.", choice.Ref, human.UTC(choice.Nearer.Time)))
		}
	}
	destination, err := openArchiveAt(k.Context, k.Args().First(), k.settings)
	if err != nil {
		return err
	}
	defer destination.Close()
	progress, stop := k.progress()
	options := archive.CopyOptions{Replace: k.Bool("replace"), NewIdentity: k.Bool("new-identity"), DryRun: k.Bool("dry-run"), Progress: progress}
	snapshots, err := k.archive.Copy(ctx, destination, chosen.Snapshots, options)
	if err != nil && snapshots == nil {
		stop()
		return err
	}
	// The snapshots have passed the check of the cluster's identity.
	options.NewIdentity = true
	var segments, windows []archive.Copied
	if err == nil {
		segments, err = k.archive.CopyJournal(ctx, destination, chosen.Segments, options)
	}
	if err == nil {
		windows, err = k.archive.Usage().Copy(ctx, destination.Usage(), chosen.Usage, options)
	}
	stop()
	warn(k.Context, destination.TakeWarnings()...)
	if err != nil {
		err = fmt.Errorf("%w\nRun the same command again to copy the rest.", err)
	}
	return errors.Join(printCopies(k, snapshots),
		reportCopies(k, destination, snapshots), reportCopies(k, destination.Journal(), segments), reportCopies(k, destination.Usage(), windows), chosen.Fault, err)
}

type copyRow struct {
	snapshotName
	Result string  `json:"result"`
	Bytes  int64   `json:"bytes"`
	Detail *string `json:"detail"`
}

// printCopies leaves out of the table, but not of other formats, what was already there.
func printCopies(k archiveCommand, results []archive.Copied) error {
	records := []copyRow{}
	var table [][]any
	for _, copied := range results {
		row := copyRow{nameOf(copied.Ref), string(copied.Result), copied.Bytes, nil}
		if copied.Fault != nil {
			row.Result, row.Detail = cmp.Or(row.Result, "failed"), new(describeFault(copied.Fault))
		} else if copied.Result == "" {
			row.Result = "pruned"
		}
		records = append(records, row)
		if copied.Result != archive.Unchanged {
			table = append(table, []any{copied.Cluster, *row.Time, human.Size(float64(row.Bytes)), row.Result})
		}
	}
	return printTable(k, records, []string{"CLUSTER", "TIME", "SIZE", "RESULT"}, table)
}

// reportCopies sums up what was copied to an archive, or to its journal or usage, and returns what failed.
func reportCopies(k archiveCommand, to *archive.Archive, results []archive.Copied) (err error) {
	var written, unchanged int
	var bytes int64
	var failures []string
	for _, copied := range results {
		if copied.Result == archive.Unchanged {
			unchanged++
		} else if copied.Result != "" {
			written, bytes = written+1, bytes+copied.Bytes
		}
		if errors.Is(copied.Fault, archive.ErrOldFilesRemain) {
			err = errors.Join(err, copied.Fault)
		} else if copied.Fault != nil {
			failures = append(failures, fmt.Sprintf("  %s: %s", copied.Ref, describeFault(copied.Fault)))
		}
	}
	summary := fmt.Sprintf("%s %s to %s.", k.verb("Copied", "Would copy"), countAndSize(written, nounOf(to), bytes), to.Location())
	if unchanged > 0 {
		summary += fmt.Sprintf(" Found %d already there and intact.", unchanged)
	}
	if len(results) > 0 {
		k.note(summary)
	}
	if len(failures) > 0 {
		err = errors.Join(fmt.Errorf("%s could not be copied:\n%s", countIn(to, len(failures)), strings.Join(failures, "\n")), err)
	}
	return err
}
