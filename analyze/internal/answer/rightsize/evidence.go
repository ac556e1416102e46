package rightsize

import (
	"context"
	"slices"

	"kubesnap/analyze/internal/answer/measure"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
	"kubesnap/sql"
)

// Usage is what a container used, in all the pods of its workload.
type Usage struct {
	// Samples counts the readings, and Minutes those that were taken in different minutes.
	Samples, Minutes                  int64
	CPUMean, CPUP95, CPUPeak, MemPeak measure.Amount
	// StartTS and EndTS bound its windows, and are 0 without any.
	StartTS, EndTS int64
}

// containerName is a container of a workload.
type containerName struct{ Namespace, WorkloadKind, WorkloadName, Container string }

type evidence struct {
	since          int64
	usage          map[containerName]Usage
	oomKilled      map[containerName]bool
	unownedSamples int64
}

func (e evidence) usageOf(name containerName) Usage {
	if usage, measured := e.usage[name]; measured {
		return usage
	}
	return Usage{CPUMean: measure.Unknown, CPUP95: measure.Unknown, CPUPeak: measure.Unknown, MemPeak: measure.Unknown}
}

// UsualPeriod is how many seconds back from a snapshot its usage counts, unless a start is given.
const UsualPeriod = 14 * 24 * 3600

func readEvidence(ctx context.Context, e *engine.Engine, m *archive.Manifest, options Options) (evidence, error) {
	known := evidence{since: m.Time - UsualPeriod, usage: map[containerName]Usage{}, oomKilled: map[containerName]bool{}}
	refs, err := e.Archive().List(ctx, m.Cluster)
	if err != nil {
		return known, err
	}
	if options.Since.Given() {
		known.since, _ = options.Since.Resolve(append(slices.Clip(refs), m.Ref()))
	}
	known.since = max(0, known.since)
	period := snapshot.Selection{Cluster: m.Cluster, Namespaces: options.Namespaces, Since: human.UTC(known.since)}
	// What has been recorded since the newest snapshot counts for it too.
	if slices.Index(refs, m.Ref()) != len(refs)-1 {
		period.Until = human.UTC(m.Time)
	}
	selector, err := snapshot.NewSelector(e.Archive(), period)
	if err != nil {
		return known, err
	}
	earlier, err := e.Archive().Manifests(ctx, archive.Between(refs, archive.At(known.since), archive.At(m.Time-1)))
	if err != nil {
		return known, err
	}
	noteKill := func(name containerName) { known.oomKilled[name] = true }
	if err := engine.Each(ctx, e, engine.Over{History: append(earlier, m)}.Statement("rightsize_oom_kills", nil), noteKill); err != nil {
		return known, err
	}
	// The answer itself says what was not measured, and a cluster need have no journal.
	defer e.TakeNotices()
	if err := eachRecorded(ctx, e, selector, "rightsize_recorded_oom_kills", noteKill); err != nil {
		return known, err
	}
	type usageRow struct {
		containerName
		Usage
	}
	err = eachRecorded(ctx, e, selector, "rightsize_usage", func(row usageRow) {
		if known.usage[row.containerName] = row.Usage; row.WorkloadName == "" {
			known.unownedSamples += row.Samples
		}
	})
	return known, err
}

// eachRecorded visits the rows of a query on the tables that no snapshot holds.
func eachRecorded[T any](ctx context.Context, e *engine.Engine, period *snapshot.Selector, query string, visit func(T)) error {
	return e.Run(ctx, engine.Script{Text: sql.Query(query), Selector: period, BuiltIn: true}, func(rows *engine.Rows) error {
		return engine.Scan(rows, func(row T) error { visit(row); return nil })
	})
}
