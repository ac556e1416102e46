// Package live lists a running cluster's objects into a pipeline, and watches them.
//
// It takes credentials and transport from client-go, but makes the few requests
// that it needs itself. client-go's typed and discovery clients would decode
// every object, and register every API type as each kubesnap process starts.
package live

import (
	"cmp"
	"fmt"
	"net/http"

	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // The one auth provider that kubectl still has.
	"k8s.io/client-go/rest"
)

// Target is a cluster, and the credentials for it.
type Target struct {
	// Name is that of the context's cluster. It is empty without a context, as in a pod.
	Name string
	// config is nil in a pod.
	config     *rest.Config
	kubeconfig *Kubeconfig
	overrides  Overrides
}

// Connect prepares a client. It makes no request yet.
func (t *Target) Connect(version string, policy RetryPolicy) (*Client, error) {
	config := t.config
	if config == nil {
		var err error
		config, err = rest.InClusterConfig()
		if err != nil {
			return nil, fmt.Errorf("using the pod's service account: %w\nThe pod needs automountServiceAccountToken: true.", err)
		}
	}
	if t.overrides.As != "" {
		config.Impersonate = rest.ImpersonationConfig{UserName: t.overrides.As, Groups: t.overrides.AsGroups}
	}
	config.UserAgent = "kubesnap/" + version
	// Over HTTP/2 the API server's many small writes cost both ends more CPU, and
	// one dead connection would take every list with it.
	config.NextProtos = []string{"http/1.1"}
	return NewClient(config, policy)
}

// NewClient prepares a client for the server of a config.
func NewClient(config *rest.Config, policy RetryPolicy) (*Client, error) {
	server, _, urlErr := rest.DefaultServerUrlFor(config)
	client := &Client{server: server, config: config, policy: policy}
	if err := cmp.Or(urlErr, client.loadCredentials()); err != nil {
		return nil, fmt.Errorf("preparing to connect: %s", withoutCredentials(err))
	}
	return client, nil
}

// loadCredentials makes the transport, which reads a token file anew.
func (c *Client) loadCredentials() error {
	transport, err := rest.TransportFor(c.config)
	if err == nil {
		c.http.Store(&http.Client{
			Transport: transport,
			// The transport would hand the credentials to wherever a redirect leads.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		})
	}
	return err
}
