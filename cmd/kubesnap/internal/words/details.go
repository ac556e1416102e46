package words

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
	"k8s.io/utils/ptr"

	"kubesnap/analyze/change"
	"kubesnap/analyze/diff"
	"kubesnap/analyze/measure"
	"kubesnap/internal/human"
)

var detailWordings = [diff.DetailKindCount]string{
	diff.InPool: "pool {name}", diff.Spot: "spot", diff.NotReady: "not ready", diff.ReadyAgain: "ready again",
	diff.Cordoned: "cordoned", diff.Uncordoned: "uncordoned", diff.Replaced: "replaced under the same name",
	diff.Tainted: "tainted {name}", diff.Untainted: "untainted {name}", diff.Allocatable: "{resource} {was} -> {now}",
	diff.Kubelet: "kubelet {before} -> {after}", diff.Label: "label {path} {before} -> {after}",
	diff.JobFailed: "job failed: {name}", diff.JobStatus: "job {before} -> {after}", diff.Recreated: "recreated",
	diff.PodsRemain: "but {pods} still there", diff.PodGone: "finished or deleted", diff.NoPodsLeft: "no unfinished pods left",
	diff.PodCount: "pods {was} -> {now}", diff.Scaled: "scaled {was} -> {now}", diff.ReadyCount: "ready {was} -> {now}",
	diff.PendingCount: "pending {was} -> {now}", diff.NewlyPending: "{now} newly pending", diff.Resized: "its pods' {resource} {was} -> {now}",
}

// Details returns a phrase for each thing that a change is made of.
func Details(c *diff.Change) []string {
	if c.Pods != nil {
		return podTrouble(*c.Pods)
	}
	phrases := make([]string, len(c.Details))
	for i, d := range c.Details {
		phrases[i] = detail(d)
	}
	return phrases
}

func detail(d diff.Detail) string {
	switch {
	case d.Kind == diff.ClassChoice:
		return fmt.Sprintf("compute class %s went from its %s to its %s", d.Name, classRule(d.Was, d.Field.Before), classRule(d.Now, d.Field.After))
	case d.Kind == diff.ContainerStep:
		return step(d.Step, true)
	case d.Kind == diff.OtherField:
		return specField(d.Field)
	case d.Kind == diff.MoreFields:
		return human.Count(int(d.Now), "more field")
	case d.Kind == diff.Requests:
		return Phrase(d.Resource, d.Now)
	case d.Kind == diff.Arrived && d.Now == 0:
		return human.Count(int(d.NowOf), "pod")
	case d.Kind == diff.Arrived:
		return either(d.NowOf == 1, "pending", Number(d.Now)+" of "+human.Count(int(d.NowOf), "pod")+" pending")
	case d.Kind == diff.ReadyCount && d.WasOf != d.NowOf:
		return fmt.Sprintf("ready %v/%v -> %v/%v", d.Was, d.WasOf, d.Now, d.NowOf)
	case d.Kind == diff.PendingCount && d.Was == 0:
		return Number(d.Now) + " pending"
	case d.Kind == diff.JobFailed && d.Name == "":
		return "job failed"
	}
	return fill(detailWordings[d.Kind], "{name}", d.Name, "{resource}", Title(d.Resource), "{was}", Amount(d.Resource, d.Was), "{now}", Amount(d.Resource, d.Now),
		"{pods}", human.Count(int(d.Now), "pod"), "{path}", d.Field.Path, "{before}", ptr.Deref(d.Field.Before, unset), "{after}", ptr.Deref(d.Field.After, unset))
}

// classRule names an entry of a compute class's priorities, which is counted from 0.
func classRule(index measure.Amount, capacityType *string) string {
	text := "default nodes"
	if ordinals := []string{"first", "second", "third", "fourth", "fifth"}; index >= 0 && int(index) < len(ordinals) {
		text = ordinals[int(index)] + " choice"
	} else if index.Known() {
		text = "choice number " + Number(index+1)
	}
	if capacityType != nil {
		text += " (" + *capacityType + ")"
	}
	return text
}

func podTrouble(t diff.PodTrouble) []string {
	pods := human.Count(t.Pods, "pod")
	if t.Container == "" {
		return []string{pods + either(strings.HasPrefix(t.Reason, "OutOf"), " refused by the kubelet: "+t.Reason, " "+strings.ToLower(t.Reason))}
	}
	what := "container " + t.Container
	switch {
	case t.MemLim.Known():
		what += " OOMKilled at its " + Amount(measure.Memory, t.MemLim) + " limit"
	case t.Reason == "OOMKilled":
		what += " OOMKilled with no limit of its own"
	case t.Reason != "":
		what += " exited (" + t.Reason + ")"
	case t.Waiting == "":
		what += " restarted"
	default:
		what, t.Waiting = what+" in "+t.Waiting, ""
	}
	return slices.DeleteFunc([]string{
		what, either(t.Restarts > 0, fmt.Sprint("restarts +", t.Restarts), ""), either(t.Waiting != "", "now in "+t.Waiting, ""), either(t.Pods > 1, pods, ""),
	}, func(phrase string) bool { return phrase == "" })
}

const unset = "(unset)"

// Field writes a changed field, with long values cut.
func Field(f change.Field) string { return f.Path + ": " + fieldValues(f) }

func fieldValues(f change.Field) string {
	return runewidth.Truncate(ptr.Deref(f.Before, unset), 48, "...") + " -> " + runewidth.Truncate(ptr.Deref(f.After, unset), 48, "...")
}

// specField is Field in few words.
func specField(f change.Field) string {
	for _, prefix := range []string{"spec.", "jobTemplate.spec.", "template.", "spec.", "metadata."} {
		f.Path = strings.TrimPrefix(f.Path, prefix)
	}
	text := f.Path + " " + fieldValues(f)
	return either(len(text) <= 60, text, f.Path+" changed")
}

// step writes a change to a container, with or without what it was.
func step(s change.Step, withWas bool) string {
	amount := func(a measure.Amount) string { return either(a.Known(), Amount(s.Resource, a), "none") }
	switch s.Kind {
	case change.ContainerAdded, change.ContainerRemoved:
		return "container " + s.Container + either(s.Kind == change.ContainerAdded, " added", " removed")
	case change.Image:
		return either(withWas && s.WasImage != "", shortImage(s.WasImage, s.Image)+" -> ", "") + shortImage(s.Image, s.WasImage)
	}
	return either(s.Main, "", s.Container+" ") + Title(s.Resource) + either(s.Kind == change.Limit, " limit ", " ") + either(withWas, amount(s.Was)+" -> ", "") + amount(s.Now)
}

var longDigest = regexp.MustCompile(`(@sha256:[0-9a-f]{12})[0-9a-f]+$`)

// shortImage drops the registry and folders, unless the other image's differ.
func shortImage(image, other string) string {
	folder := func(image string) string { return image[:strings.LastIndexByte(image, '/')+1] }
	if other == "" || folder(image) == folder(other) {
		image = strings.TrimPrefix(image, folder(image))
	}
	return longDigest.ReplaceAllString(image, "$1")
}
