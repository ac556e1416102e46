package schema

import (
	"regexp"
	"slices"
	"strings"
)

// uncollected are built-in kinds that a snapshot does not hold by default, and whose short names a dump does not tell.
var uncollected = []Resource{
	{Kind{"", "ServiceAccount"}, "v1", "serviceaccounts", []string{"sa"}, true},
	{Kind{"", "Endpoints"}, "v1", "endpoints", []string{"ep"}, true},
	{Kind{"networking.k8s.io", "NetworkPolicy"}, "v1", "networkpolicies", []string{"netpol"}, true},
	{Kind{"certificates.k8s.io", "CertificateSigningRequest"}, "v1", "certificatesigningrequests", []string{"csr"}, false},
	{Kind{"apiextensions.k8s.io", "CustomResourceDefinition"}, "v1", "customresourcedefinitions", []string{"crd", "crds"}, false},
}

var builtInResources = slices.Concat(resources, uncollected)

// Resource returns how the API serves the kind. If it is not built in, only the kind is filled in.
func (k Kind) Resource() (r Resource, builtIn bool) {
	if at := slices.IndexFunc(builtInResources, func(r Resource) bool { return r.Kind == k }); at >= 0 {
		return builtInResources[at], true
	}
	return Resource{Kind: k, Namespaced: true}, false
}

var apiVersionPattern = regexp.MustCompile(`^v\d+((alpha|beta)\d+)?$`)

// IsNamed reports whether kubectl takes the name for this resource: a plural, singular or short
// name, with or without a version and a group, such as deploy, Deployment or deployments.v1.apps.
func (r Resource) IsNamed(name string) bool {
	name, group, qualified := strings.Cut(strings.ToLower(name), ".")
	singular := strings.ToLower(r.Kind.Name)
	names := append([]string{singular, r.Plural}, r.ShortNames...)
	if r.Plural == "" { // A dump does not say what the plural of a custom resource is.
		names = append(names, singular+"s", singular+"es", strings.TrimSuffix(singular, "y")+"ies")
	}
	if name == "" || !slices.Contains(names, name) {
		return false
	}
	isIn := func(group string) bool { return KindOf(group+"/v", r.Kind.Name) == r.Kind }
	if !qualified || isIn(group) || strings.HasPrefix(r.Kind.Group, group+".") { // kubectl takes sc.storage too.
		return true
	}
	version, group, _ := strings.Cut(group, ".")
	return isIn(group) && apiVersionPattern.MatchString(version)
}
