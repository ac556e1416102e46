package analyze

import (
	"context"
	"slices"

	"kubesnap/analyze/internal/serve"
	"kubesnap/internal/archive"
)

// Of a cluster's snapshots, Serve offers the newest and those on each side of the chosen one.
const servedNewest, servedAround = 30, 5

// Serve offers the current snapshot and other recent ones as a read-only Kubernetes API, on the loopback
// interface, for as long as use runs. The kubeconfig that it is given holds the token, so keep it private.
func (s *Session) Serve(ctx context.Context, use func(kubeconfig []byte) error) error {
	current, err := s.current(ctx)
	if err != nil {
		return err
	}
	all, err := s.selector.List(ctx, current.Cluster)
	if err != nil {
		return err
	}
	at, isSnapshot := slices.BinarySearchFunc(all, current.Time, func(ref archive.Ref, time int64) int { return int(ref.Time - time) })
	if !isSnapshot {
		all = slices.Insert(slices.Clone(all), at, current.Ref())
	}
	var refs []archive.Ref
	for i, ref := range all {
		if i >= len(all)-servedNewest || max(i-at, at-i) <= servedAround {
			refs = append(refs, ref)
		}
	}
	server, err := serve.Start(ctx, s.engine.Archive(), current, refs)
	if err != nil {
		return err
	}
	defer server.Close()
	kubeconfig, err := server.Kubeconfig(append(s.selector.Namespaces, "")[0])
	if err != nil {
		return err
	}
	return use(kubeconfig)
}
