package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"kubesnap/internal/archive"
	"kubesnap/internal/human"
)

const checkTheJob = "Check the job that runs 'kubesnap collect'."

// ageProblem says why a cluster fails --max-age, or is "" if it passes.
func ageProblem(cluster archive.Health, now, maxAge int64) string {
	switch {
	case cluster.NewestComplete != nil && now-cluster.NewestComplete.Time <= maxAge:
		return ""
	case hasRecentPartial(cluster, now, maxAge):
		return "its recent snapshots are partial. When the newest was taken (" + timeAndAge(cluster.NewestPartial.Time, now) + "), kubesnap " + describeMissingKinds(cluster.NewestPartial)
	case cluster.NewestComplete == nil:
		return "it has no complete snapshot"
	}
	return "its newest complete snapshot is " + timeAndAge(cluster.NewestComplete.Time, now)
}

func hasRecentPartial(cluster archive.Health, now, maxAge int64) bool {
	return cluster.NewestPartial != nil && now-cluster.NewestPartial.Time <= maxAge
}

// ageReport returns a line for each cluster that fails --max-age, then each piece of advice once.
func ageReport(clusters []archive.Health, now, maxAge int64) []string {
	var lines, advice []string
	for _, cluster := range clusters {
		problem := ageProblem(cluster, now, maxAge)
		if problem == "" {
			continue
		}
		state, next := "is stale", checkTheJob
		if hasRecentPartial(cluster, now, maxAge) {
			state, next = "is being collected, but not in full", cmp.Or(permissionAdvice(cluster.NewestPartial), checkTheJob)
		}
		lines = append(lines, fmt.Sprintf("cluster %s %s: %s", cluster.Name, state, problem))
		if !slices.Contains(advice, next) {
			advice = append(advice, next)
		}
	}
	return append(lines, advice...)
}

// missingResources names what makes a snapshot partial, as kinds.exclude takes it.
func missingResources(m *archive.Manifest) (forbidden, other []string) {
	for _, kind := range m.Kinds {
		name := strings.TrimSuffix(cmp.Or(kind.Resource, kind.Kind)+"."+kind.Group, ".")
		switch {
		case kind.Optional:
		case kind.Outcome == archive.Forbidden:
			forbidden = append(forbidden, name)
		case kind.Incomplete():
			other = append(other, name)
		}
	}
	return forbidden, other
}

func describeMissingKinds(m *archive.Manifest) string {
	var problems []string
	forbidden, other := missingResources(m)
	if len(forbidden) > 0 {
		problems = append(problems, "had no permission to list "+human.Count(len(forbidden), "kind"))
	}
	if len(other) > 0 {
		problems = append(problems, "could not read all of the "+strings.Join(other, ", "))
	}
	return strings.Join(problems, " and ")
}

func permissionAdvice(m *archive.Manifest) string {
	forbidden, _ := missingResources(m)
	if len(forbidden) == 0 {
		return ""
	}
	return "Grant the role that 'kubesnap cronjob' prints. Or, if you do not need those kinds, add this to the collector's config file:\n" +
		"  kinds:\n    exclude: [" + strings.Join(forbidden, ", ") + "]"
}

// warnOfFutureSnapshots warns even under --quiet, because queries take such a snapshot for the newest.
func warnOfFutureSnapshots(k archiveCommand, snapshots []archive.Inspection, now int64) {
	var lines []string
	for _, snapshot := range snapshots {
		if snapshot.InFuture(now) {
			lines = append(lines, fmt.Sprintf("warning: the snapshot of %s is dated in the future, and does not count as recent", snapshot.Ref))
		}
	}
	if len(lines) > 0 {
		notify(k.Context, strings.Join(lines, "\n")+"\nCheck the clocks. To remove a snapshot, run 'kubesnap prune --cluster NAME --snapshot TIME'.")
	}
}

func timeAndAge(at, now int64) string {
	return fmt.Sprintf("%s, %s ago", human.UTC(at), duration.HumanDuration(time.Duration(max(0, now-at))*time.Second))
}
