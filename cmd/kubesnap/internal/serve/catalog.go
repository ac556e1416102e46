package serve

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"

	"kubesnap/internal/jsonfield"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/utils/lru"

	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"

	kinds "kubesnap/schema"
)

// catalog is the resources of one snapshot.
type catalog struct {
	manifest *archive.Manifest
	// identity changes when a rebuild changes the objects.
	identity  string
	resources []resource
}

// resource is a kind in the one version in which it is served: the one that it was stored in.
type resource struct {
	kinds.Resource
	// held is false for a kind that was not collected. Discovery names it, so that asking for it gets a reason.
	held bool
}

// remember computes a value once for a key, however many requests ask at once. It forgets a failure.
func remember[T any](cache *lru.Cache, key string, compute func() (T, error)) (T, error) {
	once, known := cache.Get(key)
	if !known {
		once = sync.OnceValues(compute)
		cache.Add(key, once)
	}
	value, err := once.(func() (T, error))()
	if err != nil {
		cache.Remove(key)
	}
	return value, err
}

func (s *Server) catalogOf(ctx context.Context, ref archive.Ref) (*catalog, error) {
	m, err := s.manifestOf(ctx, ref)
	if err != nil {
		return nil, err
	}
	objects, _ := m.File("objects")
	return remember(s.catalogs, objects.Path, func() (*catalog, error) {
		examples := map[kinds.Kind]snapshot.Object{}
		err := snapshot.Objects(context.WithoutCancel(ctx), s.archive, m, snapshot.Search{Keep: func(o snapshot.Object) bool {
			if _, seen := examples[o.Kind]; !seen {
				examples[o.Kind] = o
			}
			return false
		}}, nil)
		return &catalog{m, objects.Path, resourcesOf(m, examples)}, err
	})
}

func resourcesOf(m *archive.Manifest, examples map[kinds.Kind]snapshot.Object) (all []resource) {
	for _, known := range snapshot.ResourcesOf(m) {
		covered := snapshot.Cover(m, known.Kind, m.Namespaces)
		r := resource{known, covered.Some()}
		// Clients take the mere presence of the metrics API for a promise.
		if covered.Status.Outcome == archive.NotServed || !r.held && r.Kind.Group == "metrics.k8s.io" {
			continue
		}
		if example, stored := examples[r.Kind]; stored {
			if in, err := schema.ParseGroupVersion(example.APIVersion); err == nil && in.Group == r.Kind.Group {
				r.Version = cmp.Or(in.Version, r.Version)
			}
			r.Namespaced = r.Namespaced && (r.Kind.IsBuiltIn() || example.Namespace != "")
		}
		r.Version = cmp.Or(r.Version, "v1")
		all = append(all, r)
	}
	return all
}

func (c *catalog) find(group, plural string) (resource, bool) {
	at := slices.IndexFunc(c.resources, func(r resource) bool { return r.Kind.Group == group && r.Plural == plural })
	if at < 0 {
		return resource{}, false
	}
	return c.resources[at], true
}

var readVerbs = []string{"get", "list", "watch"}

func (r resource) describe() metav1.APIResource {
	described := metav1.APIResource{Name: r.Plural, Kind: r.Kind.Name, Namespaced: r.Namespaced, ShortNames: r.ShortNames, Verbs: []string{}}
	if r.Kind.Group != "metrics.k8s.io" {
		described.SingularName = strings.ToLower(r.Kind.Name)
	}
	if r.held {
		described.Verbs = readVerbs
	}
	if r.held && r.Kind.IsBuiltIn() && slices.Contains(snapshot.CategoryAll, r.Plural) && described.SingularName != "" {
		described.Categories = []string{"all"}
	}
	return described
}

// discover answers for the paths that name no resource.
func (c *call) discover() error {
	groups := metav1.APIGroupList{TypeMeta: typeOf("v1", "APIGroupList"), Groups: []metav1.APIGroup{}}
	list := metav1.APIResourceList{TypeMeta: typeOf("v1", "APIResourceList")}
	for _, r := range c.resources {
		if path := "/apis/" + r.APIVersion(); c.Path == path || r.Kind.Group == "" && c.Path == "/api/"+r.Version {
			list.GroupVersion, list.APIResources = r.APIVersion(), append(list.APIResources, r.describe())
		}
		version := metav1.GroupVersionForDiscovery{GroupVersion: r.APIVersion(), Version: r.Version}
		if at := slices.IndexFunc(groups.Groups, func(g metav1.APIGroup) bool { return g.Name == r.Kind.Group }); at < 0 && r.Kind.Group != "" {
			groups.Groups = append(groups.Groups, metav1.APIGroup{Name: r.Kind.Group, Versions: []metav1.GroupVersionForDiscovery{version}, PreferredVersion: version})
		} else if at >= 0 && !slices.Contains(groups.Groups[at].Versions, version) {
			groups.Groups[at].Versions = append(groups.Groups[at].Versions, version)
		}
	}
	slices.SortFunc(list.APIResources, func(a, b metav1.APIResource) int { return strings.Compare(a.Name, b.Name) })
	group := slices.IndexFunc(groups.Groups, func(g metav1.APIGroup) bool { return c.Path == "/apis/"+g.Name })
	switch {
	case list.APIResources != nil:
		return writeJSON(c.w, http.StatusOK, list)
	case group >= 0:
		groups.Groups[group].TypeMeta = typeOf("v1", "APIGroup")
		return writeJSON(c.w, http.StatusOK, groups.Groups[group])
	case c.Path == "/apis":
		return writeJSON(c.w, http.StatusOK, groups)
	case c.Path == "/api":
		return writeJSON(c.w, http.StatusOK, metav1.APIVersions{TypeMeta: typeOf("", "APIVersions"), Versions: []string{"v1"}})
	case c.Path == "/version":
		return c.version()
	case c.Path == "/healthz" || c.Path == "/livez" || c.Path == "/readyz":
		_, _ = c.w.Write([]byte("ok"))
		return nil
	}
	return failure(http.StatusNotFound, "a snapshot holds objects, and nothing at %s", c.Path)
}

// version is a kubelet's where a dump does not tell the server's.
func (c *call) version() error {
	text := c.manifest.ServerVersion
	err := snapshot.Objects(c.r.Context(), c.archive, c.manifest, snapshot.Search{
		Kinds: []kinds.Kind{snapshot.NodeKind}, Keep: func(snapshot.Object) bool { return text == "" },
	}, func(node snapshot.Object) error {
		text = jsonfield.Value(node.JSON).At("status", "nodeInfo", "kubeletVersion").Text()
		return nil
	})
	if err != nil {
		return err
	}
	text = cmp.Or(text, "v0.0.0")
	parts := append(strings.Split(strings.TrimPrefix(text, "v"), "."), "")
	return writeJSON(c.w, http.StatusOK, version.Info{Major: parts[0], Minor: parts[1], GitVersion: text})
}
