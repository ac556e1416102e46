package live

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"kubesnap/collect/internal/pipeline"
	"kubesnap/internal/archive"
	"kubesnap/schema"
)

// ListsAtOnce keeps the load on the API server to that of a few kubectl users.
const ListsAtOnce = 3

// lister is one pass over a cluster.
type lister struct {
	client     *Client
	pipeline   *pipeline.Pipeline
	selection  Selection
	namespaces []string

	mutex sync.Mutex
	// emptyIn holds the namespaces asked for in which lists have found nothing.
	emptyIn map[string]bool
	reasons map[schema.Kind]reason
	listed  []Listed
}

// List adds the selected kinds to the pipeline, from the given namespaces or
// from all. A kind that cannot be listed before ctx ends is reported as failed;
// the error is for the pipeline's own failures.
func (c *Client) List(ctx context.Context, p *pipeline.Pipeline, selection Selection, namespaces []string) (*Report, error) {
	l := &lister{client: c, pipeline: p, selection: selection, namespaces: namespaces, emptyIn: map[string]bool{}, reasons: map[schema.Kind]reason{}}
	lists, ctx := errgroup.WithContext(ctx)
	lists.SetLimit(ListsAtOnce)
	served := discover(ctx, c)

	defaults := defaultResources()
	defaultStatuses := make([]archive.KindStatus, len(defaults))
	for i := range defaults {
		lists.Go(func() (err error) {
			defaultStatuses[i], err = l.collectDefault(ctx, served, &defaults[i])
			return err
		})
	}
	extra := selection.resolve(served)
	extraStatuses := make([]archive.KindStatus, len(extra.resources))
	for i, r := range extra.resources {
		lists.Go(func() (err error) {
			extraStatuses[i], err = l.collect(ctx, r)
			return err
		})
	}
	if err := lists.Wait(); err != nil {
		return nil, err
	}
	for i, r := range defaults {
		// A kind that was asked for by name is missed.
		if r.Kind.Optional() && !slices.Contains(extra.named, r.Kind) {
			defaultStatuses[i].Optional = true
		}
	}
	return &Report{
		Kinds:    slices.Concat(defaultStatuses, extraStatuses, extra.unresolved),
		Warnings: slices.Concat(extra.warnings, selection.idleExclusions(append(defaults, extra.resources...)), l.emptyNamespaces()),
		Listed:   l.listed,
		reasons:  l.reasons,
	}, nil
}

// collectDefault replaces r by what the cluster says of it, and lists it.
func (l *lister) collectDefault(ctx context.Context, served *discovery, r *resource) (archive.KindStatus, error) {
	if l.selection.excludes(*r) {
		return r.status(archive.Excluded, ""), nil
	}
	found, err := served.find(r.Resource)
	switch {
	case err != nil:
		l.noteReason(*r, reason{failure: rootCause(err)})
		return r.status(archive.Failed, err.Error()), nil
	case found == nil:
		return r.status(archive.NotServed, ""), nil
	}
	*r = *found
	status, err := l.collect(ctx, *r)
	// Whoever has rights in only some namespaces has none to nodes and the like,
	// and could otherwise never take a snapshot that counts as complete.
	if status.Outcome == archive.Forbidden && len(l.namespaces) > 0 && !r.Namespaced {
		status.Optional = true
	}
	return status, err
}

func (l *lister) collect(ctx context.Context, r resource) (archive.KindStatus, error) {
	if l.selection.excludes(r) {
		return r.status(archive.Excluded, ""), nil
	}
	scopes := []string{""}
	if r.Namespaced && len(l.namespaces) > 0 {
		scopes = l.namespaces
	}
	var (
		listed          int
		denied, details []string
		outcome         = archive.Collected
		why             reason
	)
	for _, namespace := range scopes {
		list, err := l.client.list(ctx, l.pipeline, Scope{r, namespace})
		if _, fatal := errors.AsType[storeError](err); fatal {
			return archive.KindStatus{}, err
		}
		if err == nil {
			listed++
			l.noteListed(list)
			continue
		}
		if statusOf(err) == http.StatusForbidden {
			outcome, denied = archive.Forbidden, append(denied, namespace)
			continue
		}
		if statusOf(err) == http.StatusNotFound && r.assumed {
			return r.status(archive.NotServed, ""), nil
		}
		// The other namespaces would only wait out the same fault.
		outcome, details = archive.Failed, append(details, fmt.Sprintf("listing %s: %v", r.path(namespace), err))
		why.failure = rootCause(err)
		break
	}
	if len(denied) > 0 {
		why.forbiddenIn = describeScope(denied)
		details = append(details, "needs permission to list "+r.qualifiedName()+" "+why.forbiddenIn)
	}
	l.noteReason(r, why)
	if outcome != archive.Collected && listed > 0 {
		outcome = archive.Salvaged
	}
	return r.status(outcome, strings.Join(details, "; ")), nil
}

func (r resource) status(outcome archive.Outcome, detail string) archive.KindStatus {
	kind := r.filedAs()
	return archive.KindStatus{
		Group: kind.Group, Kind: kind.Name, Resource: r.Plural, ShortNames: r.ShortNames,
		Outcome: outcome, Detail: detail, Optional: kind.Group == metricsGroup,
	}
}

func describeScope(namespaces []string) string {
	if namespaces[0] == "" {
		return "cluster-wide"
	}
	return "in namespace " + strings.Join(namespaces, ", ")
}

func (l *lister) noteReason(r resource, why reason) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.reasons[r.filedAs()] = why
}

func (l *lister) noteListed(list Listed) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.listed = append(l.listed, list)
	empty, noted := l.emptyIn[list.Namespace]
	l.emptyIn[list.Namespace] = list.count == 0 && (empty || !noted)
}

// emptyNamespaces catches a mistyped -n, which the server answers with empty lists.
func (l *lister) emptyNamespaces() (warnings []string) {
	for _, namespace := range l.namespaces {
		if l.emptyIn[namespace] {
			warnings = append(warnings, fmt.Sprintf("nothing was found in namespace %s; is it spelled right?", namespace))
		}
	}
	return warnings
}
