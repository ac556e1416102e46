package live

import (
	"context"
	"fmt"
	"strings"
	"time"

	"kubesnap/internal/archive"
	"kubesnap/internal/human"
	"kubesnap/schema"
)

// Resources returns what List would ask for, in a cluster that serves every default
// kind. It asks the target only about other included names. Without a target, such a
// name must be spelled as RBAC spells it, PLURAL.GROUP, and is taken to be namespaced.
func (s Selection) Resources(ctx context.Context, target *Target, version string) (resources []schema.Resource, warnings []string, err error) {
	names, warnings := s.extraNames()
	extra := extras{warnings: warnings}
	for _, n := range names {
		extra.unresolved = append(extra.unresolved, n.unresolved())
	}
	if target != nil && len(names) > 0 {
		client, err := target.Connect(version, RetryPolicyWithin(30*time.Second))
		if err != nil {
			return nil, nil, err
		}
		extra = s.resolve(discover(ctx, client))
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
		extra.warnings = append(extra.warnings, fmt.Sprintf("%s was not found in a cluster, so it is assumed to be the plural and group of a namespaced resource", r.qualifiedName()))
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
		return resource{}, human.Usagef("cannot tell which resource %s is\n"+
			"Give its plural and group, such as certificates.cert-manager.io, or a --context whose cluster serves it.", unknown.Resource)
	}
	return resource{Resource: schema.Resource{
		Kind: schema.Kind{Group: unknown.Group, Name: unknown.Kind}, Plural: unknown.Resource, Namespaced: true,
	}}, nil
}
