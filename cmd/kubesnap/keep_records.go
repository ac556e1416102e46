package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"kubesnap/collect"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
)

// What verify, copy, prune and rebuild do for the archives within an archive: the journal, and measured usage.

func countRecords(count int, inner *archive.Archive) string {
	if inner.Folder() == archive.JournalFolder {
		return human.Count(count, "journal segment")
	}
	return human.Count(count, "usage window")
}

// verifyRecords returns a row for each fault and each leftover, the lines that tell of the faults, and what was checked.
func verifyRecords(k archiveCommand) (rows []verifyRow, failures, checked []string, err error) {
	records, err := k.archive.Records(k.Context.Context, k.cluster)
	for _, inner := range records {
		survey, err := inner.Verify(k.Context.Context, archive.VerifyOptions{Cluster: k.cluster, Full: k.Bool("full")})
		if err != nil {
			return nil, nil, nil, err
		}
		checked = append(checked, countRecords(len(survey.Snapshots), inner))
		var faults []string
		for _, row := range verifyRows(survey, 0) {
			if row.Path != nil {
				row.Path = new(inner.Folder() + "/" + *row.Path)
			}
			if row.Status == verifiedOK {
				continue
			}
			if rows = append(rows, row); row.Status != verifiedLeftover {
				faults = append(faults, fmt.Sprintf("  %s: %s", orDash(row.Path), orDash(row.Detail)))
			}
		}
		if len(faults) > 0 {
			failures = slices.Concat(failures, []string{"the folder " + inner.Folder() + " failed the check:"}, faults,
				[]string{"To mend it, copy it from another archive. To give up a part, run 'kubesnap prune --archive " + inner.Location() + " --cluster NAME --snapshot TIME'."})
		}
	}
	return rows, failures, checked, err
}

func orDash(text *string) string {
	if text == nil {
		return "-"
	}
	return *text
}

// eachRecords visits what the inner archives hold of the time from the first of each cluster's chosen snapshots to --until.
func eachRecords(k archiveCommand, snapshots []archive.Ref, visit func(inner *archive.Archive, refs []archive.Ref) error) error {
	until, err := momentFlag(k.Context, "until")
	if err != nil || k.IsSet("at") {
		return err
	}
	records, err := k.archive.Records(k.Context.Context, k.cluster)
	for _, inner := range records {
		var refs []archive.Ref
		for _, own := range archive.ByCluster(snapshots) {
			first := archive.Ref{Cluster: own[0].Cluster}
			if k.IsSet("since") {
				first = own[0]
			}
			more, listErr := inner.Since(k.Context.Context, first, until)
			refs, err = append(refs, more...), errors.Join(err, listErr)
		}
		if len(refs) > 0 {
			err = errors.Join(err, visit(inner, refs))
		}
	}
	return err
}

func copyRecords(k archiveCommand, snapshots []archive.Ref, destination *archive.Archive) error {
	return eachRecords(k, snapshots, func(inner *archive.Archive, refs []archive.Ref) error {
		// The snapshots have passed the check of the cluster's identity.
		options := archive.CopyOptions{Replace: k.Bool("replace"), NewIdentity: true, DryRun: k.Bool("dry-run")}
		results, err := inner.Copy(k.Context.Context, destination.Within(inner.Folder()), refs, options)
		var written int
		for _, copied := range results {
			if copied.Fault != nil {
				err = errors.Join(err, fmt.Errorf("in the folder %s, %s could not be copied: %s", inner.Folder(), copied.Ref, describeFault(copied.Fault)))
			} else if copied.Result != archive.Unchanged && copied.Result != "" {
				written++
			}
		}
		k.say(fmt.Sprintf("%s %s, of %d.", map[bool]string{false: "Copied", true: "Would copy"}[options.DryRun], countRecords(written, inner), len(results)))
		return err
	})
}

// redactJournal is all that a rebuild can do for one, since its other tables are derived when they are read.
func redactJournal(k archiveCommand, snapshots []archive.Ref, options collect.RebuildOptions) error {
	return eachRecords(k, snapshots, func(inner *archive.Archive, refs []archive.Ref) error {
		if inner.Folder() != archive.JournalFolder || !options.Redact {
			return nil
		}
		within := k
		within.archive = inner
		rows := rebuildEach(within, refs, options)
		var values int64
		for _, row := range rows {
			if row.RedactedValues != nil {
				values += *row.RedactedValues
			}
		}
		k.say(fmt.Sprintf("Redaction %s %s from %s.", map[bool]string{false: "removed", true: "would remove"}[options.DryRun], human.Count(values, "value"), countRecords(len(rows), inner)))
		err := rebuildFailures(rows)
		if err != nil {
			err = fmt.Errorf("in the folder %s, %w", inner.Folder(), err)
		}
		if options.DryRun {
			return err
		}
		_, finishErr := inner.FinishRewrites(k.Context.Context, k.cluster)
		return errors.Join(err, finishErr)
	})
}

// summarizeRecordPlans says what a prune takes from the inner archives, or is "".
func summarizeRecordPlans(plan *archive.Plan, dryRun bool) string {
	var parts []string
	for _, inner := range plan.Records {
		var bytes int64
		for _, decision := range inner.Decisions {
			bytes += decision.Bytes()
		}
		if len(inner.Decisions) > 0 {
			parts = append(parts, fmt.Sprintf("%s (%s)", countRecords(len(inner.Decisions), inner.Archive), human.Size(float64(bytes))))
		}
		if len(inner.Sweep) > 0 {
			parts = append(parts, leftoverTotal(inner.Sweep)+" in the folder "+inner.Archive.Folder())
		}
	}
	if parts == nil {
		return ""
	}
	return " " + map[bool]string{false: "Removed", true: "Would remove"}[dryRun] + " " + strings.Join(parts, ", ") + "."
}
