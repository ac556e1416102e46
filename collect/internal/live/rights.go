package live

import (
	"context"
	"fmt"
	"strings"

	"kubesnap/internal/archive"
	"kubesnap/schema"
)

// NeedsCluster reports whether the selection has names that only a cluster can explain.
func (s Selection) NeedsCluster() bool {
	names, _ := s.extraNames()
	return len(names) > 0
}

// Resources returns what List would ask for, in a cluster that serves every
// default kind. Without a client, an included name must be spelled as RBAC
// spells it, PLURAL.GROUP, and is taken to be namespaced.
func (s Selection) Resources(ctx context.Context, c *Client) (resources []schema.Resource, warnings []string, err error) {
	var extra extras
	if c != nil {
		extra = s.resolve(discover(ctx, c))
	} else {
		var names []name
		names, extra.warnings = s.extraNames()
		for _, n := range names {
			extra.unresolved = append(extra.unresolved, n.unresolved())
		}
	}
	for _, unknown := range extra.unresolved {
		if unknown.Detail != "" {
			extra.warnings = append(extra.warnings, fmt.Sprintf("cannot look up %s: %s", unknown.Resource, unknown.Detail))
		}
		r, err := assumeResource(unknown)
		if err != nil {
			return nil, extra.warnings, err
		}
		extra.resources = append(extra.resources, r)
		extra.warnings = append(extra.warnings, fmt.Sprintf("taking %s for the plural and group of a namespaced resource", r.qualifiedName()))
	}
	for _, r := range append(defaultResources(), extra.resources...) {
		if !s.excludes(r) {
			resources = append(resources, r.Resource)
		}
	}
	return resources, extra.warnings, nil
}

func assumeResource(unknown archive.KindStatus) (resource, error) {
	// A * would make the role grant far more than is collected.
	if unknown.Group == "" || strings.Contains(unknown.Resource+unknown.Group, "*") {
		return resource{}, fmt.Errorf("cannot tell which resource %s is\n"+
			"Give its plural and group, such as certificates.cert-manager.io, or a --context whose cluster serves it.", unknown.Resource)
	}
	return resource{Resource: schema.Resource{
		Kind: schema.Kind{Group: unknown.Group, Name: unknown.Kind}, Plural: unknown.Resource, Namespaced: true,
	}}, nil
}
