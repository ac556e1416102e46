package explorer

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"kubesnap/analyze"
	"kubesnap/analyze/find"
	"kubesnap/analyze/get"
	"kubesnap/analyze/kubectl"
	"kubesnap/analyze/object"
	"kubesnap/analyze/pending"
	"kubesnap/analyze/snapshot"
	"kubesnap/analyze/timeline"
	"kubesnap/cmd/kubesnap/internal/html"
	"kubesnap/cmd/kubesnap/internal/text"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
	"kubesnap/internal/lists"
	"kubesnap/internal/simulate/cluster"
)

// The dear parts of an object's page are pages of their own, which its script fetches.
func init() {
	register(page{path: "/object", show: ofObject(showObject)})
	register(page{path: "/object/history", isPart: true, show: ofObject(showObjectHistory)})
	register(page{path: "/object/pending", isPart: true, show: ofObject(showObjectPending)})
	register(page{path: "/object/timeline", isPart: true, show: ofObject(showObjectTimeline)})
}

// ofObject reads the object's name from the URL, and narrows the request to its namespace and period.
func ofObject(show func(*request, html.ObjectName) (*html.View, error)) func(*request) (*html.View, error) {
	return func(r *request) (*html.View, error) {
		name := html.ObjectName{Kind: r.Query.Get("kind"), Namespace: r.Query.Get("namespace"), Name: r.Query.Get("name")}
		if name.Kind == "" || name.Name == "" {
			return nil, human.Usagef("the address must give an object's kind and name\nTo look one up, use the search box.")
		}
		since, sinceErr := r.moment("since")
		until, untilErr := r.moment("until")
		if err := cmp.Or(sinceErr, untilErr); err != nil {
			return nil, err
		}
		narrowed := *r
		narrowed.selection.Namespaces, narrowed.selection.Since, narrowed.selection.Until = lists.NonEmpty(name.Namespace), since, until
		return show(&narrowed, name)
	}
}

func showObject(r *request, name html.ObjectName) (_ *html.View, err error) {
	times := r.snapshotTimes
	answers := html.ObjectAnswers{ObjectName: name, Snapshots: times}
	if answers.Now, err = getObject(r, r.selection, name); err != nil {
		return nil, err
	} else if answers.Now.Found() > 1 {
		return &html.View{Redirect: r.Link("/search", "q", name.Name, "kind", name.Kind)}, nil
	}
	if before, _ := slices.BinarySearch(times, r.Time); before > 0 && answers.Now.Found() > 0 {
		earlier := r.selection
		answers.BeforeTime, earlier.At = times[before-1], archive.At(times[before-1])
		answers.Before, answers.BeforeFault = getObject(r, earlier, name)
	}
	if answers.Pods, err = ask(r, r.selection, object.Pods, object.Options{Kind: name.Kind, Name: name.Name}); err != nil {
		return nil, err
	}
	if answers.Now.Found() == 0 && len(answers.Pods.Pods) == 0 {
		if answers.Elsewhen, err = findObject(r, name); err != nil {
			return nil, err
		}
	}
	return html.ObjectView(r.Place, answers), r.Err()
}

func getObject(r *request, selection analyze.Selection, name html.ObjectName) (stored html.StoredObject, err error) {
	stored.Result, err = ask(r, selection, get.Compute, get.Options{
		Targets: []get.Target{{Kind: name.Kind, Names: []string{name.Name}}}, Rows: true,
		Selector: kubectl.Selector{Labels: labels.Everything(), Fields: fields.Everything()},
	})
	if err != nil || stored.Found() != 1 {
		return stored, err
	}
	var yaml strings.Builder
	err = text.Get(&yaml, stored.Result, text.GetStyle{Format: "yaml"})
	stored.YAML = yaml.String()
	return stored, errors.Join(err, stored.Sections[0].Listings[0].Each(0, func(_ int, o snapshot.Object) (bool, error) {
		stored.JSON = slices.Clone(o.JSON)
		return false, nil
	}))
}

// findObject returns nil if the object never existed.
func findObject(r *request, name html.ObjectName) (*find.Match, error) {
	const someMatches = 100 // The exact ones are among the first.
	whole := analyze.Selection{Cluster: r.Cluster, Namespaces: r.selection.Namespaces}
	result, err := ask(r, whole, find.Compute, find.Options{Text: "/" + name.Name, Kind: name.Kind, Top: someMatches})
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(result.Matches, func(m find.Match) bool { return m.Name == name.Name }); at >= 0 {
		return &result.Matches[at], nil
	}
	return nil, nil
}

func showObjectHistory(r *request, name html.ObjectName) (*html.View, error) {
	history, err := ask(r, r.selection, object.Follow, object.Options{Kind: name.Kind, Name: name.Name})
	if err != nil {
		return nil, err
	}
	return html.ObjectHistoryView(r.Place, name, history), nil
}

func showObjectPending(r *request, name html.ObjectName) (*html.View, error) {
	result, err := ask(r, r.selection, pending.Compute, pending.Options{Subject: cluster.Workload{Kind: name.Kind, Name: name.Name}})
	if err != nil {
		return nil, err
	}
	return html.ObjectPendingView(r.Place, name, result), nil
}

func showObjectTimeline(r *request, name html.ObjectName) (*html.View, error) {
	result, err := ask(r, r.selection, timeline.Compute, timeline.Options{Kind: name.Kind, Name: name.Name})
	if err != nil {
		return nil, err
	}
	return html.ObjectTimelineView(r.Place, name, result, r.snapshotTimes), nil
}
