// Package kinds finds what a snapshot holds under the names that kubectl takes.
package kinds

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"kubesnap/internal/archive"
	"kubesnap/internal/config"
	"kubesnap/internal/human"
	"kubesnap/schema"
)

// Found is a kind, and what a snapshot says of it.
type Found struct {
	Kind   schema.Kind
	Plural string
	// ClusterWide is known only for built-in kinds; a manifest does not tell it.
	ClusterWide bool
	// Status has no Outcome if the snapshot does not mention the kind.
	Status archive.KindStatus
	names  []string
}

// usual are built-in kinds that a snapshot does not hold by default, and whose
// short names a dump does not tell.
var usual = []schema.Resource{
	{Kind: schema.Kind{Name: "ReplicationController"}, Plural: "replicationcontrollers", ShortNames: []string{"rc"}, Namespaced: true},
	{Kind: schema.Kind{Name: "ServiceAccount"}, Plural: "serviceaccounts", ShortNames: []string{"sa"}, Namespaced: true},
	{Kind: schema.Kind{Name: "Endpoints"}, Plural: "endpoints", ShortNames: []string{"ep"}, Namespaced: true},
	{Kind: schema.Kind{Group: "networking.k8s.io", Name: "Ingress"}, Plural: "ingresses", ShortNames: []string{"ing"}, Namespaced: true},
	{Kind: schema.Kind{Group: "networking.k8s.io", Name: "NetworkPolicy"}, Plural: "networkpolicies", ShortNames: []string{"netpol"}, Namespaced: true},
	{Kind: schema.Kind{Group: "certificates.k8s.io", Name: "CertificateSigningRequest"}, Plural: "certificatesigningrequests", ShortNames: []string{"csr"}},
	{Kind: schema.Kind{Group: "apiextensions.k8s.io", Name: "CustomResourceDefinition"}, Plural: "customresourcedefinitions", ShortNames: []string{"crd", "crds"}},
}

// known returns the built-in kinds, in kubectl's order of preference, and then the snapshot's others.
func known(m *archive.Manifest) (builtIn, others []Found) {
	for _, r := range append(schema.Resources(), usual...) {
		status, _ := m.Kind(r.Kind.Group, r.Kind.Name)
		builtIn = append(builtIn, Found{r.Kind, r.Plural, !r.Namespaced, status, slices.Concat([]string{r.Plural, strings.ToLower(r.Kind.Name)}, r.ShortNames, status.ShortNames)})
	}
	for _, status := range m.Kinds {
		kind := schema.Kind{Group: status.Group, Name: status.Kind}
		if slices.ContainsFunc(builtIn, func(f Found) bool { return f.Kind == kind }) {
			continue
		}
		singular := strings.ToLower(kind.Name)
		plural := cmp.Or(status.Resource, strings.TrimPrefix(human.Count(2, singular), "2 "))
		names := append([]string{plural, singular}, status.ShortNames...)
		if status.Resource == "" {
			names = append(names, singular+"s", singular+"es")
		}
		others = append(others, Found{kind, plural, false, status, names})
	}
	return builtIn, others
}

// Find resolves a plural, singular or short name, with or without a version and
// group: deploy, Deployment, deployments.v1.apps.
func Find(m *archive.Manifest, name string) (Found, error) {
	if config.NeverStored(name) {
		return Found{}, fmt.Errorf("%s: Secrets and ConfigMaps are never stored", name)
	}
	builtIn, others := known(m)
	all := slices.Concat(builtIn, others)
	if at := slices.IndexFunc(builtIn, func(f Found) bool { return f.answersTo(name) }); at >= 0 {
		return builtIn[at], nil
	}
	others = slices.DeleteFunc(others, func(f Found) bool { return !f.answersTo(name) })
	_, group, _ := strings.Cut(name, ".")
	if at := slices.IndexFunc(others, func(f Found) bool { return group != "" && f.Kind.Group == group }); at >= 0 {
		return others[at], nil
	}
	if len(others) == 1 {
		return others[0], nil
	}
	if len(others) > 1 {
		return Found{}, fmt.Errorf("%s names several kinds\nAdd the group: %s or %s.", name, others[0], others[1])
	}
	var names []string
	for _, f := range all {
		names = append(names, f.names[:2]...)
	}
	return Found{}, fmt.Errorf("%s: not collected in %s%s\n%s", name, Snapshot(m), human.DidYouMean(name, names), howToCollect(m))
}

