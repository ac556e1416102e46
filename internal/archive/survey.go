package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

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

// Bytes returns the snapshot's size, or 0 if its manifest cannot be read.
func (i Inspection) Bytes() int64 {
	if i.Manifest == nil {
		return 0
	}
	return i.Manifest.Bytes()
}

// Survey is what an archive, or its journal or usage, was found to hold. Each list is in order.
type Survey struct {
	Archive            *Archive
	Snapshots          []Inspection
	Leftovers, Orphans []UnlistedFile
}

func (s *Survey) clusterNames() (names []string) {
	for _, snapshot := range s.Snapshots {
		names = append(names, snapshot.Cluster)
	}
	return slices.Compact(names)
}

// surveyAll surveys the snapshots, the journal and usage, in that order.
func (a *Archive) surveyAll(ctx context.Context, cluster string) ([]*Survey, error) {
	snapshots, err := a.survey(ctx, cluster)
	if err != nil {
		return nil, err
	}
	journal, err := a.Journal().survey(ctx, cluster)
	if err != nil {
		return nil, err
	}
	usage, err := a.Usage().survey(ctx, cluster)
	return []*Survey{snapshots, journal, usage}, err
}

// survey checks the manifests and file sizes of one cluster, or with "" of all.
func (a *Archive) survey(ctx context.Context, cluster string) (*Survey, error) {
	// A writer adds a marker, then files, then the manifest, and removes the marker last. So when
	// they are listed in the order below, each of its files is seen with the marker or the manifest.
	files, err := a.dataFiles(ctx, cluster)
	if err != nil {
		return nil, err
	}
	work, err := a.workInProgress(ctx, cluster)
	if err != nil {
		return nil, err
	}
	list := a.ListAll
	if len(files) > 0 || a.folder != "" {
		list = a.listAny // The name is not a typo, even if the cluster has no manifest here.
	}
	refs, err := list(ctx, cluster)
	if err != nil {
		return nil, err
	}
	survey := &Survey{Archive: a}
	survey.Snapshots, err = a.inspectAll(ctx, refs, func(ctx context.Context, file File) error {
		if stored, ok := files[file.Path]; ok {
			return file.hasSize(stored.Bytes)
		}
		return a.checkSize(ctx, file)
	})
	if err != nil {
		return nil, err
	}
	survey.Leftovers, survey.Orphans = sortUnlisted(files, work, survey.Snapshots)
	survey.Orphans, err = a.confirmOrphans(ctx, cluster, survey.Orphans)
	return survey, err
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

// mustExist keeps a mistyped location from passing as a healthy, empty archive.
func (a *Archive) mustExist(ctx context.Context) error {
	names, err := a.store.Names(ctx, "", 1)
	if err != nil {
		return a.cannot("read", err)
	}
	if len(names) > 0 {
		return nil
	}
	if _, err := os.Stat(a.local.Path("")); err == nil && !a.inBucket {
		return nil
	}
	return fmt.Errorf("there is no archive at %s\nCheck --archive, or start one with 'kubesnap collect' or 'kubesnap import'.", a.location)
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
