package main

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/urfave/cli/v2"

	"kubesnap/internal/archive"
	"kubesnap/internal/human"
)

func verifyCommand() *cli.Command {
	return &cli.Command{
		Name:  "verify",
		Usage: "Check that the archive is intact and up to date",
		Description: `Checks that every manifest is intact, that each file exists and has the right size, and that
recorded changes can be replayed. Exits 1 if not, or if there is data that no manifest lists.
Files that a crash left behind are reported, but do not fail the check.

Examples:
  kubesnap verify --full
  kubesnap verify --max-age 26h --quiet`,
		Flags: keepFlags(
			&cli.BoolFlag{Name: "full", Usage: "also read every file, and check its hash, rows and columns"},
			&cli.StringFlag{Name: "max-age", Usage: "fail if a cluster's newest complete snapshot is older than `AGE`"},
		),
		Action: archiveAction(verify),
	}
}

type verifyRow struct {
	snapshotName
	Status string  `json:"status"`
	Path   *string `json:"path"`
	Detail *string `json:"detail"`
}

func verify(k archiveCommand) (err error) {
	if k.NArg() > 0 {
		return human.Usagef("verify takes no arguments\nName the archive with --archive.")
	}
	var maxAge int64
	if k.IsSet("max-age") {
		if maxAge, err = archive.ParseAge(k.String("max-age")); err != nil {
			return human.Usagef("--max-age: %v", err)
		}
	}
	progress, stop := k.progress()
	found, err := k.archive.Verify(k.Context.Context, archive.VerifyOptions{Cluster: k.cluster, Full: k.Bool("full"), Progress: progress})
	stop()
	if err != nil {
		return err
	}
	now := time.Now().Unix()
	clusters := found.Clusters(now)
	records, failures := verifyRows(found, now), describeFailures(found)
	if k.IsSet("max-age") {
		for _, cluster := range clusters {
			if problem := ageProblem(cluster, now, maxAge); problem != "" {
				records = append(records, verifyRow{snapshotName{Cluster: &cluster.Name}, "stale", nil, &problem})
			}
		}
		failures = append(failures, ageReport(clusters, now, maxAge)...)
		if len(clusters) == 0 {
			failures = append(failures, "the archive "+k.archive.Location()+" has no snapshots", checkTheJob)
		}
	}
	err = printTable(k, records, []string{"CLUSTER", "SNAPSHOTS", "PARTIAL", "FAILED", "SIZE", "NEWEST COMPLETE"}, healthRows(clusters, now))
	var leftovers []archive.UnlistedFile
	var counts []string
	for _, part := range found.Parts() {
		leftovers = append(leftovers, part.Leftovers...)
		if part == found.Survey || len(part.Snapshots) > 0 {
			counts = append(counts, countIn(part.Archive, len(part.Snapshots)))
		}
	}
	if len(leftovers) > 0 {
		k.note("Found " + leftoverTotal(leftovers) + " from a crash, or from a write that is still running. Queries ignore such files. " +
			"Add -o csv to list them; 'kubesnap prune --sweep' removes them after a day.")
	}
	warnOfFutureSnapshots(k, found.Snapshots, now)
	if len(failures) > 0 {
		return errors.New(strings.Join(failures, "\n"))
	}
	checked := "Checked manifests and file sizes. Add --full to check hashes and row counts too."
	if k.Bool("full") {
		checked = "Checked manifests, file sizes, hashes and row counts."
	}
	k.note(fmt.Sprintf("No damage in %s. %s", human.And(counts), checked))
	return err
}

