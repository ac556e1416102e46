package engine

import (
	"context"
	"slices"
	"strings"

	"kubesnap/internal/archive"
)

// Scope is a set of snapshots, named by the prefix of a table.
type Scope string

// The scopes.
const (
	Current  Scope = "main"
	Baseline Scope = "baseline"
	History  Scope = "history"
)

// scopeOf returns the scope that a schema shows. Kugl's users write kubernetes.pods.
func scopeOf(schemaName string) (Scope, bool) {
	switch name := strings.ToLower(schemaName); name {
	case "main", "kubernetes":
		return Current, true
	case "baseline", "history":
		return Scope(name), true
	}
	return "", false
}

func (s Scope) label() string {
	return map[Scope]string{Current: "Snapshot", Baseline: "Baseline", History: "History"}[s]
}

// Manifests returns the snapshots of a scope, by cluster and then oldest first,
// and says on stderr which they are. Current and Baseline have one for each
// cluster. If there is none, the error is archive.ErrNoSnapshot or ErrEmpty.
func (e *Engine) Manifests(ctx context.Context, scope Scope) ([]*archive.Manifest, error) {
	chosen, err := e.aim.choose(ctx, scope)
	if err != nil {
		return nil, err
	}
	for _, note := range chosen.notes {
		e.Note("%s", note)
	}
	for _, warning := range chosen.warnings {
		e.Warn("%s", warning)
	}
	if scope != History {
		for _, manifest := range chosen.manifests {
			if manifest.Partial() {
				e.Warn("the snapshot of %s is partial: %s", describe(manifest), strings.Join(incompleteKinds(manifest), "; "))
			}
		}
	}
	return chosen.manifests, nil
}

// Refs returns every snapshot of the selected clusters, by cluster and then oldest
// first, whatever --since and --until say. It reads no manifest.
func (e *Engine) Refs(ctx context.Context) ([]archive.Ref, error) {
	lists, err := e.aim.selected(ctx, whole)
	return slices.Concat(lists...), err
}
