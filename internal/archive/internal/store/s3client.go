package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
)

const (
	// S3Width is the number of connections kept to an S3 server.
	S3Width = 32
	// maxAttempts is the default for $AWS_MAX_ATTEMPTS.
	maxAttempts = 5
	// stallLimit is how long a connection may carry nothing before it is given up.
	stallLimit = time.Minute
)

// S3Options holds what the usual AWS settings cannot say about a bucket.
type S3Options struct {
	// VirtualHosted puts the bucket's name in the host name of a custom endpoint.
	VirtualHosted bool
	// KMSKey, if set, is the key with which SSE-KMS encrypts every write.
	KMSKey string
}

// NewS3 returns the store in a bucket, with the usual AWS settings. It sends no request.
func NewS3(ctx context.Context, bucket, prefix string, options S3Options) (*S3, error) {
	return newS3(ctx, bucket, prefix, options, newHTTPClient(stallLimit))
}

func newS3(ctx context.Context, bucket, prefix string, options S3Options, httpClient *awshttp.BuildableClient) (*S3, error) {
	// Loading also builds the STS client of an assumed role, which needs the region.
	settings, err := config.LoadDefaultConfig(ctx,
		config.WithDefaultRegion("us-east-1"), config.WithHTTPClient(httpClient), config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, err
	}
	client := s3.NewFromConfig(settings, func(o *s3.Options) {
		// Servers other than Amazon's seldom have a DNS name for each bucket,
		// and many refuse its newer checksums.
		o.UsePathStyle = o.BaseEndpoint != nil && !options.VirtualHosted
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		o.HTTPSignerV4 = signerWithoutAcceptEncoding{o.HTTPSignerV4}
		o.Retryer = retry.NewStandard(func(r *retry.StandardOptions) {
			r.MaxAttempts, r.MaxBackoff, r.RateLimiter = maxAttempts, 3*time.Second, ratelimit.None
		})
	})
	return &S3{client: client, bucket: &bucket, prefix: asFolder(prefix), kmsKey: options.KMSKey}, nil
}

// signerWithoutAcceptEncoding leaves that header unsigned, because Google Cloud
// Storage and some proxies rewrite it before the signature is checked.
type signerWithoutAcceptEncoding struct{ s3.HTTPSignerV4 }

func (s signerWithoutAcceptEncoding) SignHTTP(ctx context.Context, credentials aws.Credentials, r *http.Request,
	payloadHash, service, region string, at time.Time, options ...func(*v4.SignerOptions)) error {
	r.Header.Del("Accept-Encoding")
	defer r.Header.Set("Accept-Encoding", "identity")
	return s.HTTPSignerV4.SignHTTP(ctx, credentials, r, payloadHash, service, region, at, options...)
}

func newHTTPClient(stall time.Duration) *awshttp.BuildableClient {
	return awshttp.NewBuildableClient().WithReadTimeout(0).WithTransportOptions(func(t *http.Transport) {
		t.MaxIdleConnsPerHost, t.MaxConnsPerHost = S3Width, S3Width
		dial := t.DialContext
		t.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dial(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return idleTimeoutConn{conn, stall}, nil
		}
	})
}

// idleTimeoutConn fails when nothing has moved either way for a time. The SDK's
// read timeout would also end an upload that is merely long.
type idleTimeoutConn struct {
	net.Conn
	limit time.Duration
}

func (c idleTimeoutConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.limit))
	return c.Conn.Read(p)
}

func (c idleTimeoutConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.limit))
	return c.Conn.Write(p)
}

// reply returns the status and header of the response that an error came from, if any.
func reply(err error) (status int, header http.Header) {
	if failed, ok := errors.AsType[*awshttp.ResponseError](err); ok && failed.Response != nil && failed.Response.Response != nil {
		return failed.Response.StatusCode, failed.Response.Header
	}
	return 0, nil
}

func status(err error) int {
	code, _ := reply(err)
	return code
}

// s3Error says in a line or two what the SDK says in a paragraph.
type s3Error struct {
	message string
	cause   error
}

func (e *s3Error) Error() string { return e.message }
func (e *s3Error) Unwrap() error { return e.cause }

func (s *S3) explain(doing, path string, err error) error {
	if err == nil {
		return nil
	}
	failure := func(format string, args ...any) error {
		return &s3Error{doing + " " + cmp.Or(path, "its files") + ": " + fmt.Sprintf(format, args...), err}
	}
	// The SDK gives this failure no type.
	if _, why, found := strings.Cut(err.Error(), "get identity: "); found {
		return failure("no AWS credentials\nSet AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. The AWS SDK says: %s", why)
	}
	refusal, refused := errors.AsType[smithy.APIError](err)
	if !refused {
		if failed, ok := errors.AsType[*url.Error](err); ok {
			return failure("%v\nCheck the network, AWS_REGION and AWS_ENDPOINT_URL.", failed.Err)
		}
		return failure("%v", err)
	}
	_, header := reply(err)
	code, region := refusal.ErrorCode(), header.Get("X-Amz-Bucket-Region")
	switch {
	case code == "NoSuchKey" || code == "NotFound" && doing != "listing":
		return marked{failure("no such file"), fs.ErrNotExist}
	case code == "NoSuchBucket":
		return failure("there is no bucket %s\nCreate it, or check its name and AWS_ENDPOINT_URL.", *s.bucket)
	case region != "" && region != s.client.Options().Region:
		return failure("the bucket is in region %s\nSet AWS_REGION=%[1]s.", region)
	case code == "InvalidObjectState":
		return marked{failure("it is in cold storage\nRestore it in S3 first."), ErrUnreadable}
	case code == "SignatureDoesNotMatch":
		return failure("%s: %s\nCheck the AWS credentials' secret key, and that no proxy rewrites the requests.", code, refusal.ErrorMessage())
	case status(err) == http.StatusForbidden:
		rights := "Reading needs s3:ListBucket and s3:GetObject; writing also s3:PutObject and s3:DeleteObject."
		if s.kmsKey != "" {
			rights += " The key in s3.kms_key needs kms:GenerateDataKey and kms:Decrypt."
		}
		return failure("%s: %s\nCheck the AWS credentials. %s", code, refusal.ErrorMessage(), rights)
	}
	return failure("%s: %s", code, refusal.ErrorMessage())
}
