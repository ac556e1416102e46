package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"kubesnap/collect/internal/live"
	"kubesnap/collect/internal/metricsfile"
	"kubesnap/collect/internal/pipeline"
	"kubesnap/collect/internal/prometheus"
	"kubesnap/collect/internal/record"
	"kubesnap/internal/archive"
	"kubesnap/internal/config"
	"kubesnap/internal/human"
)

// LiveOptions says which cluster to snapshot, and what of it.
type LiveOptions struct {
	// Kubeconfig and Context are as in kubectl, and may be empty.
	Kubeconfig, Context string
	// Server, As, AsGroups and RequestTimeout are as kubectl's flags, and may be zero.
	Server, As     string
	AsGroups       []string
	RequestTimeout time.Duration
	// Cluster is the name in the archive. It defaults to the config file's, then
	// to that of the context's cluster.
	Cluster string
	// Namespaces is empty for all of them.
	Namespaces []string
	// Include and Exclude hold names that kubectl takes.
	Include, Exclude []string
	// NewIdentity accepts a cluster other than the one last filed under its name.
	NewIdentity bool
	Timeout     time.Duration
	// MetricsFile, if set, is where the run is reported to Prometheus.
	MetricsFile string
	Config      *config.Config
	// Version is kubesnap's own.
	Version string
	// OnRetry is told of each request that is tried again, and OnProgress of the
	// bytes received so far. Either may be nil, and is called from any goroutine.
	OnRetry    func(message string)
	OnProgress func(bytes int64)
}

// checkAndDefault checks the options and fills in their defaults.
func (o *LiveOptions) checkAndDefault() error {
	if o.Timeout <= 0 {
		return human.Usagef("the timeout must be more than zero\nGive one such as --timeout 15m.")
	}
	if len(o.AsGroups) > 0 && o.As == "" {
		return human.Usagef("--as-group needs a user to impersonate\nGive --as USER too.")
	}
	o.Config = cmp.Or(o.Config, &config.Config{})
	o.Cluster = cmp.Or(o.Cluster, o.Config.Cluster)
	o.Namespaces = slices.Compact(slices.Sorted(slices.Values(o.Namespaces)))
	for _, namespace := range o.Namespaces {
		if err := checkNamespace(namespace); err != nil {
			return err
		}
	}
	return nil
}

func checkNamespace(name string) error {
	if len(validation.IsDNS1123Label(name)) > 0 {
		return human.Usagef("%q cannot be the name of a namespace\nUse lower-case letters, digits and dashes; give -n once for each namespace.", name)
	}
	return nil
}

func (o *LiveOptions) locate() (*live.Target, error) {
	return live.Locate(o.Kubeconfig, live.Overrides{Context: o.Context, Server: o.Server, As: o.As, AsGroups: o.AsGroups})
}

// nameCluster falls back on the name in the kubeconfig. The target is nil without one.
func (o *LiveOptions) nameCluster(target *live.Target) error {
	if target != nil {
		o.Cluster = cmp.Or(o.Cluster, target.Name)
	}
	if o.Cluster == "" {
		return human.Usagef("the cluster needs a name, and there is no kubeconfig context to take one from\nGive --cluster NAME.")
	}
	return archive.CheckCluster(o.Cluster)
}

func (o *LiveOptions) selection() live.Selection {
	return live.Select(o.Config, o.Include, o.Exclude)
}

// Live adds a snapshot of a running cluster to the archive. Kinds that cannot
// be listed make it partial; it fails only if none can. When it returns both a
// summary and an error, the snapshot was written, but not the metrics
// file, or not all the usage from the config's Prometheus.
func Live(ctx context.Context, a *archive.Archive, options LiveOptions) (*Summary, error) {
	summary, metrics, err := collectCluster(ctx, a, options)
	return summary, errors.Join(err, writeMetrics(options.MetricsFile, metrics))
}

func collectCluster(ctx context.Context, a *archive.Archive, options LiveOptions) (*Summary, metricsfile.Run, error) {
	run, start := &liveRun{LiveOptions: options, archive: a, hooks: withoutRecorder}, time.Now()
	var summary *Summary
	err := run.connect()
	if err == nil {
		summary, err = run.snapshot(ctx)
	}
	metrics := metricsfile.Run{Cluster: run.Cluster, Start: start, End: time.Now()}
	if err == nil {
		metrics.Snapshot = summary.Manifest
	}
	if err == nil && run.Config.Prometheus.URL != "" {
		ctx, cancel := context.WithDeadlineCause(ctx, start.Add(run.Timeout), fmt.Errorf("ran out of time (--timeout %s); the next run will fetch the rest", run.Timeout))
		defer cancel()
		summary.UsageWindows, err = prometheus.Collect(ctx, a, summary.Manifest, run.Config.Prometheus)
	}
	return summary, metrics, err
}

// ReportFailure notes in the metrics file a run that could not even begin.
func ReportFailure(options LiveOptions) error {
	return writeMetrics(options.MetricsFile, metricsfile.Run{Cluster: options.Cluster, Start: time.Now(), End: time.Now()})
}

func writeMetrics(path string, runs ...metricsfile.Run) error {
	if path == "" {
		return nil
	}
	if err := metricsfile.Write(path, runs...); err != nil {
		return fmt.Errorf("cannot write the metrics file %s: %w", path, err)
	}
	return nil
}

type liveRun struct {
	LiveOptions
	archive *archive.Archive
	target  *live.Target
	client  *live.Client
	hooks   record.SnapshotHooks
}

// withoutRecorder are the hooks of a snapshot that stands alone.
var withoutRecorder = record.SnapshotHooks{
	Now:          time.Now,
	AfterListing: func(context.Context, *live.Report, int64) error { return nil },
	BeforeCommit: func(context.Context, int64) {},
}

