package html

import (
	"fmt"
	"html/template"
	"path"
	"slices"
	"strings"

	"kubesnap/analyze/change"
	"kubesnap/analyze/diff"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/report"
	"kubesnap/analyze/snapshot"
	"kubesnap/cmd/kubesnap/internal/words"
	"kubesnap/internal/simulate/cluster"
)

// links knows the page of each name in a cluster or a fleet. A report has nil, with which every address is "".
type links struct {
	place Place
	// objects has nodes by name, and workloads as namespace/name.
	objects  map[string]target
	pools    map[string]bool
	clusters map[string]*links
}

// target is an object. Its kind is "" if that is not known, and lastSeen is 0 unless it is gone.
type target struct {
	change.Subject
	lastSeen int64
}

func newLinks(place Place) *links {
	return &links{place, map[string]target{}, map[string]bool{}, map[string]*links{}}
}

// linksOf knows every name that the sentences of a report may have.
func linksOf(place Place, r *report.Report) *links {
	l := newLinks(place)
	for _, drivers := range r.History.Drivers {
		for _, driver := range slices.Concat(drivers.ToLast, drivers.ToPeak) {
			l.addWorkload(driver.Workload, "")
		}
	}
	for _, series := range r.ForecastSeries() {
		l.pools[series.Group] = series.By == measure.ByPool || l.pools[series.Group]
		l.addWorkload(series.Pending().Workload, "")
	}
	if r.Survival != nil {
		for _, loss := range r.Survival.Losses {
			for _, left := range loss.Left {
				l.addWorkload(left.Workload.String(), left.Workload.Kind)
			}
		}
	}
	if r.Incident != nil {
		l.addChanged(r.Incident.Onset)
		for _, group := range r.Incident.Pending.Groups {
			l.addWorkload(group.Workload.String(), group.Workload.Kind)
		}
	}
	l.addChanged(r.Changes)
	for name, kind := range r.WorkloadKinds {
		l.addWorkload(name, kind)
	}
	for name, node := range r.Nodes {
		l.objects[name], l.pools[report.PoolOf(node)] = target{Subject: nodeNamed(name)}, true
	}
	return l
}

func nodeNamed(name string) change.Subject {
	return change.Subject{Kind: snapshot.NodeKind.Name, Name: name}
}

func (l *links) addWorkload(group, kind string) {
	if namespace, name, found := strings.Cut(group, "/"); found {
		l.objects[group] = target{Subject: change.Subject{Kind: kind, Namespace: namespace, Name: name}}
	}
}

func (l *links) addChanged(changes *diff.Report) {
	if changes == nil {
		return
	}
	for _, entry := range slices.Concat(changes.Nodes, changes.Workloads) {
		l.objects[path.Join(entry.Namespace, entry.Name)] = targetOf(entry, changes)
		for _, fact := range entry.Facts {
			if fact.Aspect == change.Pool {
				l.pools[fact.Text] = true
			}
		}
	}
}

func targetOf(entry diff.Entry, changes *diff.Report) target {
	if entry.Type == diff.Removed {
		return target{entry.Subject, changes.From.Time}
	}
	return target{Subject: entry.Subject}
}

func (l *links) object(t target) string {
	switch {
	case l == nil || t.Name == "":
		return ""
	case t.Kind == "":
		return l.place.Link("/search", "q", t.Name)
	case t.lastSeen != 0:
		return objectAt(l.place, t.Subject, t.lastSeen)
	}
	return ObjectName{t.Kind, t.Namespace, t.Name}.link(l.place, "/object")
}

// workload leads to one as it was at some time.
func (l *links) workload(w cluster.Workload, at int64) string {
	if l != nil && at == l.place.Time {
		at = 0
	}
	return l.object(target{change.Subject(w), at})
}

// group is the address of a row of some grouping, if it has a page.
func (l *links) group(by measure.Grouping, name string) string {
	switch {
	case l == nil || name == "":
		return ""
	case by == measure.ByPool && name != measure.UnknownNode:
		return l.place.Link("/pool", "name", name)
	case strings.HasPrefix(name, "("): // Such as (idle).
		return ""
	case by == measure.ByCluster:
		return l.place.Link("/cluster", "cluster", name)
	case by == measure.ByNamespace:
		return l.place.Link("/namespace", "name", name)
	case by == measure.ByNode:
		return l.object(target{Subject: nodeNamed(name)})
	case by != measure.ByWorkload:
		return ""
	}
	known, found := l.objects[name]
	if !found { // It has no pods any more, or only volumes.
		_, known.Name, _ = strings.Cut(name, "/")
	}
	return l.object(known)
}

// groupColumn names the group of each row, and leads to its page.
func groupColumn[R any](l *links, name string, by measure.Grouping, of func(R) string) column[R] {
	return newColumn(heading{Name: name}, func(row R) cell { return cell{Text: of(row), Link: l.group(by, of(row))} })
}

// of returns the links of one of a fleet's clusters.
func (l *links) of(cluster string) *links {
	if l == nil {
		return nil
	}
	return l.clusters[cluster]
}

// functions set sentences with their names as links. In a fleet, "within" says which cluster the sentences after it are about.
func (l *links) functions() template.FuncMap {
	current := l
	return template.FuncMap{
		"prose":  func(text string) template.HTML { return current.line(words.Line{Text: text}) },
		"line":   func(line words.Line) template.HTML { return current.line(line) },
		"within": func(cluster string) string { current = l.of(cluster); return "" },
	}
}

var beforeOnePool = []string{"Pool ", "pool ", "(pool "}

// line links only whole words that are known names. Pools and clusters may be called
// anything, such as "default", so they count only where a sentence introduces them.
func (l *links) line(line words.Line) template.HTML {
	var text strings.Builder
	var opening string // The last word that was not part of a list of names.
	for word := range strings.SplitAfterSeq(prose(show(line.Text)), " ") {
		name, address := strings.TrimRight(word, " ,.:;)"), ""
		switch {
		case l == nil:
		case l.pools[name] && (opening == "Pools " || slices.Contains(beforeOnePool, opening)):
			address = l.group(measure.ByPool, name)
		case l.clusters[name] != nil && (opening == "" || opening == "in " || strings.HasSuffix(opening, ": ")):
			address = l.group(measure.ByCluster, name)
			if strings.HasSuffix(word, ": ") { // The rest is about that cluster.
				l = l.clusters[name]
			}
		case name == path.Join(line.Subject.Namespace, line.Subject.Name) && line.Subject != l.objects[name].Subject:
			address = l.object(target{Subject: line.Subject})
		default:
			address = l.object(l.objects[name])
		}
		if address == "" {
			text.WriteString(template.HTMLEscapeString(word))
		} else {
			fmt.Fprintf(&text, `<a href="%s">%s</a>%s`, template.HTMLEscapeString(address), template.HTMLEscapeString(name), word[len(name):])
		}
		if address == "" && word != "and " || slices.Contains(beforeOnePool, opening) {
			opening = word
		}
	}
	return template.HTML(text.String()) //nolint:gosec // Each part is escaped above.
}
