package collect

import (
	"cmp"
	"context"
	"io"
	"strings"
	"time"

	"kubesnap/internal/human"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"kubesnap/collect/internal/cronjob"
	"kubesnap/collect/internal/live"
	"kubesnap/internal/archive"
	"kubesnap/internal/config"
)

// CronJobOptions describes an installation of collect in a cluster.
type CronJobOptions struct {
	// Collect is what each run does. Its kubeconfig serves only to name the
	// cluster and to look up included resources.
	Collect LiveOptions
	// Name and Namespace are the CronJob's. The namespace defaults to the first
	// one collected, else to "default".
	Name, Namespace string
	Schedule, Image string
	// Bucket is an s3:// address. Without one the archive is on a new volume.
	Bucket                   string
	VolumeSize, StorageClass string
	// OpenShift leaves the volume's group to the cluster, whose policy refuses any other.
	OpenShift bool
	// Record, if set, asks for a Deployment of record in place of the CronJob. Only its Every and Flush are read.
	Record *RecordOptions
}

// WriteCronJob prints the manifests that run collect on a schedule, with the
// least rights that it needs. It returns any warnings.
func WriteCronJob(ctx context.Context, out io.Writer, options CronJobOptions) ([]string, error) {
	run := options.Collect
	if err := run.checkAndDefault(); err != nil {
		return nil, err
	}
	if len(run.Namespaces) > 0 {
		options.Namespace = cmp.Or(options.Namespace, run.Namespaces[0])
	}
	options.Namespace = cmp.Or(options.Namespace, "default")
	if err := options.check(); err != nil {
		return nil, err
	}
	var record RecordOptions
	if options.Record != nil {
		record = *options.Record
	}
	if err := record.checkAndDefault(); err != nil {
		return nil, err
	}
	// Manifests can be written without a kubeconfig, unless one was named.
	target, err := run.locate()
	if err != nil && (run.Kubeconfig != "" || run.Context != "") {
		return nil, err
	}
	if target != nil {
		run.Cluster = cmp.Or(run.Cluster, target.Name)
	}
	if run.Cluster == "" {
		return nil, human.Usagef("the cluster has no name, and there is no current context to take one from\nGive --cluster NAME.")
	}
	if err := archive.CheckCluster(run.Cluster); err != nil {
		return nil, err
	}
	selection := run.selection()
	var client *live.Client
	if target != nil && selection.NeedsCluster() {
		if client, err = target.Connect(run.Version, live.RetryPolicyWithin(30*time.Second)); err != nil {
			return nil, err
		}
	}
	resources, warnings, err := selection.Resources(ctx, client)
	if err != nil {
		return warnings, cmp.Or(ctx.Err(), human.Usagef("%v", err))
	}
	switch {
	case options.Bucket != "":
	case options.Record != nil && run.Config.Retention.Changes == "":
		warnings = append(warnings, "the recorder will keep every change, so its volume will fill in the end; "+
			"set this or the like in the config file: retention: {daily: 60, monthly: unlimited, changes: 14d}")
	case run.Config.Retention == (config.Retention{}):
		warnings = append(warnings, "the CronJob will never prune, so its volume will fill in the end; "+
			"set this or the like in the config file: retention: {daily: 60, monthly: unlimited}")
	}
	if strings.Contains(run.Config.Prometheus.URL, "@") {
		return warnings, human.Usagef("prometheus.url has credentials, which would be printed into a ConfigMap\nTake them out, and set prometheus.user.")
	}
	if p := run.Config.Prometheus; p.URL != "" && p.TokenFile+p.User != "" {
		warnings = append(warnings, "the pod has no credentials for Prometheus; give it KUBESNAP_PROMETHEUS_TOKEN or KUBESNAP_PROMETHEUS_PASSWORD from a Secret")
	}
	include, exclude := selection.Names()
	return warnings, cronjob.Write(out, cronjob.Spec{
		Name: options.Name, Namespace: options.Namespace, Schedule: options.Schedule, Image: options.Image,
		Bucket: options.Bucket, VolumeSize: options.VolumeSize, StorageClass: options.StorageClass, OpenShift: options.OpenShift,
		Record: options.Record != nil, Every: record.Every, Flush: record.Flush,
		Cluster: run.Cluster, Namespaces: run.Namespaces, Include: include, Exclude: exclude,
		Resources: resources, Config: run.Config, Timeout: run.Timeout,
	})
}

func (o *CronJobOptions) kind() string {
	if o.Record != nil {
		return "Deployment"
	}
	return "CronJob"
}

func (o *CronJobOptions) check() error {
	// The controller adds 11 characters to make a Job's name, which is a label's value.
	const longestName = validation.DNS1123LabelMaxLength - 11
	if len(validation.IsDNS1123Label(o.Name)) > 0 || len(o.Name) > longestName {
		return human.Usagef("%q cannot name a %s\nUse up to %d lower-case letters, digits and dashes.", o.Name, o.kind(), longestName)
	}
	if words := len(strings.Fields(o.Schedule)); o.Record == nil && words != 5 && !strings.HasPrefix(o.Schedule, "@") {
		return human.Usagef("%q is not a cron schedule\nGive five fields, in UTC, such as '0 2 * * *'.", o.Schedule)
	}
	if size, err := resource.ParseQuantity(o.VolumeSize); o.Bucket == "" && (err != nil || size.Sign() <= 0) {
		return human.Usagef("%q is not a size for the volume\nGive one such as 20Gi.", o.VolumeSize)
	}
	if strings.TrimSpace(o.Image) == "" {
		return human.Usagef("the image is empty\nBuild one from the Dockerfile, and give its name with --image.")
	}
	return checkNamespace(o.Namespace)
}
