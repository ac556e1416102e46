// Package archive keeps snapshots: their layout, manifests and commit order, in
// a folder or on S3. It knows nothing of Kubernetes.
package archive

// FormatVersion is the archive format that this release writes.
const FormatVersion = 1

// Manifest describes one snapshot. The snapshot exists exactly when its
// manifest does. Manifests that were read share their lists of names: do not
// change those in place.
type Manifest struct {
	Format  int    `json:"format_version"`
	Version string `json:"kubesnap_version"`
	Cluster string `json:"cluster"`
	// ClusterUID is the uid of the kube-system namespace, where it was readable.
	ClusterUID string `json:"cluster_uid,omitempty"`
	Time       int64  `json:"snapshot_ts"`
	TimeSource string `json:"time_source"`
	Source     Source `json:"source"`
	// Origin names the dump or the API server.
	Origin        string `json:"origin,omitempty"`
	ServerVersion string `json:"server_version,omitempty"`
	// Namespaces is empty when the snapshot covers all of them.
	Namespaces []string `json:"namespaces,omitempty"`
	// Redaction is zero in a snapshot that was taken before it was recorded.
	Redaction Redaction    `json:"redaction,omitzero"`
	Kinds     []KindStatus `json:"kinds"`
	Digest    string       `json:"digest"`
	// EarlierDigests are the digests that the snapshot had before it was redacted again or filled in, one for each time.
	EarlierDigests []string `json:"earlier_digests,omitempty"`
	// EarlierTags are the random digits in the names of the files that rebuilds have replaced.
	EarlierTags []string `json:"earlier_tags,omitempty"`
	// GivenColumns has, by table, the only columns that a backfilled snapshot knows. Columns and tables
	// that later releases add are thus unknown in it too.
	GivenColumns map[string][]string `json:"given_columns,omitempty"`
	// GuessedNodes counts the nodes of a backfilled snapshot whose labels are those of similar nodes.
	GuessedNodes int `json:"guessed_nodes,omitzero"`
	// Segment is set in a journal, and only there.
	Segment *Segment `json:"segment,omitempty"`
	// Awaited is set in a window of usage that a later run may fill in.
	Awaited *Awaited `json:"awaited,omitempty"`
	// Files has an entry for each table that was collected, and for no other.
	Files []File `json:"files"`
	// Base is set for a recorded moment, whose file of objects has only those that differ from that snapshot's.
	Base *Manifest `json:"-"`
}

// Awaited says what Prometheus lacked when a window of usage was stored.
type Awaited struct {
	// Pods counts those that ran for longer than their series show.
	Pods int `json:"pods,omitzero"`
	// Minutes has some of them, as NAMESPACE/NAME, with the minutes that were measured.
	Minutes map[string]int64 `json:"minutes,omitempty"`
	// EmptySince is the start of a time just before the window in which pods ran and there were no series at all.
	EmptySince int64 `json:"empty_since_ts,omitzero"`
}

// Redaction records the rules and settings by which a snapshot's objects were redacted.
type Redaction struct {
	// Rules is the version of the rules.
	Rules int `json:"rules"`
	// AllowList is the version of the list of fields that strict redaction kept.
	// It is 0 unless redaction was strict.
	AllowList int `json:"allow_list,omitzero"`
	// Keep has the paths whose words were not masked for their shape.
	Keep                    []string `json:"keep,omitempty"`
	KeepEnv                 []string `json:"keep_env,omitempty"`
	KeepTerminationMessages bool     `json:"keep_termination_messages,omitzero"`
}

// Source says how a snapshot was taken.
type Source string

// The sources.
const (
	SourceCollect Source = "collect"
	SourceImport  Source = "import"
	// SourceRecord is that of a journal's segments, and of the moments that are made of them.
	SourceRecord Source = "record"
	// SourceAudit is that of the segments that were made of an audit log, and of the snapshots that were worked out for them to start from.
	SourceAudit Source = "audit"
	// SourceStateMetrics is that of a snapshot that was backfilled from the series of kube-state-metrics.
	SourceStateMetrics Source = "kube-state-metrics"
)

// Outcome says whether a kind was collected.
type Outcome string

// The outcomes.
const (
	Collected Outcome = "collected"
	NotServed Outcome = "not_served"
	Forbidden Outcome = "forbidden"
	Failed    Outcome = "failed"
	Salvaged  Outcome = "salvaged"
	NotInDump Outcome = "not_in_dump"
	Excluded  Outcome = "excluded"
)

// KindStatus records the outcome for one kind.
type KindStatus struct {
	Group string `json:"group,omitempty"`
	Kind  string `json:"kind"`
	// Resource and ShortNames are the kind's other names, where they are known.
	Resource   string   `json:"resource,omitempty"`
	ShortNames []string `json:"short_names,omitempty"`
	Outcome    Outcome  `json:"outcome"`
	Objects    int64    `json:"objects,omitzero"`
	// Detail says why the kind is missing or incomplete.
	Detail string `json:"detail,omitempty"`
	// Optional marks a kind whose absence does not make the snapshot partial.
	Optional bool `json:"optional,omitzero"`
}

// File is one table's Parquet file.
type File struct {
	Table string `json:"table"`
	// Path is relative to the archive's root, with forward slashes.
	Path    string   `json:"path"`
	Columns []string `json:"columns"`
	Rows    int64    `json:"rows"`
	Bytes   int64    `json:"bytes"`
	SHA256  string   `json:"sha256"`
	// XXH3 is the hash that readers check, as it is far cheaper. Commit sets it.
	// A manifest without a checksum has none.
	XXH3 string `json:"xxh3,omitempty"`
	// Rules is the version of the table's rules; 0 is the first.
	Rules int `json:"rules,omitzero"`
	// Local is where a file is that was computed on this machine, and that no archive holds.
	Local string `json:"-"`
}

// Incomplete reports whether objects of the kind should be there and may not be.
func (k KindStatus) Incomplete() bool {
	return k.Outcome == Forbidden || k.Outcome == Failed || k.Outcome == Salvaged
}

// Partial reports whether a kind was forbidden, failed or salvaged.
func (m *Manifest) Partial() bool {
	for _, kind := range m.Kinds {
		if kind.Incomplete() && !kind.Optional {
			return true
		}
	}
	return false
}

// Kind returns the status of a kind, if the manifest records one.
func (m *Manifest) Kind(group, name string) (KindStatus, bool) {
	for _, kind := range m.Kinds {
		if kind.Group == group && kind.Kind == name {
			return kind, true
		}
	}
	return KindStatus{}, false
}

// File returns a table's file, if the table was collected.
func (m *Manifest) File(table string) (File, bool) {
	for _, file := range m.Files {
		if file.Table == table {
			return file, true
		}
	}
	return File{}, false
}

// Bytes returns the size of the snapshot's files.
func (m *Manifest) Bytes() int64 {
	var total int64
	for _, file := range m.Files {
		total += file.Bytes
	}
	return total
}
