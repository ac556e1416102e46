package archive

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"kubesnap/internal/human"
)

const (
	manifestsDir  = "snapshots"
	clusterPrefix = "cluster="
	timePrefix    = "snapshot_ts="
	stampLayout   = "20060102T150405Z"
	// maxTime is the end of the year 9999, the last that a name can hold.
	maxTime = 253402300799
	// maxFolderName is the limit of the common file systems.
	maxFolderName = 255
	// tagLength is the number of hex digits that make a data file's name unique.
	tagLength = 8
)

// Ref names a snapshot.
type Ref struct {
	Cluster string
	// Time is in epoch seconds.
	Time int64
}

// String returns the name as messages give it: "prod at 2026-03-03T02:00:00Z".
func (r Ref) String() string { return r.Cluster + " at " + human.UTC(r.Time) }

// Ref returns the snapshot's name.
func (m *Manifest) Ref() Ref { return Ref{m.Cluster, m.Time} }

func (r Ref) stamp() string { return time.Unix(r.Time, 0).UTC().Format(stampLayout) }

func (r Ref) manifestPath() string { return manifestFolder(r.Cluster) + "/" + r.stamp() + ".json" }

func manifestFolder(cluster string) string { return manifestsDir + "/" + clusterFolder(cluster) }

// Partitions returns the folders, under a table's, whose names say which snapshot a file belongs to.
func (r Ref) Partitions() string {
	return clusterFolder(r.Cluster) + "/" + timePrefix + strconv.FormatInt(r.Time, 10)
}

// dataStem is the part of a data file's path between its table and its tag.
func (r Ref) dataStem() string { return "/" + r.Partitions() + "/" + r.stamp() + "-" }

func (r Ref) dataPath(table, tag string) string { return table + r.dataStem() + tag + ".parquet" }

// CheckCluster says why a name cannot be a cluster's, if it cannot.
func CheckCluster(name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return human.Usagef("the cluster name is empty\nGive one with --cluster.")
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return human.Usagef("the cluster name %q is not printable text\nGive another with --cluster.", name)
	case len(clusterFolder(name)) > maxFolderName:
		return human.Usagef("the cluster name %q is too long to name a folder\nGive a shorter one with --cluster.", name)
	}
	return nil
}

// clusterFolder percent-encodes capitals too, so that Prod and prod stay apart
// on file systems that ignore case; and the n of "null", which DuckDB would
// otherwise read as NULL.
func clusterFolder(name string) string {
	if name == "null" {
		return clusterPrefix + "%6Eull"
	}
	folder := []byte(clusterPrefix)
	for _, c := range []byte(name) {
		if isWordByte(c) || c == '-' || c == '.' {
			folder = append(folder, c)
		} else {
			folder = fmt.Appendf(folder, "%%%02X", c)
		}
	}
	return string(folder)
}

func isWordByte(c byte) bool { return 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || c == '_' }

// The parsers below accept exactly what kubesnap writes. That is how it tells
// its own files from other people's, and what keeps paths inside the archive.

func parseClusterFolder(folder string) (string, bool) {
	name, err := url.PathUnescape(strings.TrimPrefix(folder, clusterPrefix))
	return name, err == nil && clusterFolder(name) == folder && CheckCluster(name) == nil
}

func parseManifestName(name string) (int64, bool) {
	stamp, ok := strings.CutSuffix(name, ".json")
	if !ok || len(stamp) != len(stampLayout) {
		return 0, false
	}
	at, err := time.Parse(stampLayout, stamp)
	return at.Unix(), err == nil && at.Unix() >= 0
}

func parseManifestPath(path string) (Ref, bool) {
	parts := strings.Split(path, "/")
	if len(parts) != 3 || parts[0] != manifestsDir {
		return Ref{}, false
	}
	cluster, isCluster := parseClusterFolder(parts[1])
	seconds, isManifest := parseManifestName(parts[2])
	return Ref{cluster, seconds}, isCluster && isManifest
}

func tagOf(dataPath string) string {
	name := strings.TrimSuffix(dataPath, ".parquet")
	return name[len(name)-tagLength:]
}

func parseDataPath(path string) (Ref, bool) {
	parts := strings.Split(path, "/")
	if len(parts) != 4 {
		return Ref{}, false
	}
	cluster, ok := parseClusterFolder(parts[1])
	seconds, err := strconv.ParseInt(strings.TrimPrefix(parts[2], timePrefix), 10, 64)
	ref := Ref{cluster, seconds}
	return ref, ok && err == nil && isDataPath(path, parts[0], ref.dataStem())
}

func isDataPath(path, table, stem string) bool {
	rest, inTable := strings.CutPrefix(path, table)
	rest, inSnapshot := strings.CutPrefix(rest, stem)
	tag, isParquet := strings.CutSuffix(rest, ".parquet")
	return inTable && inSnapshot && isParquet && isTableName(table) && isHex(tag, tagLength)
}

func isTableName(name string) bool {
	for i := range len(name) {
		if !isWordByte(name[i]) {
			return false
		}
	}
	return name != "" && name != manifestsDir
}

func isHex(text string, length int) bool {
	return len(text) == length && strings.Trim(text, "0123456789abcdef") == ""
}
