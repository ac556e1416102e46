package timeline

import "slices"

// Occurrence is an event, however many snapshots hold it.
type Occurrence struct {
	// SnapshotTS is the first snapshot that held it.
	Place
	UID string
	// Kind and Name are of the object that it is about.
	Kind, Name      string
	Reason, Message string
	Warning         bool
	Count           int64
	FirstTS, LastTS int64
}

// RecursLater reports whether it last happened in a later minute than it first did.
func (o *Occurrence) RecursLater() bool { return o.Count > 1 && o.LastTS/60 > o.FirstTS/60 }

// addEvents folds the like warnings that a workload's pods had within a minute.
func (r *Report) addEvents(events []Occurrence) {
	type similarity struct {
		kind, reason string
		minute       int64
	}
	places, names := map[similarity]int{}, map[similarity][]string{}
	for _, event := range events {
		if event.Namespace != r.Namespace && r.Namespace != "" {
			continue
		}
		if event.Kind == r.Kind.Name {
			r.add(Entry{Time: event.FirstTS, Type: Event, Event: &event})
			// Kubernetes counts a like event in, though days and other changes lie between the two.
			if event.RecursLater() {
				r.add(Entry{Time: event.LastTS, Type: Repeated, Event: &event})
			}
			continue
		}
		like := similarity{event.Kind, event.Reason, event.FirstTS / 60}
		if _, found := places[like]; !found {
			places[like] = len(r.Entries)
			r.add(Entry{Time: event.FirstTS, Type: Event, Event: &event})
		}
		if !slices.Contains(names[like], event.Name) {
			names[like] = append(names[like], event.Name)
		}
	}
	for like, at := range places {
		r.Entries[at].Objects = len(names[like])
	}
}
