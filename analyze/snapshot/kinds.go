package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kubesnap/internal/archive"
	"kubesnap/internal/human"
	"kubesnap/schema"
)

// CategoryAll has the plurals that kubectl get all stands for, in its order.
var CategoryAll = strings.Fields("pods replicationcontrollers services daemonsets deployments replicasets statefulsets horizontalpodautoscalers cronjobs jobs")

// ResourcesOf returns the built-in kinds, held or not, and then the others that a manifest lists.
// Those have no version, and pass for namespaced: only their objects tell.
func ResourcesOf(m *archive.Manifest) []schema.Resource {
	all := schema.BuiltInResources()
	for _, status := range m.Kinds {
		kind := schema.Kind{Group: status.Group, Name: status.Kind}
		if at := slices.IndexFunc(all, func(known schema.Resource) bool { return known.Kind == kind }); at < 0 {
			plural := cmp.Or(status.Resource, human.Plural(strings.ToLower(status.Kind)))
			all = append(all, schema.Resource{Kind: kind, Plural: plural, ShortNames: status.ShortNames, Namespaced: true})
		} else if len(status.ShortNames) > 0 && m.Source != archive.SourceImport {
			all[at].ShortNames = status.ShortNames
		}
	}
	return all
}

var errUnknownKind = errors.New("no kind has that name")

// KindNamed resolves a plural, singular or short name, with or without a version and
// group (deploy, Deployment, deployments.v1.apps), among the built-in kinds and those listed.
func KindNamed(name string, kinds []archive.KindStatus) (schema.Resource, error) {
	if schema.NamesNeverStored(name) {
		return schema.Resource{}, fmt.Errorf("%s: Secrets and ConfigMaps are never stored", name)
	}
	_, group, _ := strings.Cut(name, ".")
	var matches []schema.Resource
	for _, r := range ResourcesOf(&archive.Manifest{Kinds: kinds}) {
		if !r.IsNamed(name) {
			continue
		}
		if r.Kind.IsBuiltIn() || group != "" && r.Kind.Group == group {
			return r, nil
		}
		matches = append(matches, r)
	}
	switch len(matches) {
	case 0:
		return schema.Resource{}, errUnknownKind
	case 1:
		return matches[0], nil
	}
	return schema.Resource{}, fmt.Errorf("%s names several kinds\nAdd the group: %s or %s.", name, matches[0], matches[1])
}

// FindKind is KindNamed in the newest snapshot that knows the name. There must be
// at least one snapshot, and the oldest comes first.
func FindKind(name string, snapshots ...*archive.Manifest) (schema.Resource, error) {
	for _, m := range slices.Backward(snapshots) {
		if found, err := KindNamed(name, m.Kinds); err == nil {
			return found, nil
		}
	}
	newest := snapshots[len(snapshots)-1]
	_, err := KindNamed(name, newest.Kinds)
	if errors.Is(err, errUnknownKind) {
		var known []string
		for _, r := range ResourcesOf(newest) {
			known = append(known, r.Plural, strings.ToLower(r.Kind.Name))
		}
		advice := howToCollect
		if newest.Source == archive.SourceImport {
			advice = "The dump that it was imported from held no such objects."
		}
		err = fmt.Errorf("%s was not collected in the snapshot of %s%s\n%s", name, Name(newest.Ref()), human.DidYouMean(name, known), advice)
	}
	return schema.Resource{}, err
}
