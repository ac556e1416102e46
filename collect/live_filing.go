package collect

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"kubesnap/internal/archive"
	"kubesnap/internal/human"
)

// checkName refuses to start a cluster's history under a name that the kubeconfig
// gives to another server: to kubectl, --cluster chooses the server. Once the
// history has a uid, checkIdentity guards it.
func (r *liveRun) checkName(ctx context.Context) error {
	other := r.target.OtherServerNamed(r.Cluster)
	if other == "" || r.NewIdentity {
		return nil
	}
	known, err := newestManifest(ctx, r.archive, r.Cluster, func(m *archive.Manifest) bool {
		return m.ClusterUID != "" || m.Source == archive.SourceCollect
	})
	if err != nil || known != nil {
		return err
	}
	return fmt.Errorf("the cluster at %s would be saved as %s, but in the kubeconfig %[2]s is the cluster at %s\n"+
		"Choose the server with --context; --cluster only names it in the archive. If the name is right, give --new-identity once.",
		r.client.Server(), r.Cluster, other)
}

// checkIdentity refuses to mix two clusters under one name, which a changed
// current context would otherwise do without a word.
func (r *liveRun) checkIdentity(ctx context.Context, uid string) error {
	if uid == "" || r.NewIdentity {
		return nil
	}
	known, err := newestWithIdentity(ctx, r.archive, r.Cluster)
	if err != nil || known == nil || known.ClusterUID == uid {
		return err
	}
	return fmt.Errorf("%s is not the cluster that the archive knows as %s\n"+
		"Its kube-system namespace has the uid %s, but in the snapshot of %s it has %s.\n"+
		"Check --context, or choose another name with --cluster. If the cluster was rebuilt, give --new-identity once.",
		r.client.Server(), r.Cluster, uid, human.UTC(known.Time), known.ClusterUID)
}

func newestWithIdentity(ctx context.Context, a *archive.Archive, cluster string) (*archive.Manifest, error) {
	return newestManifest(ctx, a, cluster, func(m *archive.Manifest) bool { return m.ClusterUID != "" })
}

func newestManifest(ctx context.Context, a *archive.Archive, cluster string, matches func(*archive.Manifest) bool) (*archive.Manifest, error) {
	refs, err := a.List(ctx, cluster)
	if err != nil {
		return nil, err
	}
	// Nearly always the very newest matches.
	for _, ref := range slices.Backward(refs) {
		manifests, _, err := a.ReadableManifests(ctx, []archive.Ref{ref})
		if err != nil {
			return nil, err
		}
		if m := manifests[0]; m != nil && matches(m) {
			return m, nil
		}
	}
	return nil, nil
}

// commitInFreeSecond dates the snapshot a second later for as long as another
// run has taken its time. Unlike a dump, it could not be offered again.
func (r *liveRun) commitInFreeSecond(ctx context.Context, staging *archive.Staging, m *archive.Manifest) (archive.CommitResult, error) {
	for ; ; m.Time++ {
		// A snapshot dated in the future would not yet count as the newest.
		time.Sleep(min(time.Unix(m.Time, 0).Sub(r.hooks.Now()), time.Second))
		result, err := r.archive.Preview(ctx, m, false)
		if errors.Is(err, archive.ErrConflict) || err == nil && result != archive.Created {
			continue
		}
		r.hooks.BeforeCommit(ctx, m.Time)
		// A commit uses up its files even when it loses a race.
		spare, err := linkedCopy(ctx, r.archive, staging, m.Files)
		if err != nil {
			return staging.Commit(ctx, m, false)
		}
		result, err = spare.Commit(ctx, m, false)
		if !errors.Is(err, archive.ErrConflict) {
			return result, err
		}
	}
}

// linkedCopy fails on file systems that have no hard links.
func linkedCopy(ctx context.Context, a *archive.Archive, staging *archive.Staging, files []archive.File) (*archive.Staging, error) {
	spare, err := a.Stage(ctx)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if err := os.Link(filepath.Join(staging.Dir(), file.Path), filepath.Join(spare.Dir(), file.Path)); err != nil {
			spare.Discard()
			return nil, err
		}
	}
	return spare, nil
}
