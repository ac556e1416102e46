package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"kubesnap/internal/archive"
)

var errChanged = errors.New("a snapshot was replaced or pruned while it was being read\nRun the command again.")

// refresh reads the manifests once more, after a file was found gone. It reports
// false if a report would then mix figures from before and after.
func (a *aim) refresh(ctx context.Context) bool {
	if a.given {
		return a.rereadGiven(ctx)
	}
	before := a.chosen
	a.chosen = map[Scope]*chosen{}
	clear(a.lists)
	for _, scope := range []Scope{Current, Baseline} {
		if !a.answered || before[scope] == nil {
			continue
		}
		after, err := a.choose(ctx, scope)
		if err != nil || !slices.EqualFunc(before[scope].manifests, after.manifests, sameContent) {
			return false
		}
	}
	return true
}

func (a *aim) rereadGiven(ctx context.Context) bool {
	for _, chosen := range a.chosen {
		refs := make([]archive.Ref, len(chosen.manifests))
		for i, manifest := range chosen.manifests {
			refs[i] = manifest.Ref()
		}
		after, err := a.archive.Manifests(ctx, refs)
		if err != nil || !slices.EqualFunc(chosen.manifests, after, sameContent) {
			return false
		}
		chosen.manifests = after
	}
	return true
}

func sameContent(a, b *archive.Manifest) bool { return a.Time == b.Time && a.Digest == b.Digest }

// agreeWithOtherScopes keeps a snapshot that was replaced a moment ago from
// showing its old rows in pods and its new ones in history.pods.
func (a *aim) agreeWithOtherScopes(manifests []*archive.Manifest) {
	earlier := map[archive.Ref]*archive.Manifest{}
	for _, chosen := range a.chosen {
		for _, manifest := range chosen.manifests {
			earlier[manifest.Ref()] = manifest
		}
	}
	for i, manifest := range manifests {
		manifests[i] = cmp.Or(earlier[manifest.Ref()], manifest)
	}
}
