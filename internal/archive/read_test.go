package archive

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"kubesnap/internal/human"

	"kubesnap/internal/archive/internal/store"
)

var awkwardClusters = []string{
	"arn:aws:eks:eu-west-1:1:cluster/prod", "007", ".", "..", "../../x", "NULL", "null", "__HIVE_DEFAULT_PARTITION__",
	"prod", "Prod", "%50rod", "a b+c", "a=b", "g[1]*?", "it's", `back\slash`, "生产", "\u00e9", "e\u0301", strings.Repeat("x", 247),
}

func TestAnyClusterNameRoundTrips(t *testing.T) {
	folded := map[string]bool{}
	for _, name := range awkwardClusters {
		folded[strings.ToLower(clusterFolder(name))] = true
	}
	want(t, "folders that differ when case is ignored", len(folded), len(awkwardClusters))
	want(t, "an ARN's folder", clusterFolder(awkwardClusters[0]), "cluster=arn%3Aaws%3Aeks%3Aeu-west-1%3A1%3Acluster%2Fprod")
	onEachStore(t, func(t *testing.T, f fixture) {
		var all []*Manifest
		for _, name := range awkwardClusters {
			all = append(all, f.commit(Ref{name, march3}, name))
		}
		want(t, "clusters", lines(must(f.Clusters(t.Context()))...), lines(awkwardClusters...))
		for _, m := range f.manifests() {
			want(t, "content", m.Digest, m.Cluster)
			must(f.Fetch(t.Context(), m.Files))
		}
		f.wantOnly(all...)
	})
}

func wantUsageError(t *testing.T, what string, err error) {
	t.Helper()
	if !human.IsUsage(err) {
		t.Errorf("%q gave %v, want a usage error", what, err)
	}
}

func TestImpossibleNamesAndPlaces(t *testing.T) {
	for _, name := range []string{"", " ", "a\nb", "a\x1b[2J", "\xff", strings.Repeat("x", 248), strings.Repeat("/", 83)} {
		wantUsageError(t, name, CheckCluster(name))
	}
	for _, location := range []string{"", "gs://bucket/a", "s3://", "s3:/bucket", "s3:///prefix", os.DevNull} {
		_, err := Open(t.Context(), location, Options{})
		wantUsageError(t, location, err)
	}
}

func TestListingIgnoresWhatIsNotAManifest(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		for _, path := range []string{
			"README", "cluster=prod/.DS_Store", "cluster=prod/20260303T020000Z.json.bak", "cluster=prod/20261303T020000Z.json",
			"cluster=%70rod/20260303T020000Z.json", "cluster=/20260303T020000Z.json", "prod/20260303T020000Z.json", "cluster=stray/notes",
		} {
			f.plant("snapshots/"+path, nil)
		}
		for i := range 10 {
			f.plant(fmt.Sprint("snapshots/cluster=prod/.", i), nil)
		}
		f.commit(night(2), "b")
		f.commit(night(1), "a")
		want(t, "clusters", lines(must(f.Clusters(t.Context()))...), "prod")
		want(t, "snapshots", fmt.Sprint(must(f.List(t.Context(), "prod"))), "[prod at 2026-03-04T02:00:00Z prod at 2026-03-05T02:00:00Z]")
	})
}

func TestManifestsAreNotTrusted(t *testing.T) {
	f := inFolder(t)
	m, other := f.commit(night(0), "a"), f.commit(night(1), "b")
	good, path := f.text(night(0).manifestPath()), m.Files[0].Path
	for _, c := range [][3]string{
		{path, "../../../etc/passwd", "is not a valid path"},
		{path, "/etc/passwd", "is not a valid path"},
		{path, other.Files[0].Path, "is not a valid path"},
		{path, m.Files[1].Path, "is not a valid path"},
		{path, strings.Replace(path, ".parquet", "/../x.parquet", 1), "is not a valid path"},
		{path, path[:len(path)-len("12345678.parquet")] + "*.parquet", "is not a valid path"},
		{`"table":"nodes","path":"nodes`, `"table":"..","path":"..`, "is not a valid path"},
		{m.Files[0].SHA256, "../" + m.Files[0].SHA256[3:], "an invalid hash"},
		{`"rows":2`, `"rows":-2`, "an invalid hash"},
		{`"cluster":"prod"`, `"cluster":"test"`, "another snapshot, test at"},
		{`"snapshot_ts":1772503200`, `"snapshot_ts":1772503201`, "another snapshot"},
		{`"format_version":1,`, ``, "no format version"},
		{`"format_version":1`, `"format_version":2`, "Upgrade kubesnap"},
		{good, `{"files":"elsewhere","format_version":7}`, "archive format 7"},
		{good, good[:len(good)/2], "not a manifest in JSON"},
		{good, good + good, "not a manifest in JSON"},
		{good, "", "not a manifest in JSON"},
		{good, "null", "no format version"},
	} {
		f.plant(night(0).manifestPath(), []byte(strings.Replace(good, c[0], c[1], 1)))
		_, err := f.Manifests(t.Context(), []Ref{night(0), night(1)})
		wantMessage(t, err, c[2])
		wantMessage(t, err, "prod at 2026-03-03T02:00:00Z")
		want(t, "the snapshot beside it", must(f.Manifest(t.Context(), night(1))).Digest, "b")
	}
}

