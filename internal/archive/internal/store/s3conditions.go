package store

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// etagSpellings returns what to send as If-Match, in turn. HTTP wants the
// quotes, but Ceph and DigitalOcean answer them with 412.
func etagSpellings(version Version) []string {
	return []string{string(version), strings.Trim(string(version), `"`)}
}

// preconditionFailed reports a 412 to a request that certainly had no effect.
func preconditionFailed(err error) bool {
	return status(err) == http.StatusPreconditionFailed && !errors.Is(err, ErrUnsure)
}

// checkVersion gives ErrChanged unless the file is at that version.
func (s *S3) checkVersion(ctx context.Context, path string, want Version) error {
	_, current, err := s.Read(ctx, path)
	if unlessMissing(err) != nil {
		return err
	}
	if current != want {
		return ErrChanged
	}
	return nil
}

// probeConditions uploads a stored file again, under conditions that are false.
// A server that ignores them ends up with the same bytes, so there is nothing to
// clean up. Put gives it the first upload to finish, which is a small one.
func (s *S3) probeConditions(upload func(s3.PutObjectInput) error) {
	const noSuchETag = `"00000000000000000000000000000000"`
	if upload(s3.PutObjectInput{IfNoneMatch: aws.String("*")}) == nil || upload(s3.PutObjectInput{IfMatch: aws.String(noSuchETag)}) == nil {
		s.ignoresConditions.Store(true)
	}
}

// TakeWarnings returns, once, the warning for a server that turned out to ignore conditions.
func (s *S3) TakeWarnings() []string {
	if !s.ignoresConditions.Load() || s.hasWarned.Swap(true) {
		return nil
	}
	return []string{"the server of bucket " + *s.bucket + " ignores conditional writes. If two snapshots of a cluster are written for the same second, one could be lost.\n" +
		"Let only one kubesnap at a time write each cluster."}
}
