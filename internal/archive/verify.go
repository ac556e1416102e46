package archive

import (
	"context"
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

// Verify checks manifests and the files that they list. Damage is in the result;
// an error means that the check could not be made.
func (a *Archive) Verify(ctx context.Context, options VerifyOptions) (*Survey, error) {
	if err := a.mustExist(ctx); err != nil {
		return nil, err
	}
	survey, err := a.survey(ctx, options.Cluster)
	if err != nil || !options.Full {
		return survey, err
	}
	var refs []Ref
	total, done := int64(0), atomic.Int64{}
	for _, snapshot := range survey.Snapshots {
		refs = append(refs, snapshot.Ref)
		total += snapshot.Bytes()
	}
	survey.Snapshots, err = a.inspectAll(ctx, refs, func(ctx context.Context, file File) error {
		if options.Progress != nil {
			defer options.Progress(done.Add(file.Bytes), total)
		}
		return a.checkContent(ctx, file)
	})
	return survey, err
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
			if health.Partial++; !snapshot.InFuture(now) {
				health.NewestPartial = snapshot.Manifest
			}
		case !snapshot.InFuture(now):
			health.NewestComplete = &snapshot.Ref
		}
	}
	return clusters
}
