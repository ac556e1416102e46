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
		Category:  groupKeep,
		Usage:     "Copy snapshots to another archive",
		UsageText: "kubesnap copy [flags] DEST",
		Description: `Copies every snapshot, or those chosen, to a folder or s3://BUCKET/PREFIX, checking each file
against its hash. Run it again to finish an interrupted copy, or to mend a damaged one.

Examples:
  kubesnap copy s3://capacity/kubesnap
  kubesnap copy incident --cluster shop --since 2026-03-02 --until 2026-03-04`,
		Flags: keepFlags(
			atFlag(),
			&cli.StringFlag{Name: "since", Usage: "copy the snapshots from `TIME` on"},
			&cli.StringFlag{Name: "until", Usage: "copy the snapshots up to `TIME`"},
			&cli.BoolFlag{Name: "replace", Usage: "overwrite a different snapshot of the same cluster and time", DisableDefaultText: true},
			&cli.BoolFlag{Name: "new-identity", Usage: "accept a cluster other than the one that DEST has under its name", DisableDefaultText: true},
			&cli.BoolFlag{Name: "dry-run", Usage: "show what would be copied, and write nothing", DisableDefaultText: true},
		),
		Action: archiveAction(copySnapshots),
	}
}

func copySnapshots(k archiveCommand) error {
	if k.NArg() != 1 {
		return human.Usagef("copy takes one argument, the archive to copy to\nName the one to copy from with --archive.")
	}
	refs, err := chooseSnapshots(k)
	if err != nil {
		return err
	}
	destination, err := openArchiveAt(k.Context, k.Args().First(), k.settings)
	if err != nil {
		return err
	}
	defer destination.Close()
	progress, stop := k.progress()
	results, err := k.archive.Copy(k.Context.Context, destination, refs, archive.CopyOptions{
		Replace: k.Bool("replace"), NewIdentity: k.Bool("new-identity"), DryRun: k.Bool("dry-run"), Progress: progress,
	})
	stop()
	warnOfServer(k.Context, destination)
	if err != nil && results == nil {
		return err
	}
	if printErr := printCopies(k, results); err == nil && printErr != nil {
		return printErr
	}
	k.say(summarizeCopies(results, destination.Location(), k.Bool("dry-run")))
	if err != nil {
		return fmt.Errorf("%w\nRun the same command again to copy the rest.", err)
	}
	var failures []string
	otherErr := copyRecords(k, refs, destination)
	for _, copied := range results {
		if errors.Is(copied.Fault, archive.ErrOldFilesRemain) {
			otherErr = errors.Join(otherErr, copied.Fault)
		} else if copied.Fault != nil {
			failures = append(failures, fmt.Sprintf("  %s: %s", copied.Ref, describeFault(copied.Fault)))
		}
	}
	if len(failures) > 0 {
		return errors.Join(fmt.Errorf("%s could not be copied:\n%s", human.Count(len(failures), "snapshot"), strings.Join(failures, "\n")), otherErr)
	}
	return otherErr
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
	if !k.out.ForPeople() {
		return k.out.Records(records)
	}
	if len(table) == 0 {
		return nil
	}
	return k.out.Rows([]string{"CLUSTER", "TIME", "SIZE", "RESULT"}, table)
}

func summarizeCopies(results []archive.Copied, destination string, dryRun bool) string {
	var written, there int
	var bytes int64
	for _, copied := range results {
		if copied.Result == archive.Unchanged {
			there++
		} else if copied.Result != "" {
			written, bytes = written+1, bytes+copied.Bytes
		}
	}
	verb := "Copied"
	if dryRun {
		verb = "Would copy"
	}
	summary := fmt.Sprintf("%s %s to %s", verb, countAndSize(written, "snapshot", bytes), destination)
	if there > 0 {
		summary += fmt.Sprintf("; %d already there and intact", there)
	}
	return summary + "."
}