// leastSavingTime lets even a very short run keep what it has listed.
const leastSavingTime = 20 * time.Second

func (r *liveRun) snapshot(parent context.Context) (*Summary, error) {
	listingTime := r.Timeout - r.Timeout/10
	timedOut := fmt.Errorf("ran out of time (--timeout %s)", r.Timeout)
	ctx, cancel := context.WithTimeoutCause(parent, max(r.Timeout, listingTime+leastSavingTime), timedOut)
	defer cancel()
	listing, stopListing := context.WithTimeoutCause(ctx, listingTime, timedOut)
	defer stopListing()

	summary, err := r.listAndSave(ctx, listing)
	if err != nil && parent.Err() == nil && ctx.Err() != nil {
		return nil, fmt.Errorf("saving the snapshot in %s: %w\nNothing was written.", r.archive.Location(), timedOut)
	}
	return summary, err
}

func (r *liveRun) connect() (err error) {
	if err := r.checkAndDefault(); err != nil {
		return err
	}
	r.target, err = r.locate()
	if err != nil {
		return err
	}
	if err := r.nameCluster(r.target); err != nil {
		return err
	}
	policy := live.RetryPolicyWithin(r.Timeout)
	// A longer request timeout also allows a longer silence.
	policy.Request, policy.Stall = r.RequestTimeout, max(policy.Stall, r.RequestTimeout)
	r.client, err = r.target.Connect(r.Version, policy)
	if err != nil {
		return err
	}
	r.client.OnRetry, r.client.OnProgress = r.OnRetry, r.OnProgress
	return nil
}

// listAndSave reads the cluster until listing ends, and has until ctx ends to save it.
func (r *liveRun) listAndSave(ctx, listing context.Context) (*Summary, error) {
	if err := r.checkName(ctx); err != nil {
		return nil, err
	}
	serverVersion, err := r.client.ServerVersion(listing)
	if err != nil {
		return nil, err
	}
	manifest := &archive.Manifest{
		Version: r.Version, Cluster: r.Cluster, TimeSource: "clock",
		Source: archive.SourceCollect, Origin: r.client.Server(), ServerVersion: serverVersion, Namespaces: r.Namespaces,
		ClusterUID: r.client.ClusterUID(listing),
	}
	staging, err := r.archive.Stage(ctx)
	if err != nil {
		return nil, err
	}
	defer staging.Discard()
	// With Salvage, one odd object does not cost the night's snapshot.
	rows := pipeline.New(ctx, pipeline.Options{Dir: staging.Dir(), Redaction: r.Config.Redaction, Salvage: true, Namespaces: r.Namespaces})
	defer rows.Close()

	// The date is taken only now, as the archive may have been slow to answer.
	manifest.Time = r.hooks.Now().Unix()
	report, err := r.client.List(listing, rows, r.selection(), r.Namespaces)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	if err := r.checkListed(report.Kinds()); err != nil {
		return nil, err
	}
	seen, err := rows.Drain()
	if err != nil {
		return nil, err
	}
	manifest.ClusterUID = cmp.Or(manifest.ClusterUID, seen.ClusterUID)
	if err := r.checkIdentity(ctx, manifest.ClusterUID); err != nil {
		return nil, err
	}
	report.Count(seen)
	if err := r.hooks.AfterListing(ctx, report, manifest.Time); err != nil {
		return nil, err
	}
	manifest.Kinds, manifest.Digest, manifest.Redaction = report.Kinds(), seen.Digest, seen.Redaction
	manifest.Files, err = rows.Finish(manifest.Kinds)
	if err != nil {
		return nil, err
	}
	result, err := r.commitInFreeSecond(ctx, staging, manifest)
	if err != nil {
		return nil, err
	}
	return &Summary{Manifest: manifest, Result: result, Warnings: append(report.Warnings(), r.rightsAdvice(report)...)}, nil
}

// rightsAdvice says once what to do about all the kinds that were forbidden.
func (r *liveRun) rightsAdvice(report *live.Report) []string {
	const grant = "'kubesnap cronjob' prints a role that may list the forbidden kinds\n"
	switch forbidden, inSomeNamespaces := report.Forbidden(); {
	case inSomeNamespaces:
		return []string{grant + "Or give -n only for the namespaces that you may list."}
	case len(forbidden) > 0:
		// These lines take the place of those that the file has.
		excluded := strings.Join(slices.Concat(r.Config.Kinds.Exclude, forbidden), ", ")
		return []string{grant + "To accept snapshots without those kinds as complete, set this in the config file:\n  kinds:\n    exclude: [" + excluded + "]"}
	}
	return nil
}

// checkListed refuses a snapshot that would hold nothing, and says why.
func (r *liveRun) checkListed(kinds []archive.KindStatus) error {
	var first archive.KindStatus
	for _, kind := range kinds {
		if kind.Outcome == archive.Collected || kind.Outcome == archive.Salvaged {
			return nil
		}
		if kind.Incomplete() && first.Detail == "" {
			first = kind
		}
	}
	cause := "nothing could be listed from " + r.client.Server()
	switch first.Outcome {
	case archive.Forbidden:
		if r.As != "" {
			first.Detail += ", and to impersonate " + r.As
		}
		return fmt.Errorf("%s: %s\n'kubesnap cronjob' prints a role with the permissions needed. If you may list only some namespaces, name them with -n.", cause, first.Detail)
	case archive.Failed:
		return fmt.Errorf("%s: %s\nNo snapshot was written. Check the API server, and run this again.", cause, first.Detail)
	}
	return human.Usagef("%s: every kind that the cluster serves is excluded\nCheck --exclude, and kinds.exclude in the config file.", cause)
}
