package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path"
	"regexp"
	"slices"

	"kubesnap/internal/archive/internal/store"
)

// A marker is a small file that exists while a snapshot's data files are being added or removed.
// It is the evidence that lets a sweep delete them if no manifest lists them. Data files with
// neither a manifest nor a marker may be all that is left of a snapshot, so they are orphans.
type marker struct {
	fileSet
	// staging is the ID of the writer's staging folder, or "" in the marker of a removal.
	staging string
}

// fileSet names the data files of one write.
type fileSet struct {
	Ref
	tag string
}

const markerText = "kubesnap is adding or removing these files. If it was killed, 'kubesnap prune' will clean up.\n"

// The leading dot hides a marker from Hive and Trino, which read every other file in the folder.
var markerName = regexp.MustCompile(`^\.(\w+)-([0-9a-f]{8})\.(?:write-(\d+)|remove-\d+)\.kubesnap-pending$`)

func parseMarkerPath(name string) (marker, bool) {
	parts := markerName.FindStringSubmatch(path.Base(name))
	if parts == nil {
		return marker{}, false
	}
	ref, ok := parseManifestPath(path.Dir(name) + "/" + parts[1] + ".json")
	return marker{fileSet{ref, parts[2]}, parts[3]}, ok
}

// mark writes a marker for each tag. It returns their paths even after a failure, as one may have been written.
func (a *Archive) mark(ctx context.Context, ref Ref, tags []string, owner string) (paths []string, err error) {
	for _, tag := range tags {
		name := fmt.Sprintf("%s/.%s-%s.%s.kubesnap-pending", manifestFolder(ref.Cluster), ref.stamp(), tag, owner)
		paths = append(paths, name)
		err := a.store.Swap(ctx, name, []byte(markerText), store.Absent)
		if errors.Is(err, store.ErrUnsure) {
			return paths, errors.New(err.Error()) // Whatever became of the marker, the snapshot was not written.
		} else if err != nil && !errors.Is(err, store.ErrChanged) {
			return paths, err
		}
	}
	return paths, nil
}

// unmark removes markers. Where deletes are refused it empties them, and an empty marker counts for nothing.
func (a *Archive) unmark(ctx context.Context, paths []string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupLimit)
	defer cancel()
	for _, name := range paths {
		if a.store.Remove(ctx, name) == nil {
			continue
		}
		if _, version, err := a.store.Read(ctx, name); err == nil {
			_ = a.store.Swap(ctx, name, nil, version)
		}
	}
}

// removal is the files that are to go with a manifest, and their markers.
type removal struct {
	files   []File
	markers []string
	// leavesFiles says that the snapshot has further files, which its damaged manifest does not name. The sweep takes those.
	leavesFiles bool
}

// beginRemoval marks a snapshot's files before its manifest is removed or replaced. The manifest is nil if it cannot be read.
// It goes ahead without markers if it must, since a prune has to work on a full disk.
func (a *Archive) beginRemoval(ctx context.Context, ref Ref, m *Manifest, isDamaged bool, replacements []File) removal {
	var r removal
	if m != nil {
		r.files = m.Files
	}
	files := slices.Clone(r.files)
	if isDamaged {
		stored, _ := a.dataFiles(ctx, ref.Cluster)
		for _, file := range stored {
			if file.Ref == ref && !slices.ContainsFunc(slices.Concat(r.files, replacements), func(listed File) bool { return listed.Path == file.Path }) {
				files, r.leavesFiles = append(files, File{Path: file.Path}), true
			}
		}
	}
	r.markers, _ = a.mark(ctx, ref, tagsOf(files), fmt.Sprint("remove-", rand.Uint32()))
	return r
}

// finishRemoval goes on for a while after an interruption, so as to leave nothing behind.
func (a *Archive) finishRemoval(ctx context.Context, r removal) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupLimit)
	defer cancel()
	failures := make([]error, len(r.files))
	err := a.each(ctx, len(r.files), func(ctx context.Context, i int) error {
		failures[i] = a.store.Remove(ctx, r.files[i].Path)
		return nil
	})
	err = cmp.Or(cmp.Or(failures...), err)
	if err == nil && !r.leavesFiles {
		a.unmark(ctx, r.markers)
	}
	return err
}

func tagsOf(files []File) (tags []string) {
	for _, file := range files {
		if tag := tagOf(file.Path); !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags
}
