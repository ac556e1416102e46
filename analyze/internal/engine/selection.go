package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kubesnap/internal/archive"
	"kubesnap/internal/human"
)

// Selection says which snapshots a query sees. The zero value is the newest of
// the archive's only cluster.
type Selection struct {
	Cluster     string
	AllClusters bool
	// At, Baseline, Since and Until are TIMEs, as on the command line.
	At, Baseline, Since, Until string
	// Namespaces narrows namespaced tables. Empty is all.
	Namespaces []string
}

// aim is a selection, and the snapshots that it has been found to mean.
type aim struct {
	archive                    *archive.Archive
	selection                  Selection
	at, baseline, since, until archive.Moment

	// lists holds each cluster's snapshots, oldest first.
	lists  map[extent][][]archive.Ref
	chosen map[Scope]*chosen
	// given is set when the caller chose the manifests.
	given bool
	// answered is set once a report has figures from these snapshots.
	answered bool
}

// extent says how much of a cluster's list is needed. On S3 the end is quicker to get.
type extent int

const (
	whole extent = iota
	newestTwo
)

type chosen struct {
	manifests []*archive.Manifest
	// notes and warnings are said when the snapshots are used.
	notes, warnings []string
}

func blankAim(a *archive.Archive, selection Selection) *aim {
	return &aim{archive: a, selection: selection, lists: map[extent][][]archive.Ref{}, chosen: map[Scope]*chosen{}}
}

func newAim(a *archive.Archive, selection Selection) (*aim, error) {
	if selection.AllClusters && selection.Cluster != "" {
		return nil, human.Usagef("--cluster and --all-clusters cannot be combined")
	}
	result, now := blankAim(a, selection), time.Now()
	for _, flag := range []struct {
		name, text string
		moment     *archive.Moment
	}{
		{"at", selection.At, &result.at}, {"baseline", selection.Baseline, &result.baseline},
		{"since", selection.Since, &result.since}, {"until", selection.Until, &result.until},
	} {
		var err error
		if *flag.moment, err = archive.ParseMoment(flag.text, now); err != nil {
			return nil, fmt.Errorf("--%s: %w", flag.name, err)
		}
	}
	start, _, hasStart := result.since.Span()
	if _, end, hasEnd := result.until.Span(); hasStart && hasEnd && start > end {
		return nil, human.Usagef("--since %s is after --until %s", selection.Since, selection.Until)
	}
	return result, nil
}

func (a *aim) movedTo(ref archive.Ref) *aim {
	moved := blankAim(a.archive, a.selection)
	moved.at, moved.since, moved.until = archive.At(ref.Time), a.since, a.until
	moved.selection.Cluster, moved.selection.AllClusters = ref.Cluster, false
	moved.selection.At, moved.selection.Baseline = human.UTC(ref.Time), ""
	for _, refs := range a.lists[whole] {
		if refs[0].Cluster == ref.Cluster {
			moved.lists[whole] = [][]archive.Ref{refs}
		}
	}
	return moved
}

// list returns the snapshots of the cluster that was named, or else of all.
func (a *aim) list(ctx context.Context, needed extent) ([][]archive.Ref, error) {
	if known := a.lists[needed]; known != nil {
		return known, nil
	}
	list := a.archive.List
	if needed == newestTwo {
		list = func(ctx context.Context, cluster string) ([]archive.Ref, error) {
			return a.archive.Recent(ctx, cluster, 2)
		}
	}
	clusters := []string{a.selection.Cluster}
	if a.selection.Cluster == "" {
		var err error
		if clusters, err = a.archive.Clusters(ctx); err != nil {
			return nil, err
		}
	}
	var lists [][]archive.Ref
	for _, cluster := range clusters {
		refs, err := list(ctx, cluster)
		if err != nil {
			return nil, err
		}
		if len(refs) > 0 {
			lists = append(lists, refs)
		}
	}
	if lists == nil {
		return nil, a.nothingThere(ctx)
	}
	a.lists[needed] = lists
	return lists, nil
}

// ErrEmpty says that the archive holds no snapshot at all.
var ErrEmpty = errors.New("has no snapshots")

func (a *aim) nothingThere(ctx context.Context) error {
	clusters, err := a.archive.Clusters(ctx)
	switch {
	case err != nil:
		return err
	case len(clusters) == 0:
		return fmt.Errorf("the archive %s %w\n"+
			"Take one with 'kubesnap collect', load a saved dump with 'kubesnap import PATH', or name another archive with --archive.",
			a.archive.Location(), ErrEmpty)
	}
	return fmt.Errorf("the archive %s has no cluster %q%s\nIts clusters are %s.", a.archive.Location(),
		a.selection.Cluster, human.DidYouMean(a.selection.Cluster, clusters), strings.Join(clusters, ", "))
}

