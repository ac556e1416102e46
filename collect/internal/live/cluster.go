package live

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
)

// ServerVersion returns the server's version, or "" if it will not tell. It fails only
// where no other request could succeed either.
func (c *Client) ServerVersion(ctx context.Context) (string, error) {
	var reply struct{ GitVersion string }
	err := c.get(ctx, request{path: "/version"}, func(body io.Reader) error {
		return json.NewDecoder(body).Decode(&reply)
	})
	switch status := statusOf(err); {
	case status == http.StatusUnauthorized:
		return "", fmt.Errorf("%s does not accept the credentials: %w\nLog in again, or renew the token or certificate in the kubeconfig.", c.Server(), err)
	case err != nil && status == 0:
		return "", fmt.Errorf("cannot reach %s: %w\nCheck the context and its credentials: kubectl version shows whether they work.", c.Server(), err)
	}
	return reply.GitVersion, nil
}

// ClusterUID returns the uid of the kube-system namespace, or "" if it cannot
// be read. It lists rather than gets, so that list is the only right needed.
func (c *Client) ClusterUID(ctx context.Context) string {
	var reply struct {
		Items []struct{ Metadata struct{ Name, UID string } }
	}
	r := request{path: "/api/v1/namespaces", query: url.Values{"fieldSelector": {"metadata.name=" + identityNamespace}}}
	if c.getDocument(ctx, r, "NamespaceList", &reply) == nil {
		for _, namespace := range reply.Items {
			if namespace.Metadata.Name == identityNamespace {
				return namespace.Metadata.UID
			}
		}
	}
	return ""
}

const identityNamespace = "kube-system"
