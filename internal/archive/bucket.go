package archive

import (
	"context"

	"kubesnap/internal/archive/internal/store"
)

// ExpireVersionsAdvice says how to make a versioned bucket delete removed files for good.
const ExpireVersionsAdvice = "If the bucket has no lifecycle rule with NoncurrentVersionExpiration and ExpiredObjectDeleteMarker, add one. " +
	"Never let a rule expire current versions."

// Versioned reports whether the archive is in a bucket that keeps removed and
// replaced files as noncurrent versions. Ask after reading or removing snapshots:
// without s3:GetBucketVersioning, only the replies to those requests tell.
func (a *Archive) Versioned(ctx context.Context) bool {
	bucket, ok := a.store.(*store.S3)
	return ok && bucket.Versioned(ctx)
}

// TakeWarnings returns what writes have shown to be wrong with the archive's server. It returns each warning once.
func (a *Archive) TakeWarnings() []string {
	if bucket, ok := a.store.(*store.S3); ok {
		return bucket.TakeWarnings()
	}
	return nil
}
