// Package get finds the archived objects that kubectl get would have shown.
package get

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"kubesnap/analyze"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/kubectl"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/hint"
	"kubesnap/internal/human"
	"kubesnap/schema"
)

// Result is the objects that a request found.
type Result struct {
	Options    Options
	Namespaces []string
	Sections   []*Section
	// Single is set if one object was asked for by name, which kubectl prints without a list around it.
	Single bool
	// Absences are reported after what was found has been shown.
	Absences []error
	Notices  snapshot.Notices
}

// Section is the objects found of one kind.
type Section struct {
	Kind    schema.Kind
	Printer kubectl.Printer
	// Listings are one for each time that the kind was named in a row. If Options.Rows asks for Rows, only objects that were named have both.
	Listings []*kubectl.Listing
	Rows     []Row
}

// Row is an object in a table.
type Row struct {
	Namespace string
	// Labels are spelt as kubectl does, if they are to be shown.
	Labels string
	Cells  []any
	// fault says why the cells are unknown.
	fault error
}

// Found counts the objects.
func (r *Result) Found() (count int) {
	for _, section := range r.Sections {
		listed := 0
		for _, listing := range section.Listings {
			listed += listing.Len()
		}
		count += max(listed, len(section.Rows))
	}
	return count
}

// search is a request at work on one snapshot.
type search struct {
	*Result
	engine   *engine.Engine
	snapshot *archive.Manifest
}

// Compute finds objects in the session's current snapshot, as kubectl would have at its time.
func Compute(ctx context.Context, session *analyze.Session, options Options) (*Result, error) {
	return analyze.Ask(session, func(q *analyze.Question) (*Result, error) {
		m, err := q.OneSnapshot(ctx)
		if err != nil {
			return nil, err
		}
		r := &Result{Options: options, Namespaces: q.Namespaces, Single: len(options.Targets) == 1 && len(options.Targets[0].Names) == 1}
		s := &search{Result: r, engine: q.Engine, snapshot: m}
		for _, wanted := range options.Targets {
			if resource, ok := s.resolve(wanted); ok {
				if err := s.find(ctx, resource, wanted.Names); err != nil {
					return nil, err
				}
			}
		}
		if m.Redaction.AllowList > 0 {
			q.Notices.Add(snapshot.Notice{Code: snapshot.RedactedColumns, Names: []string{"each object"}, Snapshots: []archive.Ref{m.Ref()}})
		}
		if m.Backfilled() {
			q.Notices.Add(snapshot.Notice{Code: snapshot.ObjectsInPart, Snapshots: []archive.Ref{m.Ref()}})
		}
		r.Notices = q.Notices
		return r, nil
	})
}

// resolve finds the kind, and reports whether the snapshot can answer for it.
func (s *search) resolve(wanted Target) (schema.Resource, bool) {
	resource, err := snapshot.FindKind(wanted.Kind, s.snapshot)
	if err != nil {
		s.Absences = append(s.Absences, err)
		return resource, false
	}
	table := snapshot.TableOf(resource.String(), resource.Kind, false)
	_, notices, err := snapshot.Covering(table, []*archive.Manifest{s.snapshot}, snapshot.Current, s.Namespaces)
	covered := snapshot.Cover(s.snapshot, resource.Kind, s.Namespaces)
	s.engine.Notice(notices...)
	switch {
	case covered.Status.Outcome == archive.NotServed:
		err = fmt.Errorf("the cluster did not serve %s at %s", resource, human.UTC(s.snapshot.Time))
	case err != nil:
		err = hint.ChooseSnapshot.Add(err)
	}
	if err != nil && !wanted.Optional {
		s.Absences = append(s.Absences, err)
	} else if err != nil && resource.Kind.Name != "ReplicationController" { // Long out of use.
		s.engine.Notice(snapshot.Notice{Code: snapshot.KindLeftOut, Subject: resource.String(), Snapshots: []archive.Ref{s.snapshot.Ref()}, Omissions: snapshot.Omissions{covered}})
	}
	return resource, err == nil
}

