package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"kubesnap/internal/archive"
	"kubesnap/internal/testenv"
)

// owner is a user who can also reach into the archive, in a folder or a bucket.
type owner struct {
	*user
	bucket *testenv.Bucket
}

func onEachStore(t *testing.T, test func(*testing.T, owner)) {
	t.Run("folder", func(t *testing.T) { test(t, owner{user: newUser(t)}) })
	t.Run("s3", func(t *testing.T) {
		o := owner{newUser(t), testenv.NewBucket(t)}
		o.bucket.Setenv(t)
		o.archive, o.env = o.bucket.URL("archive"), o.bucket.Env()
		test(t, o)
	})
}

func (o owner) check(err error) {
	o.t.Helper()
	if err != nil {
		o.t.Fatal(err)
	}
}

// podDump writes a dump of that many pods.
func (o owner) podDump(pods int) string {
	items := make([]string, pods)
	for i := range items {
		items[i] = fmt.Sprintf(`{"apiVersion":"v1","kind":"Pod","metadata":{"namespace":"a","name":"p%d","uid":"u%[1]d"},"spec":{"containers":[{"name":"c"}]}}`, i)
	}
	return o.write(fmt.Sprint("pods-", pods, ".json"), `{"apiVersion":"v1","kind":"List","items":[`+strings.Join(items, ",")+`]}`)
}

// importNights makes snapshots at 02:00 from 1 March 2026 on, with as many pods as the day's number.
func (o owner) importNights(cluster string, nights int) {
	for day := 1; day <= nights; day++ {
		o.ok("import", o.podDump(day), "--cluster", cluster, "--at", fmt.Sprintf("2026-03-%02d 02:00", day))
	}
}

func (o owner) open(location string) *archive.Archive {
	opened, err := archive.Open(o.t.Context(), location, archive.Options{})
	o.check(err)
	o.t.Cleanup(opened.Close)
	return opened
}

// podsFile returns the path of the pods table of a night from importNights.
func (o owner) podsFile(cluster string, day int) string {
	m, err := o.open(o.archive).Manifest(o.t.Context(), archive.Ref{Cluster: cluster, Time: time.Date(2026, 3, day, 2, 0, 0, 0, time.UTC).Unix()})
	o.check(err)
	file, _ := m.File("pods")
	return file.Path
}

// rewrite changes a file of the archive behind kubesnap's back.
func (o owner) rewrite(path string, change func([]byte) []byte) {
	if o.bucket == nil {
		data, err := os.ReadFile(filepath.Join(o.archive, path))
		o.check(err)
		o.check(os.WriteFile(filepath.Join(o.archive, path), change(data), 0o600))
		return
	}
	key := aws.String("archive/" + path)
	object, err := o.bucket.Client.GetObject(o.t.Context(), &s3.GetObjectInput{Bucket: &o.bucket.Name, Key: key})
	o.check(err)
	defer object.Body.Close()
	data, err := io.ReadAll(object.Body)
	o.check(err)
	_, err = o.bucket.Client.PutObject(o.t.Context(), &s3.PutObjectInput{Bucket: &o.bucket.Name, Key: key, Body: strings.NewReader(string(change(data)))})
	o.check(err)
}

func truncate(data []byte) []byte { return data[:len(data)/2] }

func flipBit(data []byte) []byte {
	data[10] ^= 1
	return data
}

// wantColumns checks some columns of JSON output, with " | " between its rows.
func wantColumns(t *testing.T, got outcome, columns, want string) {
	t.Helper()
	var records []map[string]json.RawMessage
	if err := json.Unmarshal([]byte(got.stdout), &records); err != nil {
		t.Fatalf("%v in:\n%s", err, got.stdout)
	}
	rows := make([]string, len(records))
	for i, record := range records {
		var cells []string
		for column := range strings.FieldsSeq(columns) {
			cells = append(cells, strings.Join(strings.Fields(strings.ReplaceAll(string(record[column]), `"`, "")), ""))
		}
		rows[i] = strings.Join(cells, " ")
	}
	if text := strings.Join(rows, " | "); text != want {
		t.Errorf("%s\n got: %s\nwant: %s", columns, text, want)
	}
}

