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
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// S3 is a store under a prefix of a bucket.
type S3 struct {
	client *s3.Client
	bucket *string
	// prefix is empty or ends with a slash.
	prefix string
}

// ParseS3 splits s3://BUCKET/PREFIX. The prefix is taken as written, as the AWS
// command line does.
func ParseS3(location string) (bucket, prefix string, ok bool) {
	rest, ok := strings.CutPrefix(location, "s3://")
	bucket, prefix, _ = strings.Cut(rest, "/")
	return bucket, strings.Trim(prefix, "/"), ok && bucket != ""
}

func (s *S3) key(path string) *string { return aws.String(s.prefix + path) }

func asFolder(dir string) string {
	if dir == "" {
		return ""
	}
	return dir + "/"
}

// Names implements Store.
func (s *S3) Names(ctx context.Context, dir string, limit int) ([]string, error) {
	return s.names(ctx, dir, limit, nil)
}

// NamesAfter returns the names in a folder that sort after the given one.
func (s *S3) NamesAfter(ctx context.Context, dir, name string) ([]string, error) {
	return s.names(ctx, dir, All, s.key(asFolder(dir)+name))
}

func (s *S3) names(ctx context.Context, dir string, limit int, after *string) ([]string, error) {
	input := &s3.ListObjectsV2Input{Bucket: s.bucket, Prefix: s.key(asFolder(dir)), Delimiter: aws.String("/"), StartAfter: after}
	if limit != All {
		input.MaxKeys = aws.Int32(int32(limit))
	}
	var names []string
	add := func(key *string) {
		// Consoles make an empty object to stand for a folder.
		if name := strings.TrimSuffix(strings.TrimPrefix(aws.ToString(key), *input.Prefix), "/"); name != "" {
			names = append(names, name)
		}
	}
	for pages := s3.NewListObjectsV2Paginator(s.client, input); pages.HasMorePages() && (limit == All || len(names) < limit); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, s.explain("listing", dir, err)
		}
		for _, object := range page.Contents {
			add(object.Key)
		}
		for _, folder := range page.CommonPrefixes {
			add(folder.Prefix)
		}
	}
	return names, nil
}

// Walk implements Store.
func (s *S3) Walk(ctx context.Context, dir string) ([]Entry, error) {
	input := &s3.ListObjectsV2Input{Bucket: s.bucket, Prefix: s.key(asFolder(dir))}
	var entries []Entry
	for pages := s3.NewListObjectsV2Paginator(s.client, input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, s.explain("listing", dir, err)
		}
		for _, object := range page.Contents {
			// A file of unknown age counts as new, which keeps it from the sweep.
			written := time.Now()
			if object.LastModified != nil {
				written = *object.LastModified
			}
			entries = append(entries, Entry{
				Path: strings.TrimPrefix(aws.ToString(object.Key), s.prefix), Bytes: aws.ToInt64(object.Size),
				Written: written, Version: Version(aws.ToString(object.ETag)),
			})
		}
	}
	return entries, nil
}

// Size implements Store.
func (s *S3) Size(ctx context.Context, path string) (int64, error) {
	head, err := s.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: s.bucket, Key: s.key(path)})
	if err != nil {
		return 0, s.explain("reading", path, err)
	}
	return aws.ToInt64(head.ContentLength), nil
}

// Open implements Store.
func (s *S3) Open(ctx context.Context, path string) (io.ReadCloser, error) {
	body, err := s.get(ctx, path)
	if err != nil {
		return nil, err
	}
	return body, nil
}

// Read implements Store.
func (s *S3) Read(ctx context.Context, path string) ([]byte, Version, error) {
	for attempt := 1; ; attempt++ {
		body, err := s.get(ctx, path)
		if err != nil {
			return nil, Absent, err
		}
		data, err := readSmall(path, body, body.size)
		_ = body.Close()
		if errors.Is(err, ErrChanged) && attempt < maxAttempts {
			continue
		} else if err != nil {
			return nil, Absent, err
		}
		if body.version == Absent {
			return nil, Absent, fmt.Errorf("reading %s: the server sent no ETag", path)
		}
		return data, body.version, nil
	}
}

// Put implements Store.
func (s *S3) Put(ctx context.Context, path, localFile string) error {
	file, err := os.Open(localFile)
	if err != nil {
		return err
	}
	defer file.Close()
	return s.put(ctx, path, &s3.PutObjectInput{ContentType: aws.String("application/vnd.apache.parquet")}, file)
}

// put sends the body's MD5, the one checksum that every S3 server verifies.
func (s *S3) put(ctx context.Context, path string, input *s3.PutObjectInput, body io.ReadSeeker, options ...func(*s3.Options)) error {
	hash := md5.New()
	if _, err := io.Copy(hash, body); err != nil {
		return err
	}
	if _, err := body.Seek(0, io.SeekStart); err != nil {
		return err
	}
	input.Bucket, input.Key, input.Body = s.bucket, s.key(path), body
	input.ContentMD5 = aws.String(base64.StdEncoding.EncodeToString(hash.Sum(nil)))
	_, err := s.client.PutObject(ctx, input, options...)
	return s.explain("writing", path, err)
}

// Swap implements Store.
func (s *S3) Swap(ctx context.Context, path string, data []byte, old Version) error {
	input := &s3.PutObjectInput{ContentType: aws.String("application/json"), IfMatch: aws.String(string(old))}
	if old == Absent {
		input.IfMatch, input.IfNoneMatch = nil, aws.String("*")
	}
	// An interruption waits for the answer, so that the outcome is known.
	ctx, cancel := afterGrace(ctx)
	defer cancel()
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
	case code == http.StatusPreconditionFailed || code == http.StatusConflict || errors.Is(err, fs.ErrNotExist):
		return ErrChanged
	case code == http.StatusNotImplemented:
		return fmt.Errorf("%w\nkubesnap needs a server with conditional writes (If-None-Match and If-Match).", err)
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

// RemoveIf implements Store. It compares first, since not every server heeds
// If-Match on a delete.
func (s *S3) RemoveIf(ctx context.Context, path string, old Version) error {
	_, current, err := s.Read(ctx, path)
	if unlessMissing(err) != nil {
		return err
	}
	if current != old {
		return ErrChanged
	}
	_, err = s.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: s.bucket, Key: s.key(path), IfMatch: aws.String(string(old))})
	switch status(err) {
	case http.StatusPreconditionFailed, http.StatusConflict:
		return ErrChanged
	case http.StatusNotImplemented:
		return s.Remove(ctx, path)
	}
	return unlessMissing(s.explain("removing", path, err))
}

// Remove implements Store.
func (s *S3) Remove(ctx context.Context, path string) error {
	_, err := s.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: s.bucket, Key: s.key(path)})
	return unlessMissing(s.explain("removing", path, err))
}
