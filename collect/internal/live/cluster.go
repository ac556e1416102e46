package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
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

// ServerTime reads the server's clock, to within half a second, from the Date of a reply. It tries once.
func (c *Client) ServerTime(ctx context.Context) (time.Time, error) {
	response, err := c.send(ctx, request{path: "/version"})
	if err != nil {
		return time.Time{}, connectionFailure(ctx, err)
	}
	defer response.Body.Close()
	date, err := http.ParseTime(response.Header.Get("Date"))
	if err != nil {
		return time.Time{}, errors.New("its reply has no Date")
	}
	return date.Add(time.Second / 2), nil
}

// ClusterUID returns the uid of the kube-system namespace, or "" if it cannot
// be read. It lists rather than gets, so that list is the only right needed.
func (c *Client) ClusterUID(ctx context.Context) string {
	var reply struct {
		Items []struct{ Metadata struct{ UID string } }
	}
	r := request{path: "/api/v1/namespaces", query: url.Values{"fieldSelector": {"metadata.name=kube-system"}}}
	if c.getDocument(ctx, r, "NamespaceList", &reply) != nil || len(reply.Items) != 1 {
		return ""
	}
	return reply.Items[0].Metadata.UID
}
