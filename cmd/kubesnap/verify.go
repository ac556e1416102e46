package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"kubesnap/internal/archive"
	"kubesnap/internal/human"
)

func verifyCommand() *cli.Command {
	return &cli.Command{
		Name:      "verify",
		Category:  groupKeep,
		Usage:     "Check that the snapshots are intact, and recent",
		UsageText: "kubesnap verify [flags]",
		Description: `Checks every manifest, and that each file is there and has its size. Names each damaged
snapshot, and data whose manifests are lost, and exits 1. What a crash left behind is no failure.

Examples:
  kubesnap verify --full
  kubesnap verify --max-age 26h --quiet`,
		Flags: keepFlags(
			&cli.BoolFlag{Name: "full", Usage: "also read every file, and check its hash, rows and columns", DisableDefaultText: true},
			&cli.StringFlag{Name: "max-age", Usage: "fail if a cluster's newest complete snapshot is older than `AGE`"},
		),
		Action: archiveAction(verify),
	}
}

// The values of verify's status column.
const (
	verifiedOK         = "ok"
	verifiedPartial    = "partial"
	verifiedDamaged    = "damaged"
	verifiedUnreadable = "unreadable"
	verifiedStale      = "stale"
	verifiedOrphaned   = "orphaned"
	verifiedLeftover   = "leftover"
)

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
	survey, err := k.archive.Verify(k.Context.Context, archive.VerifyOptions{Cluster: k.cluster, Full: k.Bool("full"), Progress: progress})
	stop()
	if err != nil {
		return err
	}
	now := time.Now().Unix()
	clusters := survey.Clusters(now)
	records := verifyRows(survey, now)
	failures := slices.Concat(damageReport(survey), orphanReport(survey.Orphans))
	recordRows, recordFailures, checkedRecords, err := verifyRecords(k)
	if err != nil {
		return err
	}
	records, failures = append(records, recordRows...), append(failures, recordFailures...)
	if k.IsSet("max-age") {
		for _, cluster := range clusters {
			if problem := ageProblem(cluster, now, maxAge); problem != "" {
				records = append(records, verifyRow{snapshotName{Cluster: &cluster.Name}, verifiedStale, nil, &problem})
			}
		}
		failures = append(failures, ageReport(clusters, now, maxAge)...)
		if len(clusters) == 0 {
			failures = append(failures, "the archive "+k.archive.Location()+" has no snapshots", checkTheJob)
		}
	}
	if k.out.ForPeople() {
		err = printHealth(k, clusters, now)
	} else {
		err = k.out.Records(records)
	}
	if len(survey.Leftovers) > 0 {
		k.say("Found " + leftoverTotal(survey.Leftovers) + " from a crash, or from a write under way. Queries ignore leftovers; " +
			"'kubesnap prune --sweep' removes them after a day, and -o csv lists them.")
	}
	warnOfFutureSnapshots(k, survey, now)
	if len(failures) > 0 {
		return errors.New(strings.Join(failures, "\n"))
	}
	checked := "manifests and sizes; --full also checks hashes and row counts"
	if k.Bool("full") {
		checked = "manifests, sizes, hashes and row counts"
	}
	k.say(fmt.Sprintf("No damage in %s (%s).", human.And(append([]string{human.Count(len(survey.Snapshots), "snapshot")}, checkedRecords...)), checked))
	return err
}

// verifyRows has a row for each sound snapshot, each fault, each leftover and each orphaned file.
func verifyRows(survey *archive.Survey, now int64) []verifyRow {
	rows := []verifyRow{}
	for _, snapshot := range survey.Snapshots {
		name := nameOf(snapshot.Ref)
		var detail *string
		if snapshot.InFuture(now) {
			detail = new("dated in the future")
		}
		if snapshot.Complete() {
			rows = append(rows, verifyRow{name, verifiedOK, nil, detail})
		} else if len(snapshot.Faults) == 0 {
			rows = append(rows, verifyRow{name, verifiedPartial, nil, detail})
		}
		for _, fault := range snapshot.Faults {
			row := verifyRow{name, verifiedUnreadable, nil, new(describeFault(fault))}
			if damage, ok := errors.AsType[*archive.DamageError](fault); ok {
				row = verifyRow{name, verifiedDamaged, &damage.Path, new(damage.Problem.Error())}
			}
			rows = append(rows, row)
		}
	}
	addFiles := func(status string, files []archive.Leftover) {
		for _, file := range files {
			rows = append(rows, verifyRow{nameOf(file.Ref), status, &file.Path, new("written " + human.UTC(file.Written.Unix()))})
		}
	}
	addFiles(verifiedLeftover, survey.Leftovers)
	for _, orphans := range survey.Orphans {
		addFiles(verifiedOrphaned, orphans.Files)
	}
	return rows
}

// describeFault returns a snapshot's fault on one line.
func describeFault(fault error) string {
	if damage, ok := errors.AsType[*archive.DamageError](fault); ok {
		return fmt.Sprintf("%s: %v", damage.Path, damage.Problem)
	}
	return strings.ReplaceAll(fault.Error(), "\n", ". ")
}

func damageReport(survey *archive.Survey) []string {
	var lines []string
	damaged := false
	for _, snapshot := range survey.Snapshots {
		if len(snapshot.Faults) == 0 {
			continue
		}
		line := fmt.Sprintf("  %s: %s", snapshot.Ref, describeFault(snapshot.Faults[0]))
		if more := len(snapshot.Faults) - 1; more > 0 {
			line += " (and " + human.Count(more, "more file") + ")"
		}
		lines = append(lines, line)
		damaged = damaged || slices.ContainsFunc(snapshot.Faults, archive.IsDamage)
	}
	if len(lines) == 0 {
		return nil
	}
	lines = slices.Insert(lines, 0, fmt.Sprintf("%d of %s failed the check:", len(lines), human.Count(len(survey.Snapshots), "snapshot")))
	if damaged {
		lines = append(lines, "To mend one, copy it from another archive or import its dump again, with --replace.",
			"To give one up, run 'kubesnap prune --cluster NAME --snapshot TIME'.")
	}
	return lines
}

func printHealth(k archiveCommand, clusters []archive.Health, now int64) error {
	var rows [][]any
	for _, cluster := range clusters {
		newest := "-"
		if cluster.NewestComplete != nil {
			newest = timeAndAge(cluster.NewestComplete.Time, now)
		}
		rows = append(rows, []any{cluster.Name, cluster.Snapshots, cluster.Partial, cluster.Faulty, human.Size(float64(cluster.Bytes)), newest})
	}
	if rows == nil {
		return nil
	}
	return k.out.Rows([]string{"CLUSTER", "SNAPSHOTS", "PARTIAL", "FAILED", "SIZE", "NEWEST COMPLETE"}, rows)
}
