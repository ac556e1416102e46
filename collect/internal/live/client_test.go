package live

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"
)

func clientOf(t *testing.T, handler http.HandlerFunc) *Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	target := &Target{config: &rest.Config{Host: server.URL, BearerToken: "token"}}
	client, err := target.Connect("test", RetryPolicy{Stall: time.Minute, Throttled: time.Minute, FirstDelay: time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func discardBody(body io.Reader) error {
	_, err := io.Copy(io.Discard, body)
	return err
}

func TestRetryAfterIsObeyed(t *testing.T) {
	var requests atomic.Int32
	client := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) == 1 {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	start := time.Now()
	if err := client.get(context.Background(), request{path: "/"}, discardBody); err != nil || time.Since(start) < time.Second {
		t.Errorf("after %s: %v", time.Since(start), err)
	}
}

func TestCredentialsDoNotFollowARedirect(t *testing.T) {
	elsewhere := clientOf(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	client := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, elsewhere.Server(), http.StatusFound)
	})
	if err := client.get(context.Background(), request{path: "/"}, discardBody); statusOf(err) != http.StatusFound {
		t.Error(err)
	}
}
