package collect

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"path/filepath"
	"slices"

	"kubesnap/collect/internal/redact"
	"kubesnap/collect/internal/stored"
	"kubesnap/internal/archive"
)

// save commits the snapshot, or in a dry run says what that would do.
func (r *importRun) save(ctx context.Context, m *archive.Manifest) (archive.CommitResult, error) {
	// A commit that is refused discards the files that the comparison needs.
	result, err := r.archive.Preview(ctx, m, r.Replace)
	importedBefore := errors.Is(err, archive.ErrConflict)
	if importedBefore {
		result, err = r.previewAsImportedBefore(ctx, m, err)
	}
	switch {
	case err != nil || r.DryRun:
		return result, err
	case result == archive.Unchanged:
		held, err := r.archive.Manifest(ctx, m.Ref())
		if err == nil {
			*m = *held
		}
		return result, err
	case importedBefore:
		_, err = r.pass.staging.Commit(ctx, m, true)
		return result, err
	}
	return r.pass.staging.Commit(ctx, m, r.Replace)
}

// previewAsImportedBefore looks past what redaction and the list of kinds have
// changed since the stored snapshot was made. If it is of another dump, or is too
// damaged to tell, the conflict stands.
func (r *importRun) previewAsImportedBefore(ctx context.Context, m *archive.Manifest, conflict error) (archive.CommitResult, error) {
	held, err := r.archive.Manifest(ctx, m.Ref())
	same := err == nil && (held.Digest == m.Digest || slices.Contains(held.EarlierDigests, m.Digest))
	if err == nil && !same {
		same, err = r.hasSameObjects(ctx, held, m)
	}
	switch {
	case err != nil && !archive.IsDamage(err):
		return "", err
	case !same:
		return "", conflict
	}
	asBefore := *m
	asBefore.Digest = held.Digest
	// An empty list of a kind meant nothing to a release that did not know the kind.
	asBefore.Kinds = slices.DeleteFunc(slices.Clone(m.Kinds), func(kind archive.KindStatus) bool {
		_, known := held.Kind(kind.Group, kind.Kind)
		return !known && kind.Resource != "" && kind.Outcome == archive.Collected && kind.Objects == 0
	})
	// Nor did it record the files that it passed over.
	for i, kind := range asBefore.Kinds {
		if before, _ := held.Kind(kind.Group, kind.Kind); r.unreadFile(kind) != "" && before.Outcome == archive.Collected {
			asBefore.Kinds[i] = before
			r.warn("the snapshot of %s counts its %ss as complete; --replace records that they may not be", m.Ref(), kind.Kind)
		}
	}
	result, err := r.archive.Preview(ctx, &asBefore, false)
	if _, needed := redact.DescribeAgain(held.Redaction, r.Redaction); needed && result == archive.Unchanged && held.Digest != m.Digest {
		r.warn("the snapshot of %s was redacted by other rules or settings, and may hold what today's would remove; --replace redacts it anew", m.Ref())
	}
	return result, err
}

// hasSameObjects compares the dump's objects with the stored ones, redacted by today's rules.
func (r *importRun) hasSameObjects(ctx context.Context, held, m *archive.Manifest) (bool, error) {
	file, _ := m.File(stored.ObjectsTable)
	if heldFile, _ := held.File(stored.ObjectsTable); heldFile.Rows != file.Rows {
		return false, nil
	}
	nextOfDump, stop := iter.Pull2(stored.ObjectsInFile(ctx, filepath.Join(r.pass.dir, file.Path)))
	defer stop()
	// The order is nearly always the same, so that nothing waits here for long.
	unpaired := map[stored.ID][]byte{}
	takeFromDump := func(id stored.ID) ([]byte, error) {
		for unpaired[id] == nil {
			object, err, more := nextOfDump()
			if !more || err != nil {
				return nil, err
			}
			unpaired[object.ID] = object.JSON
		}
		defer delete(unpaired, id)
		return unpaired[id], nil
	}
	redactor := redact.New(r.Redaction)
	for object, err := range stored.Objects(ctx, r.archive, held) {
		if err != nil {
			return false, err
		}
		ofDump, err := takeFromDump(object.ID)
		if ofDump == nil {
			return false, err
		}
		again, err := redactor.Stored(object.JSON)
		if err != nil {
			return false, err
		}
		hasEarlierRules := held.Redaction.Rules < redact.RulesVersion || len(held.EarlierDigests) > 0
		if same := bytes.Equal(again, ofDump) || hasEarlierRules && redact.MatchesEarlier(again, ofDump); !same {
			return false, nil
		}
	}
	return true, nil
}