const podsByNight = "SELECT cluster, count(*) FROM history.pods GROUP BY cluster, snapshot_ts ORDER BY 1, 2"

func TestPrune(t *testing.T) {
	onEachStore(t, func(t *testing.T, o owner) {
		o.importNights("prod", 4)
		o.importNights("test", 2)
		wantContains(t, o.exits(exitUsage, "prune").stderr, "no rule says what to keep")
		wantContains(t, o.ok("prune", "--keep-last", "1").stderr, "Removed 0 snapshots and kept 6", "--include-imports")

		// 1 March 2026 is a Sunday.
		rules := []string{"prune", "--keep-last", "1", "--keep-weekly", "2", "--include-imports", "--cluster", "prod", "-o", "json"}
		plan := o.ok(append(rules, "--dry-run")...)
		wantColumns(t, plan, "time action reasons", "2026-03-01T02:00:00Z keep [weekly] | 2026-03-02T02:00:00Z remove [] | "+
			"2026-03-03T02:00:00Z remove [] | 2026-03-04T02:00:00Z keep [last,weekly]")
		if done := o.ok(rules...); done.stdout != plan.stdout {
			t.Errorf("the dry run said\n%s\nand the real one\n%s", plan.stdout, done.stdout)
		}
		o.wantRows(podsByNight, "prod,1 | prod,4 | test,1 | test,2", "--all-clusters")

		o.exits(exitUsage, "prune", "--snapshot", "2026-03-01")
		o.ok("prune", "--snapshot", "2026-03-01", "--cluster", "prod")
		settings := o.write("config.yaml", "retention: {daily: 1}\n")
		wantColumns(t, o.ok("prune", "--config", settings, "--sweep", "--include-imports", "-o", "json"), "action", "")
		if quiet := o.ok("prune", "--config", settings, "--include-imports", "--quiet"); quiet.stdout+quiet.stderr != "" {
			t.Errorf("--quiet printed %q", quiet.stdout+quiet.stderr)
		}
		o.wantRows(podsByNight, "prod,4 | test,2", "--all-clusters")
		wantColumns(t, o.ok("verify", "--full", "-o", "json"), "status", "ok | ok")
	})
}

func TestPruneKeepsASoundSnapshotBesideADamagedOne(t *testing.T) {
	onEachStore(t, func(t *testing.T, o owner) {
		o.importNights("prod", 3)
		o.rewrite(o.podsFile("prod", 3), flipBit)
		wantContains(t, o.ok("prune", "--keep-last", "1", "--include-imports", "--quiet").stderr, "damaged", "prod at 2026-03-03T02:00:00Z")
		wantColumns(t, o.exits(exitFailed, "verify", "--full", "-o", "json"), "time status", "2026-03-02T02:00:00Z ok | 2026-03-03T02:00:00Z damaged")
	})
}

func TestVerifyAndQueriesBesideDamage(t *testing.T) {
	onEachStore(t, func(t *testing.T, o owner) {
		wantContains(t, o.exits(exitFailed, "verify").stderr, "there is no archive at "+o.archive)
		o.importNights("prod", 4)
		wantContains(t, o.ok("verify").stderr, "No damage in 4 snapshots")
		o.rewrite(o.podsFile("prod", 1), flipBit)
		o.rewrite(o.podsFile("prod", 2), truncate)
		o.rewrite("snapshots/cluster=prod/20260303T020000Z.json", truncate)

		wantColumns(t, o.exits(exitFailed, "verify", "-o", "json"), "status", "ok | damaged | damaged | ok")
		wantContains(t, o.exits(exitFailed, "verify", "--full", "--quiet").stderr, "3 of 4 snapshots",
			"prod at 2026-03-01T02:00:00Z: "+o.podsFile("prod", 1), "prod at 2026-03-02T02:00:00Z", "prod at 2026-03-03T02:00:00Z")

		o.wantRows("SELECT count(*) FROM pods", "4")
		o.wantRows("SELECT count(*) FROM objects", "2", "--at", "2026-03-02")
		wantContains(t, o.exits(exitFailed, "query", podsByNight, "--until", "2026-03-02", "--since", "2026-03-02").stderr, "2026-03-02T02:00:00Z is damaged")
		wantContains(t, o.exits(exitFailed, "query", podsByNight, "--since", "2026-03-03").stderr, "2026-03-03T02:00:00Z is damaged")

		o.importNights("prod", 2)
		o.ok("prune", "--snapshot", "2026-03-03T02:00:00Z")
		o.ok("verify", "--full")
		o.wantRows(podsByNight, "prod,1 | prod,2 | prod,4")
	})
}

