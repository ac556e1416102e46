package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"kubesnap/internal/archive"
	"kubesnap/internal/human"
	"kubesnap/schema"
)

// Resource is a kind with the names that kubectl takes for it.
type Resource struct {
	Kind   schema.Kind
	Plural string
	names  []string
}

// uncollected are built-in kinds that a snapshot does not hold by default, and
// whose short names a dump does not tell.
var uncollected = []schema.Resource{
	{Kind: schema.Kind{Name: "ServiceAccount"}, Plural: "serviceaccounts", ShortNames: []string{"sa"}, Namespaced: true},
	{Kind: schema.Kind{Name: "Endpoints"}, Plural: "endpoints", ShortNames: []string{"ep"}, Namespaced: true},
	{Kind: schema.Kind{Group: "networking.k8s.io", Name: "NetworkPolicy"}, Plural: "networkpolicies", ShortNames: []string{"netpol"}, Namespaced: true},
	{Kind: schema.Kind{Group: "certificates.k8s.io", Name: "CertificateSigningRequest"}, Plural: "certificatesigningrequests", ShortNames: []string{"csr"}},
	{Kind: schema.Kind{Group: "apiextensions.k8s.io", Name: "CustomResourceDefinition"}, Plural: "customresourcedefinitions", ShortNames: []string{"crd", "crds"}},
}

// builtIn is in kubectl's order of preference.
var builtIn = append(schema.Resources(), uncollected...)

// CategoryAll has the plurals that kubectl get all stands for, in its order.
var CategoryAll = strings.Fields("pods replicationcontrollers services daemonsets deployments replicasets statefulsets horizontalpodautoscalers cronjobs jobs")

// IsBuiltIn reports whether a kind's names are known without a snapshot.
func IsBuiltIn(kind schema.Kind) bool {
	return slices.ContainsFunc(builtIn, func(r schema.Resource) bool { return r.Kind == kind })
}

// ResourcesOf returns every kind that has a name in a snapshot, held or not. One that is not built in
// has no version, and passes for namespaced: only its objects tell.
func ResourcesOf(m *archive.Manifest) []schema.Resource {
	all := append(slices.Clone(builtIn),
		schema.Resource{Kind: schema.Kind{Name: "Secret"}, Plural: "secrets", Namespaced: true},
		schema.Resource{Kind: schema.Kind{Name: "ConfigMap"}, Plural: "configmaps", ShortNames: []string{"cm"}, Namespaced: true})
	for _, status := range m.Kinds {
		r := schema.Resource{Kind: schema.Kind{Group: status.Group, Name: status.Kind}, Plural: pluralOf(status), ShortNames: status.ShortNames, Namespaced: true}
		if at := slices.IndexFunc(all, func(known schema.Resource) bool { return known.Kind == r.Kind }); at < 0 {
			all = append(all, r)
		} else if status.Resource != "" && status.Outcome == archive.Collected && m.Source != archive.SourceImport {
			all[at].ShortNames = status.ShortNames
		}
	}
	return all
}

func pluralOf(status archive.KindStatus) string {
	return cmp.Or(status.Resource, human.Plural(strings.ToLower(status.Kind)))
}

// IsClusterWide is known only for built-in kinds; a manifest does not tell it.
func IsClusterWide(kind schema.Kind) bool {
	return slices.ContainsFunc(builtIn, func(r schema.Resource) bool { return r.Kind == kind && !r.Namespaced })
}

// ShortName returns kubectl's for a built-in kind, or "".
func ShortName(kind string) string {
	for _, r := range builtIn {
		if r.Kind.Name == kind {
			return cmp.Or(r.ShortNames...)
		}
	}
	return ""
}

// resourcesOf returns the built-in kinds, and then the others that are listed.
func resourcesOf(kinds []archive.KindStatus) (all []Resource) {
	for _, r := range builtIn {
		all = append(all, Resource{r.Kind, r.Plural, append([]string{r.Plural, strings.ToLower(r.Kind.Name)}, r.ShortNames...)})
	}
	for _, status := range kinds {
		kind, singular := schema.Kind{Group: status.Group, Name: status.Kind}, strings.ToLower(status.Kind)
		at := slices.IndexFunc(all, func(r Resource) bool { return r.Kind == kind })
		if at < 0 {
			plural := pluralOf(status)
			at, all = len(all), append(all, Resource{kind, plural, []string{plural, singular}})
			if status.Resource == "" {
				all[at].names = append(all[at].names, singular+"s", singular+"es")
			}
		}
		all[at].names = append(all[at].names, status.ShortNames...)
	}
	return all
}

// UnknownKindError says that no kind answers to a name.
type UnknownKindError struct {
	Name string
	// Known has the plural and the singular of every kind that does have a name.
	Known []string
}

func (e *UnknownKindError) Error() string {
	return fmt.Sprintf("no kind named %s was collected%s", e.Name, human.DidYouMean(e.Name, e.Known))
}

// KindNamed resolves a plural, singular or short name, with or without a version and
// group (deploy, Deployment, deployments.v1.apps), among the built-in kinds and those listed.
func KindNamed(name string, kinds []archive.KindStatus) (Resource, error) {
	if schema.NamesNeverStored(name) {
		return Resource{}, fmt.Errorf("%s: Secrets and ConfigMaps are never stored", name)
	}
	_, group, _ := strings.Cut(name, ".")
	var matches []Resource
	unknown := &UnknownKindError{Name: name}
	for i, r := range resourcesOf(kinds) {
		if unknown.Known = append(unknown.Known, r.names[:2]...); !r.answersTo(name) {
			continue
		}
		if i < len(builtIn) || group != "" && r.Kind.Group == group {
			return r, nil
		}
		matches = append(matches, r)
	}
	switch len(matches) {
	case 0:
		return Resource{}, unknown
	case 1:
		return matches[0], nil
	}
	return Resource{}, fmt.Errorf("%s names several kinds\nAdd the group: %s or %s.", name, matches[0], matches[1])
}

// FindKind is KindNamed in the newest snapshot that knows the name. There must be
// at least one snapshot, and the oldest comes first.
func FindKind(name string, snapshots ...*archive.Manifest) (Resource, error) {
	for _, m := range slices.Backward(snapshots) {
		if found, err := KindNamed(name, m.Kinds); err == nil {
			return found, nil
		}
	}
	newest := snapshots[len(snapshots)-1]
	_, err := KindNamed(name, newest.Kinds)
	if unknown, ok := errors.AsType[*UnknownKindError](err); ok {
		advice := howToCollect
		if newest.Source == archive.SourceImport {
			advice = "The dump that it was imported from held no such objects."
		}
		err = fmt.Errorf("%s was not collected in the snapshot of %s%s\n%s", name, Name(newest.Ref()), human.DidYouMean(name, unknown.Known), advice)
	}
	return Resource{}, err
}

func (r Resource) answersTo(name string) bool {
	name, group, qualified := strings.Cut(strings.ToLower(name), ".")
	if !slices.Contains(r.names, name) {
		return false
	}
	in := func(group string) bool { return schema.KindOf(group+"/v", r.Kind.Name) == r.Kind }
	if !qualified || in(group) || strings.HasPrefix(r.Kind.Group, group+".") { // kubectl takes sc.storage too.
		return true
	}
	version, group, _ := strings.Cut(group, ".")
	return in(group) && regexp.MustCompile(`^v\d+((alpha|beta)\d+)?$`).MatchString(version)
}

// String returns the plural with its group: deployments.apps.
func (r Resource) String() string { return strings.TrimSuffix(r.Plural+"."+r.Kind.Group, ".") }
