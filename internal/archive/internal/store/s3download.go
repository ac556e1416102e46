package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// download is an object's body. The SDK retries a request, but not a body that
// is cut short, so download carries on from where the cut came.
type download struct {
	io.ReadCloser
	resume func(offset int64) (io.ReadCloser, error)
	// size is -1 if the server did not give it.
	size, offset int64
	version      Version
	cuts         int
}

func (s *S3) get(ctx context.Context, path string) (*download, error) {
	object, err := s.client.GetObject(ctx, &s3.GetObjectInput{Bucket: s.bucket, Key: s.key(path)})
	if err != nil {
		return nil, s.explain("reading", path, err)
	}
	if id := aws.ToString(object.VersionId); id != "" && id != "null" {
		s.sawVersioning.Store(true)
	}
	d := &download{ReadCloser: object.Body, size: -1, version: Version(aws.ToString(object.ETag))}
	if object.ContentLength != nil {
		d.size = *object.ContentLength
	}
	d.resume = func(offset int64) (io.ReadCloser, error) {
		rest, err := s.client.GetObject(ctx, &s3.GetObjectInput{Bucket: s.bucket, Key: s.key(path), Range: aws.String(fmt.Sprintf("bytes=%d-", offset))})
		err = s.explain("reading", path, err)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, marked{err, ErrChanged}
		} else if err != nil {
			return nil, err
		}
		// Comparing here works whatever the server makes of If-Match.
		if Version(aws.ToString(rest.ETag)) != d.version {
			_ = rest.Body.Close()
			return nil, fmt.Errorf("reading %s: %w", path, ErrChanged)
		}
		return rest.Body, nil
	}
	return d, nil
}

func (d *download) Read(p []byte) (int, error) {
	n, err := d.ReadCloser.Read(p)
	d.offset += int64(n)
	if err == nil || errors.Is(err, io.EOF) {
		return n, err
	}
	d.cuts++
	if d.cuts == maxAttempts {
		return n, err
	}
	rest, err := d.resume(d.offset)
	if err != nil {
		return n, err
	}
	_ = d.ReadCloser.Close()
	d.ReadCloser = rest
	return n, nil
}
