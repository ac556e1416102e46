package snapshot

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kubesnap/internal/archive"
	"kubesnap/internal/hint"
	"kubesnap/internal/human"
)

// WarningPrefix opens the text of every warning.
const WarningPrefix = "warning: "

var noticeTexts = [codeCount]string{
	Chosen:               "{scope}: {first}.",
	ChosenMoment:         "{scope}: {first}, as recorded since the snapshot of {time}.",
	ChosenOfManyClusters: "{scope}: {count} clusters, from {from} to {to}.",
	OnlyInSnapshots:      "The recorder does not follow {subject}, so this query reads the newest snapshot.",
	EmptyArchive:         "The archive {subject} has no snapshots.",
	PeriodUnused:         "The period limits only history.pods and the like. Without that prefix, a table shows one snapshot.",
	TimeUnused:           "The time that you chose does not limit the history.",
	BaselineUnused:       "The baseline that you chose applies only to baseline.pods and the like.",
	GroupedWithoutNodes:  "Grouped by namespace, because no nodes were collected.",
	GroupedByLabel:       "Grouped by the {name} label {subject}.",
	GroupedByCommonLabel: "Grouped by the node label {subject}. Pods have that label too.",
	NodesNotNarrowed:     "The figures of a node include the pods of every namespace.",
	ClusterLeftOut:       "cluster {subject} has no snapshot {when}, so it is left out",
	Partial:              "{snapshots} is partial: {omissions}",
	InTheFuture:          "{snapshots} is dated in the future, so it counts as the latest",
	Unreadable:           "{error}",
	NotCollected:         "history.{subject} has no rows for {snapshots}: {omissions}",
	PartlyCollected:      "{subject} may be missing rows in {snapshots}: {omissions}",
	NotServed:            "{subject} is empty: the cluster served no {names}",
	NodeTotalsUnknown:    "what is requested and free on each node is unknown (NULL) in {snapshots}: {omissions}",
	NamespaceMistyped:    "{subject} has no rows in the namespace {name}; did you mean {other}?",
	UnreadableValues:     "{subject} ({name}) is NULL for {values} that could not be read: {error}",
	RedactedColumns:      "strict redaction dropped all or part of {names} in {some}, so a value that is missing there may have been set",
	KindLeftOut:          "{subject} was not collected in {snapshots}: {omissions}",
	FiguresMissing:       "figures are missing for {snapshots}: {omissions}",
	NothingToCompare:     "the baseline of {subject} is the snapshot that it would be compared with, so nothing is compared",
	InGap:                "{time} lies in a gap in the recording of {subject} ({name}), so this is the last known moment before it, {from}",
	GapsInPeriod:         "{subject} may be missing rows: the recording of {name} has gaps, the first at {time}; the table recording_gaps lists them",
	NotRecorded:          "{subject} has no rows for {name}: 'kubesnap record' has stored none for the period",
	ClusterCannotAnswer:  "cluster {subject} is left out: {error}",
	SearchFailed:         "other snapshots could not be searched: {error}",
}

var noticeHints = [codeCount]hint.Hint{
	EmptyArchive: hint.FillArchive, TimeUnused: hint.LimitHistory, GroupedByCommonLabel: hint.GroupByPodLabel,
	NodesNotNarrowed: hint.GroupByWorkload, InTheFuture: hint.ChooseRealLatest,
}

// Hint is the next step, if there is one. Its argument is the notice's Subject.
func (n Notice) Hint() hint.Hint { return noticeHints[n.Code] }

// String gives the notice as a line for people.
func (n Notice) String() string {
	refs := n.Snapshots
	if len(refs) == 0 {
		refs = []archive.Ref{{}}
	}
	text, snapshots := noticeTexts[n.Code], "the snapshot of "+Name(refs[0])
	switch {
	case n.Code == Chosen && n.Scope == History:
		text = "{scope}: {some} of {cluster}, from {from} to {to}."
	case n.Code == Chosen && n.Time != 0:
		text += " The next one, at {time}, is nearer to the time asked for."
	case len(refs) > 1 && n.Code != InTheFuture:
		snapshots = fmt.Sprintf("%d snapshots, the first of them %s", len(refs), Name(refs[0]))
	}
	if n.IsWarning() {
		text = WarningPrefix + text
	}
	byTime := func(a, b archive.Ref) int { return cmp.Compare(a.Time, b.Time) }
	names := append(slices.Clone(n.Names), "", "")
	return strings.NewReplacer(
		"{subject}", n.Subject, "{snapshots}", snapshots, "{some}", human.Count(len(refs), "snapshot"), "{omissions}", n.Omissions.String(),
		"{cluster}", refs[0].Cluster, "{first}", Name(refs[0]),
		"{from}", human.UTC(slices.MinFunc(refs, byTime).Time), "{to}", human.UTC(slices.MaxFunc(refs, byTime).Time),
		"{names}", human.List(n.Names, 4), "{name}", names[0], "{other}", names[1],
		"{time}", human.UTC(n.Time), "{count}", strconv.Itoa(n.Count), "{values}", human.Count(n.Count, "value"), "{error}", fmt.Sprint(n.Err),
		"{scope}", map[Scope]string{Current: "Snapshot", Baseline: "Baseline", History: "History"}[n.Scope],
		"{when}", map[Scope]string{Current: "at or before the time asked for", Baseline: "to be its baseline", History: "within the period asked for"}[n.Scope],
	).Replace(text)
}
