package words

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"kubesnap/analyze/activity"
	"kubesnap/analyze/change"
	"kubesnap/analyze/measure"
	"kubesnap/cmd/kubesnap/internal/layout"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
)

// ClockSecond is Clock to the second.
const ClockSecond = Clock + ":05"

// ActivityHeadline names the period, and what it is told from.
func ActivityHeadline(r *activity.Report) string {
	period := either(r.Since > 0, "from "+Date(r.Since, Minute)+" to ", "up to ") + Date(r.Until, Minute) + " UTC"
	sources := human.Count(len(r.Snapshots), "snapshot")
	if recorded, found := r.Recording.Extent(r.Since, r.Until); found {
		sources += " and the changes recorded from " + between(recorded.Start, recorded.End)
	}
	return fmt.Sprintf("Cluster %s%s, %s, told from %s.", r.Cluster, either(len(r.Namespaces) > 0, " (its nodes, and -n "+human.List(r.Namespaces, 3)+")", ""), period, sources)
}

func between(start, end int64) string {
	return Date(start, ClockSecond) + " to " + Date(end, either(Date(start, Day) == Date(end, Day), time.TimeOnly, ClockSecond))
}

// ActivityPeriod says that the period was not asked for, or is "".
func ActivityPeriod(r *activity.Report) string {
	return either(r.IsDefault, fmt.Sprintf("The default period is the last %d days of the history, or back to the snapshot before. ", activity.DefaultDays)+
		either(r.Earlier > 0, "There is more before it: use --since TIME, or --since first.", "--since and --until choose another."), "")
}

// ActivityLegend explains how far the entries can be trusted.
func ActivityLegend(r *activity.Report, shown []activity.Entry) (sentences []string) {
	if slices.ContainsFunc(shown, func(e activity.Entry) bool { return e.Bounded }) {
		sentences = append(sentences, "~ marks the latest time at which it can have happened.")
	}
	if recorded, found := r.Recording.Extent(r.Since, r.Until); !found || recorded.Start > r.Since || recorded.End < r.Until {
		sentences = append(sentences, either(found, "Outside the recording", "Between snapshots")+
			", only what left a trace in an object is known; 'kubesnap record' sees the rest.")
	}
	return sentences
}

// ActivityCaveats say what the timeline may lack.
func ActivityCaveats(r *activity.Report) []string {
	sentences := RecordingGaps(r.Gaps)
	if len(r.EmptyNamespaces) > 0 {
		sentences = append(sentences, "No workload or pod was found"+inNamespaces(r.EmptyNamespaces)+"; 'kubesnap get namespaces' lists the names.")
	}
	if missing := r.Uncollected; len(missing.Snapshots) > 0 {
		sentences = append(sentences, fmt.Sprintf("Entries may be missing for %s: at %s, %s.",
			human.Count(len(missing.Snapshots), "snapshot"), human.UTC(missing.Snapshots[0].Time), missing.Omissions))
	}
	return sentences
}

// RecordingGaps has a sentence for each of the first few stretches of gaps that overlap.
func RecordingGaps(gaps []archive.Gap) (sentences []string) {
	for len(gaps) > 0 {
		joined, kinds := gaps[0], []string{}
		for ; len(gaps) > 0 && gaps[0].Start <= joined.End; gaps = gaps[1:] {
			joined.End, kinds = max(joined.End, gaps[0].End), append(kinds, gaps[0].Kind)
		}
		kinds = slices.Compact(slices.Sorted(slices.Values(kinds)))
		sentences = append(sentences, fmt.Sprintf("The recording has a gap from %s%s: %s.", between(joined.Start, joined.End),
			either(kinds[0] == "", "", " for "+human.List(kinds, 3)), joined.Reason))
	}
	sentences, hidden := layout.Top(sentences, 5)
	if hidden > 0 {
		sentences = append(sentences, "It has "+human.Count(hidden, "more gap")+"; a shorter period lists them.")
	}
	return sentences
}

// ActivityTime writes the time of an entry, after a ~ if it is only the latest possible.
func ActivityTime(e activity.Entry, layout string) string {
	return either(e.Bounded, "~", "") + Date(e.Time, layout)
}

// ActivitySubject names a workload or a pool.
func ActivitySubject(s activity.Subject) string {
	if s.IsPool() {
		return either(s.Name == "", "nodes", "pool "+s.Name)
	}
	return either(s.Kind == "Deployment", "", strings.ToLower(s.Kind)+" ") + path.Join(s.Namespace, s.Name)
}

