package archive

import (
	"errors"
	"syscall"
)

// FreeBytes returns the room that is left on the disk of an archive in a folder. It is false for a bucket.
func (a *Archive) FreeBytes() (int64, bool) {
	var disk syscall.Statfs_t
	// Some network file systems report a size of zero.
	if a.inBucket || syscall.Statfs(a.local.Path(""), &disk) != nil || disk.Blocks == 0 {
		return 0, false
	}
	return int64(disk.Bavail * uint64(disk.Bsize)), true
}

// IsDiskFull reports whether an error comes from a full disk, or from a quota.
func IsDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
