package config

import (
	"io/fs"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// fields returns the keys at the top of a file.
func (c *Config) fields() []field {
	keep := func(name, what string, target *int) field {
		return scalar(Key{name, "count or unlimited", "0", what}, value.count, target)
	}
	return []field{
		scalar(Key{"archive", "folder or s3:// URL", "$XDG_DATA_HOME/kubesnap",
			"Where snapshots are kept. A relative path starts from the config file's folder. --archive and $KUBESNAP_ARCHIVE override it."},
			value.location, &c.Archive),
		scalar(Key{"cluster", "text", "", "The cluster's name in the archive, when --cluster is not given."}, value.text, &c.Cluster),
		section("kinds", "Which resources collect stores, and which what-if may ignore.",
			list(Key{"include", "list", "", "More resources to collect, named as for kubectl get."}, value.text, &c.Kinds.Include),
			list(Key{"exclude", "list", "", "Resources to leave out. Their tables count as not collected."}, value.text, &c.Kinds.Exclude),
			list(Key{"harmless", "list", "", "Kinds that make no pods, such as Widget or widgets.example.com. what-if -f ignores their objects."}, value.text, &c.Kinds.Harmless)),
		section("redaction", "How much of each object is stored.",
			scalar(Key{"strict", "true or false", "false", "Store only the fields that kubesnap's own answers need."}, value.flag, &c.Redaction.Strict),
			list(Key{"keep", "list", "", "Paths whose words are stored even if they look random, such as spec.buildID, or widgets:spec.buildID for one resource. The paths that your own columns read are kept without being listed."},
				value.keepEntry, &c.Redaction.Keep),
			list(Key{"keep_env", "list", "", "Env variables whose values are kept: names, or patterns with *."}, value.text, &c.Redaction.KeepEnv),
			scalar(Key{"keep_termination_messages", "true or false", "false", "Keep containers' termination messages, which can hold log lines."},
				value.flag, &c.Redaction.KeepTerminationMessages)),
		section("retention", "The policy that prune applies when it is given no --keep flag.",
			keep("last", "Keep this many of the newest snapshots.", &c.Retention.Last),
			keep("hourly", "Keep the last snapshot of each hour, for this many hours.", &c.Retention.Hourly),
			keep("daily", "Keep the last snapshot of each day, for this many days.", &c.Retention.Daily),
			keep("weekly", "Keep the last snapshot of each week, for this many weeks.", &c.Retention.Weekly),
			keep("monthly", "Keep the last snapshot of each month, for this many months.", &c.Retention.Monthly),
			keep("yearly", "Keep the last snapshot of each year, for this many years.", &c.Retention.Yearly),
			scalar(Key{"within", "age", "", "Keep every snapshot that is at most this much older than the newest one, such as 30d."}, value.age, &c.Retention.Within),
			scalar(Key{"changes", "age", "", "Keep recorded changes for this long, counted back from the newest, such as 14d. By default they are all kept."},
				value.age, &c.Retention.Changes),
			scalar(Key{"usage", "age", "", "Keep measured usage for this long, counted back from the newest, such as 1y. By default it is all kept."},
				value.age, &c.Retention.Usage)),
		section("prometheus", "Where collect gets containers' usage from. In url, selector and tenant, $CLUSTER stands for the cluster's name.",
			scalar(Key{"url", "text", "", "The server, such as http://prometheus.monitoring:9090."}, value.text, &c.Prometheus.URL),
			scalar(Key{"selector", "text", "", `Label matchers for the cluster's series, such as cluster="prod".`}, value.text, &c.Prometheus.Selector),
			scalar(Key{"tenant", "text", "", "Sent as X-Scope-OrgID."}, value.text, &c.Prometheus.Tenant),
			scalar(Key{"token_file", "file", "", "A file with a bearer token. You can set $KUBESNAP_PROMETHEUS_TOKEN instead."}, value.location, &c.Prometheus.TokenFile),
			scalar(Key{"user", "text", "", "The user for basic auth."}, value.text, &c.Prometheus.User),
			scalar(Key{"password_file", "file", "", "A file with that user's password. You can set $KUBESNAP_PROMETHEUS_PASSWORD instead."},
				value.location, &c.Prometheus.PasswordFile)),
		section("node_labels", "Your own node labels. They take precedence over the cloud providers' labels, in every answer and for every snapshot.",
			list(Key{"pool", "text or list", "", "Labels whose value is the node's pool. The first one that a node has is used."}, value.text, &c.NodeLabels.Pool),
			list(Key{"zone", "text or list", "", "Labels whose value is the node's zone."}, value.text, &c.NodeLabels.Zone),
			list(Key{"spot", "text or list", "", "Labels that mark a spot node: KEY=VALUE, or KEY for any value but false."}, value.text, &c.NodeLabels.Spot)),
		section("scheduler", "How the cluster's default scheduler is set up, which a snapshot does not show.",
			scalar(Key{"scoring", "text", "LeastAllocated", "The scoring strategy of its plugin NodeResourcesFit: LeastAllocated spreads pods, and MostAllocated packs them."},
				matching(`(Least|Most)Allocated`, "LeastAllocated or MostAllocated"), &c.Scoring)),
		c.poolsField(),
		scalar(Key{"prices", "file", "", "A CSV of what nodes and volumes cost. A relative path starts from the config file's folder. --prices overrides it."},
			value.location, &c.Prices),
		list(Key{"bill", "file or list", "", "Your cloud's FOCUS exports, or folders of them. A relative path starts from the config file's folder. --bill overrides it."},
			value.location, &c.Bill),
		section("checks", "The limits that check uses unless a flag overrides them.",
			scalar(Key{"by", "text", "pool", "The groups of nodes to check."}, value.text, &c.Checks.By),
			scalar(Key{"max_requested", "percentage", "", "The highest share of any resource that may be requested in a group, such as 85%."},
				matching(`\d+(\.\d+)?%`, "a percentage such as 85%"), &c.Checks.MaxRequested),
			scalar(Key{"max_pending", "count", "", "How many pods may be waiting for a node."}, matching(`\d+`, "a number of pods"), &c.Checks.MaxPending),
			scalar(Key{"min_days_left", "count", "", "How many days must be left before a group runs out of room or its pods go pending."},
				matching(`\d+`, "a number of days"), &c.Checks.MinDaysLeft),
			list(Key{"survive", "text or list", "", "What the cluster must be able to lose with all pods still fitting: zone, node or spot."},
				value.text, &c.Checks.Survive),
			scalar(Key{"max_age", "age", "", "The age that the snapshot may have, such as 26h."}, value.age, &c.Checks.MaxAge)),
		section("s3", "How an S3 archive is reached and written.",
			scalar(Key{"virtual_hosted", "true or false", "false", "Address the bucket as BUCKET.HOST, even when a custom endpoint is set."},
				value.flag, &c.S3.VirtualHosted),
			scalar(Key{"kms_key", "text", "", "Encrypt what is written with SSE-KMS, under this key's id, ARN or alias."}, value.text, &c.S3.KMSKey)),
		scalar(Key{"file_mode", "octal", "0600", "Permissions of the files written into a local archive."}, modeWith(0o600, "0640"), &c.FileMode),
		scalar(Key{"dir_mode", "octal", "0700", "Permissions of the folders made in a local archive."}, modeWith(0o700, "0750"), &c.DirMode),
		scalar(Key{"cache_size", "size", "2Gi", "The largest size of the cache in $XDG_CACHE_HOME/kubesnap, which holds copies of an S3 archive's files, derived tables, sums over the history, slow answers, and your own columns and tables."},
			value.size, &c.CacheBytes),
		records(Key{"resources", "list", "", "More resources to collect, for your own tables."}, &c.Declared, (*Resource).fields, (*Resource).finish),
		records(Key{"extend", "list", "", "Columns to add to existing tables."}, &c.Extend, (*Table).extendFields, (*Table).finishExtend),
		records(Key{"create", "list", "", "Tables of your own."}, &c.Create, (*Table).createFields, (*Table).finishCreate),
		c.shortcutsField(),
		ignored("utils", "Ignored: a place for YAML anchors."),
		c.kuglSettingsField(),
	}
}

// location anchors a relative folder at the file, so that the archive does not
// depend on where a command is run.
func (v value) location() (string, error) {
	text, err := v.text()
	text = expandHome(text)
	if text == "" || strings.Contains(text, "://") || filepath.IsAbs(text) {
		return text, err
	}
	return filepath.Join(filepath.Dir(v.file), text), nil
}

func (v value) count() (int, error) {
	if v.node.Value == "unlimited" {
		return Unlimited, nil
	}
	count, err := strconv.Atoi(v.node.Value)
	if err != nil || count < 0 {
		return 0, v.mustBe("a count or unlimited")
	}
	return count, nil
}

func (v value) age() (string, error) {
	return matching(`(\d+[smhdwy])+`, "an age such as 30d or 4h30m")(v)
}

func matching(pattern, what string) func(value) (string, error) {
	return func(v value) (string, error) {
		if !regexp.MustCompile("^" + pattern + "$").MatchString(v.node.Value) {
			return "", v.mustBe(what)
		}
		return v.node.Value, nil
	}
}

func (v value) size() (int64, error) {
	size, err := resource.ParseQuantity(v.node.Value)
	if bytes := size.AsApproximateFloat64(); err != nil || bytes < 1 || bytes > 1<<62 {
		return 0, v.mustBe("a size such as 500Mi or 10Gi")
	}
	return size.Value(), nil
}

// modeWith reads permissions that leave the owner at least those rights.
func modeWith(owner uint64, example string) func(value) (fs.FileMode, error) {
	return func(v value) (fs.FileMode, error) {
		mode, err := strconv.ParseUint(strings.TrimPrefix(v.node.Value, "0o"), 8, 9)
		if err != nil || mode&owner != owner {
			return 0, v.mustBe("octal permissions that leave the owner full access, such as " + example)
		}
		return fs.FileMode(mode), nil
	}
}
