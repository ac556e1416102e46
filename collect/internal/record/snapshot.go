package record

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"kubesnap/collect/internal/live"
	"kubesnap/internal/archive"
	"kubesnap/schema"
)

// listsAtOnce keeps the load on the API server to that of a snapshot.
const listsAtOnce = 3

const rightsAdvice = "'kubesnap cronjob --record' prints a role with the rights needed."

var (
	podKind   = schema.Kind{Name: "Pod"}
	nodeKind  = schema.Kind{Name: "Node"}
	eventKind = schema.Kind{Name: "Event"}
)

// Snapshot is a snapshot that moments may grow from.
type Snapshot struct {
	// Manifest is set once the snapshot is saved.
	*archive.Manifest
	// refused names the resources that can be listed but not watched.
	refused []string
	// listedFrom is the second in which listing began. Manifest.Time is later if another snapshot had taken it.
	listedFrom int64
	watchable  []live.Listed
}

// NewSnapshot finds out which lists can be watched. It fails if pods or nodes are wanted and cannot.
func NewSnapshot(ctx context.Context, client *live.Client, report *live.Report, listedFrom int64) (*Snapshot, error) {
	lists := slices.DeleteFunc(slices.Clone(report.Listed), live.Listed.IsMetrics)
	isRefused := make([]bool, len(lists))
	var tries errgroup.Group
	tries.SetLimit(listsAtOnce)
	for i, list := range lists {
		tries.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, answerTimeout)
			defer cancel()
			_, err := client.Watch(ctx, list.Scope, list.ResourceVersion)
			isRefused[i] = live.IsRefused(err) || list.ResourceVersion == ""
			return nil
		})
	}
	_ = tries.Wait()
	s, refused := &Snapshot{listedFrom: listedFrom}, map[schema.Kind]bool{}
	for i, list := range lists {
		if isRefused[i] && !refused[list.Kind()] {
			refused[list.Kind()], s.refused = true, append(s.refused, list.Resource())
		}
	}
	slices.Sort(s.refused)
	s.watchable = slices.DeleteFunc(lists, func(list live.Listed) bool { return refused[list.Kind()] })

	for _, status := range report.Kinds {
		switch kind := kindOf(status); {
		case kind != podKind && kind != nodeKind:
		case refused[kind]:
			return nil, fmt.Errorf("cannot record without permission to watch %s\n%s", status.Resource, rightsAdvice)
		case status.Outcome == archive.Forbidden && !status.Optional:
			return nil, fmt.Errorf("cannot record: %s\n%s", status.Detail, rightsAdvice)
		case status.Outcome == archive.Failed:
			return nil, fmt.Errorf("cannot record without %s: %s\nCheck the API server.", status.Resource, status.Detail)
		}
	}
	return s, ctx.Err()
}

func kindOf(status archive.KindStatus) schema.Kind {
	return schema.Kind{Group: status.Group, Name: status.Kind}
}

func (s *Snapshot) watches(kind schema.Kind) bool {
	return slices.ContainsFunc(s.watchable, func(list live.Listed) bool { return list.Kind() == kind })
}

// unwatched names the kinds that the snapshot holds, and that a recording which began with first does not follow.
func (s *Snapshot) unwatched(first *Snapshot) (names []string) {
	for _, status := range s.Kinds {
		if (status.Outcome == archive.Collected || status.Outcome == archive.Salvaged) && !first.watches(kindOf(status)) {
			names = append(names, status.Name())
		}
	}
	return names
}

// coversListsOf reports whether s can watch all that other can.
func (s *Snapshot) coversListsOf(other *Snapshot) bool {
	return !slices.ContainsFunc(other.watchable, func(theirs live.Listed) bool {
		return !slices.ContainsFunc(s.watchable, func(ours live.Listed) bool { return ours.Path() == theirs.Path() })
	})
}

// isAsCompleteAs ignores the metrics, which come and go.
func (s *Snapshot) isAsCompleteAs(other *Snapshot) bool {
	return s.coversListsOf(other) && !slices.ContainsFunc(s.Kinds, func(ours archive.KindStatus) bool {
		theirs, _ := other.Kind(ours.Group, ours.Kind)
		return ours.Incomplete() && !theirs.Incomplete() && (!ours.Optional || other.watches(kindOf(ours)))
	})
}
