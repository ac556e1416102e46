package get

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/labels"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/kubectl"
	"kubesnap/analyze/internal/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/hint"
	"kubesnap/internal/human"
	"kubesnap/schema"
)

// Report is the objects that a request found.
type Report struct {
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
	// Listings are one for each time that the kind was named in a row. Rows has their objects if the report is Tabular.
	Listings []*kubectl.Listing
	Rows     []Row
}

// Each visits the objects, whose JSON is valid only during the visit.
func (s *Section) Each(visit func(snapshot.Object) error) (err error) {
	for _, listing := range s.Listings {
		err = cmp.Or(err, listing.Each(0, func(_ int, o snapshot.Object) (bool, error) { return err == nil, visit(o) }))
	}
	return err
}

// Row is an object in a table.
type Row struct {
	Namespace string
	// Labels are spelt as kubectl does, if they are to be shown.
	Labels string
	Cells  []any
}

// Found counts the objects.
func (r *Report) Found() (count int) {
	for _, section := range r.Sections {
		for _, listing := range section.Listings {
			count += listing.Len()
		}
	}
	return count
}

// search is a request at work on one snapshot.
type search struct {
	*Report
	selector kubectl.Selector
	engine   *engine.Engine
	snapshot *archive.Manifest
}

// Compute finds the objects of a request in some namespaces of a snapshot, or in all.
func Compute(ctx context.Context, e *engine.Engine, m *archive.Manifest, request *Request, namespaces []string) (*Report, error) {
	r := &Report{Options: request.options, Namespaces: namespaces, Single: len(request.targets) == 1 && len(request.targets[0].names) == 1}
	s := &search{Report: r, selector: request.selector, engine: e, snapshot: m}
	for _, wanted := range request.targets {
		if resource, ok := s.resolve(wanted); ok {
			if err := s.find(ctx, resource, wanted.names); err != nil {
				return nil, err
			}
		}
	}
	if r.Notices.Add(e.TakeNotices()...); m.Redaction.AllowList > 0 && r.Options.Format != "name" {
		r.Notices.Add(snapshot.Notice{Code: snapshot.RedactedColumns, Names: []string{"each object"}, Snapshots: []archive.Ref{m.Ref()}})
	}
	return r, nil
}

// resolve finds the kind, and reports whether the snapshot can answer for it.
func (s *search) resolve(wanted target) (snapshot.Resource, bool) {
	resource, err := snapshot.FindKind(wanted.kind, s.snapshot)
	if err != nil {
		s.Absences = append(s.Absences, err)
		return resource, false
	}
	table := snapshot.TableOf(resource.String(), resource.Kind, false)
	_, notices, err := snapshot.Covering(table, []*archive.Manifest{s.snapshot}, snapshot.Current, s.Namespaces)
	covered := snapshot.Cover(s.snapshot, resource.Kind, s.Namespaces)
	switch s.Notices.Add(notices...); {
	case covered.Status.Outcome == archive.NotServed:
		err = fmt.Errorf("the cluster did not serve %s at %s", resource, human.UTC(s.snapshot.Time))
	case err != nil:
		err = hint.ChooseSnapshot.Add(err)
	}
	if err != nil && !wanted.optional {
		s.Absences = append(s.Absences, err)
	} else if err != nil && resource.Kind.Name != "ReplicationController" { // Long out of use.
		s.Notices.Add(snapshot.Notice{Code: snapshot.KindLeftOut, Subject: resource.String(), Snapshots: []archive.Ref{s.snapshot.Ref()}, Gaps: snapshot.Gaps{covered}})
	}
	return resource, err == nil
}

func (s *search) find(ctx context.Context, resource snapshot.Resource, names []string) error {
	if err := s.selector.Check(resource.Kind); err != nil {
		return err
	}
	into, err := s.sectionFor(ctx, resource.Kind)
	if err != nil {
		return err
	}
	search := snapshot.Search{Kinds: []schema.Kind{resource.Kind}, Namespaces: s.Namespaces, Names: names}
	listing, err := kubectl.List(ctx, s.engine.Archive(), s.snapshot, search, s.selector)
	if into.Listings, search.Names = append(into.Listings, listing), nil; err == nil && s.Tabular() {
		err = listing.Each(0, func(_ int, o snapshot.Object) (bool, error) {
			into.Rows = append(into.Rows, s.rowOf(o, into.Printer))
			return true, nil
		})
	}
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
	if s.Sections = append(s.Sections, section); s.Tabular() {
		section.Printer, err = kubectl.PrinterFor(ctx, s.engine.Archive(), s.snapshot, kind)
	}
	return section, err
}

// Tabular reports whether the items have cells.
func (r *Report) Tabular() bool { return r.Options.Format == "table" || r.Options.Format == "wide" }

func (s *search) rowOf(o snapshot.Object, printer kubectl.Printer) Row {
	cells, err := printer.Cells(o, s.snapshot.Time)
	if err != nil {
		s.Notices.Add(snapshot.Notice{Code: snapshot.Unreadable, Err: fmt.Errorf("%s %s cannot be summed up in a row, though it can be shown in full: %w", o.Kind.Name, o.Name, err)})
	}
	row := Row{Namespace: o.Namespace, Cells: cells}
	if s.Options.ShowLabels {
		has, _, _ := s.selector.Matches(o.JSON, true) // The listing has parsed it.
		row.Labels = labels.FormatLabels(has)
	}
	return row
}
