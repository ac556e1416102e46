package store

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// RemoveIf implements Store. It compares before, since not every server heeds
// If-Match on a delete, and after, since the snapshot's files are removed next.
func (s *S3) RemoveIf(ctx context.Context, path string, old Version) error {
	if err := s.checkVersion(ctx, path, old); err != nil {
		return err
	}
	var err error
	for _, etag := range etagSpellings(old) {
		err = s.deleteObject(ctx, path, &etag)
		if status(err) == http.StatusNotImplemented {
			err = s.deleteObject(ctx, path, nil)
		}
		if err != nil && status(err) != http.StatusPreconditionFailed && status(err) != http.StatusConflict {
			return err
		}
		after := s.checkVersion(ctx, path, old)
		if err == nil && errors.Is(after, ErrChanged) {
			return nil
		} else if after != nil {
			return after
		}
	}
	if err == nil {
		return stillThere(path)
	}
	return fmt.Errorf("%w\nThe server refused although the file has not changed. %s", err, checkRetention)
}

// Remove implements Store.
func (s *S3) Remove(ctx context.Context, path string) error {
	err := s.deleteObject(ctx, path, nil)
	if err == nil {
		_, err = s.Size(ctx, path)
		if err == nil {
			err = stillThere(path)
		}
	}
	return unlessMissing(err)
}

const checkRetention = "Check the bucket's policy, and its retention or object lock."

func stillThere(path string) error {
	return fmt.Errorf("removing %s: the server reported no error, but the file is still there\n%s", path, checkRetention)
}

func (s *S3) deleteObject(ctx context.Context, path string, ifMatch *string) error {
	deleted, err := s.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: s.bucket, Key: s.key(path), IfMatch: ifMatch})
	if err == nil && aws.ToBool(deleted.DeleteMarker) {
		s.sawVersioning.Store(true)
	}
	return unlessMissing(s.explain("removing", path, err))
}

// Versioned reports whether the bucket keeps what is removed from it. Where the
// bucket's settings may not be read, the reads and deletes so far tell.
func (s *S3) Versioned(ctx context.Context) bool {
	if s.sawVersioning.Load() {
		return true
	}
	settings, err := s.client.GetBucketVersioning(ctx, &s3.GetBucketVersioningInput{Bucket: s.bucket})
	// Suspending it leaves the versions that were written before.
	return err == nil && (settings.Status == types.BucketVersioningStatusEnabled || settings.Status == types.BucketVersioningStatusSuspended)
}
