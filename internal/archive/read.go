package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"kubesnap/internal/archive/internal/store"
)

// Manifest reads a snapshot's manifest. Its errors include ErrGone, DamageError
// and FutureError.
func (a *Archive) Manifest(ctx context.Context, ref Ref) (*Manifest, error) {
	held, err := a.load(ctx, ref)
	return held.manifest, cmp.Or(err, held.fault)
}

// Manifests reads many manifests at once, and fails if any cannot be read.
func (a *Archive) Manifests(ctx context.Context, refs []Ref) ([]*Manifest, error) {
	manifests, faults, err := a.ReadableManifests(ctx, refs)
	if err = cmp.Or(err, cmp.Or(faults...)); err != nil {
		return nil, err
	}
	return manifests, nil
}

// ReadableManifests is Manifests for callers that can go on without some. For
// each ref it returns a manifest, or nil and the reason, such as ErrGone, a
// DamageError or a FutureError. It fails only if the store does.
func (a *Archive) ReadableManifests(ctx context.Context, refs []Ref) (manifests []*Manifest, faults []error, err error) {
	versions, err := a.listVersions(ctx, refs)
	if err != nil {
		return nil, nil, err
	}
	if versions != nil {
		defer a.cache.Trim()
	}
	manifests, faults = make([]*Manifest, len(refs)), make([]error, len(refs))
	err = a.each(ctx, len(refs), func(ctx context.Context, i int) error {
		held, err := a.loadCached(ctx, refs[i], versions[refs[i].manifestPath()])
		manifests[i], faults[i] = held.manifest, held.fault
		return err
	})
	return manifests, faults, err
}

// listVersions asks S3 for the version of each manifest, a thousand to a request,
// when that is likely to save more requests than it costs.
func (a *Archive) listVersions(ctx context.Context, refs []Ref) (map[string]store.Version, error) {
	if !a.inBucket || len(refs) <= 4*a.width {
		return nil, nil
	}
	versions, listed := map[string]store.Version{}, map[string]bool{}
	for _, ref := range refs {
		if listed[ref.Cluster] {
			continue
		}
		listed[ref.Cluster] = true
		entries, err := a.store.Walk(ctx, manifestFolder(ref.Cluster))
		if err != nil {
			return nil, a.cannot("read", err)
		}
		for _, entry := range entries {
			versions[entry.Path] = entry.Version
		}
	}
	return versions, nil
}

// loadCached is load, by way of the cache if the manifest's version is known.
func (a *Archive) loadCached(ctx context.Context, ref Ref, version store.Version) (slot, error) {
	if version == store.Absent {
		return a.load(ctx, ref)
	}
	key := func(version store.Version) string {
		return a.location + "\n" + ref.manifestPath() + "\n" + string(version)
	}
	if data, ok := a.cache.Get(key(version)); ok {
		return newSlot(ref, data, version), nil
	}
	held, data, err := a.loadWithText(ctx, ref)
	if held.manifest != nil {
		a.cache.Put(key(held.version), data)
	}
	return held, err
}

// slot is what the store holds under a manifest's name: a manifest, or a fault.
type slot struct {
	manifest *Manifest
	fault    error
	version  store.Version
	// damaged is what can still be read of a damaged manifest. Only its name and paths are sure to be valid.
	damaged *Manifest
}

func newSlot(ref Ref, data []byte, version store.Version) slot {
	manifest, fault := decodeManifest(ref, data)
	if fault != nil {
		return slot{fault: fault, version: version, damaged: manifest}
	}
	return slot{manifest: manifest, version: version}
}

// understood reports whether the slot holds a manifest, or what is certainly
// none. Nothing else may be replaced or removed.
func (s slot) understood() bool { return s.fault == nil || IsDamage(s.fault) }

// load fails only if the store does.
func (a *Archive) load(ctx context.Context, ref Ref) (slot, error) {
	held, _, err := a.loadWithText(ctx, ref)
	return held, err
}

func (a *Archive) loadWithText(ctx context.Context, ref Ref) (slot, []byte, error) {
	data, version, err := a.store.Read(ctx, ref.manifestPath())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return slot{fault: fmt.Errorf("the snapshot of %s is %w from %s", ref, ErrGone, a.location)}, nil, nil
	case errors.Is(err, store.ErrUnreadable):
		return slot{fault: a.cannot("read", err)}, nil, nil
	case err != nil:
		return slot{}, nil, a.cannot("read", err)
	}
	return newSlot(ref, data, version), data, nil
}
