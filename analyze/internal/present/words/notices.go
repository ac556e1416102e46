package words

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"kubesnap/analyze/internal/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
)

// WarningPrefix opens every warning.
const WarningPrefix = "warning: "

// Warnings marks the sentences that are not empty as warnings.
func Warnings(sentences ...string) []string {
	return each(sentences, func(sentence string) string { return either(sentence != "", WarningPrefix+sentence, "") })
}

// Notices returns a line for each. Those about the columns of several tables share one.
func Notices(notices snapshot.Notices) (lines []string) {
	var merged snapshot.Notices
	for _, n := range notices {
		at := slices.IndexFunc(merged, func(earlier snapshot.Notice) bool { return earlier.Code == n.Code })
		if at < 0 || n.Code != snapshot.OutdatedColumns && n.Code != snapshot.RedactedColumns {
			merged.Add(n)
			continue
		}
		merged[at].Names = slices.Compact(slices.Sorted(slices.Values(slices.Concat(merged[at].Names, n.Names))))
		if len(n.Snapshots) > len(merged[at].Snapshots) {
			merged[at].Snapshots = n.Snapshots
		}
	}
	for _, n := range merged {
		lines = append(lines, either(n.IsWarning(), WarningPrefix, "")+notice(n))
	}
	return lines
}

var noticeWordings = [snapshot.CodeCount]string{
	snapshot.Chosen:               "{scope}: {first}.",
	snapshot.ChosenMoment:         "{scope}: {first}, as recorded since the snapshot of {time}.",
	snapshot.ChosenOfManyClusters: "{scope}: {count} clusters, from {from} to {to}.",
	snapshot.EmptyArchive:         "The archive {subject} has no snapshots.\nTake one with 'kubesnap collect', or load a saved dump with 'kubesnap import PATH'.",
	snapshot.PeriodUnused:         "--since and --until limit history.pods and the like. Without that prefix a table is one snapshot.",
	snapshot.TimeUnused:           "--at does not limit the history: --since and --until do.",
	snapshot.BaselineUnused:       "--baseline chooses only the snapshot of baseline.pods and the like.",
	snapshot.ClusterLeftOut:       "cluster {subject} has no snapshot {when}, so it is left out",
	snapshot.Partial:              "{snapshots} is partial: {gaps}",
	snapshot.InTheFuture:          "{snapshots} is dated in the future, so it passes for the latest\nIf its time is wrong, choose the real latest with --at now or --until now; 'kubesnap verify' says how to remove it.",
	snapshot.Unreadable:           "{error}",
	snapshot.NotCollected:         "history.{subject} has no rows for {snapshots}: {gaps}",
	snapshot.PartlyCollected:      "{subject} may be missing rows in {snapshots}: {gaps}",
	snapshot.NotServed:            "{subject} is empty: the cluster served no {names}",
	snapshot.NodeTotalsUnknown:    "what is requested and free on each node is unknown (NULL) in {snapshots}: {gaps}",
	snapshot.NamespaceMistyped:    "{subject} has no rows in the namespace {name}; did you mean {other}?",
	snapshot.UnreadableValues:     "{subject} ({name}) is NULL for {values} that could not be read: {error}",
	snapshot.OutdatedColumns:      "{names} may be missing or wrong in {some}, which an older kubesnap wrote; 'kubesnap rebuild' brings them up to date",
	snapshot.RedactedColumns:      "strict redaction dropped all or part of {names} in {some}, so what is missing there is unknown, not absent",
	snapshot.KindLeftOut:          "{subject} was not collected in {snapshots}: {gaps}",
	snapshot.FiguresMissing:       "figures are missing for {snapshots}: {gaps}",
	snapshot.NothingToCompare:     "the baseline of {subject} is the snapshot that it would be compared with, so nothing is compared",
	snapshot.InGap:                "{time} lies in a gap in the recording of {subject} ({name}), so this is the last known moment before it, {from}",
	snapshot.GapsInPeriod:         "{subject} may be missing rows: the recording of {name} has gaps, the first at {time}; the table recording_gaps lists them",
	snapshot.NotRecorded:          "{subject} has no rows for {name}: 'kubesnap record' has stored none for the period",
	snapshot.ClusterCannotAnswer:  "cluster {subject} is left out: {error}",
	snapshot.SearchFailed:         "other snapshots could not be searched: {error}",
}

func notice(n snapshot.Notice) string {
	refs := n.Snapshots
	if len(refs) == 0 {
		refs = []archive.Ref{{}}
	}
	wording, snapshots := noticeWordings[n.Code], "the snapshot of "+snapshot.Name(refs[0])
	switch {
	case n.Code == snapshot.Chosen && n.Scope == snapshot.History:
		wording = "{scope}: {some} of " + refs[0].Cluster + ", from {from} to {to}."
	case n.Code == snapshot.Chosen && n.Time != 0:
		wording += " The next one, at " + human.UTC(n.Time) + ", is nearer to the time asked for."
	case len(refs) > 1 && n.Code != snapshot.InTheFuture:
		snapshots = fmt.Sprintf("%d snapshots, the first of them %s", len(refs), snapshot.Name(refs[0]))
	}
	byTime := func(a, b archive.Ref) int { return cmp.Compare(a.Time, b.Time) }
	names := append(slices.Clone(n.Names), "", "")
	return fill(wording, "{subject}", n.Subject, "{snapshots}", snapshots, "{some}", human.Count(len(refs), "snapshot"), "{gaps}", n.Gaps.String(),
		"{first}", snapshot.Name(refs[0]), "{from}", human.UTC(slices.MinFunc(refs, byTime).Time), "{to}", human.UTC(slices.MaxFunc(refs, byTime).Time),
		"{names}", human.List(n.Names, 4), "{name}", names[0], "{other}", names[1],
		"{time}", human.UTC(n.Time), "{count}", strconv.Itoa(n.Count), "{values}", human.Count(n.Count, "value"), "{error}", fmt.Sprint(n.Err),
		"{scope}", map[snapshot.Scope]string{snapshot.Current: "Snapshot", snapshot.Baseline: "Baseline", snapshot.History: "History"}[n.Scope],
		"{when}", map[snapshot.Scope]string{
			snapshot.Current: "at or before the time asked for", snapshot.Baseline: "to be its baseline", snapshot.History: "within the period asked for",
		}[n.Scope])
}
