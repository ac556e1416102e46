// Package live lists a running cluster's objects into a pipeline.
//
// It takes credentials and transport from client-go, but makes the few requests
// that it needs itself. client-go's typed and discovery clients would decode
// every object, and register every API type as each kubesnap process starts.
package live

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"

	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // The one auth provider that kubectl still has.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"kubesnap/internal/human"
)

// Target is a cluster, and the credentials for it.
type Target struct {
	// Name is that of the context's cluster. It is empty in a pod.
	Name   string
	config *rest.Config
}

// Locate finds a cluster as kubectl does. Either argument may be empty.
func Locate(kubeconfig, context string) (*Target, error) {
	// Whatever client-go would log also comes back as an error.
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))

	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules, rules.WarnIfAllMissing = kubeconfig, nil, false
	loaded, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %s", withoutCredentials(err))
	}
	context = cmp.Or(context, loaded.CurrentContext)
	if len(loaded.Contexts) == 0 && context == "" {
		if kubeconfig == "" && os.Getenv("KUBERNETES_SERVICE_HOST") != "" {
			return &Target{}, nil
		}
		return nil, fmt.Errorf("found no kubeconfig with a context in %s\nName one with --kubeconfig or $KUBECONFIG.",
			strings.Join(rules.GetLoadingPrecedence(), ", "))
	}
	chosen, ok := loaded.Contexts[context]
	if !ok {
		names := slices.Sorted(maps.Keys(loaded.Contexts))
		cause := fmt.Sprintf("the kubeconfig has no context %q%s", context, human.DidYouMean(context, names))
		if context == "" {
			cause = "the kubeconfig has no current context"
		}
		return nil, fmt.Errorf("%s\nChoose one with --context: %s", cause, strings.Join(names, ", "))
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*loaded, context, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig's context %q: %s", context, withoutCredentials(err))
	}
	return &Target{Name: chosen.Cluster, config: config}, nil
}

// Connect prepares a client. It makes no request yet.
func (t *Target) Connect(version string, patience Patience) (*Client, error) {
	config := t.config
	if config == nil {
		var err error
		if config, err = rest.InClusterConfig(); err != nil {
			return nil, fmt.Errorf("using the pod's service account: %w\nThe pod needs automountServiceAccountToken: true.", err)
		}
	}
	config.UserAgent = "kubesnap/" + version
	// Over HTTP/2 the API server's many small writes cost both ends more CPU, and
	// one dead connection would take every list with it.
	config.NextProtos = []string{"http/1.1"}
	server, _, urlErr := rest.DefaultServerUrlFor(config)
	transport, transportErr := rest.TransportFor(config)
	if err := cmp.Or(urlErr, transportErr); err != nil {
		return nil, fmt.Errorf("preparing to connect: %s", withoutCredentials(err))
	}
	client := &Client{
		server:   server,
		patience: patience,
		http: &http.Client{
			Transport: transport,
			// The transport would hand the credentials to wherever a redirect leads.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	return client, nil
}