// selected is list, unless that would mix clusters that nobody asked to mix.
func (a *aim) selected(ctx context.Context, needed extent) ([][]archive.Ref, error) {
	lists, err := a.list(ctx, needed)
	if err != nil || len(lists) == 1 || a.selection.AllClusters {
		return lists, err
	}
	var clusters []string
	for _, refs := range lists {
		clusters = append(clusters, refs[0].Cluster)
	}
	return nil, human.Usagef("the archive holds %d clusters: %s\nChoose one with --cluster NAME, or all with --all-clusters where the command has it.",
		len(clusters), strings.Join(clusters, ", "))
}

func (a *aim) choose(ctx context.Context, scope Scope) (*chosen, error) {
	if known := a.chosen[scope]; known != nil {
		return known, nil
	}
	result, err := a.chooseAfresh(ctx, scope)
	if errors.Is(err, archive.ErrGone) { // Pruned between the listing and the reading.
		clear(a.lists)
		result, err = a.chooseAfresh(ctx, scope)
	}
	if err != nil {
		return nil, err
	}
	a.chosen[scope] = result
	return result, nil
}

func (a *aim) chooseAfresh(ctx context.Context, scope Scope) (*chosen, error) {
	needed := newestTwo
	if scope == History || a.at.Given() || a.baseline.Given() {
		needed = whole
	}
	lists, err := a.selected(ctx, needed)
	if err != nil {
		return nil, err
	}
	result := &chosen{}
	var refs []archive.Ref
	var firstMiss error
	for _, list := range lists {
		picked, note, err := a.pick(list, scope)
		if err != nil {
			firstMiss = cmp.Or(firstMiss, err)
			cause, _, _ := strings.Cut(err.Error(), "\n")
			result.warnings = append(result.warnings, cause+", so it is left out")
		}
		if note != "" {
			result.notes = append(result.notes, note)
		}
		refs = append(refs, picked...)
	}
	if len(refs) == 0 {
		return nil, firstMiss
	}
	if len(result.notes) > 5 {
		first, last := timeSpan(refs)
		result.notes = []string{fmt.Sprintf("%s: one of each of %d clusters, from %s to %s.", scope.label(), len(refs), first, last)}
	}
	if result.manifests, err = a.archive.Manifests(ctx, refs); err != nil {
		return nil, err
	}
	a.agreeWithOtherScopes(result.manifests)
	return result, nil
}

func timeSpan(refs []archive.Ref) (first, last string) {
	byTime := func(a, b archive.Ref) int { return cmp.Compare(a.Time, b.Time) }
	return human.UTC(slices.MinFunc(refs, byTime).Time), human.UTC(slices.MaxFunc(refs, byTime).Time)
}

// pick returns one cluster's snapshots for a scope, and a line that says which they are.
func (a *aim) pick(list []archive.Ref, scope Scope) (picked []archive.Ref, note string, err error) {
	cluster := list[0].Cluster
	if scope == History {
		if picked = archive.Between(list, a.since, a.until); len(picked) == 0 {
			first, last := timeSpan(list)
			return nil, "", fmt.Errorf("cluster %s has %w within --since and --until\nIts snapshots run from %s to %s.", cluster, archive.ErrNoSnapshot, first, last)
		}
		first, last := timeSpan(picked)
		return picked, fmt.Sprintf("History: %s of %s, from %s to %s.", human.Count(len(picked), "snapshot"), cluster, first, last), nil
	}
	choice, err := a.pickOne(list, scope)
	if err != nil {
		return nil, "", err
	}
	note = fmt.Sprintf("%s: %s at %s.", scope.label(), cluster, human.UTC(choice.Time))
	if choice.Nearer != nil {
		note += fmt.Sprintf(" The next one, at %s, is nearer to the time asked for.", human.UTC(choice.Nearer.Time))
	}
	return []archive.Ref{choice.Ref}, note, nil
}

func (a *aim) pickOne(list []archive.Ref, scope Scope) (archive.Choice, error) {
	if scope == Baseline && a.baseline.Given() {
		return archive.Choose(list, a.baseline)
	}
	current, err := archive.Choose(list, a.at)
	if err != nil || scope == Current {
		return current, err
	}
	if current.Index == 0 {
		return current, fmt.Errorf("cluster %s has %w before %s to be the baseline\nChoose a later snapshot with --at, or a baseline with --baseline.",
			current.Cluster, archive.ErrNoSnapshot, human.UTC(current.Time))
	}
	return archive.Choice{Ref: list[current.Index-1]}, nil
}
