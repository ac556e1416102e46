package store

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"kubesnap/internal/testenv"
)

// rewriteAcceptEncoding does as Google's front end does.
func rewriteAcceptEncoding(w http.ResponseWriter, r *http.Request, minio http.Handler) {
	r.Header.Set("Accept-Encoding", r.Header.Get("Accept-Encoding")+",gzip(gfe)")
	minio.ServeHTTP(w, r)
}

// refuseQuotedETags does as Ceph and DigitalOcean do.
var refuseQuotedETags = testenv.When(
	func(r *http.Request) bool { return strings.HasPrefix(r.Header.Get("If-Match"), `"`) },
	testenv.Refuse(http.StatusPreconditionFailed, "PreconditionFailed"))

func storeOn(t *testing.T, bucket *testenv.Bucket, options S3Options) *S3 {
	bucket.Setenv(t)
	return must(NewS3(t.Context(), bucket.Name, "", options))
}

func storeBehind(t *testing.T, proxy testenv.ProxyHandler, options S3Options) *S3 {
	bucket := testenv.NewBucket(t)
	bucket.Proxy(t, proxy)
	return storeOn(t, bucket, options)
}

func TestIgnoredConditionsAreNoticedAndCheckedInstead(t *testing.T) {
	for header, wantWarnings := range map[string]int{"If-Match": 1, "If-None-Match": 1, "If-Range": 0} {
		s := storeBehind(t, testenv.IgnoreHeaders(header), S3Options{})
		put(t, s, "first", "1")
		put(t, s, "second", "2")
		if warnings := append(s.TakeWarnings(), s.TakeWarnings()...); len(warnings) != wantWarnings {
			t.Errorf("without %s, the warnings are %q", header, warnings)
		}
		wantError(t, "creating again", s.Swap(t.Context(), "first", []byte("x"), Absent), ErrChanged)
		wantError(t, "replacing a stale version", s.Swap(t.Context(), "first", []byte("x"), `"stale"`), ErrChanged)
		text, version := read(t, s, "first")
		if text != "1" {
			t.Errorf("without %s, the file holds %q", header, text)
		}
		wantError(t, "replacing", s.Swap(t.Context(), "first", []byte("x"), version), nil)
	}
}

func TestDeleteThatLeavesTheFileFails(t *testing.T) {
	for status, code := range map[int]string{204: "", 403: "AccessDenied", 404: "NoSuchKey", 409: "Conflict", 412: "PreconditionFailed", 501: "NotImplemented"} {
		s := behindProxy(t, http.MethodDelete, 99, testenv.Refuse(status, code))
		put(t, s, "m", "x")
		_, version := read(t, s, "m")
		for _, err := range []error{s.RemoveIf(t.Context(), "m", version), s.Remove(t.Context(), "m")} {
			if unlessMissing(err) == nil || errors.Is(err, ErrChanged) || !strings.Contains(err.Error(), "removing m") {
				t.Errorf("after %d: got %v", status, err)
			}
		}
	}
}

func TestVersioningIsKnownWithoutTheRightToAsk(t *testing.T) {
	bucket := testenv.NewBucket(t)
	before := storeOn(t, bucket, S3Options{})
	put(t, before, "old", "x")
	put(t, before, "removed", "x")
	read(t, before, "old")
	wantError(t, "Remove", before.Remove(t.Context(), "removed"), nil)
	if before.Versioned(t.Context()) {
		t.Error("a plain bucket counts as versioned")
	}
	bucket.EnableVersioning(t)
	if !before.Versioned(t.Context()) {
		t.Error("the bucket's setting was not seen")
	}
	put(t, before, "new", "x")

	bucket.Proxy(t, testenv.When(func(r *http.Request) bool { return r.URL.Query().Has("versioning") }, testenv.Refuse(http.StatusForbidden, "AccessDenied")))
	reader, remover := storeOn(t, bucket, S3Options{}), storeOn(t, bucket, S3Options{})
	read(t, reader, "new")
	wantError(t, "Remove", remover.Remove(t.Context(), "old"), nil)
	if afterRead, afterDelete := reader.Versioned(t.Context()), remover.Versioned(t.Context()); !afterRead || !afterDelete {
		t.Errorf("versioned after a read: %t; after a delete: %t", afterRead, afterDelete)
	}
}