var activityWordings = map[activity.Type]string{
	activity.OOMKilled: "{pods}: container {container} OOMKilled {limit}", activity.Preempted: "{pods} preempted{preemptor}", activity.Evicted: "{pods} evicted{why}",
	activity.Rollout: "rolled out{revision}{changes}", activity.Rollback: "rolled back{restored}{changes}", activity.Stalled: "rollout stalled{why}",
	activity.Refused: "cannot create pods{why}", activity.Pending: "{pods} pending{why}", activity.Scheduled: "{pods} scheduled{waited}",
	activity.Crashed: "{pods}: container {container} exited with code {code} ({reason})", activity.CannotStart: "{pods}: container {container} cannot start{why}",
	activity.NodeAdded: "{nodes} joined", activity.NodeRemoved: "{nodes} left", activity.NotReady: "{nodes} not ready{why}", activity.Ready: "{nodes} ready again",
	activity.Cordoned: "{nodes} cordoned", activity.Uncordoned: "{nodes} uncordoned", activity.JobFailed: "{jobs} failed{why}",
	activity.Unavailable: "below its minimum of available replicas", activity.Available: "available again",
	activity.Scaled: "{set}scaled {was} -> {now}", activity.Created: "created", activity.Deleted: "deleted",
}

// Activity says what happened, who did it, and whether that is inferred.
func Activity(e activity.Entry) string {
	objects := func(noun string) string {
		return either(len(e.Objects) == 1, noun+" "+strings.Join(e.Objects, ""), human.Count(len(e.Objects), noun))
	}
	why := cmp.Or(withoutAfterthought(e.Message), e.Reason)
	text := fill(activityWordings[e.Type], "{pods}", objects("pod"), "{jobs}", objects("job"),
		"{nodes}", objects("node")+either(len(e.Objects) > 1, " ("+fitting(e.Objects, 44)+")", ""),
		"{container}", e.Container, "{code}", fmt.Sprint(e.ExitCode), "{reason}", e.Reason, "{why}", either(why != "", ": "+why, ""),
		"{limit}", either(e.MemLim.Known(), "at its "+Amount(measure.Memory, e.MemLim)+" limit", "with no limit of its own"),
		"{preemptor}", either(e.Preemptor.Name != "", " by "+ActivitySubject(e.Preemptor), ""),
		"{revision}", either(e.Revision > 0, fmt.Sprint(" revision ", e.Revision), ""), "{changes}", templateChanges(e),
		"{restored}", either(e.Restored > 0, fmt.Sprint(" to revision ", e.Restored), "")+either(e.Revision > 0, fmt.Sprint(" as revision ", e.Revision), ""),
		"{waited}", either(e.Waited > 0, " after "+either(e.Count > 1, "up to ", "")+duration.HumanDuration(time.Duration(e.Waited)*time.Second), ""),
		"{set}", either(e.ReplicaSet != "", "replica set "+e.ReplicaSet+" ", ""), "{was}", Number(e.Was), "{now}", Number(e.Now))
	if e.Count > max(1, len(e.Objects)) {
		text += either(e.Type == activity.Scaled, fmt.Sprintf(" in %d steps", e.Count), fmt.Sprintf("; %d times", e.Count))
	}
	if e.Last-e.Time >= 60 {
		text += "; the last at " + Date(e.Last, ClockSecond)
	}
	if len(e.By) > 0 {
		text += " (by " + strings.Join(e.By, " or ") + ")"
	}
	if e.Inferred() {
		text += " (inferred" + either(e.Source == activity.FromReplicaSet, " from ReplicaSets", "") + either(e.Bounded && e.After > 0, "; after "+Date(e.After, ClockSecond), "") + ")"
	}
	return text
}

func templateChanges(e activity.Entry) string {
	phrases := each(e.Steps, func(s change.Step) string { return step(s, true) })
	others, hidden := layout.Top(slices.DeleteFunc(slices.Clone(e.Fields), change.Field.IsStep), 2)
	phrases = append(phrases, each(others, specField)...)
	if hidden > 0 {
		phrases = append(phrases, human.Count(hidden, "more field"))
	}
	return either(len(phrases) > 0, ": "+strings.Join(phrases, ", "), "") + either(e.Message != "", `; cause "`+e.Message+`"`, "")
}
