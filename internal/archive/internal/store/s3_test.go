package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"kubesnap/internal/testenv"
)

// behindProxy returns a store whose first n requests with that method meet a fault.
func behindProxy(t *testing.T, method string, n int64, fault testenv.ProxyHandler) *S3 {
	return behindProxyWithStallLimit(t, stallLimit, method, n, fault)
}

func behindProxyWithStallLimit(t *testing.T, stall time.Duration, method string, n int64, fault testenv.ProxyHandler) *S3 {
	bucket := testenv.NewBucket(t)
	var seen atomic.Int64
	bucket.Proxy(t, testenv.When(func(r *http.Request) bool { return r.Method == method && seen.Add(1) <= n }, fault))
	t.Cleanup(func() {
		if seen.Load() == 0 {
			t.Error("the fault was never met")
		}
	})
	bucket.Setenv(t)
	t.Setenv("AWS_MAX_ATTEMPTS", "2")
	return must(newS3(t.Context(), bucket.Name, "p", S3Options{}, newHTTPClient(stall)))
}

func loseReply(_ http.ResponseWriter, r *http.Request, minio http.Handler) {
	minio.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

func TestLostReplyToAWriteThatHappened(t *testing.T) {
	for _, lost := range []int64{1, 2} {
		s := behindProxy(t, http.MethodPut, lost, loseReply)
		wantError(t, "Swap", s.Swap(t.Context(), "m", []byte("ours"), Absent), nil)
		if text, _ := read(t, s, "m"); text != "ours" {
			t.Errorf("the file holds %q", text)
		}
	}
}

func TestLostReplyThenAnotherWriter(t *testing.T) {
	var s *S3
	s = behindProxy(t, http.MethodPut, 1, func(_ http.ResponseWriter, r *http.Request, minio http.Handler) {
		minio.ServeHTTP(httptest.NewRecorder(), r)
		_, version, _ := s.Read(t.Context(), "m")
		_ = s.Swap(t.Context(), "m", []byte("theirs"), version)
		panic(http.ErrAbortHandler)
	})
	wantError(t, "Swap", s.Swap(t.Context(), "m", []byte("ours"), Absent), ErrOvertaken)
}

func TestRefusedWrites(t *testing.T) {
	for _, c := range []struct {
		status int
		code   string
		want   error
		says   string
	}{
		{500, "InternalError", ErrUnsure, "InternalError"},
		{409, "ConditionalRequestConflict", ErrChanged, "changed"},
		{412, "PreconditionFailed", nil, "although the file has not changed"},
		{403, "AccessDenied", nil, "s3:PutObject"},
		{501, "NotImplemented", nil, "conditional writes"},
		{507, "XMinioStorageFull", nil, "XMinioStorageFull"},
	} {
		err := behindProxy(t, http.MethodPut, 9, testenv.Refuse(c.status, c.code)).Swap(t.Context(), "m", []byte("x"), Absent)
		if err == nil || !strings.Contains(err.Error(), c.says) || errors.Is(err, ErrUnsure) != errors.Is(c.want, ErrUnsure) ||
			errors.Is(err, ErrChanged) != errors.Is(c.want, ErrChanged) {
			t.Errorf("%d %s: got %v", c.status, c.code, err)
		}
	}
}

func TestInterruptedSwapLearnsItsOutcome(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	s := behindProxy(t, http.MethodPut, 1, func(w http.ResponseWriter, r *http.Request, minio http.Handler) {
		interrupt()
		minio.ServeHTTP(w, r)
	})
	wantError(t, "Swap", s.Swap(ctx, "m", []byte("x"), Absent), nil)
}

func cutReply(w http.ResponseWriter, r *http.Request, minio http.Handler) {
	whole := httptest.NewRecorder()
	minio.ServeHTTP(whole, r)
	for name, values := range whole.Header() {
		w.Header()[name] = values
	}
	w.WriteHeader(whole.Code)
	_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2])
	_ = http.NewResponseController(w).Flush()
	panic(http.ErrAbortHandler)
}

