package snapshot

import (
	"cmp"
	"fmt"
	"slices"

	"kubesnap/internal/archive"
	"kubesnap/internal/hint"
	"kubesnap/internal/human"
)

// mostNamed is up to how many clusters each gets a notice of its own.
const mostNamed = 5

// pickOfEach leaves out the clusters that have no snapshot for the scope, unless none has.
func (s *Selector) pickOfEach(lists [][]archive.Ref, scope Scope, replays map[string]*archive.Replay) (refs []archive.Ref, notices Notices, err error) {
	var leftOut Notices
	for _, list := range lists {
		picked, miss := s.pick(list, scope, replays[list[0].Cluster])
		if miss != nil {
			err = cmp.Or(err, miss)
			leftOut.Add(Notice{Code: ClusterLeftOut, Scope: scope, Subject: list[0].Cluster})
			continue
		}
		refs, notices = append(refs, picked.Snapshots...), append(notices, picked)
	}
	if len(refs) == 0 {
		return nil, nil, err
	}
	if len(notices) > mostNamed {
		notices = Notices{{Code: ChosenOfManyClusters, Scope: scope, Snapshots: refs, Count: len(notices)}}
	}
	return refs, append(notices, leftOut...), nil
}

// pick returns one cluster's snapshots for a scope, in the notice that names them.
func (s *Selector) pick(list []archive.Ref, scope Scope, replay *archive.Replay) (Notice, error) {
	picked := Notice{Code: Chosen, Scope: scope}
	choice, err := archive.Choose(list, s.timeOf(scope))
	switch wantsPrevious := scope == Baseline && !s.Baseline.Given(); {
	case scope == History:
		picked.Snapshots = archive.Between(list, s.Since, s.Until)
		if len(picked.Snapshots) == 0 {
			return picked, fmt.Errorf("cluster %s has %w within the period asked for\nIts snapshots run from %s to %s.",
				list[0].Cluster, archive.ErrNoSnapshot, human.UTC(list[0].Time), human.UTC(list[len(list)-1].Time))
		}
	case err != nil:
		return picked, err
	case wantsPrevious && replay != nil:
		picked.Snapshots = []archive.Ref{replay.Base.Ref()}
	case wantsPrevious && choice.Index == 0:
		return picked, hint.ChooseBaseline.Add(
			fmt.Errorf("cluster %s has %w before %s to be the baseline", choice.Cluster, archive.ErrNoSnapshot, human.UTC(choice.Time)))
	case wantsPrevious:
		picked.Snapshots = []archive.Ref{list[choice.Index-1]}
	case replay != nil:
		picked.Code, picked.Snapshots, picked.Time = ChosenMoment, []archive.Ref{replay.Ref()}, replay.Base.Time
	default:
		picked.Snapshots, picked.Time = []archive.Ref{choice.Ref}, cmp.Or(choice.Nearer, &archive.Ref{}).Time
	}
	return picked, nil
}

// timeOf returns the time from which a scope's snapshot is found.
func (s *Selector) timeOf(scope Scope) archive.Moment {
	if scope == Baseline && s.Baseline.Given() {
		return s.Baseline
	}
	return s.At
}

// ByCluster splits snapshots that are in order of cluster.
func ByCluster(snapshots []*archive.Manifest) (clusters [][]*archive.Manifest) {
	for i, m := range snapshots {
		if i == 0 || m.Cluster != snapshots[i-1].Cluster {
			clusters = append(clusters, nil)
		}
		clusters[len(clusters)-1] = append(clusters[len(clusters)-1], m)
	}
	return clusters
}

// Filter returns the snapshots that keep accepts.
func Filter(snapshots []*archive.Manifest, keep func(*archive.Manifest) bool) []*archive.Manifest {
	return slices.DeleteFunc(slices.Clone(snapshots), func(m *archive.Manifest) bool { return m == nil || !keep(m) })
}

// Name names a snapshot in a message: shop at 2026-03-03T02:00:00Z.
func Name(ref archive.Ref) string { return ref.Cluster + " at " + human.UTC(ref.Time) }
