package store

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net/http"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// Put implements Store.
func (s *S3) Put(ctx context.Context, path, localFile string) error {
	file, err := os.Open(localFile)
	if err != nil {
		return err
	}
	defer file.Close()
	upload := func(input s3.PutObjectInput) error {
		input.ContentType = aws.String("application/vnd.apache.parquet")
		return s.put(ctx, path, &input, file)
	}
	if err := upload(s3.PutObjectInput{}); err != nil {
		return err
	}
	s.conditionsProbe.Do(func() { s.probeConditions(upload) })
	return nil
}

// put sends the body's MD5, the one checksum that every S3 server verifies.
func (s *S3) put(ctx context.Context, path string, input *s3.PutObjectInput, content io.ReaderAt, options ...func(*s3.Options)) error {
	hash := md5.New()
	size, err := io.Copy(hash, io.NewSectionReader(content, 0, math.MaxInt64))
	if err != nil {
		return err
	}
	input.Bucket, input.Key, input.Body = s.bucket, s.key(path), io.NewSectionReader(content, 0, size)
	input.ContentMD5 = aws.String(base64.StdEncoding.EncodeToString(hash.Sum(nil)))
	if s.kmsKey != "" {
		input.ServerSideEncryption, input.SSEKMSKeyId = types.ServerSideEncryptionAwsKms, &s.kmsKey
	}
	written, err := s.client.PutObject(ctx, input, options...)
	if err == nil && s.kmsKey != "" && written.ServerSideEncryption != types.ServerSideEncryptionAwsKms {
		return fmt.Errorf("writing %s: the server did not encrypt it with SSE-KMS\nUse the bucket's own encryption, and remove s3.kms_key from the config file.", path)
	}
	return s.explain("writing", path, err)
}

// Swap implements Store.
func (s *S3) Swap(ctx context.Context, path string, data []byte, old Version) error {
	// An interruption waits for the answer, so that the outcome is known.
	ctx, cancel := afterGrace(ctx)
	defer cancel()
	// MinIO takes If-Match as true of a file that is gone, which would undo a prune.
	if old != Absent || s.ignoresConditions.Load() {
		if err := s.checkVersion(ctx, path, old); err != nil {
			return err
		}
	}
	var err error
	for _, etag := range etagSpellings(old) {
		err = s.putIf(ctx, path, data, old, etag)
		if !preconditionFailed(err) {
			return err
		}
		if err := s.checkVersion(ctx, path, old); err != nil {
			return err
		}
	}
	return fmt.Errorf("%w\nThe server refused the write although the file has not changed. %s", err, needsConditionalWrites)
}

const needsConditionalWrites = "kubesnap needs a server with conditional writes (If-None-Match and If-Match)."

func (s *S3) putIf(ctx context.Context, path string, data []byte, old Version, etag string) error {
	input := &s3.PutObjectInput{ContentType: aws.String("application/json"), IfMatch: &etag}
	if old == Absent {
		input.IfMatch, input.IfNoneMatch = nil, aws.String("*")
	}
	// inDoubt says that some attempt ended without a clear yes or no.
	inDoubt := false
	err := s.put(ctx, path, input, bytes.NewReader(data), func(o *s3.Options) {
		client := o.HTTPClient
		o.HTTPClient = smithyhttp.ClientDoFunc(func(request *http.Request) (*http.Response, error) {
			reply, err := client.Do(request)
			inDoubt = inDoubt || err != nil || !isRefusal(reply.StatusCode)
			return reply, err
		})
	})
	switch code := status(err); {
	case err == nil:
		return nil
	case inDoubt:
		// A retry after a lost reply is refused because of our own write.
		stored, current, readErr := s.Read(ctx, path)
		if readErr == nil && bytes.Equal(stored, data) {
			return nil
		}
		if readErr == nil && current != old {
			return ErrOvertaken
		}
		return fmt.Errorf("%w: %w", ErrUnsure, err)
	case code == http.StatusConflict || errors.Is(err, fs.ErrNotExist):
		return ErrChanged
	case code == http.StatusNotImplemented:
		return fmt.Errorf("%w\n%s", err, needsConditionalWrites)
	}
	return err
}

func isRefusal(code int) bool {
	return code >= 400 && code < 500 || code == http.StatusNotImplemented || code == http.StatusInsufficientStorage
}

// afterGrace returns a context that ends a few seconds after ctx does.
func afterGrace(ctx context.Context) (context.Context, func()) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(5*time.Second, cancel) })
	return later, func() { stop(); cancel() }
}
