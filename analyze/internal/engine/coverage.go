package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kubesnap/analyze/internal/duck"
	"kubesnap/analyze/internal/render"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
	"kubesnap/schema"
)

// NotCollectedError says that a table is unknown, rather than empty, in a snapshot.
type NotCollectedError struct {
	Table    string
	Snapshot *archive.Manifest
	why      string
	history  bool
}

func (e *NotCollectedError) Error() string {
	if e.history {
		return fmt.Sprintf("%s was not collected in any snapshot of the history: in that of %s, %s\nThat is not the same as none. 'kubesnap snapshots' lists what there is.",
			e.Table, describe(e.Snapshot), e.why)
	}
	return fmt.Sprintf("%s was not collected in the snapshot of %s: %s\nThat is not the same as none. Choose another snapshot with --at, or query history.%[1]s for those that have it.",
		e.Table, describe(e.Snapshot), e.why)
}

// HasAllPods reports whether sums of a snapshot's pods by node are whole.
func HasAllPods(m *archive.Manifest) bool {
	_, collected := m.File("pods")
	status, _ := m.Kind("", "Pod")
	return collected && !status.Incomplete() && len(m.Namespaces) == 0
}

func describe(m *archive.Manifest) string { return m.Cluster + " at " + human.UTC(m.Time) }

func incompleteKinds(m *archive.Manifest) []string {
	var kinds []string
	for _, status := range m.Kinds {
		if status.Incomplete() && !status.Optional {
			kinds = append(kinds, KindGap(m, schema.Kind{Group: status.Group, Name: status.Kind}))
		}
	}
	return kinds
}

// KindGap says why a snapshot may lack objects of a kind, or is "" if it has them all.
func KindGap(m *archive.Manifest, kind schema.Kind) string {
	status, _ := m.Kind(kind.Group, kind.Name)
	var gap string
	switch status.Outcome {
	case archive.Collected, archive.NotServed:
		return ""
	case archive.Forbidden:
		gap = "listing " + kind.String() + " was forbidden"
	case archive.Failed:
		gap = "listing " + kind.String() + " failed"
	case archive.Salvaged:
		gap = "some " + kind.String() + " objects are missing"
	default:
		if m.Source == archive.SourceImport {
			return "the dump held no " + kind.String()
		}
		return kind.String() + " was not among the kinds collected"
	}
	if status.Detail != "" {
		gap += " (" + status.Detail + ")"
	}
	return gap
}

func tableGaps(m *archive.Manifest, table *schema.Table) []string {
	if len(table.Needs) == 0 {
		return incompleteKinds(m)
	}
	var gaps []string
	for _, kind := range table.Needs {
		if gap := KindGap(m, kind); gap != "" {
			gaps = append(gaps, gap)
		}
	}
	return gaps
}

// scopeGap says how a snapshot of only some namespaces falls short of those
// asked for, and whether it has none of them.
func scopeGap(m *archive.Manifest, table *schema.Table, asked []string) (gap string, total bool) {
	if len(m.Namespaces) == 0 || !isNamespaced(table) {
		return "", false
	}
	lacking := slices.DeleteFunc(slices.Clone(asked), func(name string) bool { return slices.Contains(m.Namespaces, name) })
	if len(asked) > 0 && len(lacking) == 0 {
		return "", false
	}
	noun := "namespace "
	if len(m.Namespaces) > 1 {
		noun = "namespaces "
	}
	return "it covers only the " + noun + strings.Join(m.Namespaces, ", "), len(asked) > 0 && len(lacking) == len(asked) && len(table.Needs) > 0
}

func isNamespaced(table *schema.Table) bool {
	return table.HasColumn("namespace") || table.Parent != nil && isNamespaced(schema.TableNamed(table.Parent.Table))
}

// gapList gathers the snapshots that have one fault, to warn of them together.
type gapList struct {
	first *archive.Manifest
	why   string
	count int
}

func (g *gapList) add(m *archive.Manifest, why ...string) {
	if g.count++; g.first == nil {
		g.first, g.why = m, strings.Join(why, "; ")
	}
}

func (g *gapList) String() string {
	if g.count == 1 {
		return fmt.Sprintf("the snapshot of %s: %s", describe(g.first), g.why)
	}
	return fmt.Sprintf("%d snapshots, the first of them %s: %s", g.count, describe(g.first), g.why)
}

// covering returns the snapshots that have a table. Lacking it is an error for
// the one snapshot that was asked for, and a warning in a history.
func (e *Engine) covering(table *schema.Table, manifests []*archive.Manifest, scope Scope) ([]*archive.Manifest, error) {
	var have []*archive.Manifest
	var absent, short gapList
	for _, manifest := range manifests {
		gaps := tableGaps(manifest, table)
		gap, total := scopeGap(manifest, table, e.namespaces)
		_, stored := manifest.File(table.Name)
		switch {
		case !stored && len(gaps) == 0:
			absent.add(manifest, "kubesnap "+manifest.Version+" did not write that table, though objects has its data")
		case !stored:
			absent.add(manifest, gaps...)
		case total:
			absent.add(manifest, gap)
		default:
			have = append(have, manifest)
			if gap != "" {
				gaps = append(gaps, gap)
			}
			if len(gaps) > 0 {
				short.add(manifest, gaps...)
			}
		}
	}
	if absent.count > 0 && !e.aim.given && (scope != History || len(have) == 0) {
		return nil, &NotCollectedError{Table: table.Name, Snapshot: absent.first, why: absent.why, history: scope == History}
	}
	if absent.count > 0 {
		e.Warn("history.%s has no rows for %s", table.Name, &absent)
	}
	if short.count > 0 {
		e.Warn("%s may lack rows in %s", table.Name, &short)
	}
	return have, nil
}

// warnOfMistypedNamespaces keeps a slip in -n from passing for an empty namespace.
// What stops it will stop the statement too, which reports it.
func (r *run) warnOfMistypedNamespaces(ctx context.Context, table *schema.Table, manifests []*archive.Manifest) {
	for !table.HasColumn("namespace") {
		table = schema.TableNamed(table.Parent.Table)
	}
	stored, err := r.stored(ctx, table, manifests)
	if err != nil {
		return
	}
	var present []string
	_ = r.conn.Query(ctx, "SELECT DISTINCT namespace FROM ("+stored+") ORDER BY 1", func(rows *duck.Rows) error {
		return rows.Each(func(row []any) error {
			present = append(present, render.Text(row[0]))
			return nil
		})
	})
	for _, asked := range r.namespaces {
		if suggestion := human.DidYouMean(asked, present); suggestion != "" && !slices.Contains(present, asked) {
			r.Warn("%s has no rows in the namespace %s%s", table.Name, asked, suggestion)
		}
	}
}