func TestVerifyMaxAge(t *testing.T) {
	onEachStore(t, func(t *testing.T, o owner) {
		o.ok("import", o.podDump(1), "--cluster", "fresh", "--at", "25h")
		o.ok("import", o.podDump(1), "--cluster", "stopped", "--at", "27h")
		got := o.exits(exitFailed, "verify", "--max-age", "26h", "-o", "json")
		wantColumns(t, got, "cluster status", "fresh ok | stopped ok | stopped stale")
		wantContains(t, got.stderr, "cluster stopped is stale", "27h ago")
		o.ok("verify", "--max-age", "26h", "--cluster", "fresh")
		o.ok("verify", "--max-age", "2d")
	})
}

func TestCopyThereAndBack(t *testing.T) {
	onEachStore(t, func(t *testing.T, o owner) {
		const cluster = "arn:aws:eks:eu-west-1:1:cluster/Prod"
		laptop := owner{user: newUser(t)}
		laptop.env = o.env
		laptop.importNights(cluster, 3)
		laptop.importNights("null", 1)
		wantColumns(t, laptop.ok("copy", o.archive, "--cluster", cluster, "--at", "2026-03-02", "-o", "json"), "time result", "2026-03-02T02:00:00Z created")
		wantContains(t, laptop.ok("copy", o.archive, "--dry-run").stderr, "Would copy 3 snapshots", "1 already there")
		wantColumns(t, laptop.ok("copy", o.archive, "-o", "json"), "result", "created | unchanged | created | created")
		o.wantRows(podsByNight, cluster+",1 | "+cluster+",2 | "+cluster+",3 | null,1", "--all-clusters")

		o.rewrite(o.podsFile(cluster, 3), flipBit)
		wantContains(t, o.exits(exitFailed, "copy", "back", "--since", "2026-03-02").stderr, "1 snapshot could not be copied", "2026-03-03T02:00:00Z", "does not match the hash")
		o.wantRows(podsByNight, cluster+",2", "--archive", "back")
		wantColumns(t, laptop.ok("copy", o.archive, "--since", "2026-03-03", "-o", "json"), "result", "repaired")
		o.ok("verify", "--full")
	})
}

func TestQueryLargerThanTheCache(t *testing.T) {
	o := owner{newUser(t), testenv.NewBucket(t)}
	o.archive = o.bucket.URL("archive")
	o.env = append(o.bucket.Env(), "KUBESNAP_CONFIG="+o.write("config.yaml", "cache_size: 1\n"))
	o.importNights("prod", 3)
	o.wantRows(podsByNight, "prod,1 | prod,2 | prod,3")
	if left, _ := filepath.Glob(filepath.Join(o.home, "cache", "kubesnap", "*", "*")); len(left) > 0 {
		t.Errorf("a cache of one byte holds %q", left)
	}
}

