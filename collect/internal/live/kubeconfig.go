package live

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/klog/v2"

	"kubesnap/internal/human"
)

// Kubeconfig is the merged kubeconfig files.
type Kubeconfig struct {
	loaded *clientcmdapi.Config
	rules  *clientcmd.ClientConfigLoadingRules
}

// LoadKubeconfig reads that file, or with "" those that kubectl would.
func LoadKubeconfig(path string) (*Kubeconfig, error) {
	// Whatever client-go would log also comes back as an error.
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))

	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules, rules.WarnIfAllMissing = path, nil, false
	loaded, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %s", withoutCredentials(err))
	}
	return &Kubeconfig{loaded, rules}, nil
}

// Overrides holds kubectl's flags of the same names. Any may be empty.
type Overrides struct {
	Context, Server, As string
	AsGroups            []string
}

// Locate finds a cluster as kubectl does.
func Locate(kubeconfig string, overrides Overrides) (*Target, error) {
	k, err := LoadKubeconfig(kubeconfig)
	if err != nil {
		return nil, err
	}
	target := &Target{kubeconfig: k, overrides: overrides}
	context := cmp.Or(overrides.Context, k.loaded.CurrentContext)
	switch chosen, found := k.loaded.Contexts[context]; {
	case found:
		target.Name = chosen.Cluster
	case context == "" && overrides.Server != "":
		// The address is enough, as for a kubectl proxy.
	case context != "" || len(k.loaded.Contexts) > 0:
		return nil, k.noSuchContext(context)
	case kubeconfig == "" && os.Getenv("KUBERNETES_SERVICE_HOST") != "":
		return target, nil
	default:
		return nil, k.noContexts()
	}
	server := &clientcmd.ConfigOverrides{ClusterInfo: clientcmdapi.Cluster{Server: overrides.Server}}
	target.config, err = clientcmd.NewNonInteractiveClientConfig(*k.loaded, context, server, k.rules).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig's context %q: %s", context, withoutCredentials(err))
	}
	return target, nil
}

func (k *Kubeconfig) contextNames() []string { return slices.Sorted(maps.Keys(k.loaded.Contexts)) }

func (k *Kubeconfig) noContexts() error {
	return fmt.Errorf("found no kubeconfig with a context in %s\nName one with --kubeconfig or $KUBECONFIG.",
		strings.Join(k.rules.GetLoadingPrecedence(), ", "))
}

func (k *Kubeconfig) noSuchContext(context string) error {
	names := k.contextNames()
	cause := fmt.Sprintf("the kubeconfig has no context %q%s", context, human.DidYouMean(context, names))
	if context == "" {
		cause = "the kubeconfig has no current context"
	}
	return fmt.Errorf("%s\nChoose one with --context: %s", cause, strings.Join(names, ", "))
}

// ContextPerCluster returns a context for each cluster that has one: the current
// context for its cluster, and else the first by name.
func (k *Kubeconfig) ContextPerCluster() ([]string, error) {
	byCluster := map[string]string{}
	for _, name := range k.contextNames() {
		if cluster := k.loaded.Contexts[name].Cluster; byCluster[cluster] == "" || name == k.loaded.CurrentContext {
			byCluster[cluster] = name
		}
	}
	if len(byCluster) == 0 {
		return nil, k.noContexts()
	}
	return slices.Sorted(maps.Values(byCluster)), nil
}

// OtherServerNamed returns the server of the kubeconfig's cluster or context with that
// name. It returns "" if there is none, or if either of them is the target's server.
func (t *Target) OtherServerNamed(name string) string {
	if t.config == nil {
		return ""
	}
	loaded, other := t.kubeconfig.loaded, ""
	named := []*clientcmdapi.Cluster{loaded.Clusters[name]}
	if context := loaded.Contexts[name]; context != nil {
		named = append(named, loaded.Clusters[context.Cluster])
	}
	for _, cluster := range named {
		if cluster == nil {
			continue
		}
		if canonicalServer(cluster.Server) == canonicalServer(t.config.Host) {
			return ""
		}
		other = cmp.Or(other, canonicalServer(cluster.Server))
	}
	return other
}

func canonicalServer(server string) string {
	return strings.TrimSuffix(strings.TrimSuffix(userInURL.ReplaceAllString(server, "://"), "/"), ":443")
}
