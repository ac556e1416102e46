package archive

import (
	"context"
	"slices"
	"sync/atomic"
)

// VerifyOptions says what Verify checks.
type VerifyOptions struct {
	// Cluster is empty for all of them.
	Cluster string
	// Full reads every file, for its hash, rows and columns.
	Full bool
	// Progress, if set, is told how many of the bytes have been read, from any goroutine.
	Progress func(done, total int64)
}

// Verification is what Verify found. Its Survey is that of the snapshots.
type Verification struct {
	*Survey
	// Nested has the surveys of the journal and of usage.
	Nested []*Survey
	// Unreplayable is the recorded time that cannot be replayed.
	Unreplayable []*Replay
}

// Parts returns the survey of the snapshots, then the nested ones.
func (v *Verification) Parts() []*Survey { return append([]*Survey{v.Survey}, v.Nested...) }

// Verify checks manifests, the files that they list, and that the journal can be replayed.
// Damage is in the result; an error means that the check could not be made.
func (a *Archive) Verify(ctx context.Context, options VerifyOptions) (*Verification, error) {
	if err := a.mustExist(ctx); err != nil {
		return nil, err
	}
	surveys, err := a.surveyAll(ctx, options.Cluster)
	if err == nil && options.Full {
		err = checkAllContent(ctx, surveys, options.Progress)
	}
	if err != nil {
		return nil, err
	}
	v, journal := &Verification{Survey: surveys[0], Nested: surveys[1:]}, surveys[1]
	for _, cluster := range journal.clusterNames() {
		lost, err := a.unreplayable(ctx, cluster)
		if err != nil && !concernsOneSnapshot(err) { // The surveys name a manifest that cannot be read.
			return nil, err
		}
		v.Unreplayable = append(v.Unreplayable, slices.DeleteFunc(lost, func(r *Replay) bool { return r.End < r.Start })...)
	}
	return v, nil
}

func checkAllContent(ctx context.Context, surveys []*Survey, progress func(done, total int64)) (err error) {
	var total int64
	var done atomic.Int64
	refs := make([][]Ref, len(surveys))
	for i, survey := range surveys {
		for _, snapshot := range survey.Snapshots {
			refs[i], total = append(refs[i], snapshot.Ref), total+snapshot.Bytes()
		}
	}
	for i, survey := range surveys {
		survey.Snapshots, err = survey.Archive.inspectAll(ctx, refs[i], func(ctx context.Context, file File) error {
			if progress != nil {
				defer progress(done.Add(file.Bytes), total)
			}
			return survey.Archive.checkContent(ctx, file)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// clockSlack is how far ahead another machine's clock may reasonably be.
const clockSlack = hour

// Health sums up one cluster's snapshots.
type Health struct {
	Name                              string
	Snapshots, Partial, Faulty, Bytes int64
	// NewestComplete is nil if there is none. A snapshot dated in the future does
	// not count, or it would hide a stopped job until that date.
	NewestComplete *Ref
	// NewestPartial is the same among the partial snapshots.
	NewestPartial *Manifest
}

// InFuture reports whether a snapshot is dated later than a difference of clocks explains.
func (r Ref) InFuture(now int64) bool { return r.Time > now+clockSlack }

// Clusters returns the health of each cluster.
func (s *Survey) Clusters(now int64) []Health {
	var clusters []Health
	for i, snapshot := range s.Snapshots {
		if i == 0 || snapshot.Cluster != s.Snapshots[i-1].Cluster {
			clusters = append(clusters, Health{Name: snapshot.Cluster})
		}
		health := &clusters[len(clusters)-1]
		health.Snapshots++
		health.Bytes += snapshot.Bytes()
		switch {
		case len(snapshot.Faults) > 0:
			health.Faulty++
		case snapshot.Manifest.Partial():
			health.Partial++
			if !snapshot.InFuture(now) {
				health.NewestPartial = snapshot.Manifest
			}
		case !snapshot.InFuture(now):
			health.NewestComplete = &snapshot.Ref
		}
	}
	return clusters
}
