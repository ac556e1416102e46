// Package words is the one place where answers are put into English. Text,
// records and HTML all take their sentences from here.
package words

import (
	"fmt"
	"math"
	"strings"
	"time"

	"kubesnap/analyze/measure"
	"kubesnap/internal/human"
)

// Title names a resource in a sentence.
func Title(r measure.Resource) string {
	if r == measure.CPU || r == measure.GPU {
		return strings.ToUpper(r.Name)
	}
	return r.Name
}

// Supply is Title for what a node has of a resource.
func Supply(r measure.Resource) string { return either(r == measure.Pods, "pod slots", Title(r)) }

// Amount writes 6.12, 10.6Gi, or ? if it is unknown.
func Amount(r measure.Resource, a measure.Amount) string {
	switch {
	case !a.Known():
		return "?"
	case r.InBytes():
		return human.Size(float64(a))
	case r == measure.CPU:
		return human.Cores(float64(a))
	}
	return human.Number(math.Round(float64(a)*100) / 100)
}

// Number is Amount for a count.
func Number(a measure.Amount) string { return Amount(measure.Pods, a) }

// Signed writes a change: +48Gi, -7.91, 0.
func Signed(r measure.Resource, a measure.Amount) string {
	text := Amount(r, a)
	if a > 0 && text != "0" {
		return "+" + text
	}
	return text
}

// Phrase writes an amount that must explain itself: 15.25 CPU, 68.8Gi, 1 GPU.
func Phrase(r measure.Resource, a measure.Amount) string {
	if r == measure.Memory && a > 0 {
		return Amount(r, a)
	}
	return Amount(r, a) + " " + Title(r)
}

// Percent truncates a share as kubectl does: only what is full reads 100.
func Percent(share measure.Amount) int { return int(share*100 + 1e-9) }

// Share writes a share as every sentence and table shows it: 42%, <1%, or ? if it is unknown.
func Share(share measure.Amount) string {
	switch {
	case !share.Known():
		return "?"
	case share > 1e-9 && Percent(share) == 0:
		return "<1%"
	}
	return fmt.Sprintf("%d%%", Percent(share))
}

// Layouts for Date.
const (
	Day    = time.DateOnly
	Minute = "2006-01-02 15:04"
	Clock  = "01-02 15:04"
)

// Date writes epoch seconds in UTC.
func Date(seconds int64, layout string) string { return time.Unix(seconds, 0).UTC().Format(layout) }

// fitting lists as many names as fit a width, and at least one.
func fitting(names []string, width int) string {
	most := 1
	for most < len(names) && len(human.List(names, most+1)) <= width {
		most++
	}
	return human.List(names, most)
}

// either picks the first wording if the condition holds.
func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

// Capitalized starts a text with a capital.
func Capitalized(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// inNamespaces is " in a, b", or "" for all namespaces.
func inNamespaces(namespaces []string) string {
	return either(len(namespaces) > 0, " in "+human.List(namespaces, 3), "")
}

// fill replaces each {key} in a wording with the text after that key.
func fill(wording string, keysAndTexts ...string) string {
	return strings.NewReplacer(keysAndTexts...).Replace(wording)
}

// groupNoun is what one group is called: pool, instance type, value of team.
func groupNoun(by measure.Grouping) string {
	switch {
	case by.Label != "":
		return "value of the label " + by.Label
	case by == measure.BySpot:
		return "capacity type"
	}
	return strings.ReplaceAll(by.Name, "-", " ")
}

// Group opens a sentence about a group: "Pool general".
func Group(by measure.Grouping, group string) string {
	switch {
	case by.Label != "":
		return "The group " + by.Label + "=" + group
	case group == measure.NoGroup:
		return "The group of nodes with no " + groupNoun(by)
	case by == measure.BySpot || by == measure.ByClassAndSpot:
		return "The " + group + " group"
	}
	return Capitalized(groupNoun(by)) + " " + group
}
