package archive

import (
	"context"

	"kubesnap/internal/archive/internal/store"
)

// ExpireVersionsAdvice says what makes a versioned bucket give up removed files.
const ExpireVersionsAdvice = "Give the bucket a lifecycle rule with NoncurrentVersionExpiration and ExpiredObjectDeleteMarker, " +
	"if it has none. Never let a rule expire current versions."

// Versioned reports whether the archive is in a bucket that keeps removed and
// replaced files as noncurrent versions. Ask after reading or removing snapshots:
// without s3:GetBucketVersioning, only the replies to those requests tell.
func (a *Archive) Versioned(ctx context.Context) bool {
	bucket, ok := a.store.(*store.S3)
	return ok && bucket.Versioned(ctx)
}