func FuzzManifestPathsStayInside(f *testing.F) {
	archive := inFolder(f)
	archive.commit(night(0), "a")
	f.Add([]byte(archive.text(night(0).manifestPath())))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := decodeManifest(night(0), data)
		if err != nil {
			return
		}
		for _, file := range m.Files {
			if ref, ok := parseDataPath(file.Path); !ok || ref != night(0) || strings.Contains(file.Path, "..") {
				t.Errorf("accepted the path %q", file.Path)
			}
		}
	})
}

func TestFetchNamesWhatIsWrong(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		m := f.commit(night(0), "a")
		f.remove(m.Files[0].Path)
		_, err := f.Fetch(t.Context(), m.Files[:1])
		wantError(t, err, ErrGone)
		want(t, "a file that is listed and missing is damage", IsDamage(err), true)
		f.plant(m.Files[1].Path, []byte("PAR1"))
		_, err = f.Fetch(t.Context(), m.Files[1:])
		wantMessage(t, err, "prod at 2026-03-03T02:00:00Z is damaged: "+m.Files[1].Path+": it has 4 bytes")
		_, err = f.Manifest(t.Context(), night(1))
		wantError(t, err, ErrGone)

		_, _, err = f.tryCommit(night(0), "b", true)
		wantError(t, err, nil)
		_, err = f.Fetch(t.Context(), m.Files)
		wantError(t, err, ErrGone)
		want(t, "a file that was replaced is damage", IsDamage(err), false)
	})
}

func TestFetchFromS3ChecksHashesAndCaches(t *testing.T) {
	f := onS3(t)
	m := f.commit(night(0), "a")
	must(f.Fetch(t.Context(), m.Files[:1]))
	f.Close()
	for _, file := range m.Files {
		f.flipByte(file.Path)
	}
	next := f.another()
	want(t, "the cached copy", hashOf(must(os.ReadFile(must(next.Fetch(t.Context(), m.Files[:1]))[0]))), m.Files[0].SHA256)
	_, err := next.Fetch(t.Context(), m.Files[1:])
	wantMessage(t, err, "does not match the hash")
	want(t, "faults that verify sees past the cache", len(must(next.Verify(t.Context(), VerifyOptions{Full: true})).Snapshots[0].Faults), 2)
}

type countedReads struct {
	store.Store
	reads atomic.Int64
}

func (c *countedReads) Read(ctx context.Context, path string) ([]byte, store.Version, error) {
	c.reads.Add(1)
	return c.Store.Read(ctx, path)
}

func TestManyManifestsOnS3AreDownloadedOnce(t *testing.T) {
	f := onS3(t)
	digests := slices.Repeat([]string{"a"}, 6)
	for i := range digests {
		f.commit(night(int64(i)), "a")
	}
	wantReads := func(reads int64) {
		t.Helper()
		reader := f.another()
		counted := &countedReads{Store: reader.store}
		reader.store, reader.width = counted, 1
		want(t, "digests", reader.digests(), strings.Join(digests, " "))
		want(t, "manifests downloaded", counted.reads.Load(), reads)
	}
	wantReads(6)
	wantReads(0)
	_, _, err := f.tryCommit(night(3), "b", true)
	wantError(t, err, nil)
	digests[3] = "b"
	wantReads(1)
}

func TestRecentEndsAsListDoes(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		all := []Ref{night(0), night(20), night(21), night(40)}
		for _, ref := range all {
			f.commit(ref, "a")
		}
		f.now = func() time.Time { return time.Unix(night(22).Time, 0) }
		recent := all
		if f.inBucket {
			recent = all[1:]
		}
		want(t, "two", fmt.Sprint(must(f.Recent(t.Context(), "prod", 2))), fmt.Sprint(recent))
		want(t, "four", fmt.Sprint(must(f.Recent(t.Context(), "prod", 4))), fmt.Sprint(all))
	})
}
