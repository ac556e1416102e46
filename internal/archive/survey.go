package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"kubesnap/internal/archive/internal/store"
)

// Inspection is the state in which a snapshot was found.
type Inspection struct {
	Ref
	// Manifest is nil if it cannot be read.
	Manifest *Manifest
	// Faults holds what is wrong with the manifest, or with each file.
	Faults  []error
	version store.Version
}

// Complete reports whether the snapshot is neither damaged nor partial.
func (i Inspection) Complete() bool { return len(i.Faults) == 0 && !i.Manifest.Partial() }

// Bytes returns the snapshot's size, or 0 if its manifest cannot be read.
func (i Inspection) Bytes() int64 {
	if i.Manifest == nil {
		return 0
	}
	return i.Manifest.Bytes()
}

// Leftover is something that kubesnap wrote and no snapshot needs: it is from a
// crash, or from a write that is still under way.
type Leftover struct {
	// Ref is the snapshot that it was meant for; zero for a staging folder.
	Ref     Ref
	Path    string
	Bytes   int64
	Written time.Time
	// Due says that it is old enough to be swept.
	Due bool
}

func (l Leftover) isData() bool { return l.Ref != Ref{} }

// Survey is what an archive was found to hold, each list in order.
type Survey struct {
	Snapshots []Inspection
	Leftovers []Leftover
	// Orphans are not among the Leftovers.
	Orphans []Orphans
}

// survey checks the manifests and file sizes of one cluster, or with "" of all.
func (a *Archive) survey(ctx context.Context, cluster string) (*Survey, error) {
	// Files are listed before manifests are, so that a snapshot committed between
	// the two does not have its files taken for leftovers.
	stored, err := a.storedFiles(ctx, cluster)
	if err != nil {
		return nil, a.cannot("read", err)
	}
	list := a.ListAll
	if cluster != "" && slices.ContainsFunc(slices.Collect(maps.Values(stored)), Leftover.isData) {
		list = a.List // The cluster exists, even if it has lost every manifest.
	}
	refs, err := list(ctx, cluster)
	if err != nil {
		return nil, err
	}
	snapshots, err := a.inspectAll(ctx, refs, func(ctx context.Context, file File) error {
		if entry, ok := stored[file.Path]; ok {
			return file.hasSize(entry.Bytes)
		}
		return a.checkSize(ctx, file)
	})
	if err != nil {
		return nil, err
	}
	files := unlisted(stored, snapshots)
	if _, orphans := separateOrphans(files, refs); len(orphans) > 0 {
		// A prune may have removed their snapshots since the files were listed.
		if stored, err = a.storedFiles(ctx, cluster); err != nil {
			return nil, a.cannot("read", err)
		}
		files = slices.DeleteFunc(files, func(file Leftover) bool { return stored[file.Path].Path == "" })
	}
	leftovers, orphans := separateOrphans(files, refs)
	return &Survey{snapshots, leftovers, orphans}, nil
}

// ListAll is List for one cluster that must exist, or with "" for all in turn.
func (a *Archive) ListAll(ctx context.Context, cluster string) ([]Ref, error) {
	clusters, err := a.Clusters(ctx)
	if err != nil {
		return nil, err
	}
	if cluster != "" {
		if !slices.Contains(clusters, cluster) {
			return nil, fmt.Errorf("the archive %s has no cluster %q\nIt has: %s.", a.location, cluster, cmp.Or(strings.Join(clusters, ", "), "none"))
		}
		clusters = []string{cluster}
	}
	var all []Ref
	for _, name := range clusters {
		refs, err := a.List(ctx, name)
		if err != nil {
			return nil, err
		}
		all = append(all, refs...)
	}
	return all, nil
}

// mustExist keeps a mistyped location from passing as an archive in good order.
func (a *Archive) mustExist(ctx context.Context) error {
	names, err := a.store.Names(ctx, "", 1)
	if err != nil {
		return a.cannot("read", err)
	}
	if len(names) > 0 {
		return nil
	}
	if _, err := os.Stat(a.local.Path("")); err == nil && !a.remote() {
		return nil
	}
	return fmt.Errorf("there is no archive at %s\nCheck --archive, or start one with 'kubesnap collect' or 'kubesnap import'.", a.location)
}

