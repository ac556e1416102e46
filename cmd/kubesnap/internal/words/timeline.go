package words

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strings"

	"kubesnap/analyze/timeline"
	"kubesnap/internal/human"
)

// TimelineHeadline says what became of the subject.
func TimelineHeadline(r *timeline.Report) string {
	subject := r.Kind.Name + " " + path.Join(r.Namespace, r.Name)
	switch {
	case r.Snapshots == 0:
		return subject + ", as recorded between two snapshots."
	case r.Present == 0:
		return subject + " is in no snapshot, but " + either(r.Changes > 0, "it was recorded.", "it left events.")
	}
	share := fmt.Sprintf("%s is in %d of %s", subject, r.Present, human.Count(r.Snapshots, "snapshot"))
	if r.GoneBy != 0 {
		return fmt.Sprintf("%s: last seen %s, gone by %s.", share, Date(r.LastSeen, Minute), Date(r.GoneBy, Minute))
	}
	return fmt.Sprintf("%s, last on %s.", share, Date(r.LastSeen, Minute))
}

// TimelineGaps counts the snapshots that cannot tell, and names the gaps in the recording.
func TimelineGaps(r *timeline.Report) []string {
	return append(RecordingGaps(r.Gaps), either(r.Unknown > 0, human.Count(r.Unknown, "snapshot")+" of "+r.Cluster+" did not collect it, and cannot tell whether it was there.", ""))
}

// Entry says what happened at one entry of a timeline.
func Entry(e timeline.Entry) string {
	if e.Activity != nil {
		return Activity(*e.Activity)
	}
	return ownEntry(e) + either(e.Inferred, " (inferred; in a gap of the recording)", "")
}

func ownEntry(e timeline.Entry) string {
	switch e.Type {
	case timeline.Deleted:
		return "uid " + e.UID
	case timeline.Repeated:
		return event(e.Event) + fmt.Sprintf("; the last of %d times since %s", e.Event.Count, Date(e.Event.FirstTS, Clock))
	case timeline.Created:
		return either(e.Reused, "a new object under the same name, ", "") + "uid " + e.UID
	case timeline.Written:
		return "by " + e.Manager
	case timeline.Exited:
		return fmt.Sprintf("container %s: %s, exit code %d", e.Exit.Container, e.Exit.Reason, e.Exit.Code)
	case timeline.Gone:
		return either(e.PodsRemain, "deleted, but some of its pods remain", either(e.UID == "", "no unfinished pods; ", "")+"last seen "+Date(e.Since, Clock))
	case timeline.Event:
		kind := strings.ToLower(e.Event.Kind)
		return either(e.Objects > 0, either(e.Objects > 1, human.Count(e.Objects, kind), kind+" "+e.Event.Name)+": ", "") + event(e.Event) + repeats(e)
	}
	phrases := make([]string, len(e.Facts))
	for i, f := range e.Facts {
		phrases[i] = stateFact(f)
	}
	return cmp.Or(strings.Join(phrases, ", "), either(len(e.Fields) > 0, human.Count(len(e.Fields), "field")+" changed", "present")) +
		either(e.Manager != "", " (by "+e.Manager+")", "")
}

var stateWordings = [timeline.FactKindCount]string{
	timeline.Plain: "{text}", timeline.FailedJob: "Failed ({text})", timeline.OnNodes: "on {nodes}", timeline.Revision: "revision {text}",
	timeline.ReadyCount: "{count}/{of} ready", timeline.Restarts: "{restarts}", timeline.Succeeded: "{count} succeeded", timeline.Failed: "{count} failed",
	timeline.PendingPods: "{count} pending", timeline.NodeReady: "{not}ready", timeline.NodeCordoned: "{not}cordoned", timeline.InPool: "pool {text}",
	timeline.Spot: "spot", timeline.Allocatable: "{amount}",
}

func stateFact(f timeline.Fact) string {
	if f.Step != nil {
		return step(*f.Step, false)
	}
	return fill(stateWordings[f.Kind], "{text}", f.Text, "{nodes}", cmp.Or(fitting(strings.Split(f.Names, ","), 44), "no node"), "{count}", fmt.Sprint(f.Count),
		"{of}", fmt.Sprint(f.Of), "{restarts}", human.Count(f.Count, "restart"), "{not}", either(f.Count == 0, "not ", ""), "{amount}", Phrase(f.Resource, f.Amount))
}

var (
	scaling = regexp.MustCompile(`^Scaled (up|down) replica set (\S+) (.*)`)
	// The scheduler ends each message with what it tried next.
	afterthought = regexp.MustCompile(` (no new claims to deallocate|preemption:).*`)
)

// event shortens Kubernetes' own message.
func event(o *timeline.Occurrence) string {
	message := withoutAfterthought(o.Message)
	text := o.Reason + either(message != "", ": "+message, "")
	if match := scaling.FindStringSubmatch(o.Message); match != nil {
		text = fmt.Sprintf("scaled %s %s (replica set %s)", match[1], match[3], match[2])
	}
	return text
}

// repeats is silent where the last occurrence has an entry of its own.
func repeats(e timeline.Entry) string {
	return either(e.Event.Count > 1 && (e.Objects > 0 || !e.Event.RecursLater()), fmt.Sprintf("; %d times, last %s", e.Event.Count, Date(e.Event.LastTS, Clock)), "")
}

func withoutAfterthought(message string) string {
	if shorter := afterthought.ReplaceAllString(message, ""); shorter != message {
		return strings.TrimSuffix(shorter, ".")
	}
	return message
}