// verifyRows has a row for each sound snapshot, and for each fault, leftover, orphaned file and stretch of time that cannot be replayed.
func verifyRows(found *archive.Verification, now int64) []verifyRow {
	rows := []verifyRow{}
	for _, part := range found.Parts() {
		inPart := func(name string) *string { return new(path.Join(part.Archive.Folder(), name)) }
		for _, snapshot := range part.Snapshots {
			if len(snapshot.Faults) == 0 && part == found.Survey {
				rows = append(rows, soundRow(snapshot.Manifest, now))
			}
			for _, fault := range snapshot.Faults {
				row := verifyRow{nameOf(snapshot.Ref), "unreadable", nil, new(describeFault(fault))}
				if damage, ok := errors.AsType[*archive.DamageError](fault); ok {
					row = verifyRow{row.snapshotName, "damaged", inPart(damage.Path), new(damage.Problem.Error())}
				}
				rows = append(rows, row)
			}
		}
		addFiles := func(status string, files []archive.UnlistedFile) {
			for _, file := range files {
				rows = append(rows, verifyRow{nameOf(file.Ref), status, inPart(file.Path), new("written " + human.UTC(file.Written.Unix()))})
			}
		}
		addFiles("leftover", part.Leftovers)
		addFiles("orphaned", part.Orphans)
	}
	for _, lost := range found.Unreplayable {
		rows = append(rows, verifyRow{nameOf(archive.Ref{Cluster: lost.Ref().Cluster, Time: lost.Start}), "unreplayable", nil, new(describeUnreplayable(lost))})
	}
	return rows
}

func soundRow(m *archive.Manifest, now int64) verifyRow {
	row := verifyRow{snapshotName: nameOf(m.Ref()), Status: "ok"}
	if m.Partial() {
		row.Status = "partial"
	}
	if m.Ref().InFuture(now) {
		row.Detail = new("dated in the future")
	}
	return row
}

func describeUnreplayable(lost *archive.Replay) string {
	return fmt.Sprintf("the changes recorded in %s from %s to %s cannot be replayed: %v", lost.Ref().Cluster, human.UTC(lost.Start), human.UTC(lost.End), lost.Fault)
}

// describeFailures returns the lines that name each problem, and what to do about each kind.
func describeFailures(found *archive.Verification) (lines []string) {
	var orphans []string
	for _, part := range found.Parts() {
		lines, orphans = append(lines, describeDamage(part)...), append(orphans, describeOrphans(part.Archive, part.Orphans)...)
	}
	if len(orphans) > 0 {
		lines = slices.Concat(lines, orphans, []string{orphanAdvice})
	}
	for _, lost := range found.Unreplayable {
		lines = append(lines, describeUnreplayable(lost))
	}
	if len(found.Unreplayable) > 0 {
		lines = append(lines, "Copy what is missing from another archive, or remove those changes with 'kubesnap prune --drop-unreplayable'.")
	}
	return lines
}

func describeDamage(part *archive.Survey) (lines []string) {
	isDamaged := false
	for _, snapshot := range part.Snapshots {
		if len(snapshot.Faults) == 0 {
			continue
		}
		fault := describeFault(snapshot.Faults[0])
		if archive.IsDamage(snapshot.Faults[0]) && part.Archive.Folder() != "" {
			fault = part.Archive.Folder() + "/" + fault
		}
		if more := len(snapshot.Faults) - 1; more > 0 {
			fault += " (and " + human.Count(more, "more file") + ")"
		}
		lines = append(lines, fmt.Sprintf("  %s: %s", snapshot.Ref, fault))
		isDamaged = isDamaged || slices.ContainsFunc(snapshot.Faults, archive.IsDamage)
	}
	if len(lines) == 0 {
		return nil
	}
	lines = slices.Insert(lines, 0, fmt.Sprintf("%d of %s failed the check:", len(lines), countIn(part.Archive, len(part.Snapshots))))
	switch {
	case !isDamaged:
		return lines
	case part.Archive.Folder() == "":
		return append(lines, "To repair one, copy it from another archive or import its dump again, with --replace.",
			"To remove one, run 'kubesnap prune --cluster NAME --snapshot TIME'.")
	}
	return append(lines, "To repair one, copy it from another archive, with --replace.",
		"To remove one, run: kubesnap prune --archive "+shellescape.Quote(part.Archive.Location())+" --cluster NAME --snapshot TIME")
}

func healthRows(clusters []archive.Health, now int64) (rows [][]any) {
	for _, cluster := range clusters {
		newest := "-"
		if cluster.NewestComplete != nil {
			newest = timeAndAge(cluster.NewestComplete.Time, now)
		}
		rows = append(rows, []any{cluster.Name, cluster.Snapshots, cluster.Partial, cluster.Faulty, human.Size(float64(cluster.Bytes)), newest})
	}
	return rows
}
