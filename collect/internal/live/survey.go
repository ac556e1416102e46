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
)

// kindsAtOnce keeps the load on the API server to that of a few kubectl users.
const kindsAtOnce = 3

// survey is one pass over a cluster.
type survey struct {
	client     *Client
	pipeline   *pipeline.Pipeline
	selection  Selection
	namespaces []string

	mutex sync.Mutex
	// emptyIn holds the namespaces asked for in which lists have found nothing.
	emptyIn map[string]bool
}

// List adds the selected kinds to the pipeline, from the given namespaces or
// from all. A kind that cannot be listed before ctx ends is reported as failed;
// the error is for the pipeline's own failures.
func (c *Client) List(ctx context.Context, p *pipeline.Pipeline, selection Selection, namespaces []string) (*Report, error) {
	s := &survey{client: c, pipeline: p, selection: selection, namespaces: namespaces, emptyIn: map[string]bool{}}
	listers, ctx := errgroup.WithContext(ctx)
	listers.SetLimit(kindsAtOnce)
	served := discover(ctx, c)

	defaults := defaultResources()
	defaultStatuses := make([]archive.KindStatus, len(defaults))
	for i := range defaults {
		listers.Go(func() (err error) {
			defaultStatuses[i], err = s.collectDefault(ctx, served, &defaults[i])
			return err
		})
	}
	extra := selection.resolve(served)
	extraStatuses := make([]archive.KindStatus, len(extra.resources))
	for i, r := range extra.resources {
		listers.Go(func() (err error) {
			extraStatuses[i], err = s.collect(ctx, r)
			return err
		})
	}
	if err := listers.Wait(); err != nil {
		return nil, err
	}
	return &Report{
		Kinds:    slices.Concat(defaultStatuses, extraStatuses, extra.unresolved),
		Warnings: slices.Concat(extra.warnings, selection.idleExclusions(append(defaults, extra.resources...)), s.emptyNamespaces()),
	}, nil
}

// collectDefault replaces r by what the cluster says of it, and lists it.
func (s *survey) collectDefault(ctx context.Context, served *discovery, r *resource) (archive.KindStatus, error) {
	if s.selection.excludes(*r) {
		return r.status(archive.Excluded, ""), nil
	}
	found, err := served.find(r.Resource)
	switch {
	case err != nil:
		return r.status(archive.Failed, err.Error()), nil
	case found == nil:
		return r.status(archive.NotServed, ""), nil
	}
	*r = *found
	status, err := s.collect(ctx, *r)
	// Whoever has rights in only some namespaces has none to nodes and the like,
	// and could otherwise never take a snapshot that counts as complete.
	if status.Outcome == archive.Forbidden && len(s.namespaces) > 0 && !r.Namespaced {
		status.Optional = true
	}
	return status, err
}

func (s *survey) collect(ctx context.Context, r resource) (archive.KindStatus, error) {
	if s.selection.excludes(r) {
		return r.status(archive.Excluded, ""), nil
	}
	scopes := []string{""}
	if r.Namespaced && len(s.namespaces) > 0 {
		scopes = s.namespaces
	}
	var (
		listed          int
		denied, details []string
		outcome         = archive.Collected
	)
	for _, namespace := range scopes {
		count, err := s.client.list(ctx, s.pipeline, r, namespace)
		if _, fatal := errors.AsType[storeError](err); fatal {
			return archive.KindStatus{}, err
		}
		if err == nil {
			listed++
			s.noteCount(namespace, count)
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
		break
	}
	if len(denied) > 0 {
		details = append(details, missingPermission(r.qualifiedName(), denied))
	}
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

func (s *survey) noteCount(namespace string, count int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	empty, noted := s.emptyIn[namespace]
	s.emptyIn[namespace] = count == 0 && (empty || !noted)
}

// emptyNamespaces catches a mistyped -n, which the server answers with empty lists.
func (s *survey) emptyNamespaces() (warnings []string) {
	for _, namespace := range s.namespaces {
		if s.emptyIn[namespace] {
			warnings = append(warnings, fmt.Sprintf("nothing was found in namespace %s; is it spelled right?", namespace))
		}
	}
	return warnings
}
