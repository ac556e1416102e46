package archive

import (
	"context"
	"strings"

	"kubesnap/internal/archive/internal/store"
)

// Root returns the archive's place from anywhere: an absolute path, or its s3:// URL.
func (a *Archive) Root() string {
	if a.remote() {
		return a.location
	}
	return a.local.Path("")
}

// HasFiles reports whether a table's folder holds a data file, listed in a
// manifest or not. It stops at the first.
func (a *Archive) HasFiles(ctx context.Context, table string) (bool, error) {
	found, err := a.holdsData(ctx, table)
	if err != nil {
		return false, a.cannot("read", err)
	}
	return found, nil
}

func (a *Archive) holdsData(ctx context.Context, dir string) (bool, error) {
	// One of the first few names nearly always leads to a file.
	for _, limit := range []int{8, store.All} {
		names, err := a.store.Names(ctx, dir, limit)
		if err != nil {
			return false, err
		}
		for _, name := range names {
			_, found := parseDataPath(dir + "/" + name)
			if strings.HasPrefix(name, clusterPrefix) || strings.HasPrefix(name, timePrefix) {
				found, err = a.holdsData(ctx, dir+"/"+name)
			}
			if found || err != nil {
				return found, err
			}
		}
		if len(names) < limit {
			break
		}
	}
	return false, nil
}
