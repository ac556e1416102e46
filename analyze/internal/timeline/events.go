package timeline

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"kubesnap/analyze/internal/measure"
	"kubesnap/internal/human"
)

// Occurrence is an event, however many snapshots hold it.
type Occurrence struct {
	// SnapshotTS is the first snapshot that held it.
	Place
	// Kind and Name are of the object that it is about.
	Kind, Name      string
	Reason, Message string
	Warning         bool
	Count           int64
	FirstTS, LastTS int64
}

// addEvents folds the like warnings that a workload's pods had within a minute.
func (r *Report) addEvents(events []Occurrence) {
	type likeness struct {
		kind, reason string
		minute       int64
	}
	places, names := map[likeness]int{}, map[likeness][]string{}
	for _, event := range events {
		if event.Namespace != r.Namespace && r.Namespace != "" {
			continue
		}
		if event.Kind == r.Kind.Name {
			r.add(Entry{Time: event.FirstTS, Type: Event, Text: event.text(), Event: &event})
			continue
		}
		like := likeness{event.Kind, event.Reason, event.FirstTS / 60}
		if _, found := places[like]; !found {
			places[like] = len(r.Entries)
			r.add(Entry{Time: event.FirstTS, Type: Event, Event: &event})
		}
		if !slices.Contains(names[like], event.Name) {
			names[like] = append(names[like], event.Name)
		}
	}
	for like, at := range places {
		entry := &r.Entries[at]
		who := strings.ToLower(like.kind) + " " + entry.Event.Name
		if len(names[like]) > 1 {
			who = human.Count(len(names[like]), strings.ToLower(like.kind))
		}
		entry.Text = who + ": " + entry.Event.text()
	}
}

var (
	scaling = regexp.MustCompile(`^Scaled (up|down) replica set (\S+) (.*)`)
	// The scheduler ends each message with what it tried next.
	afterthought = regexp.MustCompile(`\.? (no new claims to deallocate|preemption:).*`)
)

func (o *Occurrence) text() string {
	text := strings.TrimSuffix(o.Reason+": "+afterthought.ReplaceAllString(o.Message, ""), ": ")
	if match := scaling.FindStringSubmatch(o.Message); match != nil {
		text = fmt.Sprintf("scaled %s %s (replica set %s)", match[1], match[3], match[2])
	}
	if o.Count > 1 {
		text += fmt.Sprintf("; %d times, last %s", o.Count, measure.Date(o.LastTS, measure.Clock))
	}
	return text
}
