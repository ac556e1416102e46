package live

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	"kubesnap/schema"
)

// Usage is served by an add-on that many clusters lack and that is often down.
const metricsGroup = "metrics.k8s.io"

// resource is a kind as one version of the API serves it.
type resource struct {
	schema.Resource
	singular   string
	categories []string
	// assumed is set where discovery is forbidden, and the kind may not be served.
	assumed bool
}

func (r resource) path(namespace string) string {
	if namespace != "" {
		namespace = "namespaces/" + namespace
	}
	return path.Join(versionPath(r.Kind.Group, r.Version), namespace, r.Plural)
}

// qualifiedName returns the name that RBAC errors and kubectl use: deployments.apps.
func (r resource) qualifiedName() string { return qualify(r.Plural, r.Kind.Group) }

func qualify(plural, group string) string { return strings.TrimSuffix(plural+"."+group, ".") }

func versionPath(group, version string) string {
	if group == "" {
		return "/api/" + version
	}
	return "/apis/" + group + "/" + version
}

// apiGroup is read when it is first asked for, so that a group that hangs holds
// up only its own kinds.
type apiGroup struct {
	name string
	// resources are those that can be listed, the preferred version's first.
	// With an error they are those of the versions that did answer.
	resources func() ([]resource, error)
}

// discovery knows what a cluster serves.
type discovery struct {
	core apiGroup
	// named are the other groups, in the server's order of priority.
	named func() ([]apiGroup, error)
}

func discover(ctx context.Context, c *Client) *discovery {
	return &discovery{
		core: newAPIGroup(ctx, c, "", []string{"v1"}),
		named: sync.OnceValues(func() ([]apiGroup, error) {
			type version struct {
				Version string
			}
			var reply struct {
				Groups []struct {
					Name      string
					Preferred version `json:"preferredVersion"`
					Versions  []version
				}
			}
			if err := c.getDocument(ctx, request{path: "/apis"}, "APIGroupList", &reply); err != nil {
				return nil, fmt.Errorf("discovering the API groups: %w", err)
			}
			var groups []apiGroup
			for _, group := range reply.Groups {
				var versions []string
				for _, v := range append([]version{group.Preferred}, group.Versions...) {
					if v.Version != "" && !slices.Contains(versions, v.Version) {
						versions = append(versions, v.Version)
					}
				}
				groups = append(groups, newAPIGroup(ctx, c, group.Name, versions))
			}
			return groups, nil
		}),
	}
}

func newAPIGroup(ctx context.Context, c *Client, name string, versions []string) apiGroup {
	return apiGroup{name, sync.OnceValues(func() (all []resource, firstErr error) {
		for _, version := range versions {
			resources, err := readVersion(ctx, c, name, version)
			all, firstErr = append(all, resources...), cmp.Or(firstErr, err)
		}
		return all, firstErr
	})}
}

func readVersion(ctx context.Context, c *Client, group, version string) ([]resource, error) {
	var reply struct {
		Resources []struct {
			Name       string
			Singular   string `json:"singularName"`
			Kind       string
			Namespaced bool
			Verbs      []string
			ShortNames []string
			Categories []string
		}
	}
	r := request{path: versionPath(group, version), optional: group == metricsGroup}
	if err := c.getDocument(ctx, r, "APIResourceList", &reply); err != nil {
		return nil, fmt.Errorf("discovering %s: %w", r.path, err)
	}
	var resources []resource
	for _, served := range reply.Resources {
		if strings.Contains(served.Name, "/") || !slices.Contains(served.Verbs, "list") {
			continue
		}
		resources = append(resources, resource{
			Resource: schema.Resource{
				Kind: schema.Kind{Group: group, Name: served.Kind}, Version: version,
				Plural: served.Name, ShortNames: served.ShortNames, Namespaced: served.Namespaced,
			},
			singular: served.Singular, categories: served.Categories,
		})
	}
	return resources, nil
}

// find returns how the cluster serves a default kind, or nil if it does not.
func (d *discovery) find(known schema.Resource) (*resource, error) {
	served, err := d.group(known.Kind.Group)
	var found *resource
	for i, r := range served {
		if r.Kind == known.Kind && (found == nil || r.Version == known.Version) {
			found = &served[i]
		}
	}
	switch {
	case found != nil:
		return found, nil
	case statusOf(err) == http.StatusForbidden:
		return &resource{Resource: known, assumed: true}, nil
	}
	return nil, err
}

func (d *discovery) group(name string) ([]resource, error) {
	if name == "" {
		return d.core.resources()
	}
	groups, err := d.named()
	for _, group := range groups {
		if group.name == name {
			return group.resources()
		}
	}
	return nil, err
}

// search returns the resources of every group that a name could be in, by
// priority. An error says that some may be missing.
func (d *discovery) search(n name) ([]resource, error) {
	named, firstErr := d.named()
	var all []resource
	for _, group := range append([]apiGroup{d.core}, named...) {
		// The metrics APIs hold nothing more to store, and are often down.
		if n.couldBeIn(group.name) && !strings.HasSuffix(group.name, metricsGroup) {
			resources, err := group.resources()
			all, firstErr = append(all, resources...), cmp.Or(firstErr, err)
		}
	}
	return all, firstErr
}
