package archive

import (
	"context"
	"strings"

	"kubesnap/internal/archive/internal/store"
)

// Root returns the archive's absolute path, or its s3:// URL.
func (a *Archive) Root() string {
	if a.inBucket {
		return a.location
	}
	return a.local.Path("")
}

// HasFiles reports whether a table's folder holds a data file, listed in a
// manifest or not. It stops at the first.
func (a *Archive) HasFiles(ctx context.Context, folder string) (bool, error) {
	names, err := a.store.Names(ctx, folder, store.All)
	if err != nil {
		return false, a.cannot("read", err)
	}
	for _, name := range names {
		_, found := parseDataPath(folder + "/" + name)
		if strings.HasPrefix(name, clusterPrefix) || strings.HasPrefix(name, timePrefix) {
			found, err = a.HasFiles(ctx, folder+"/"+name)
		}
		if found || err != nil {
			return found, err
		}
	}
	return false, nil
}
