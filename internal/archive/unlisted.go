package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"kubesnap/internal/archive/internal/store"
)

// UnlistedFile is a file or a staging folder that kubesnap wrote, and that no manifest lists.
// It is a leftover if it is known to come from an unfinished write or removal, and otherwise an orphan.
type UnlistedFile struct {
	// Ref is the snapshot that a data file belongs to, and is zero for anything else.
	Ref     Ref
	Path    string
	Bytes   int64
	Written time.Time
	// Due says that it is old enough to be swept.
	Due bool
	// abandoned says that no running process can need it, however new it is.
	abandoned bool
}

func (f UnlistedFile) isData() bool { return f.Ref != Ref{} }

func (f UnlistedFile) set() fileSet { return fileSet{f.Ref, tagOf(f.Path)} }

func (a *Archive) unlistedFile(ref Ref, entry store.Entry) UnlistedFile {
	return UnlistedFile{ref, entry.Path, entry.Bytes, entry.Written, a.now().Sub(entry.Written) > sweepAge, entry.Abandoned}
}

// dataFiles finds, by path, the data files of one cluster, or with "" of all.
// It enters only folders that are laid out as kubesnap's are.
func (a *Archive) dataFiles(ctx context.Context, cluster string) (map[string]UnlistedFile, error) {
	tables, err := a.store.Names(ctx, "", store.All)
	if err != nil {
		return nil, a.cannot("read", err)
	}
	found := make([][]store.Entry, len(tables))
	err = a.each(ctx, len(tables), func(ctx context.Context, i int) (err error) {
		if isTableName(tables[i]) {
			found[i], err = a.walkClusters(ctx, tables[i], cluster)
		}
		return err
	})
	files := map[string]UnlistedFile{}
	for _, entry := range slices.Concat(found...) {
		if ref, ok := parseDataPath(entry.Path); ok {
			files[entry.Path] = a.unlistedFile(ref, entry)
		}
	}
	return files, err
}

func (a *Archive) walkClusters(ctx context.Context, top, cluster string) ([]store.Entry, error) {
	folders, err := a.store.Names(ctx, top, store.All)
	if errors.Is(err, os.ErrPermission) {
		// It may be someone else's. If it is ours, each snapshot's check will say so.
		return nil, nil
	} else if err != nil {
		return nil, a.cannot("read", err)
	}
	var entries []store.Entry
	for _, folder := range folders {
		if name, ok := parseClusterFolder(folder); ok && (cluster == "" || name == cluster) {
			below, err := a.store.Walk(ctx, path.Join(top, folder))
			if err != nil {
				return nil, a.cannot("read", err)
			}
			entries = append(entries, below...)
		}
	}
	return entries, nil
}

// workInProgress is what writes and removals have beside their data files while they run, or after they were killed.
type workInProgress struct {
	// markers has those of each set of files.
	markers map[fileSet][]UnlistedFile
	// others are drafts, emptied markers, and the staging folders in the archive.
	others []UnlistedFile
}

func (a *Archive) workInProgress(ctx context.Context, cluster string) (workInProgress, error) {
	work := workInProgress{markers: map[fileSet][]UnlistedFile{}}
	entries, err := a.walkClusters(ctx, manifestsDir, cluster)
	if err != nil {
		return work, err
	}
	stagings, err := a.local.Temps(ctx)
	if err != nil && !a.inBucket {
		return work, a.cannot("read", err)
	}
	isAbandoned := map[string]bool{}
	for _, staging := range stagings {
		isAbandoned[store.TempID(staging.Path)] = staging.Abandoned
		if !a.inBucket {
			work.others = append(work.others, a.unlistedFile(Ref{}, staging))
		}
	}
	for _, entry := range entries {
		target, isDraft := store.DraftOf(entry.Path)
		_, ofManifest := parseManifestPath(target)
		m, ofMarker := parseMarkerPath(target)
		switch {
		case ofMarker && !isDraft && entry.Bytes > 0:
			entry.Abandoned = m.staging == "" || isAbandoned[m.staging]
			work.markers[m.fileSet] = append(work.markers[m.fileSet], a.unlistedFile(Ref{}, entry))
		case ofMarker || ofManifest && isDraft:
			entry.Abandoned = !isDraft
			work.others = append(work.others, a.unlistedFile(Ref{}, entry))
		}
	}
	return work, nil
}

