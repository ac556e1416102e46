package testenv

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// Bucket is an empty bucket of one test's own, on a real MinIO server.
type Bucket struct {
	Name string
	// Endpoint is the server's URL.
	Endpoint string
	// Client reaches the bucket without going through kubesnap.
	Client *s3.Client
}

const minioUser, minioPassword, minioRegion = "kubesnap", "kubesnap-test", "us-east-1"

// KMSKey names the server's one key for SSE-KMS.
const KMSKey = "test-key"

// NewBucket makes a bucket on a server that all of a package's tests share, and
// that ends with them.
func NewBucket(t testing.TB) *Bucket {
	t.Helper()
	MinIO.Program(t, "minio")
	b, err := MakeBucket(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// MakeBucket is NewBucket for a program. The server ends with it.
func MakeBucket(ctx context.Context) (*Bucket, error) {
	endpoint, err := sharedMinIO()
	if err != nil {
		return nil, err
	}
	b := &Bucket{Name: "test-" + strings.ToLower(rand.Text()), Endpoint: endpoint}
	b.Client = s3.New(s3.Options{
		BaseEndpoint: &endpoint, Region: minioRegion, UsePathStyle: true,
		Credentials:                credentials.NewStaticCredentialsProvider(minioUser, minioPassword, ""),
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired,
	})
	_, err = b.Client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: &b.Name})
	return b, err
}

// URL returns s3://NAME/prefix.
func (b *Bucket) URL(prefix string) string { return "s3://" + b.Name + "/" + prefix }

// EnableVersioning makes the bucket keep what is removed from it.
func (b *Bucket) EnableVersioning(t testing.TB) {
	t.Helper()
	enabled := &types.VersioningConfiguration{Status: types.BucketVersioningStatusEnabled}
	if _, err := b.Client.PutBucketVersioning(t.Context(), &s3.PutBucketVersioningInput{Bucket: &b.Name, VersioningConfiguration: enabled}); err != nil {
		t.Fatal(err)
	}
}

// Env returns the variables that lead the AWS SDK to this server and nowhere else.
func (b *Bucket) Env() []string {
	return []string{
		"AWS_ENDPOINT_URL=" + b.Endpoint, "AWS_ENDPOINT_URL_S3=" + b.Endpoint, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=false",
		"AWS_ACCESS_KEY_ID=" + minioUser, "AWS_SECRET_ACCESS_KEY=" + minioPassword, "AWS_SESSION_TOKEN=",
		"AWS_REGION=" + minioRegion, "AWS_PROFILE=", "AWS_DEFAULT_PROFILE=", "AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}

// Setenv puts Env, and an empty cache folder, into this process for the test.
func (b *Bucket) Setenv(t testing.TB) {
	t.Helper()
	for _, variable := range append(b.Env(), "XDG_CACHE_HOME="+t.TempDir()) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

// The server would end if it were garbage collected, as that closes its standard input.
var minioServer *server

var sharedMinIO = sync.OnceValues(func() (string, error) { return retryIfPortTaken(startMinIO) })

func startMinIO() (string, error) {
	bin, err := MinIO.Install()
	if err != nil {
		return "", err
	}
	addresses, err := freeAddresses(1)
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp("", "kubesnap-minio-")
	if err != nil {
		return "", err
	}
	env := []string{
		"MINIO_ROOT_USER=" + minioUser, "MINIO_ROOT_PASSWORD=" + minioPassword, "MINIO_BROWSER=off", "MINIO_UPDATE=off",
		// With a domain it also serves each bucket as BUCKET.localhost.
		"MINIO_DOMAIN=localhost", "MINIO_KMS_SECRET_KEY=" + KMSKey + ":" + base64.StdEncoding.EncodeToString(make([]byte, 32)),
	}
	minioServer, err = startServer(dir, filepath.Join(bin, "minio"), env, "server", "--quiet", "--address", addresses[0], filepath.Join(dir, "data"))
	if err != nil {
		return "", err
	}
	endpoint := "http://" + addresses[0]
	return endpoint, minioServer.await(answersOK(endpoint + "/minio/health/cluster"))
}
