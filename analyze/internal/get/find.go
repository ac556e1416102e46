package get

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/valyala/fastjson"
	"k8s.io/apimachinery/pkg/labels"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/kinds"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
	"kubesnap/schema"
)

// section is the objects found of one kind.
type section struct {
	kind    schema.Kind
	printer printer
	items   []item
}

// item has either cells or JSON, so that a table does not hold its objects in memory.
type item struct {
	namespace, name string
	labels          labels.Set
	cells           []any
	json            []byte
}

// search is a request at work on one snapshot.
type search struct {
	*Request
	// engine speaks to the user; tables is silent, since coverage is judged here.
	engine, tables *engine.Engine
	snapshot       *archive.Manifest
	namespaces     []string
	sections       []*section
	// absences are reported after what was found has been shown.
	absences []error
}

// Run writes the objects of the current snapshot. If some are missing, it writes the rest and then fails.
func (r *Request) Run(ctx context.Context, e *engine.Engine, out io.Writer) error {
	current, err := e.Manifests(ctx, engine.Current)
	if err != nil {
		return err
	}
	s := &search{Request: r, engine: e, snapshot: current[0], namespaces: e.Selection().Namespaces}
	s.tables = e.Over(map[engine.Scope][]*archive.Manifest{engine.Current: current[:1]})
	for _, wanted := range r.targets {
		if err := s.find(ctx, wanted); err != nil {
			return err
		}
	}
	empty := !slices.ContainsFunc(s.sections, func(found *section) bool { return len(found.items) > 0 })
	if empty && len(s.absences) > 0 {
		return errors.Join(s.absences...)
	}
	if empty && r.tabular() {
		e.Note("No resources found%s.", s.where())
	}
	buffered := bufio.NewWriter(out)
	if err := errors.Join(s.write(buffered), buffered.Flush()); err != nil {
		return err
	}
	return errors.Join(s.absences...)
}

func (s *search) where() string {
	if len(s.namespaces) == 0 {
		return ""
	}
	return " in " + strings.Join(s.namespaces, ", ") + " namespace"
}

// covered resolves the kind, and reports whether the snapshot can answer for it.
func (s *search) covered(wanted target) (kinds.Found, bool) {
	found, err := kinds.Find(s.snapshot, wanted.kind)
	caveat := ""
	if err == nil {
		caveat, err = found.Coverage(s.snapshot, s.namespaces)
	}
	if found.Status.Outcome == archive.NotServed {
		err = fmt.Errorf("the cluster did not serve %s at %s", found, human.UTC(s.snapshot.Time))
	}
	switch {
	case err == nil && caveat != "":
		s.engine.Warn("%s", caveat)
	case err != nil && !wanted.optional:
		s.absences = append(s.absences, err)
	case err != nil && found.Kind.Name != "ReplicationController": // Not collected by default, and long out of use.
		cause, _, _ := strings.Cut(err.Error(), "\n")
		s.engine.Warn("%s", cause)
	}
	return found, err == nil
}

func (s *search) find(ctx context.Context, wanted target) error {
	found, ok := s.covered(wanted)
	if !ok {
		return nil
	}
	if err := s.checkFields(found.Kind); err != nil {
		return err
	}
	into, err := s.sectionFor(ctx, found.Kind)
	if err != nil {
		return err
	}
	var items []item
	var parser fastjson.Parser
	err = s.objects(ctx, found.Kind, wanted.names, "object", func(o engine.Object) error {
		has, matches, err := s.matches(&parser, o.JSON)
		if matches {
			items = append(items, s.itemOf(o, has, into.printer))
		}
		return err
	})
	if err != nil {
		return err
	}
	// The API server lists by etcd key, and kubectl keeps named objects as they were asked for.
	slices.SortFunc(items, func(a, b item) int { return strings.Compare(a.namespace+"/"+a.name, b.namespace+"/"+b.name) })
	slices.SortStableFunc(items, func(a, b item) int { return slices.Index(wanted.names, a.name) - slices.Index(wanted.names, b.name) })
	into.items = append(into.items, items...)
	return s.noteAbsent(ctx, found, slices.DeleteFunc(slices.Clone(wanted.names), func(name string) bool {
		return slices.ContainsFunc(items, func(i item) bool { return i.name == name })
	}))
}

func (s *search) noteAbsent(ctx context.Context, found kinds.Found, names []string) error {
	if len(names) == 0 {
		return nil
	}
	var others []string
	err := s.objects(ctx, found.Kind, nil, "NULL", func(o engine.Object) error {
		others = append(others, o.Name)
		return nil
	})
	for _, name := range names {
		s.absences = append(s.absences, fmt.Errorf("%s %q not found%s in %s%s",
			found, name, s.where(), kinds.Snapshot(s.snapshot), human.DidYouMean(name, others)))
	}
	return err
}

// narrowing keeps the rows of the namespaces asked for, and of $names. DuckDB then
// leaves most of a large snapshot unread.
const narrowing = `(len($names) = 0 OR name IN $names) AND (len($namespaces) = 0 OR namespace IS NULL OR namespace IN $namespaces)`

// objects visits the objects of a kind that have one of the names, if any is given. json is the SQL for their JSON.
func (s *search) objects(ctx context.Context, kind schema.Kind, names []string, json string, visit func(engine.Object) error) error {
	query := "SELECT api_version, namespace, name, " + json + " AS json FROM objects WHERE kind = $kind AND " + narrowing
	return engine.Each(ctx, s.tables, query, engine.Params{"kind": kind.Name, "names": names, "namespaces": s.namespaces}, func(o engine.Object) error {
		if o.Kind = schema.KindOf(o.APIVersion, kind.Name); o.Kind != kind {
			return nil
		}
		return visit(o)
	})
}

func (s *search) sectionFor(ctx context.Context, kind schema.Kind) (added *section, err error) {
	if last := len(s.sections) - 1; last >= 0 && s.sections[last].kind == kind {
		return s.sections[last], nil
	}
	added = &section{kind: kind}
	s.sections = append(s.sections, added)
	var builtIn bool
	switch added.printer, builtIn = builtInPrinter(kind); {
	case !s.tabular():
	case kind == schema.Kind{Name: "Pod"}:
		added.printer, err = s.podPrinter(ctx)
	case !builtIn:
		added.printer, err = s.definedPrinter(ctx, kind, added.printer)
	}
	return added, err
}

func (s *search) itemOf(o engine.Object, has labels.Set, p printer) item {
	found := item{namespace: o.Namespace, name: o.Name, labels: has}
	if s.options.Format == "json" || s.options.Format == "yaml" {
		found.json = o.JSON
	}
	if !s.tabular() {
		return found
	}
	var err error
	if found.cells, err = p.cells(o, clock{time.Unix(s.snapshot.Time, 0)}); err != nil {
		s.engine.Warn("%s %s cannot be summed up: %v; -o yaml shows it", o.Kind.Name, o.Name, err)
		found.cells = slices.Repeat([]any{unknown}, len(p.titles))
		found.cells[slices.IndexFunc(p.titles, isNameTitle)] = o.Name
	}
	return found
}