// sortUnlisted divides what no manifest lists into leftovers and orphans. Files that a
// damaged or unreadable manifest might be meant to list are neither.
func sortUnlisted(files map[string]UnlistedFile, work workInProgress, snapshots []Inspection) (leftovers, orphans []UnlistedFile) {
	listed, replaced := map[fileSet]bool{}, map[fileSet]bool{}
	doubtful, hasLaterFormat := map[Ref]bool{}, map[string]bool{}
	for _, snapshot := range snapshots {
		faults := errors.Join(snapshot.Faults...)
		// A file seems to be missing when the manifest's name for it is damaged.
		doubtful[snapshot.Ref] = doubtful[snapshot.Ref] || snapshot.Manifest == nil || errors.Is(faults, ErrGone)
		if misnamed, ok := errors.AsType[*misnamedError](faults); ok {
			doubtful[misnamed.describes] = true
		}
		if _, ok := errors.AsType[*FutureError](faults); ok {
			hasLaterFormat[snapshot.Cluster] = true
		}
		if snapshot.Manifest == nil {
			continue
		}
		for _, file := range snapshot.Manifest.Files {
			delete(files, file.Path)
			listed[fileSet{snapshot.Ref, tagOf(file.Path)}] = true
		}
		for _, tag := range snapshot.Manifest.EarlierTags {
			replaced[fileSet{snapshot.Ref, tag}] = true
		}
	}
	hasYoungFile, hasWriter := map[fileSet]bool{}, map[fileSet]bool{}
	for set, markers := range work.markers {
		hasWriter[set] = slices.ContainsFunc(markers, func(m UnlistedFile) bool { return !m.abandoned })
	}
	for _, file := range files {
		switch set := file.set(); {
		case doubtful[file.Ref] || hasLaterFormat[file.Ref.Cluster]:
		case replaced[set] || work.markers[set] != nil:
			file.abandoned = !hasWriter[set]
			hasYoungFile[set] = hasYoungFile[set] || !file.Due
			leftovers = append(leftovers, file)
		default:
			orphans = append(orphans, file)
		}
	}
	leftovers = append(leftovers, work.others...)
	for set, markers := range work.markers {
		for _, m := range markers {
			// A marker must outlast its files. That of a committed write has done its job.
			parsed, _ := parseMarkerPath(m.Path)
			m.Due = m.Due && !hasYoungFile[set] || listed[set] && parsed.staging != ""
			leftovers = append(leftovers, m)
		}
	}
	byPath := func(a, b UnlistedFile) int { return strings.Compare(a.Path, b.Path) }
	slices.SortFunc(leftovers, byPath)
	slices.SortFunc(orphans, byPath)
	return leftovers, orphans
}

// confirmOrphans drops the files of snapshots that a prune began to remove after the markers were listed.
// Such files either have a marker by now or, when the files are listed after that, are gone.
func (a *Archive) confirmOrphans(ctx context.Context, cluster string, orphans []UnlistedFile) ([]UnlistedFile, error) {
	if len(orphans) == 0 {
		return nil, nil
	}
	work, err := a.workInProgress(ctx, cluster)
	if err != nil {
		return nil, err
	}
	files, err := a.dataFiles(ctx, cluster)
	return slices.DeleteFunc(orphans, func(file UnlistedFile) bool { return work.markers[file.set()] != nil || files[file.Path].Path == "" }), err
}

// sweep removes data files first, so that their markers and staging folders explain them for as long as they exist.
func (a *Archive) sweep(ctx context.Context, files []UnlistedFile) error {
	for _, isData := range []bool{true, false} {
		err := a.each(ctx, len(files), func(ctx context.Context, i int) error {
			if files[i].isData() != isData {
				return nil
			}
			return a.store.Remove(ctx, files[i].Path)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// sweepTempFolder removes the staging folders that killed writers to S3 left on this machine, where prune may never run.
func (a *Archive) sweepTempFolder(ctx context.Context, evenIfNew bool) error {
	stagings, err := a.local.Temps(ctx)
	for _, staging := range stagings {
		if a.unlistedFile(Ref{}, staging).Due || evenIfNew && staging.Abandoned {
			err = errors.Join(err, a.local.Remove(ctx, staging.Path))
		}
	}
	return err
}

// Purge removes the leftovers of one cluster, or with "" of all, without waiting a day for those
// whose writer is known to be dead. It covers the journal and usage too. It returns what may still hold
// data: orphans, and the files of writers that are running or that ran on another machine.
func (a *Archive) Purge(ctx context.Context, cluster string) (remaining []UnlistedFile, err error) {
	surveys, err := a.surveyAll(ctx, cluster)
	if err != nil {
		return nil, err
	}
	for _, survey := range surveys {
		var unneeded []UnlistedFile
		kept := survey.Orphans
		for _, file := range survey.Leftovers {
			if file.Due || file.abandoned {
				unneeded = append(unneeded, file)
			} else if file.isData() || store.TempID(file.Path) != "" && file.Bytes > 0 {
				// A writer that is killed as it starts or ends leaves an empty staging folder, which names no machine.
				kept = append(kept, file)
			}
		}
		for _, file := range kept {
			file.Path = path.Join(survey.Archive.folder, file.Path)
			remaining = append(remaining, file)
		}
		err = cmp.Or(err, survey.Archive.sweep(ctx, unneeded))
	}
	if err == nil && a.inBucket {
		err = a.sweepTempFolder(ctx, true)
	}
	if err != nil {
		err = fmt.Errorf("the rebuilt snapshots are in place, but %w: %w", ErrOldFilesRemain, err)
	}
	return remaining, err
}