func TestCutDownloadOfAFileThatChangesFails(t *testing.T) {
	s := behindProxy(t, http.MethodGet, 1, cutReply)
	put(t, s, "f", strings.Repeat("old", 9999))
	body := must(s.Open(t.Context(), "f"))
	defer body.Close()
	put(t, s, "f", strings.Repeat("new", 9999))
	_, err := io.ReadAll(body)
	wantError(t, "reading", err, ErrChanged)
}

func TestCutDownloadResumes(t *testing.T) {
	s := behindProxy(t, http.MethodGet, 3, cutReply)
	content := strings.Repeat("0123456789a", 9999)
	put(t, s, "f", content)
	body := must(s.Open(t.Context(), "f"))
	defer body.Close()
	if got := must(io.ReadAll(body)); string(got) != content {
		t.Errorf("read %d bytes that are not the %d written", len(got), len(content))
	}
}

func TestSilentServerIsGivenUpOnAndTriedAgain(t *testing.T) {
	s := behindProxyWithStallLimit(t, 2*time.Second, http.MethodGet, 1, func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		<-r.Context().Done()
	})
	_, _, err := s.Read(t.Context(), "m")
	wantError(t, "Read", err, fs.ErrNotExist)
}

func TestDeleteWithoutConditions(t *testing.T) {
	s := behindProxy(t, http.MethodDelete, 1, testenv.Refuse(http.StatusNotImplemented, "NotImplemented"))
	put(t, s, "m", "x")
	_, version := read(t, s, "m")
	wantError(t, "RemoveIf", s.RemoveIf(t.Context(), "m", version), nil)
	_, err := s.Size(t.Context(), "m")
	wantError(t, "Size", err, fs.ErrNotExist)
}

func TestWrongSettingsAreExplained(t *testing.T) {
	wantSays := func(s *S3, says string) {
		t.Helper()
		_, listErr := s.Names(t.Context(), "snapshots", All)
		_, _, readErr := s.Read(t.Context(), "m")
		for _, err := range []error{listErr, readErr} {
			if err == nil || errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), says) {
				t.Errorf("got %v, want %q", err, says)
			}
		}
	}
	wantSays(behindProxy(t, http.MethodGet, 9, func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
		testenv.Refuse(http.StatusMovedPermanently, "PermanentRedirect")(w, r, nil)
	}), "AWS_REGION=eu-west-1")

	bucket := testenv.NewBucket(t)
	bucket.Setenv(t)
	t.Setenv("AWS_MAX_ATTEMPTS", "1")
	open := func(name string) *S3 { return must(NewS3(t.Context(), name, "", S3Options{})) }
	wantSays(open("no-such-bucket"), "there is no bucket no-such-bucket")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
	wantSays(open(bucket.Name), "Check the AWS credentials")
	closed := httptest.NewServer(nil)
	closed.Close()
	t.Setenv("AWS_ENDPOINT_URL_S3", closed.URL)
	wantSays(open(bucket.Name), "Check the network")
	for _, name := range []string{
		"AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY", "AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY", "AWS_WEB_IDENTITY_TOKEN_FILE",
		"AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
	} {
		t.Setenv(name, "")
	}
	// The one source left is a program that gives none.
	profile := filepath.Join(t.TempDir(), "config")
	wantError(t, "writing", os.WriteFile(profile, []byte("[default]\ncredential_process = false\n"), 0o600), nil)
	t.Setenv("AWS_CONFIG_FILE", profile)
	wantSays(open(bucket.Name), "no AWS credentials")
}

func TestListingRunsPastOnePage(t *testing.T) {
	bucket := testenv.NewBucket(t)
	bucket.Setenv(t)
	s := must(NewS3(t.Context(), bucket.Name, "", S3Options{}))
	const files = 1010
	var group errgroup.Group
	group.SetLimit(8)
	for i := range files {
		group.Go(func() error { return s.Swap(t.Context(), fmt.Sprint("d/", i), nil, Absent) })
	}
	wantError(t, "writing", group.Wait(), nil)
	if names, entries := must(s.Names(t.Context(), "d", All)), must(s.Walk(t.Context(), "d")); len(names) != files || len(entries) != files {
		t.Errorf("listed %d names and %d entries, of %d", len(names), len(entries), files)
	}
}