// Resolve finds a kind in the newest snapshot that knows the name. There must
// be at least one snapshot, and the oldest comes first.
func Resolve(name string, snapshots []*archive.Manifest) (Found, error) {
	var newestErr error
	for _, m := range slices.Backward(snapshots) {
		found, err := Find(m, name)
		if err == nil {
			return found, nil
		}
		newestErr = cmp.Or(newestErr, err)
	}
	return Found{}, newestErr
}

func (f Found) answersTo(name string) bool {
	name, group, qualified := strings.Cut(strings.ToLower(name), ".")
	if !slices.Contains(f.names, name) {
		return false
	}
	in := func(group string) bool { return schema.KindOf(group+"/v", f.Kind.Name) == f.Kind }
	if !qualified || in(group) || strings.HasPrefix(f.Kind.Group, group+".") { // kubectl takes sc.storage too.
		return true
	}
	version, group, _ := strings.Cut(group, ".")
	return in(group) && regexp.MustCompile(`^v\d+((alpha|beta)\d+)?$`).MatchString(version)
}

// String returns the plural with its group: deployments.apps.
func (f Found) String() string {
	return strings.TrimSuffix(f.Plural+"."+f.Kind.Group, ".")
}

// Missing says why the snapshot cannot tell which objects of the kind there
// were. It is nil for a kind that the cluster does not serve: there were none.
func (f Found) Missing(m *archive.Manifest) error {
	switch f.Status.Outcome {
	case archive.Collected, archive.Salvaged, archive.NotServed:
		return nil
	case "":
		return fmt.Errorf("%s: not collected in %s\n%s", f, Snapshot(m), howToCollect(m))
	}
	why := strings.TrimSuffix(strings.ReplaceAll(string(f.Status.Outcome), "_", " ")+": "+f.Status.Detail, ": ")
	return fmt.Errorf("%s: not collected in %s (%s)\nChoose another snapshot with --at; 'kubesnap snapshots' lists them.", f, Snapshot(m), why)
}

// Coverage says how far a snapshot answers for the kind in those namespaces, or
// in all if none is given: not at all (err), in part (caveat), or wholly.
func (f Found) Coverage(m *archive.Manifest, namespaces []string) (caveat string, err error) {
	if err := f.Missing(m); err != nil {
		return "", err
	}
	covered := slices.DeleteFunc(slices.Clone(namespaces), func(name string) bool { return !slices.Contains(m.Namespaces, name) })
	scope := fmt.Sprintf("%s covers only %s", Snapshot(m), strings.Join(m.Namespaces, ", "))
	switch limited := len(m.Namespaces) > 0 && !f.ClusterWide; {
	case limited && len(namespaces) > 0 && len(covered) == 0:
		return "", fmt.Errorf("%s: not collected for namespace %s: %s", f, namespaces[0], scope)
	case limited && (len(namespaces) == 0 || len(covered) < len(namespaces)):
		return scope, nil
	case f.Status.Outcome == archive.Salvaged:
		return fmt.Sprintf("%s has only the %s that could be salvaged", Snapshot(m), f), nil
	}
	return "", nil
}

func howToCollect(m *archive.Manifest) string {
	if m.Source == archive.SourceImport {
		return "The dump that it was imported from held no such objects."
	}
	return "To have it in later snapshots, add it to kinds.include in the config file."
}

// Snapshot names a snapshot in a message.
func Snapshot(m *archive.Manifest) string {
	return fmt.Sprintf("snapshot %s of %s", human.UTC(m.Time), m.Cluster)
}
