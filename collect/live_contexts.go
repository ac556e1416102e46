package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"kubesnap/collect/internal/live"
	"kubesnap/collect/internal/metricsfile"
	"kubesnap/internal/archive"
	"kubesnap/internal/config"
	"kubesnap/internal/human"
)

// LiveEach calls Live for each context in turn. If none is given, it uses one
// context of each cluster in the kubeconfig. Each snapshot is named after its
// context's cluster. done gets each context's summary and error, and one that
// fails does not stop the others. The error returned concerns the run as a whole.
func LiveEach(ctx context.Context, a *archive.Archive, options LiveOptions, contexts []string, done func(*Summary, error)) error {
	contexts, err := options.prepareEach(contexts)
	if err != nil {
		return errors.Join(err, ReportFailure(LiveOptions{MetricsFile: options.MetricsFile}))
	}
	var notAsked error
	if p := options.Config.Prometheus; p.URL != "" && len(contexts) > 1 && !strings.Contains(p.URL+p.Selector+p.Tenant, config.ClusterPlaceholder) {
		options.Config.Prometheus.URL = ""
		notAsked = fmt.Errorf("usage was not fetched from Prometheus, because every cluster would get the same series\nPut %s in its selector, tenant or URL.", config.ClusterPlaceholder)
	}
	var runs []metricsfile.Run
	for _, name := range contexts {
		one, prefix := options, "context "+name+": "
		one.Context = name
		if options.OnRetry != nil {
			one.OnRetry = func(message string) { options.OnRetry(prefix + message) }
		}
		// After an interruption it fails at once, and the metrics say so.
		summary, metrics, err := collectCluster(ctx, a, one)
		runs = append(runs, metrics)
		if err != nil {
			err = fmt.Errorf("%s%w", prefix, err)
		}
		if summary != nil {
			for i, warning := range summary.Warnings {
				summary.Warnings[i] = prefix + warning
			}
			done(summary, cmp.Or(err, notAsked))
		} else if ctx.Err() == nil {
			done(nil, err)
		}
	}
	return errors.Join(ctx.Err(), writeMetrics(options.MetricsFile, runs...))
}

// prepareEach checks once what holds for every context, and returns those to collect.
func (o *LiveOptions) prepareEach(contexts []string) ([]string, error) {
	if o.Context != "" || o.Cluster != "" || o.Server != "" || o.NewIdentity {
		return nil, human.Usagef("--cluster, --server and --new-identity work with only one context\nCollect that context in a run of its own.")
	}
	// The config file's name would put every cluster into one history.
	var settings config.Config
	if o.Config != nil {
		settings = *o.Config
	}
	settings.Cluster, o.Config = "", &settings
	if err := o.checkAndDefault(); err != nil {
		return nil, err
	}
	kubeconfig, err := live.LoadKubeconfig(o.Kubeconfig)
	if err != nil {
		return nil, err
	}
	if len(contexts) == 0 {
		return kubeconfig.ContextPerCluster()
	}
	return contexts, nil
}