func TestPruneSparesTheDataOfLostManifests(t *testing.T) {
	o := owner{user: newUser(t)}
	o.importNights("prod", 3)
	files := len(o.glob("*/*/*/*.parquet"))
	manifests, moved := filepath.Join(o.archive, "snapshots"), filepath.Join(o.home, "moved")
	o.check(os.Rename(manifests, moved))
	wantContains(t, o.exits(exitFailed, "verify", "--quiet").stderr, "cluster prod has the data of 3 snapshots", "put them back")
	wantContains(t, o.exits(exitFailed, "verify", "--cluster", "prod", "-o", "csv").stdout, ",orphaned,pods/cluster=prod/")

	o.ageFiles(72 * time.Hour)
	wantSpared := func() {
		t.Helper()
		wantContains(t, o.ok("prune", "--keep-daily", "60", "--quiet").stderr, "cluster prod has the data of 3 snapshots", "--include-orphans")
		if left := len(o.glob("*/*/*/2026030[123]*.parquet")); left != files {
			t.Fatalf("%d of %d files are left", left, files)
		}
	}
	wantSpared()
	o.ok("import", o.podDump(4), "--cluster", "prod", "--at", "2026-03-04 02:00")
	wantSpared()
	o.exits(exitFailed, "verify")

	o.ok("prune", "--sweep", "--include-orphans")
	wantColumns(t, o.ok("verify", "--full", "-o", "json"), "time status", "2026-03-04T02:00:00Z ok")
}

func TestImportingAgainMendsAManifest(t *testing.T) {
	for _, withoutChecksums := range []bool{false, true} {
		o := owner{user: newUser(t)}
		o.importNights("prod", 1)
		if withoutChecksums {
			o.stripChecksums()
		}
		o.rewrite("snapshots/cluster=prod/20260301T020000Z.json", func(text []byte) []byte {
			return bytes.Replace(text, []byte(`"holds_resources"`), []byte(`"hnlds_resources"`), 1)
		})
		wantContains(t, o.exits(exitFailed, "query", "SELECT count(name) FROM pods").stderr, "is damaged: snapshots/cluster=prod/20260301T020000Z.json")
		o.exits(exitFailed, "verify", "--full")
		o.importNights("prod", 1)
		wantColumns(t, o.ok("verify", "--full", "-o", "json"), "status", "ok")
	}
}

func TestVerifyNamesASnapshotFromTheFuture(t *testing.T) {
	o := owner{user: newUser(t)}
	o.importNights("prod", 1)
	o.ok("import", o.podDump(2), "--cluster", "prod", "--at", "2999-01-01T00:00:00Z")
	wantContains(t, o.ok("verify", "--quiet").stderr, "prod at 2999-01-01T00:00:00Z is dated in the future")
	got := o.exits(exitFailed, "verify", "--max-age", "1m", "-o", "json")
	wantColumns(t, got, "status", "ok | ok | stale")
	wantContains(t, got.stdout, "dated in the future", "newest complete snapshot is 2026-03-01T02:00:00Z")
}

func TestVerifyTellsMissingRightsFromAStoppedJob(t *testing.T) {
	o := owner{user: newUser(t)}
	at := time.Now().UTC().Add(-2 * time.Hour)
	for _, cluster := range []string{"a", "b"} {
		o.ok("import", o.podDump(1), "--cluster", cluster, "--at", at.Format(time.RFC3339))
		o.editManifest(cluster+at.Format("/20060102T150405Z"), func(m *archive.Manifest) {
			for i, kind := range m.Kinds {
				if kind.Kind == "Node" || kind.Kind == "Deployment" || kind.Kind == "PodMetrics" {
					m.Kinds[i].Outcome, m.Kinds[i].Optional = archive.Forbidden, kind.Kind == "PodMetrics"
				}
			}
		})
	}
	said := o.exits(exitFailed, "verify", "--max-age", "26h").stderr
	wantContains(t, said, "cluster a is being collected, but not in full", "cluster b is", "no permission to list 2 kinds")
	if strings.Contains(said, "stale") || strings.Count(said, "  kinds:\n    exclude: [nodes, deployments.apps]\n") != 1 {
		t.Errorf("want the config lines once, and no cluster called stale:\n%s", said)
	}
	wantContains(t, o.exits(exitFailed, "verify", "--max-age", "1h").stderr, "cluster a is stale", "Check the job")
}