func (s *search) find(ctx context.Context, resource schema.Resource, names []string) error {
	if err := s.Options.Selector.Check(resource.Kind); err != nil {
		return err
	}
	into, err := s.sectionFor(ctx, resource.Kind)
	if err != nil {
		return err
	}
	search := snapshot.Search{Kinds: []schema.Kind{resource.Kind}, Namespaces: s.Namespaces, Names: names}
	if s.Options.Rows {
		if err := s.addRows(ctx, into, search); err != nil || len(names) == 0 {
			return err
		}
	}
	listing, err := kubectl.List(ctx, s.engine.Archive(), s.snapshot, search, s.Options.Selector)
	into.Listings, search.Names = append(into.Listings, listing), nil
	for _, name := range names {
		if err == nil && !listing.Has(name) {
			var others []string
			others, err = snapshot.Names(ctx, s.engine.Archive(), s.snapshot, search)
			s.Absences = append(s.Absences, fmt.Errorf("%s %q not found%s in the snapshot of %s%s",
				resource, name, kubectl.InNamespaces(s.Namespaces), snapshot.Name(s.snapshot.Ref()), human.DidYouMean(name, others)))
		}
	}
	return err
}

func (s *search) sectionFor(ctx context.Context, kind schema.Kind) (section *Section, err error) {
	if last := len(s.Sections) - 1; last >= 0 && s.Sections[last].Kind == kind {
		return s.Sections[last], nil
	}
	section = &Section{Kind: kind}
	s.Sections = append(s.Sections, section)
	if s.Options.Rows {
		section.Printer, err = kubectl.PrinterFor(ctx, s.engine.Archive(), s.snapshot, kind)
	}
	return section, err
}

func (s *search) addRows(ctx context.Context, into *Section, search snapshot.Search) error {
	rows, err := kubectl.InOrder(ctx, s.engine.Archive(), s.snapshot, search, s.Options.Selector, func(o snapshot.Object) (Row, error) { return s.rowOf(o, into.Printer), nil })
	for _, row := range rows {
		if row.fault != nil {
			s.engine.Notice(snapshot.Notice{Code: snapshot.Unreadable, Err: row.fault})
		}
	}
	into.Rows = append(into.Rows, rows...)
	return err
}

func (s *search) rowOf(o snapshot.Object, printer kubectl.Printer) Row {
	cells, err := printer.Cells(o, s.snapshot.Time)
	row := Row{Namespace: o.Namespace, Cells: cells}
	if err != nil {
		row.fault = fmt.Errorf("%s %s cannot be summed up in a row, though it can be shown in full: %w", o.Kind.Name, o.Name, err)
	}
	if s.Options.Labels {
		row.Labels = labels.FormatLabels(kubectl.LabelsOf(o.JSON))
	}
	return row
}

// Options says which objects to find.
type Options struct {
	Targets  []Target
	Selector kubectl.Selector
	// Rows has each object summed up in the cells that kubectl prints for it, and Labels adds its labels to them.
	Rows, Labels bool
}

// Target is a kind, by any name that kubectl takes, with the names of the objects asked for. None means every object.
type Target struct {
	Kind  string
	Names []string
	// Optional is set for a kind that "all" stands for.
	Optional bool
}

// ParseTargets reads KIND[,KIND...] [NAME...], or KIND/NAME...
func ParseTargets(words []string) ([]Target, error) {
	if len(words) == 0 {
		return nil, errors.New("get needs a kind\nTry 'kubesnap get pods'.")
	}
	var targets []Target
	if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, "/") }) {
		for _, word := range words {
			kind, name, _ := strings.Cut(word, "/")
			if kind == "" || name == "" {
				return nil, fmt.Errorf("%s is not KIND/NAME\nWrite either 'get pods a b' or 'get pod/a pod/b', without the namespace.", word)
			}
			targets = append(targets, Target{Kind: kind, Names: []string{name}})
		}
		return targets, nil
	}
	for kind := range strings.SplitSeq(words[0], ",") {
		switch kind {
		case "":
			return nil, fmt.Errorf("%q has an empty kind\nPut no space after a comma: pods,services.", words[0])
		case "all":
			if len(words) > 1 {
				return nil, errors.New("all takes no name\nName the kind, or select by label.")
			}
			for _, member := range snapshot.CategoryAll {
				targets = append(targets, Target{Kind: member, Optional: true})
			}
		default:
			targets = append(targets, Target{Kind: kind, Names: words[1:]})
		}
	}
	return targets, nil
}
