package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// S3 is a store under a prefix of a bucket.
type S3 struct {
	client *s3.Client
	bucket *string
	// prefix is empty or ends with a slash.
	prefix string
	kmsKey string

	conditionsProbe   sync.Once
	ignoresConditions atomic.Bool
	// sawVersioning is set by a reply that only a versioned bucket gives.
	sawVersioning atomic.Bool
	hasWarned     atomic.Bool
}

// ParseS3 splits s3://BUCKET/PREFIX. The prefix is taken as written, as the AWS
// command line does.
func ParseS3(location string) (bucket, prefix string, ok bool) {
	rest, ok := strings.CutPrefix(location, "s3://")
	bucket, prefix, _ = strings.Cut(rest, "/")
	return bucket, strings.Trim(prefix, "/"), ok && bucket != ""
}

// Under returns the store in one of this one's folders.
func (s *S3) Under(folder string) *S3 {
	return &S3{client: s.client, bucket: s.bucket, prefix: s.prefix + asFolder(folder), kmsKey: s.kmsKey}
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