func TestKMSKeyEncryptsEveryWrite(t *testing.T) {
	bucket, options := testenv.NewBucket(t), S3Options{KMSKey: testenv.KMSKey}
	s := storeOn(t, bucket, options)
	put(t, s, "data", "x")
	wantError(t, "Swap", s.Swap(t.Context(), "manifest", []byte("x"), Absent), nil)
	for _, key := range []string{"data", "manifest"} {
		head := must(bucket.Client.HeadObject(t.Context(), &s3.HeadObjectInput{Bucket: &bucket.Name, Key: &key}))
		if id := aws.ToString(head.SSEKMSKeyId); head.ServerSideEncryption != types.ServerSideEncryptionAwsKms || !strings.HasSuffix(id, testenv.KMSKey) {
			t.Errorf("%s is encrypted by %q, with key %q", key, head.ServerSideEncryption, id)
		}
	}
	s = storeBehind(t, testenv.IgnoreHeaders("X-Amz-Server-Side-Encryption", "X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id"), options)
	if err := s.Put(t.Context(), "data", os.DevNull); err == nil || !strings.Contains(err.Error(), "did not encrypt") {
		t.Errorf("a server without SSE-KMS gave %v", err)
	}
}

func TestVirtualHostedAddressing(t *testing.T) {
	for _, virtualHosted := range []bool{false, true} {
		bucket := testenv.NewBucket(t)
		bucket.Proxy(t, func(w http.ResponseWriter, r *http.Request, minio http.Handler) {
			if strings.HasPrefix(r.Host, bucket.Name+".") != virtualHosted {
				t.Errorf("with VirtualHosted %t, the host is %s", virtualHosted, r.Host)
			}
			minio.ServeHTTP(w, r)
		})
		proxy := strings.TrimPrefix(bucket.Endpoint, "http://")
		bucket.Endpoint = strings.Replace(bucket.Endpoint, "127.0.0.1", "localhost", 1)
		bucket.Setenv(t)
		// This stands in for the DNS name that each bucket would have.
		client := newHTTPClient(stallLimit).WithTransportOptions(func(transport *http.Transport) {
			transport.Proxy = nil
			transport.DialContext = func(ctx context.Context, network, _ string) (net.Conn, error) {
				return new(net.Dialer).DialContext(ctx, network, proxy)
			}
		})
		s := must(newS3(t.Context(), bucket.Name, "", S3Options{VirtualHosted: virtualHosted}, client))
		put(t, s, "f", "x")
		if text, _ := read(t, s, "f"); text != "x" {
			t.Errorf("read %q", text)
		}
	}
}

func TestAssumedRoleNeedsNoRegion(t *testing.T) {
	bucket := testenv.NewBucket(t)
	bucket.Setenv(t)
	keyID, secret := os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY")
	var signature atomic.Pointer[string]
	sts := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		signature.Store(new(r.Header.Get("Authorization")))
		fmt.Fprintf(w, "<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey>"+
			"<SessionToken></SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>", keyID, secret)
	}))
	defer sts.Close()
	profiles := filepath.Join(t.TempDir(), "config")
	wantError(t, "writing", os.WriteFile(profiles, []byte(`
[profile role]
role_arn = arn:aws:iam::123456789012:role/snapshots
source_profile = person
[profile person]
aws_access_key_id = person
aws_secret_access_key = secret
`), 0o600), nil)
	for name, value := range map[string]string{
		"AWS_CONFIG_FILE": profiles, "AWS_PROFILE": "role", "AWS_ENDPOINT_URL_STS": sts.URL,
		"AWS_REGION": "", "AWS_DEFAULT_REGION": "", "AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": "",
	} {
		t.Setenv(name, value)
	}
	put(t, must(NewS3(t.Context(), bucket.Name, "", S3Options{})), "f", "x")
	if got := aws.ToString(signature.Load()); !strings.Contains(got, "/us-east-1/sts/") {
		t.Errorf("the request to STS was signed with %q", got)
	}
}
