package live

import (
	"bytes"
	"compress/gzip"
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

func TestGzipIsAskedForOnlyOverASlowLink(t *testing.T) {
	text := bytes.Repeat([]byte("x"), 300<<10)
	var zipped atomic.Int32
	client := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Accept-Encoding") == "gzip" {
			zipped.Add(1)
			w.Header().Set("Content-Encoding", "gzip")
			zipper := gzip.NewWriter(w)
			_, _ = zipper.Write(text)
			_ = zipper.Close()
			return
		}
		_, _ = w.Write(text[:len(text)/2])
		time.Sleep(500 * time.Millisecond)
		_, _ = w.Write(text[len(text)/2:])
	})
	for want := range int32(2) {
		err := client.get(context.Background(), request{path: "/"}, func(body io.Reader) error {
			got, err := io.ReadAll(body)
			if !bytes.Equal(got, text) {
				t.Errorf("read %d bytes", len(got))
			}
			return err
		})
		if err != nil || zipped.Load() != want {
			t.Fatalf("%d compressed replies, want %d: %v", zipped.Load(), want, err)
		}
	}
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
