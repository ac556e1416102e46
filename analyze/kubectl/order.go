package kubectl

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/lists"
)

// InOrder returns what keep makes of each object that a search finds and the selector matches, in the order in which
// the API server lists them. Named objects stay as they were asked for, as in kubectl. Keep runs on every core at once.
func InOrder[T any](ctx context.Context, a *archive.Archive, m *archive.Manifest, search snapshot.Search, selector Selector, keep func(snapshot.Object) (T, error)) ([]T, error) {
	type keyed struct {
		place int
		// key is etcd's.
		key  string
		kept T
	}
	var all []keyed
	var lock sync.Mutex
	search.Parallel = true
	err := snapshot.Objects(ctx, a, m, search, func(o snapshot.Object) error {
		if !selector.Matches(o.JSON) {
			return nil
		}
		kept, err := keep(o)
		lock.Lock()
		defer lock.Unlock()
		all = append(all, keyed{slices.Index(search.Names, o.Name), o.Namespace + "/" + o.Name, kept})
		return err
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(all, func(a, b keyed) int { return cmp.Or(a.place-b.place, strings.Compare(a.key, b.key)) })
	return lists.Map(all, func(each keyed) T { return each.kept }), nil
}
