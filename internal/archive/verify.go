package archive

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/parquet-go/parquet-go"
)

// VerifyOptions says what Verify checks.
type VerifyOptions struct {
	// Cluster is empty for all of them.
	Cluster string
	// Full reads every file, for its hash and row count.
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

// checkContent reads what the store holds, never a cached copy.
func (a *Archive) checkContent(ctx context.Context, file File) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	stored, err := a.store.Open(ctx, file.Path)
	if err != nil {
		return a.unreadable(file, err)
	}
	defer stored.Close()
	content, inPlace := stored.(io.ReaderAt)
	copyTo := io.Discard
	if !inPlace {
		temp, err := os.CreateTemp("", "kubesnap-verify-")
		if err != nil {
			return err
		}
		defer temp.Close()
		_ = os.Remove(temp.Name())
		content, copyTo = temp, temp
	}
	if err := file.copyChecked(copyTo, stored); err != nil {
		if inPlace && !IsDamage(err) {
			return file.damage(err) // A bad sector.
		}
		return err
	}
	rows, err := countRows(content, file.Bytes)
	if err != nil {
		return file.damage(fmt.Errorf("it is not Parquet: %w", err))
	}
	if rows != file.Rows {
		return file.damage(fmt.Errorf("it has %d rows, not %d", rows, file.Rows))
	}
	return nil
}

func countRows(content io.ReaderAt, size int64) (rows int64, err error) {
	// parquet-go panics on some malformed footers.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	file, err := parquet.OpenFile(content, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return 0, err
	}
	return file.NumRows(), nil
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
}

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
		case snapshot.Time <= now+clockSlack:
			health.NewestComplete = &snapshot.Ref
		}
	}
	return clusters
}
