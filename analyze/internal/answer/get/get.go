package get

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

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
	Items   []Item
}

// Item has either cells or JSON, so that a table does not hold its objects in memory.
type Item struct {
	Namespace, Name string
	Labels          labels.Set
	Cells           []any
	JSON            []byte
}

// Empty reports whether nothing was found.
func (r *Report) Empty() bool {
	return !slices.ContainsFunc(r.Sections, func(found *Section) bool { return len(found.Items) > 0 })
}

// search is a request at work on one snapshot.
type search struct {
	*Report
	selector kubectl.Selector
	engine   *engine.Engine
	snapshot *archive.Manifest
	// names are all that were asked for, of any kind.
	names []string
}

// Compute finds the objects of a request in some namespaces of a snapshot, or in all.
func Compute(ctx context.Context, e *engine.Engine, m *archive.Manifest, request *Request, namespaces []string) (*Report, error) {
	r := &Report{Options: request.options, Namespaces: namespaces, Single: len(request.targets) == 1 && len(request.targets[0].names) == 1}
	s := &search{Report: r, selector: request.selector, engine: e, snapshot: m}
	for _, wanted := range request.targets {
		s.names = append(s.names, wanted.names...)
	}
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
	var items []Item
	search := snapshot.Search{Kinds: []schema.Kind{resource.Kind}, Namespaces: s.Namespaces, Names: names}
	err = snapshot.Objects(ctx, s.engine.Archive(), s.snapshot, search, func(o snapshot.Object) error {
		has, matches, err := s.selector.Matches(o.JSON, s.Options.ShowLabels)
		if matches {
			items = append(items, s.itemOf(o, has, into.Printer))
		}
		return err
	})
	// The API server lists by etcd key, and kubectl keeps named objects as they were asked for.
	slices.SortFunc(items, func(a, b Item) int {
		return cmp.Or(slices.Index(names, a.Name)-slices.Index(names, b.Name), strings.Compare(a.Namespace+"/"+a.Name, b.Namespace+"/"+b.Name))
	})
	into.Items, search.Names = append(into.Items, items...), nil
	for _, name := range names {
		if err == nil && !slices.ContainsFunc(items, func(i Item) bool { return i.Name == name }) {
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
		section.Printer, err = kubectl.PrinterFor(ctx, s.engine, s.snapshot, kind, snapshot.Search{Namespaces: s.Namespaces, Names: s.names})
	}
	return section, err
}

// Tabular reports whether the items have cells.
func (r *Report) Tabular() bool { return r.Options.Format == "table" || r.Options.Format == "wide" }

func (s *search) itemOf(o snapshot.Object, has labels.Set, printer kubectl.Printer) Item {
	item := Item{Namespace: o.Namespace, Name: o.Name, Labels: has}
	if !s.Tabular() {
		if s.Options.Format != "name" {
			item.JSON = bytes.Clone(o.JSON)
		}
		return item
	}
	var err error
	if item.Cells, err = printer.Cells(o, s.snapshot.Time); err != nil {
		s.Notices.Add(snapshot.Notice{Code: snapshot.Unreadable, Err: fmt.Errorf("%s %s cannot be summed up in a row, though it can be shown in full: %w", o.Kind.Name, o.Name, err)})
	}
	return item
}
