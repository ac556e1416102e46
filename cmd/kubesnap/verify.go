package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"
	"k8s.io/apimachinery/pkg/util/duration"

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
snapshot and exits 1. What a crash left behind is reported, but is no failure.

Examples:
  kubesnap verify --full
  kubesnap verify --max-age 26h --quiet`,
		Flags: keepFlags(
			&cli.BoolFlag{Name: "full", Usage: "also read every file, and check its hash and row count", DisableDefaultText: true},
			&cli.StringFlag{Name: "max-age", Usage: "fail if a cluster's newest complete snapshot is older than `AGE`"},
		),
		Action: keep(verify),
	}
}

// The values of verify's status column.
const (
	verifiedOK         = "ok"
	verifiedPartial    = "partial"
	verifiedDamaged    = "damaged"
	verifiedUnreadable = "unreadable"
	verifiedStale      = "stale"
	verifiedLeftover   = "leftover"
)

type verifyRow struct {
	snapshotName
	Status string  `json:"status"`
	Path   *string `json:"path"`
	Detail *string `json:"detail"`
}

func verify(k keeper) (err error) {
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
	var failures []string
	records := verifyRows(survey)
	for _, cluster := range clusters {
		if problem := staleness(cluster, now, maxAge); k.IsSet("max-age") && problem != "" {
			records = append(records, verifyRow{snapshotName{Cluster: &cluster.Name}, verifiedStale, nil, &problem})
			failures = append(failures, fmt.Sprintf("cluster %s is stale: %s", cluster.Name, problem))
		}
	}
	if k.IsSet("max-age") && len(clusters) == 0 {
		failures = append(failures, "the archive "+k.archive.Location()+" has no snapshots")
	}
	if len(failures) > 0 {
		failures = append(failures, "Check the job that runs 'kubesnap collect'.")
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
	if failures = append(damageReport(survey), failures...); len(failures) > 0 {
		return errors.New(strings.Join(failures, "\n"))
	}
	checked := "manifests and sizes; --full also checks hashes and row counts"
	if k.Bool("full") {
		checked = "manifests, sizes, hashes and row counts"
	}
	k.say(fmt.Sprintf("No damage in %s (%s).", human.Count(len(survey.Snapshots), "snapshot"), checked))
	return err
}

// verifyRows has a row for each sound snapshot, each fault and each leftover.
func verifyRows(survey *archive.Survey) []verifyRow {
	rows := []verifyRow{}
	for _, snapshot := range survey.Snapshots {
		name := nameOf(snapshot.Ref)
		if snapshot.Complete() {
			rows = append(rows, verifyRow{snapshotName: name, Status: verifiedOK})
		} else if len(snapshot.Faults) == 0 {
			rows = append(rows, verifyRow{snapshotName: name, Status: verifiedPartial})
		}
		for _, fault := range snapshot.Faults {
			row := verifyRow{name, verifiedUnreadable, nil, new(describeFault(fault))}
			if damage, ok := errors.AsType[*archive.DamageError](fault); ok {
				row = verifyRow{name, verifiedDamaged, &damage.Path, new(damage.Problem.Error())}
			}
			rows = append(rows, row)
		}
	}
	for _, leftover := range survey.Leftovers {
		rows = append(rows, verifyRow{nameOf(leftover.Ref), verifiedLeftover, &leftover.Path, new("written " + human.UTC(leftover.Written.Unix()))})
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

func staleness(cluster archive.Health, now, maxAge int64) string {
	if cluster.NewestComplete == nil {
		return "it has no complete snapshot"
	}
	if newest := cluster.NewestComplete.Time; now-newest > maxAge {
		return "its newest complete snapshot is " + timeAndAge(newest, now)
	}
	return ""
}

func timeAndAge(at, now int64) string {
	return fmt.Sprintf("%s, %s ago", human.UTC(at), duration.HumanDuration(time.Duration(max(0, now-at))*time.Second))
}

func printHealth(k keeper, clusters []archive.Health, now int64) error {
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
