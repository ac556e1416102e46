package explorer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"runtime/debug"
	"slices"

	"github.com/zeebo/xxh3"

	"kubesnap/analyze"
	"kubesnap/analyze/snapshot"
	"kubesnap/cmd/kubesnap/internal/html"
	"kubesnap/internal/archive"
	"kubesnap/internal/hint"
	"kubesnap/internal/human"
	"kubesnap/internal/lists"
)

// request is one reader's wish for a page. Its context ends when the reader leaves.
type request struct {
	context.Context
	html.Place
	server *Server
	// clusters are all those of the archive.
	clusters []string
	// selection has the cluster, or all of them, and the time. A page adds what else it takes to a copy.
	selection analyze.Selection
	// notices are those of finding the time, such as that it lies in a gap.
	notices snapshot.Notices
	// stamp changes when something is added to the selected clusters or removed from them, and weight grows with their size.
	stamp    string
	weight   int64
	progress *progress
	// snapshotTimes are those of the page's cluster.
	snapshotTimes []int64
}

func (s *Server) newRequest(ctx context.Context, path string, query url.Values) *request {
	return &request{Context: ctx, server: s, Place: html.Place{Root: s.Root, Path: path, Query: query, Flags: s.Flags}, progress: &progress{}}
}

// selected returns the clusters that the page is about.
func (r *request) selected() []string {
	if r.Cluster == "" {
		return r.clusters
	}
	return []string{r.Cluster}
}

// locate finds the cluster and the moment that the URL means. After an error, it has found as much as it could.
func (r *request) locate(ofFleet bool) error {
	if err := r.findCluster(ofFleet); err != nil {
		return err
	}
	if err := r.takeStamp(); err != nil {
		return err
	}
	if err := r.findTime(); err != nil {
		return err
	}
	if r.Cluster == "" && !ofFleet {
		return errChooseCluster
	}
	return nil
}

var errChooseCluster = errors.New("this page is about one cluster")

// unknownClusterError says that the URL names a cluster which the archive lacks.
type unknownClusterError struct {
	name  string
	known []string
}

func (e *unknownClusterError) Error() string {
	return fmt.Sprintf("the archive has no cluster %q%s", e.name, human.DidYouMean(e.name, e.known))
}

func (r *request) findCluster(ofFleet bool) (err error) {
	source := r.server.Session.Archive()
	if r.clusters, err = source.Clusters(r); err != nil {
		return err
	}
	switch named, usual := r.Query.Get("cluster"), r.server.Session.Selection().Cluster; {
	case len(r.clusters) == 0:
		return hint.FillArchive.Add(fmt.Errorf("the archive %s %w", source.Location(), snapshot.ErrEmpty))
	case slices.Contains(r.clusters, named):
		r.Cluster = named
	case named != "":
		return &unknownClusterError{named, r.clusters}
	case len(r.clusters) == 1:
		r.Cluster = r.clusters[0]
	case !ofFleet && slices.Contains(r.clusters, usual):
		r.Cluster = usual
	}
	r.selection = analyze.Selection{Cluster: r.Cluster, AllClusters: r.Cluster == ""}
	return nil
}

func (r *request) findTime() (err error) {
	source := r.server.Session.Archive()
	if r.selection.At, err = r.moment("at"); err != nil {
		return err
	}
	if r.selection, err = r.selection.Dated(r, source); err != nil {
		return err
	}
	selector, err := snapshot.NewSelector(source, r.selection, nil)
	if err != nil {
		return err
	}
	refs, notices, err := selector.Locate(r, snapshot.Current)
	for _, ref := range refs {
		r.Time = max(r.Time, ref.Time)
	}
	r.notices = notices
	return err
}

// takeStamp reads the lists of snapshots, of recorded changes and of usage, and the newest of each, which may grow in place.
func (r *request) takeStamp() error {
	source, hash := r.server.Session.Archive(), xxh3.New()
	r.weight = max(leastWeight, pages[r.Path].weight)
	for _, cluster := range r.selected() {
		for _, part := range []*analyze.Archive{source, source.Journal(), source.Usage()} {
			refs, err := part.List(r, cluster)
			if err != nil {
				return err
			}
			fmt.Fprint(hash, refs)
			if part == source {
				r.snapshotTimes = lists.Map(refs, func(ref archive.Ref) int64 { return ref.Time })
			}
			if len(refs) == 0 {
				continue
			}
			if newest, err := part.Manifest(r, refs[len(refs)-1]); err == nil { // The question reports one that is damaged.
				pods, _ := newest.File("pods")
				r.weight = min(max(r.weight, pods.Rows), mostWeight)
				fmt.Fprint(hash, newest.Digest)
			}
		}
	}
	r.stamp = fmt.Sprint(hash.Sum64())
	return nil
}

// question is the parameters that the answer depends on.
func (r *request) question() url.Values {
	query := maps.Clone(r.Query)
	maps.DeleteFunc(query, func(name string, _ []string) bool { return html.OnlyArranges(name) })
	return query
}

// key is the same for requests that have the same answer.
func (r *request) key() string { return fmt.Sprintln(r.stamp, r.Time, r.Path, r.question().Encode()) }

// compute returns the work of a page, which outlives this request if others wait for it too.
func (r *request) compute(p page) func(context.Context, *progress) (*html.View, error) {
	shared := *r
	shared.Query = r.question()
	return func(ctx context.Context, told *progress) (*html.View, error) {
		shared.Context, shared.progress = ctx, told
		if shared.weight >= mostWeight {
			debug.FreeOSMemory() // Otherwise DuckDB would take its memory beside the garbage of the page before.
		}
		return p.show(&shared)
	}
}

// parameter parses one of the URL's. It returns the zero value for one that is missing or empty.
func parameter[T any](r *request, name string, parse func(string) (T, error)) (value T, err error) {
	text := r.Query.Get(name)
	if text == "" {
		return value, nil
	}
	if value, err = parse(text); err != nil {
		return value, human.Usagef("the address has a value for “%s” that cannot be used: %w", name, err)
	}
	return value, nil
}

func (r *request) moment(name string) (archive.Moment, error) {
	return parameter(r, name, analyze.ParseTime)
}

// inSession waits for a free session, and lends it to work. Calls must not nest.
func (r *request) inSession(selection analyze.Selection, work func(*analyze.Session) error) error {
	selection, err := selection.Dated(r, r.server.Session.Archive())
	if err != nil {
		return err
	}
	if _, err := snapshot.NewSelector(r.server.Session.Archive(), selection, nil); err != nil { // It checks the selection.
		return err
	}
	return r.server.sessions.lend(r, r.progress, func(session *analyze.Session) error { return work(session.With(selection)) })
}

// ask computes one question's result.
func ask[O, R any](r *request, selection analyze.Selection, compute func(context.Context, *analyze.Session, O) (R, error), options O) (result R, err error) {
	err = r.inSession(selection, func(session *analyze.Session) error {
		result, err = compute(r, session, options)
		return err
	})
	return result, err
}
