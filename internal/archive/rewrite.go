package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/go-json-experiment/json"

	"kubesnap/internal/archive/internal/store"
)

// Original is a snapshot as it was read in order to be rewritten.
type Original struct {
	*Manifest
	// UnknownField names a field that a later release wrote, which a rewrite would drop.
	UnknownField string
	version      store.Version
}

// Original is Manifest for a snapshot that Rewrite may then replace.
func (a *Archive) Original(ctx context.Context, ref Ref) (*Original, error) {
	held, text, err := a.loadWithText(ctx, ref)
	if errors.Is(held.fault, ErrGone) {
		return nil, ErrOvertaken
	}
	if err = cmp.Or(err, held.fault); err != nil {
		return nil, err
	}
	original := &Original{Manifest: held.manifest, version: held.version}
	var known struct {
		Manifest
		Checksum string `json:"checksum"`
	}
	err = json.Unmarshal(text, &known, json.RejectUnknownMembers(true))
	if unknown, ok := errors.AsType[*json.SemanticError](err); ok && errors.Is(err, json.ErrUnknownName) {
		original.UnknownField, err = unknown.JSONPointer.LastToken(), nil
	}
	return original, err
}

// OpenOriginal opens one of the snapshot's files, checked as by Verify. Unlike
// Fetch it leaves no copy on this machine, even if the process is killed.
func (a *Archive) OpenOriginal(ctx context.Context, original *Original, file File) (*os.File, error) {
	content, err := a.openChecked(ctx, file)
	if errors.Is(err, ErrGone) {
		if held, loadErr := a.load(ctx, original.Ref()); loadErr == nil && held.version != original.version {
			return nil, ErrOvertaken
		}
	}
	return content, err
}

// Rewrite is Commit in place of exactly that original. If the archive no longer
// holds it, the error is ErrOvertaken.
func (s *Staging) Rewrite(ctx context.Context, original *Original, m *Manifest) error {
	m.EarlierTags = slices.Concat(original.EarlierTags, tagsOf(original.Files))
	_, err := s.commit(ctx, m, func(_ context.Context, held slot, _ *Manifest) (CommitResult, error) {
		if held.version != original.version {
			return "", ErrOvertaken
		}
		return Replaced, nil
	})
	return err
}

// judgeCopy is judge, but of a snapshot and its rebuilt form it always keeps the rebuilt one.
func (a *Archive) judgeCopy(ctx context.Context, held slot, m *Manifest, replace bool) (CommitResult, error) {
	there := cmp.Or(held.manifest, held.damaged)
	switch {
	case there != nil && (m.isRebuiltFrom(there) || m.extends(there) && len(m.EarlierDigests) >= len(there.EarlierDigests)):
		return Replaced, nil
	case held.manifest != nil && there.extends(m):
		return Unchanged, nil
	case there == nil || !there.isRebuiltFrom(m):
		return a.judge(ctx, held, m, replace)
	}
	result, err := a.judge(ctx, held, there, false)
	if result == Repaired && there.Digest != m.Digest {
		return "", fmt.Errorf("%w of %s: it is damaged, but more was redacted from it than from this one\nRun 'kubesnap rebuild --redact' on this archive, then copy with --replace.", ErrConflict, m.Ref())
	}
	return result, err
}

// isRebuiltFrom reports whether m is the same capture as earlier, redacted further
// or with tables by later rules.
func (m *Manifest) isRebuiltFrom(earlier *Manifest) bool {
	asEarlier := *m
	asEarlier.Digest = earlier.Digest
	switch {
	case asEarlier.difference(earlier) != "":
		return false
	case m.Digest != earlier.Digest:
		return slices.Contains(m.EarlierDigests, earlier.Digest)
	case len(m.EarlierDigests) != len(earlier.EarlierDigests) && slices.Contains(slices.Concat(m.EarlierDigests, earlier.EarlierDigests), m.Digest):
		// A redaction that found nothing to remove lists the present digest.
		return len(m.EarlierDigests) > len(earlier.EarlierDigests)
	}
	return m.hasTablesOf(earlier) && !earlier.hasTablesOf(m)
}

// hasTablesOf reports whether m has each table and column of other, by the same or later rules.
func (m *Manifest) hasTablesOf(other *Manifest) bool {
	return !slices.ContainsFunc(other.Files, func(theirs File) bool {
		ours, ok := m.File(theirs.Table)
		return !ok || ours.Rules < theirs.Rules || slices.ContainsFunc(theirs.Columns, func(name string) bool { return !slices.Contains(ours.Columns, name) })
	})
}
