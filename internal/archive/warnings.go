package archive

import "kubesnap/internal/archive/internal/store"

// TakeWarnings returns what writes have shown to be wrong with the archive's
// server, without failing. Each warning is returned once.
func (a *Archive) TakeWarnings() []string {
	if bucket, ok := a.store.(*store.S3); ok {
		return bucket.TakeWarnings()
	}
	return nil
}