// storedFiles finds, by path, everything but manifests that kubesnap has written.
// It enters only folders that are laid out as kubesnap's are.
func (a *Archive) storedFiles(ctx context.Context, cluster string) (map[string]Leftover, error) {
	tops, err := a.store.Names(ctx, "", store.All)
	if err != nil {
		return nil, err
	}
	found := make([][]store.Entry, len(tops))
	err = a.each(ctx, len(tops), func(ctx context.Context, i int) (err error) {
		if isTableName(tops[i]) || tops[i] == manifestsDir {
			found[i], err = a.walkTable(ctx, tops[i], cluster)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	stored := map[string]Leftover{}
	add := func(ref Ref, entry store.Entry) {
		stored[entry.Path] = Leftover{ref, entry.Path, entry.Bytes, entry.Written, a.due(entry)}
	}
	for _, entry := range slices.Concat(found...) {
		if ref, ok := parseDataPath(entry.Path); ok {
			add(ref, entry)
		} else if target, ok := store.DraftOf(entry.Path); ok && isManifestPath(target) {
			add(Ref{}, entry)
		}
	}
	if !a.remote() {
		temps, err := a.local.Temps(ctx)
		for _, temp := range temps {
			add(Ref{}, temp)
		}
		return stored, err
	}
	return stored, nil
}

func (a *Archive) walkTable(ctx context.Context, table, cluster string) ([]store.Entry, error) {
	folders, err := a.store.Names(ctx, table, store.All)
	if errors.Is(err, os.ErrPermission) {
		// It may be someone else's. If it is ours, each snapshot's check will say so.
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var entries []store.Entry
	for _, folder := range folders {
		if name, ok := parseClusterFolder(folder); ok && (cluster == "" || name == cluster) {
			below, err := a.store.Walk(ctx, path.Join(table, folder))
			if err != nil {
				return nil, err
			}
			entries = append(entries, below...)
		}
	}
	return entries, nil
}

func (a *Archive) due(entry store.Entry) bool { return a.now().Sub(entry.Written) > sweepAge }

// unlisted returns the stored files that no manifest lists, and that none which
// is damaged or cannot be read might be meant to list.
func unlisted(stored map[string]Leftover, snapshots []Inspection) []Leftover {
	doubtful, newerFormat := map[Ref]bool{}, map[string]bool{}
	for _, snapshot := range snapshots {
		if snapshot.Manifest != nil {
			for _, file := range snapshot.Manifest.Files {
				delete(stored, file.Path)
			}
			// A file seems to be missing when the manifest's name for it is damaged.
			if errors.Is(errors.Join(snapshot.Faults...), ErrGone) {
				doubtful[snapshot.Ref] = true
			}
			continue
		}
		doubtful[snapshot.Ref] = true
		if misnamed, ok := errors.AsType[*misnamedError](snapshot.Faults[0]); ok {
			doubtful[misnamed.describes] = true
		}
		if _, ok := errors.AsType[*FutureError](snapshot.Faults[0]); ok {
			newerFormat[snapshot.Cluster] = true
		}
	}
	var leftovers []Leftover
	for _, file := range stored {
		if !file.isData() || !doubtful[file.Ref] && !newerFormat[file.Ref.Cluster] {
			leftovers = append(leftovers, file)
		}
	}
	slices.SortFunc(leftovers, func(a, b Leftover) int { return strings.Compare(a.Path, b.Path) })
	return leftovers
}

type fileCheck func(context.Context, File) error

// inspectAll leaves out snapshots that were removed after they were listed.
func (a *Archive) inspectAll(ctx context.Context, refs []Ref, check fileCheck) ([]Inspection, error) {
	snapshots := make([]Inspection, len(refs))
	err := a.each(ctx, len(refs), func(ctx context.Context, i int) (err error) {
		snapshots[i], err = a.inspect(ctx, refs[i], check)
		return err
	})
	return slices.DeleteFunc(snapshots, func(i Inspection) bool { return i.Ref == Ref{} }), err
}

// inspect believes a fault only if the manifest is the same afterwards: files go
// missing harmlessly when a snapshot is replaced or pruned meanwhile.
func (a *Archive) inspect(ctx context.Context, ref Ref, check fileCheck) (Inspection, error) {
	var found Inspection
	for {
		held, err := a.load(ctx, ref)
		switch {
		case err != nil || errors.Is(held.fault, ErrGone):
			return Inspection{}, err
		case held.fault != nil:
			return Inspection{ref, nil, []error{held.fault}, held.version}, nil
		case held.version == found.version:
			return found, nil
		}
		found = Inspection{ref, held.manifest, nil, held.version}
		for _, file := range held.manifest.Files {
			if err := check(ctx, file); IsDamage(err) || errors.Is(err, store.ErrUnreadable) {
				found.Faults = append(found.Faults, err)
			} else if err != nil {
				return Inspection{}, err
			}
		}
		if len(found.Faults) == 0 {
			return found, nil
		}
	}
}
