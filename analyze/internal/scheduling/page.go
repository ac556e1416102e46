package scheduling

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kubesnap/analyze/internal/fit"
	"kubesnap/analyze/internal/measure"
	"kubesnap/analyze/internal/render"
)

type page struct{ measure.Page }

func newPage(out render.Output) *page { return &page{measure.Page{Out: out}} }

func (p *page) table(header []string, rows [][]any) {
	if p.Err == nil && len(rows) > 0 {
		p.Err = p.Out.Rows(header, rows)
	}
}

// caveats writes what qualifies a result.
func (p *page) caveats(indent string, caveats fit.Caveats) {
	for _, what := range caveats.NotEvaluated {
		p.Line(render.Yellow, "%sNot evaluated: %s.", indent, what)
	}
	for _, note := range caveats.Notes {
		p.Line(render.Plain, "%s%s", indent, note)
	}
}

// list joins the first few names, or all of them for --top 0.
func (p *page) list(names []string, most int) string {
	if p.Out.Top == 0 {
		most = len(names)
	}
	return measure.List(names, most)
}

func first[T any](list []T, top int) []T {
	shown, _ := measure.Top(list, top)
	return shown
}

// folded is a group together with the others of its workload that are held up
// by the same thing, such as a DaemonSet's pods, each on its own node.
type folded struct {
	// first is the place of the group that stands for them all.
	first       int
	title       string
	pods, alike int
}

type foldKey struct {
	workload     fit.Workload
	needs, cause string
	fits         fit.Answer
}

func fold(count int, at func(int) (*fit.Group, fit.Answer)) []*folded {
	var all []*folded
	byKey := map[foldKey]*folded{}
	for i := range count {
		group, fits := at(i)
		key := foldKey{group.Workload, group.Requests.String(), group.Cause, fits}
		if byKey[key] == nil {
			byKey[key] = &folded{first: i, alike: len(group.Pods)}
			all = append(all, byKey[key])
		}
		f := byKey[key]
		f.pods += len(group.Pods)
		f.title = Title(group.Workload, f.pods)
	}
	return all
}

// Title names some pods of a workload: shop/checkout x3.
func Title(workload fit.Workload, pods int) string {
	switch {
	case pods == 1:
		return workload.String()
	case workload.Kind == "Pod":
		return fmt.Sprintf("%s and %d like it", workload, pods-1)
	}
	return fmt.Sprintf("%s x%d", workload, pods)
}

// Needs words a group's requests: "needs 1 CPU, 2Gi memory each (sidecar included)".
func Needs(group *fit.Group, pods int) string {
	if len(group.Requests) == 0 {
		return "requests nothing"
	}
	text := "needs " + group.Requests.String()
	if pods > 1 {
		text += " each"
	}
	if group.Extras != "" {
		text += " (" + group.Extras + " included)"
	}
	return text
}

// nearest words the first of a group's obstacles.
func nearest(group *fit.Group) string {
	if len(group.Obstacles) == 0 {
		return "there is no node to try"
	}
	obstacle := group.Obstacles[0]
	return strings.TrimPrefix(obstacle.Where()+": ", "every node: ") + obstacle.Text
}

// tally counts things by name, to list them the most frequent first.
type tally map[string]int

func (t tally) order(a, b string) int { return cmp.Or(t[b]-t[a], cmp.Compare(a, b)) }

// list writes each name and its count with a format.
func (t tally) list(format string) []string {
	var items []string
	for _, name := range slices.SortedFunc(maps.Keys(t), t.order) {
		items = append(items, fmt.Sprintf(format, name, t[name]))
	}
	return items
}
