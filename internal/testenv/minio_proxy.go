package testenv

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// ProxyHandler answers a request in MinIO's place. It may pass it on to minio.
type ProxyHandler func(w http.ResponseWriter, r *http.Request, minio http.Handler)

// Proxy puts a loopback proxy between Endpoint and the server, for the rest of
// the test. Client goes past it.
func (b *Bucket) Proxy(t testing.TB, handler ProxyHandler) {
	t.Helper()
	server, err := url.Parse(b.Endpoint)
	if err != nil {
		t.Fatal(err)
	}
	minio := httputil.NewSingleHostReverseProxy(server)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler(w, r, minio) }))
	t.Cleanup(proxy.Close)
	b.Endpoint = proxy.URL
}

// IgnoreHeaders returns a ProxyHandler for a server that does not know those headers.
func IgnoreHeaders(names ...string) ProxyHandler {
	return func(w http.ResponseWriter, r *http.Request, minio http.Handler) {
		for _, name := range names {
			r.Header.Del(name)
		}
		// The client's signature covered them.
		keys := aws.Credentials{AccessKeyID: minioUser, SecretAccessKey: minioPassword}
		signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
		if err := signer.SignHTTP(r.Context(), keys, r, r.Header.Get("X-Amz-Content-Sha256"), "s3", minioRegion, time.Now()); err != nil {
			panic(err)
		}
		minio.ServeHTTP(w, r)
	}
}

// Refuse returns a ProxyHandler that answers with an S3 error.
func Refuse(status int, code string) ProxyHandler {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		fmt.Fprintf(w, "<Error><Code>%s</Code><Message>injected</Message></Error>", code)
	}
}

// When returns a ProxyHandler that leaves to MinIO the requests that do not match.
func When(matches func(*http.Request) bool, handler ProxyHandler) ProxyHandler {
	return func(w http.ResponseWriter, r *http.Request, minio http.Handler) {
		if matches(r) {
			handler(w, r, minio)
		} else {
			minio.ServeHTTP(w, r)
		}
	}
}
